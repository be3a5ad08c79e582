/* The factorization of strips, by LAPACK and BLAS. */
#include "cpu/blas.h"

/* Both return how many pivots were under `tiny`. */
BODY int factor_definite(scalar *block, int width, int pitch, double tiny)
{
    int failed_at = 0;
    call_blas(potrf, "L", &width, block, &pitch, &failed_at, 1);
    int small = failed_at != 0;
    for (int64_t j = 0; j < width; j++)
        small += !(square(block[j * pitch + j]) >= tiny);
    return small;
}

/* No multiplier exceeds one, so to raise a pivot afterwards changes A by no more than `tiny`. */
BODY int factor_general(scalar *lower, scalar *upper, int width, int pitch, double tiny,
                        int32_t *swap)
{
    for (int64_t j = 0; j < width; j++)
        for (int64_t i = j + 1; i < width; i++)
            lower[i * pitch + j] = upper[j * pitch + i];
    int singular_at = 0;
    call_blas(getrf, &width, &width, lower, &pitch, swap, &singular_at);
    int small = 0;
    for (int64_t j = 0; j < width; j++) {
        scalar pivot = lower[j * pitch + j];
        bool is_small = magnitude(pivot) < tiny;
        small += is_small;
        swap[j]--;
        lower[j * pitch + j] = ONE;
        upper[j * pitch + j] = is_small ? raised_pivot(pivot, tiny) : pivot;
        for (int64_t i = j + 1; i < width; i++)
            upper[j * pitch + i] = lower[i * pitch + j];
    }
    return small;
}

BODY void factor_strips(const struct factor_strips *a, int64_t item, int thread)
{
    (void)thread;
    struct strip s = a->strip[item];
    int small = a->upper ? factor_general(a->lower + s.value, a->upper + s.value, s.width, s.pitch,
                                          a->tiny, a->swap + s.column)
                         : factor_definite(a->lower + s.value, s.width, s.pitch, a->tiny);
    if (small)
        count_up(a->small_pivots, small);
}
TASK_SHAPE(factor_strips);

BODY void divide_strips(const struct divide_strips *a, int64_t item, int thread)
{
    (void)thread;
    struct tile tile = a->tile[item];
    struct strip s = a->strip[tile.item];
    scalar *x = a->panels + s.value + tile.row;
    int moved = 0;
    for (int j = 0; a->swap && j < s.width; j++)
        moved = a->swap[s.column + j] != j ? j + 1 : moved;
    for (int i = 0; moved && i < tile.rows; i++)
        exchange_elements(a->swap + s.column, moved, false, x + i, s.pitch);
    blas_divide(true, transposed_and(a->conjugated), tile.rows, s.width, a->other + s.value,
                s.pitch, x, s.pitch);
}
TASK_SHAPE(divide_strips);
