/* A solver's memory over its life, failed allocations, empty ranks, and the fall back to double. */
#include "tests/faults.h"
#include "tests/systems.h"

#include "krylov/engine.h"

#include <malloc.h>
#include <math.h>
#include <string.h>

/* A matrix, and vectors where it lies. */
struct loaded {
    kr_matrix *matrix;
    kr_array b, x;
};

static struct loaded load(const struct fixture *f, struct reference a)
{
    struct reference x = reference_random(a.rows, 1, 1, KR_DOUBLE, 1);
    struct reference b = product_of(a, x);
    struct loaded loaded = {to_matrix(f, a, KR_DOUBLE, NULL), to_vectors(f, b, KR_DOUBLE),
                            to_vectors(f, b, KR_DOUBLE)};
    destroy_all(&a, &b, &x);
    return loaded;
}

static void unload(const struct fixture *f, struct loaded *loaded)
{
    kr_array_destroy(f->context, &loaded->x);
    kr_array_destroy(f->context, &loaded->b);
    kr_matrix_destroy(loaded->matrix);
}

static kr_status cycle(const struct loaded *loaded, const char *options, kr_operation op)
{
    kr_solver *solver = NULL;
    kr_status status = kr_solver_create(loaded->matrix, options, &solver);
    if (status == KR_OK)
        status = kr_solve_transposed(solver, op, loaded->b, loaded->x, NULL);
    if (status == KR_OK && op != KR_PLAIN)
        status = kr_solver_refresh(solver);
    kr_solver_destroy(solver);
    return status;
}

static void allocates_nothing_in_repeated_solves(void **state)
{
    const struct fixture *f = use(state);
    struct loaded loaded = load(f, grid_system(5, KR_DOUBLE, 0, 0));
    for (int m = 0; m <= METHODS; m += f->thorough ? 1 : 4) {
        kr_solver *solver = NULL;
        assert_ok(
            f, kr_solver_create(loaded.matrix,
                                m == METHODS ? "prec=solver" : text("method=%s", method_names[m]),
                                &solver));
        assert_ok(f, kr_solve(solver, loaded.b, loaded.x, NULL));
        int64_t allocations = device_of(f)->allocations;
        assert_ok(f, kr_solve(solver, loaded.b, loaded.x, NULL));
        assert_int_equal(device_of(f)->allocations, allocations);
        kr_solver_destroy(solver);
    }
    unload(f, &loaded);
}

static void keeps_memory_flat(void **state)
{
    const struct fixture *f = use(state);
    static const struct {
        const char *options;
        kr_status status;
    } kinds[] = {{"", KR_OK},
                 {"method=gmres prec=schwarz prec.local=ilut", KR_OK},
                 {"prec=solver prec.prec=ic typo=1", KR_ERROR_OPTION},
                 {"maxit=1 prec=jacobi", KR_ITERATION_LIMIT},
                 {"nullspace=constant", KR_ERROR_ARGUMENT},
                 {"method=richardson prec=none", KR_DIVERGED},
                 {"method=cg method.condition=on", KR_OK}};
    struct loaded loaded = load(f, chain_system(4, 40, 40));
    enum { STRETCHES = 4 };
    int cycles = f->thorough ? 2000 : 16;
    size_t on_device = 0;
    double on_host[STRETCHES + 1];
    for (int i = -cycles / 10; i <= cycles; i++) {
        int kind = (i + cycles) % LENGTH(kinds);
        if (i == 0)
            on_device = used_bytes(f);
        if (i >= 0 && i % (cycles / STRETCHES) == 0)
            on_host[i / (cycles / STRETCHES)] = (double)mallinfo2().uordblks;
        assert_int_equal(cycle(&loaded, kinds[kind].options, i % 3 ? KR_PLAIN : KR_TRANSPOSE),
                         kinds[kind].status);
    }
    assert_int_equal(used_bytes(f), on_device);
    /* A leak adds at least the smallest block for each cycle of one kind, in every stretch. The
     * CUDA driver's own pools grow now and then, and across ranks so do MPI's. */
    double least_growth = INFINITY;
    for (int k = 0; k < STRETCHES; k++) {
        print_message("stretch %d: %.0f bytes\n", k, on_host[k + 1] - on_host[k]);
        least_growth = fmin(least_growth, on_host[k + 1] - on_host[k]);
    }
    if (f->thorough)
        assert_at_most(least_growth, 2048);
    unload(f, &loaded);
}

/* The plan may get round a failure, or there may be none left. */
static void fail_each_allocation(const struct fixture *f, const struct loaded *loaded,
                                 const char *options, kr_operation op)
{
    assert_ok(f, cycle(loaded, options, op));
    size_t before = used_bytes(f);
    bool reached = true;
    for (int successes = 0; reached; successes += f->thorough ? 1 : 7) {
        set_case(text("%s, allocation %d", options, successes));
        fail_allocation(f, successes);
        kr_status status = cycle(loaded, options, op);
        reached = stop_failing(f);
        if (status != KR_OK)
            assert_refused(f, status, KR_ERROR_MEMORY, "memory");
        assert_int_equal(used_bytes(f), before);
    }
}

