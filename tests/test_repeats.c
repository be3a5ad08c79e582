/* Repeated solves of a small system allocate nothing. The linker sends the library's calls of the
 * C allocators through here. */
#include "tests/systems.h"

#include "prec/prec.h"

static int64_t host_allocations;

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses) */
#define COUNTED(result, name, parameters, arguments)                                               \
    result __real_##name parameters;                                                               \
    result __wrap_##name parameters;                                                               \
    result __wrap_##name parameters                                                                \
    {                                                                                              \
        __atomic_fetch_add(&host_allocations, 1, __ATOMIC_RELAXED);                                \
        return __real_##name arguments;                                                            \
    }
COUNTED(void *, malloc, (size_t size), (size))
COUNTED(void *, calloc, (size_t count, size_t size), (count, size))
COUNTED(void *, realloc, (void *memory, size_t size), (memory, size))
COUNTED(int, posix_memalign, (void **memory, size_t unit, size_t size), (memory, unit, size))
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */

static int64_t allocations_of(const kr_matrix *matrix)
{
    return host_allocations + matrix->device->allocations;
}

static void solve_repeatedly(const struct fixture *f, double convection, const char *options,
                             int solves)
{
    struct reference a = grid_system(4, KR_DOUBLE, convection, 0);
    struct reference random = reference_random(a.rows, 1, 1, KR_DOUBLE, 1);
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, NULL);
    kr_array b = to_vectors(f, random, KR_DOUBLE);
    kr_array x = to_vectors(f, random, KR_DOUBLE);
    kr_solver *solver = NULL;
    set_case(options);
    int64_t before = host_allocations;
    assert_ok(f, kr_solver_create(matrix, options, &solver));
    assert_ok(f, kr_solve(solver, b, x, NULL));
    assert_true(host_allocations > before);

    before = allocations_of(matrix);
    kr_status status = KR_OK;
    for (int i = 1; i < solves && status == KR_OK; i++)
        status = kr_solve(solver, b, x, NULL);
    assert_int_equal(allocations_of(matrix), before);
    assert_ok(f, status);

    kr_solver_destroy(solver);
    kr_array_destroy(f->context, &x);
    kr_array_destroy(f->context, &b);
    kr_matrix_destroy(matrix);
    reference_destroy(&random);
    reference_destroy(&a);
}

static void solves_ten_thousand_times_with_the_defaults(void **state)
{
    const struct fixture *f = use(state);
    solve_repeatedly(f, 0, "", f->thorough ? 10000 : 3);
    solve_repeatedly(f, 0.5, "", 3);
}

static void repeats_with_every_preconditioner(void **state)
{
    const struct fixture *f = use(state);
    for (int i = 0; preconditioner_at(i); i += f->thorough ? 1 : 3)
        solve_repeatedly(f, 0, text("prec=%s", preconditioner_at(i)->name), 3);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(solves_ten_thousand_times_with_the_defaults),
        ON_BOTH_BACKENDS(repeats_with_every_preconditioner),
    };
    return RUN_SUITE(tests, argc, argv);
}
