/* The kernels that factor a batch of strips, and that solve with one. Both sets of panels hold
 * lower triangles with their diagonals, so either can take the other's part. */
#ifndef KR_LU_STRIP_KERNELS_H
#define KR_LU_STRIP_KERNELS_H

#include "prec/lu/tile.h"

/* Factors each diagonal block, as L L' if there is no `upper`, or else as P'L U. Row j of a block
 * is exchanged with row swap[column + j], in turn. A pivot under `tiny` ends a Cholesky
 * factorization, and is raised to that size in LU; *small_pivots counts both. */
struct factor_strips {
    const struct strip *strip;
    int widest;
    scalar *lower, *upper;
    int32_t *swap;
    double tiny;
    int64_t *small_pivots;
};
TYPED_KERNEL(factor_strips);

/* X = X P' T^-T for the rows X below the diagonal blocks, where T is the block of `other`. P is
 * left out if there are no swaps. An item is a tile. */
struct divide_strips {
    const struct strip *strip;
    const struct tile *tile;
    scalar *panels;
    const scalar *other;
    bool conjugated; /* T */
    const int32_t *swap;
};
TYPED_KERNEL(divide_strips);

/* A solve's vectors have an element for each row of each panel. A column's own panel holds its
 * value. Its copies, in the other panels, collect their contributions to it on the way forward and
 * hold that value on the way back, so that no two strips ever write the same element. */
struct strip_solve {
    const struct strip *strip;
    const struct tile *tile;
    const scalar *panels;
    bool conjugated;     /* the panels, on the way back */
    const int32_t *swap; /* or NULL */
    const int32_t *copy_start, *copy;
    scalar *x;
    int64_t pitch;
    int columns;
    scalar *partial; /* for each tile and column, as many sums as its strip is wide */
};

/* Collects the copies, and solves with the diagonal block. An item is a strip. */
struct solve_strips {
    struct strip_solve solve;
};
TYPED_KERNEL(solve_strips);

/* Subtracts the solution's multiples from the rows below. An item is a tile. */
struct eliminate_below {
    struct strip_solve solve;
};
TYPED_KERNEL(eliminate_below);

/* The partial sums of the transposed rows below, times x. An item is a tile. */
struct sum_below {
    struct strip_solve solve;
};
TYPED_KERNEL(sum_below);

/* Subtracts those sums, solves with the transposed block, and sets the copies. */
struct solve_strips_back {
    struct strip_solve solve;
};
TYPED_KERNEL(solve_strips_back);

#ifdef TYPED_BODIES

BODY scalar raised_pivot(scalar pivot, double tiny)
{
    return make_scalar(real_part(pivot) < 0 ? -tiny : tiny, 0);
}

BODY scalar with_copies(const struct strip_solve *a, const struct strip *strip, const scalar *x,
                        int j)
{
    scalar sum = x[strip->slot + j];
    UNROLL_SOME
    for (int32_t k = a->copy_start[strip->column + j]; k < a->copy_start[strip->column + j + 1];
         k++)
        sum += x[a->copy[k]];
    return sum;
}

BODY void set_with_copies(const struct strip_solve *a, const struct strip *strip, scalar *x, int j,
                          scalar value)
{
    x[strip->slot + j] = value;
    UNROLL_SOME
    for (int32_t k = a->copy_start[strip->column + j]; k < a->copy_start[strip->column + j + 1];
         k++)
        x[a->copy[k]] = value;
}

BODY scalar *partial_sums(const struct strip_solve *a, const struct strip *strip, int64_t tile,
                          int column)
{
    return a->partial + strip->partial * a->columns +
           ((tile - strip->first_tile) * a->columns + column) * strip->width;
}

BODY scalar less_partial_sums(const struct strip_solve *a, const struct strip *strip, int column,
                              int j)
{
    scalar sum = a->x[column * a->pitch + strip->slot + j];
    UNROLL_SOME
    for (int32_t tile = 0; tile < strip->tiles; tile++)
        sum -= partial_sums(a, strip, strip->first_tile + tile, column)[j];
    return sum;
}

/* Applies a strip's exchanges, or undoes them, to elements `stride` apart. */
BODY void exchange_elements(const int32_t *swap, int width, bool undo, scalar *x, int64_t stride)
{
    for (int step = 0; step < width; step++) {
        int j = undo ? width - 1 - step : step;
        if (swap[j] != j)
            swap_scalars(&x[j * stride], &x[swap[j] * stride]);
    }
}

#include OWN_VERSION(factor_strips)
#include OWN_VERSION(solve_strips)

#endif
#endif
