/* The run schedule. A run is a stretch of adjacent rows, such as one line of a grid, that one
 * thread solves in their natural order. Runs have levels as rows do in the level schedule. */
#ifndef KR_SWEEP_RUNS_KERNELS_H
#define KR_SWEEP_RUNS_KERNELS_H

#include "base/formats/triangle.h"

struct row_run {
    int64_t start;    /* its first slot */
    int32_t position; /* of its first row */
    int32_t step;     /* of its first row in the natural order */
    int32_t rows, level;
};

struct run_pack {
    int64_t runs, levels;
    struct row_run *run; /* by level */
    int32_t *first_run;  /* of each level, and the end */
    int32_t *length;     /* of the row at each position */
    int32_t *column;     /* of each slot */
    scalar *value;
    scalar *inverse_pivot; /* by position; NULL for a unit diagonal */
};

/* An item is a run. */
struct load_runs {
    struct triangle triangle;
    struct run_pack pack;
    struct triangle_values values;
    int64_t *zero_pivot;
};
TYPED_HOST_KERNEL(load_runs);

/* x = alpha T^-1 b. An item is a run. */
struct solve_runs {
    struct triangle triangle;
    struct run_pack pack;
    kr_scalar alpha;
    const scalar *b;
    scalar *x;
};
TYPED_HOST_KERNEL(solve_runs);

#if defined(TYPED_BODIES) && defined(HOST_BODIES)

BODY void load_runs(const struct load_runs *a, int64_t index)
{
    struct row_run run = a->pack.run[index];
    int64_t slot = run.start;
    for (int i = 0; i < run.rows; i++) {
        int64_t row = in_sweep_order(a->triangle, run.step + i);
        struct dependencies needs = dependencies_of(a->triangle, row);
        a->pack.length[run.position + i] = needs.count;
        for (int j = 0; j < needs.count; j++, slot++) {
            a->pack.column[slot] = a->triangle.rows.column[dependency(needs, j)];
            a->pack.value[slot] = triangle_value(a->triangle, a->values, dependency(needs, j));
        }
        if (a->pack.inverse_pivot)
            a->pack.inverse_pivot[run.position + i] =
                inverse_pivot(a->triangle, a->values, row, a->zero_pivot);
    }
}
ITEM_SHAPE(load_runs);

BODY void solve_runs(const struct solve_runs *a, int64_t index)
{
    struct row_run run = a->pack.run[index];
    scalar alpha = get_coefficient(a->alpha);
    const int32_t *column = a->pack.column + run.start;
    const scalar *value = a->pack.value + run.start;
    for (int i = 0; i < run.rows; i++) {
        int64_t row = in_sweep_order(a->triangle, run.step + i);
        scalar sum = alpha * a->b[row];
        for (int j = a->pack.length[run.position + i]; j > 0; j--)
            sum -= *value++ * a->x[*column++];
        a->x[row] = a->pack.inverse_pivot ? sum * a->pack.inverse_pivot[run.position + i] : sum;
    }
}
STAGED_SHAPE(solve_runs);

#endif
#endif
