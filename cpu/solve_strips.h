/* Solves with strips, by BLAS. */
#include "cpu/blas.h"

BODY void solve_strips(const struct solve_strips *kernel, int64_t item, int thread)
{
    (void)thread;
    const struct strip_solve *a = &kernel->solve;
    const struct strip *s = &a->strip[item];
    for (scalar *x = a->x; x < a->x + a->columns * a->pitch; x += a->pitch) {
        for (int j = 0; j < s->width; j++)
            x[s->slot + j] = with_copies(a, s, x, j);
        if (a->swap)
            exchange_elements(a->swap + s->column, s->width, false, x + s->slot, 1);
    }
    blas_divide(false, KR_PLAIN, s->width, a->columns, a->panels + s->value, s->pitch,
                a->x + s->slot, (int)a->pitch);
}
TASK_SHAPE(solve_strips);

BODY void eliminate_below(const struct eliminate_below *kernel, int64_t item, int thread)
{
    (void)thread;
    const struct strip_solve *a = &kernel->solve;
    struct tile tile = a->tile[item];
    const struct strip *s = &a->strip[tile.item];
    blas_multiply(KR_PLAIN, KR_PLAIN, tile.rows, a->columns, s->width, -ONE,
                  a->panels + s->value + tile.row, s->pitch, a->x + s->slot, (int)a->pitch, ONE,
                  a->x + s->slot + tile.row, (int)a->pitch);
}
TASK_SHAPE(eliminate_below);

BODY void sum_below(const struct sum_below *kernel, int64_t item, int thread)
{
    (void)thread;
    const struct strip_solve *a = &kernel->solve;
    struct tile tile = a->tile[item];
    const struct strip *s = &a->strip[tile.item];
    scalar *sums = partial_sums(a, s, item, 0);
    blas_multiply(transposed_and(a->conjugated), KR_PLAIN, s->width, a->columns, tile.rows, ONE,
                  a->panels + s->value + tile.row, s->pitch, a->x + s->slot + tile.row,
                  (int)a->pitch, ZERO, sums, s->width);
}
TASK_SHAPE(sum_below);

BODY void solve_strips_back(const struct solve_strips_back *kernel, int64_t item, int thread)
{
    (void)thread;
    const struct strip_solve *a = &kernel->solve;
    const struct strip *s = &a->strip[item];
    for (int column = 0; column < a->columns; column++)
        for (int j = 0; j < s->width; j++)
            a->x[column * a->pitch + s->slot + j] = less_partial_sums(a, s, column, j);
    blas_divide(false, transposed_and(a->conjugated), s->width, a->columns, a->panels + s->value,
                s->pitch, a->x + s->slot, (int)a->pitch);
    for (scalar *x = a->x; x < a->x + a->columns * a->pitch; x += a->pitch) {
        if (a->swap)
            exchange_elements(a->swap + s->column, s->width, true, x + s->slot, 1);
        for (int j = 0; j < s->width; j++)
            set_with_copies(a, s, x, j, x[s->slot + j]);
    }
}
TASK_SHAPE(solve_strips_back);