static void survives_every_failed_allocation(void **state)
{
    const struct fixture *f = use(state);
    struct loaded neumann = load(f, chain_system(4, 2, 1));
    struct reference penalised = chain_system(4, 4, 4);
    reference_set(penalised, 0, 0, 1e30);
    struct loaded uneven = load(f, penalised);
    fail_each_allocation(f, &neumann, "nullspace=constant method=bicg prec=jacobi", KR_TRANSPOSE);
    fail_each_allocation(f, &neumann, "nullspace=constant", KR_PLAIN);
    fail_each_allocation(f, &uneven, "prec=solver prec.maxit=1 method=gcr method.restart=2",
                         KR_PLAIN);
    unload(f, &uneven);
    unload(f, &neumann);
}

/* On five ranks they have 0, 2, 0, 1 and 0 rows. */
static void solves_with_empty_ranks(void **state)
{
    const struct fixture *f = use(state);
    static const int row_start[] = {0, 2, 5, 7};
    static const int column[] = {0, 1, 0, 1, 2, 1, 2};
    static const double value[] = {4, -1, -1, 4, -1, -1, 4};
    static const double b[] = {2, 4, 10};
    int owners[] = {1 % f->ranks, f->ranks > 3 ? 3 : f->ranks - 1};
    int first = f->rank == owners[0] ? 0 : 2;
    int n = 2 * (f->rank == owners[0]) + (f->rank == owners[1]);
    int start[4];
    for (int i = 0; i <= n; i++)
        start[i] = row_start[first + i] - row_start[first];
    kr_layout *rows = NULL;
    kr_matrix *matrix = NULL;
    assert_ok(f, kr_layout_contiguous(f->context, n, &rows));
    assert_ok(f, kr_matrix_from_csr(rows, rows, kr_view(start, n + 1),
                                    kr_view(column + row_start[first], start[n]),
                                    kr_view(value + row_start[first], start[n]), NULL, &matrix));
    for (int i = 0; preconditioner_at(i) || i < METHODS; i++) {
        const char *options =
            text("prec=%s method=%s", preconditioner_at(i) ? preconditioner_at(i)->name : "auto",
                 i < METHODS - 1 ? method_names[i] : "auto");
        kr_solver *solver = NULL;
        double x[3];
        set_case(options);
        assert_ok(f, kr_solver_create(matrix, options, &solver));
        assert_ok(
            f, kr_solve(solver, kr_view(n ? b + first : NULL, n), kr_view(n ? x : NULL, n), NULL));
        for (int row = 0; row < n; row++)
            assert_at_most(fabs(x[row] - (first + row + 1)), 1e-7);
        kr_solver_destroy(solver);
    }
    kr_matrix_destroy(matrix);
    kr_layout_destroy(rows);
}

/* Stands for a preconditioner that single precision has ruined: it loses every element. */
static bool apply_ruined(struct linear_operator *self, const struct application *application)
{
    device_set_bytes(self->device, application->z.data, 0, self->rows, kr_type_size(self->type));
    return false;
}

/* The first preconditioner passes for one in single precision, and fails. */
static void check_after_single_precision(const struct fixture *f, const char *options,
                                         const char *tried, bool double_only)
{
    struct loaded loaded = load(f, grid_system(5, KR_DOUBLE, 0.5, 0));
    struct request request;
    struct engine engine = {.system.request = &request};
    begin_call(f->context);
    request_create(&request, &(kr_system){.matrix = loaded.matrix}, options);
    assert_true(engine_prepare(&engine, false));
    struct operator_class ruined = *engine.built->kind;
    ruined.apply = apply_ruined;
    engine.built->kind = &ruined;
    engine.built->narrowed = true;
    enum singularity sign = NO_SIGN;
    kr_result result = engine_solve(&engine, loaded.b.data, loaded.x.data, NULL, &sign);
    assert_ok(f, end_call(f->context));
    assert_int_equal(result.status, KR_OK);
    assert_string_equal(result.tried, tried);
    assert_int_equal(engine.input.double_only, double_only);
    engine_destroy(&engine);
    request_destroy(&request);
    unload(f, &loaded);
}

static void goes_back_to_double_precision(void **state)
{
    const struct fixture *f = use(state);
    check_after_single_precision(f, "method=gmres prec=ilu",
                                 "gmres with ilu: breakdown after 3 iterations in single precision",
                                 true);
    check_after_single_precision(f, "method=gmres", "gmres with ilu: breakdown after 3 iterations",
                                 false);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(allocates_nothing_in_repeated_solves),
        ON_BOTH_BACKENDS(keeps_memory_flat),
        ON_BOTH_BACKENDS(survives_every_failed_allocation),
        ON_BOTH_BACKENDS(solves_with_empty_ranks),
        ON_BOTH_BACKENDS(goes_back_to_double_precision),
    };
    return RUN_SUITE(tests, argc, argv);
}
