/* Norms of a matrix, in double precision whatever its type. */
#include "base/algebra/distributed.h"
#include "base/algebra/norms_kernels.h"

#include <math.h>
#include <string.h>

/* The largest over the ranks of a magnitude that kernels have noted as a key. Frees the key. */
static double collect_largest(struct device *device, int64_t *slot)
{
    int64_t key = device_read_int64(device, slot, 0);
    device_release(device, slot);
    reduce_integers(device->context, &key, 1, MPI_MAX);
    double largest = 0;
    memcpy(&largest, &key, sizeof largest);
    return largest;
}

static int64_t count_entries(struct local_rows rows)
{
    return rows.pattern ? rows.pattern->entries : 0;
}

static double largest_entry(const kr_matrix *matrix, struct local_rows rows)
{
    int64_t *key = device_zeros(matrix->device, 1, sizeof *key);
    run(find_largest_entry, matrix->device, matrix->type, over(count_entries(rows)), rows.values,
        key);
    return collect_largest(matrix->device, key);
}

static double largest_row_sum(const kr_matrix *matrix, struct local_rows rows)
{
    int64_t *key = device_zeros(matrix->device, 1, sizeof *key);
    if (rows.pattern)
        run(find_largest_row_sum, matrix->device, matrix->type, over_pattern(rows.pattern),
            rows.pattern->rows, rows.values, key);
    return collect_largest(matrix->device, key);
}

/* By way of the transpose, so that each sum has a fixed order. */
static double largest_column_sum(const kr_matrix *matrix, struct local_rows rows)
{
    struct rows_plan *plan = plan_transpose(rows, matrix->rows, matrix->columns);
    struct local_rows transposed = plan_new_rows(plan, matrix->type);
    transpose_values(plan, matrix->type, false, rows.values, (scalar *)transposed.values);
    plan_destroy(plan);
    double largest = largest_row_sum(matrix, transposed);
    local_rows_release(matrix->device, &transposed);
    return largest;
}

/* The entries are scaled by a power of two, so that no square that matters leaves the range. */
static double frobenius_norm(const kr_matrix *matrix, struct local_rows rows)
{
    enum { LARGEST_SCALE = 1000 };
    struct device *device = matrix->device;
    double largest = largest_entry(matrix, rows);
    if (largest == 0 || !isfinite(largest))
        return largest;
    double scale = ldexp(1, (int)smaller(LARGEST_SCALE, larger(-LARGEST_SCALE, -ilogb(largest))));
    struct number total;
    struct number *sum = device_allocate(device, 1, sizeof *sum);
    run(sum_scaled_squares, device, matrix->type, summing(over(count_entries(rows)), sum),
        rows.values, scale);
    device_download(device, &total, sum, 1, sizeof total);
    device_release(device, sum);
    reduce_reals(matrix->context, &total.re, 1, MPI_SUM);
    return sqrt(total.re) / scale;
}

kr_status kr_matrix_norm(kr_matrix *matrix, kr_norm which, double *norm)
{
    static double (*const norms[])(const kr_matrix *,
                                   struct local_rows) = {[KR_NORM_ONE] = largest_column_sum,
                                                         [KR_NORM_INFINITY] = largest_row_sum,
                                                         [KR_NORM_FROBENIUS] = frobenius_norm,
                                                         [KR_NORM_LARGEST] = largest_entry};
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    kr_context *context = matrix->context;
    begin_call(context);
    require_argument(context, norm, "norm");
    if ((unsigned)which > KR_NORM_LARGEST)
        set_error(context, KR_ERROR_ARGUMENT, "which is not a kr_norm");
    if (!same_on_all_ranks(context, which) && all_well(context))
        set_error(context, KR_ERROR_ARGUMENT, "which differs between ranks");
    if (all_well(context) && norm) {
        struct local_rows rows = matrix_hold_rows(matrix);
        *norm = norms[which](matrix, rows);
        matrix_drop_rows(matrix, &rows);
    }
    return end_call(context);
}
