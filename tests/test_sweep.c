/* What the factorizations need of sweeps: pairs, the order of rows, and memory. */
#include "base/dist/matrix.h"
#include "tests/reference.h"

enum { SIZE = 150 };

static struct reference dominant_matrix(kr_type type, bool symmetric_pattern)
{
    struct reference a = reference_random(SIZE, SIZE, 0.03, type, 1);
    for (int i = 0; i < SIZE; i++) {
        for (int j = 0; j < SIZE && symmetric_pattern; j++)
            if (reference_has(a, j, i) && !reference_has(a, i, j))
                reference_set(a, i, j, 0.5);
        reference_set(a, i, i, 8);
    }
    return a;
}

static struct sweep *loaded_sweep(struct block *block, struct triangle_choice choice)
{
    struct sweep *sweep = sweep_analyze(block->pattern, block->type, choice);
    assert_non_null(sweep);
    assert_true(sweep_load(sweep, block_hold_values(block)) == NOT_FOUND);
    block_drop_values(block);
    return sweep;
}

static struct dense as_dense(kr_array array)
{
    return (struct dense){array.data, array.row_stride, array.column_stride};
}

/* A pair gives what two sweeps that know nothing of each other give. */
static void check_pair(const struct fixture *f, kr_matrix *matrix, struct triangle_choice second,
                       int columns)
{
    struct reference b = reference_random(SIZE, columns, 1, matrix->type, 2);
    kr_array x = to_vectors(f, b, matrix->type);
    kr_array y = to_vectors(f, b, matrix->type);
    struct triangle_choice first = {.schedule = second.schedule, .block = second.block};
    struct sweep *forward = loaded_sweep(matrix->local, first);
    struct sweep *alone = loaded_sweep(matrix->local, second);
    second.after = forward;
    struct sweep *backward = loaded_sweep(matrix->local, second);
    sweep_solve_pair(forward, backward,
                     &(struct right_sides){kr_real(3), as_dense(x), as_dense(x), columns});
    sweep_solve_many(forward, &(struct right_sides){kr_real(3), as_dense(y), as_dense(y), columns});
    sweep_solve_many(alone, &(struct right_sides){kr_real(1), as_dense(y), as_dense(y), columns});
    assert_false(failed(f->context));

    struct reference got = from_vectors(f, x);
    struct reference wanted = from_vectors(f, y);
    assert_at_most(reference_distance(got, wanted), tolerance(matrix->type));
    sweep_destroy(backward);
    sweep_destroy(alone);
    sweep_destroy(forward);
    kr_array_destroy(f->context, &x);
    kr_array_destroy(f->context, &y);
    reference_destroy(&wanted);
    reference_destroy(&got);
    reference_destroy(&b);
}

static void solves_pairs(void **state)
{
    const struct fixture *f = use(state);
    const int schedules[][3] = {
        [KR_HOST] = {BY_LEVELS, BY_RUNS, BY_LEVELS}, [KR_DEVICE] = {BY_LEVELS, BY_POLLING, NARROW}};
    for (int t = 0; t < 4; t++) {
        struct reference a = dominant_matrix(scalar_types[t], t % 2);
        kr_matrix *matrix = to_matrix(f, a, scalar_types[t], NULL);
        for (int k = t; k < 24; k += f->thorough ? 1 : 7) {
            set_case(text("%s, case %d", kr_type_name(scalar_types[t]), k));
            bool adjoint = k / 3 % 2;
            struct triangle_choice second = {!adjoint, false,
                                             adjoint ? KR_CONJUGATE_TRANSPOSE : KR_PLAIN,
                                             schedules[f->memory][k % 3], k / 6 % 2 ? 3 : 1};
            check_pair(f, matrix, second, 1 + k / 12);
        }
        kr_matrix_destroy(matrix);
        reference_destroy(&a);
    }
}

static void orders_rows_after_those_they_need(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = dominant_matrix(KR_DOUBLE, false);
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, NULL);
    int first = (int)matrix->rows->first;
    int rows = (int)matrix->rows->local_size;
    for (int block = 1; block <= 5; block += 4) {
        struct sweep *sweep = loaded_sweep(
            matrix->local, (struct triangle_choice){.schedule = BY_LEVELS, .block = block});
        int32_t order[SIZE];
        bool solved[SIZE] = {false};
        device_download(matrix->device, order, sweep->order, rows, sizeof *order);
        for (int k = 0; k < rows; k++) {
            for (int j = 0; j < order[k]; j++)
                assert_true(solved[j] || !reference_has(a, first + order[k], first + j));
            assert_false(solved[order[k]]);
            solved[order[k]] = true;
        }
        sweep_destroy(sweep);
    }
    kr_matrix_destroy(matrix);
    reference_destroy(&a);
}

static void reports_its_memory_and_solves_without_more(void **state)
{
    enum { ROUNDING = 8 * 512 }; /* that the allocator may add to a sweep's arrays */
    const struct fixture *f = use(state);
    struct reference a = reference_random(SIZE, SIZE, 1, KR_DOUBLE, 1);
    struct reference b = reference_random(SIZE, 20, 1, KR_DOUBLE, 2);
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, "format=csr");
    struct device *device = matrix->device;
    kr_array x = to_vectors(f, b, KR_DOUBLE);
    kr_triangle *triangle = NULL;
    assert_ok(f, kr_synchronize(f->context));
    int64_t before = (int64_t)device->backend->used_bytes(device);
    assert_ok(f, kr_triangle_create(matrix, "op=transpose columns=8", &triangle));
    assert_ok(f, kr_synchronize(f->context));
    int64_t unreported = (int64_t)device->backend->used_bytes(device) - before -
                         kr_triangle_describe(triangle).bytes;
    assert_in_range(unreported, 0, ROUNDING);

    int64_t allocations = device->allocations;
    kr_array by_rows = kr_view_rows((double *)x.data, x.rows, x.columns, x.columns);
    assert_ok(f, kr_triangle_solve(triangle, kr_real(1), x, x));
    assert_ok(f, kr_triangle_solve(triangle, kr_real(1), by_rows, by_rows));
    assert_int_equal(device->allocations, allocations);
    kr_triangle_destroy(triangle);
    kr_array_destroy(f->context, &x);
    kr_matrix_destroy(matrix);
    reference_destroy(&b);
    reference_destroy(&a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(solves_pairs), ON_BOTH_BACKENDS(orders_rows_after_those_they_need),
        ON_BOTH_BACKENDS(reports_its_memory_and_solves_without_more)};
    return RUN_SUITE(tests, argc, argv);
}
