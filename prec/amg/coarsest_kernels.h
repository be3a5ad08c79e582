/* Kernels on the dense inverse of the coarsest level, which is by rows and of type `wide`. */
#ifndef KR_AMG_COARSEST_KERNELS_H
#define KR_AMG_COARSEST_KERNELS_H

#include "base/formats/rows.h"

/* Spreads the rows over zeros, with the diagonal grown by the share `shift`. */
struct make_dense {
    struct rows rows;
    const scalar *value;
    double shift;
    void *dense;
};
TYPED_KERNEL(make_dense);

/* One step of Gauss-Jordan inversion. A pivot at rounding level belongs to a null space: its row
 * and column become zero, which leaves a generalised inverse. An item is a row. */
struct eliminate_dense {
    int64_t size, step;
    const void *from;
    void *to;
};
TYPED_KERNEL(eliminate_dense);

struct multiply_dense {
    int64_t size;
    const void *dense;
    const scalar *b;
    scalar *x;
};
TYPED_KERNEL(multiply_dense);

#ifdef TYPED_BODIES

BODY void make_dense(const struct make_dense *a, int64_t row, struct team team)
{
    wide *dense = (wide *)a->dense + row * a->rows.count;
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team)
        dense[a->rows.column[k]] =
            (a->rows.column[k] == row ? 1 + a->shift : 1) * widen(a->value[k]);
}
TEAM_SHAPE(make_dense);

BODY void eliminate_dense(const struct eliminate_dense *a, struct span *span)
{
    /* The diagonal is near one, and has been through several Galerkin products. */
    const double negligible = 256 * REAL_EPSILON;
    struct team team = team_in(span);
    const wide *pivot_row = (const wide *)a->from + a->step * a->size;
    wide pivot = pivot_row[a->step];
    wide inverse = wide_magnitude(pivot) > negligible ? widen(ONE) / pivot : WIDE_ZERO;
    FOR_EACH (row, span) {
        const wide *from = (const wide *)a->from + row * a->size;
        wide *to = (wide *)a->to + row * a->size;
        bool is_pivot_row = row == a->step;
        wide factor = is_pivot_row ? inverse : -from[a->step] * inverse;
        FOR_TEAM (j, 0, a->size, team)
            to[j] = (is_pivot_row ? WIDE_ZERO : from[j]) + factor * pivot_row[j];
        if (team.lane == a->step % team.size)
            to[a->step] = factor;
    }
}
SPAN_SHAPE(eliminate_dense);

BODY void multiply_dense(const struct multiply_dense *a, int64_t row, struct team team)
{
    const wide *dense = (const wide *)a->dense + row * a->size;
    wide sum = WIDE_ZERO;
    FOR_TEAM (j, 0, a->size, team)
        sum += dense[j] * widen(a->b[j]);
    sum = team_sum(team, sum);
    if (team.lane == 0)
        a->x[row] = narrow(sum);
}
TEAM_SHAPE(multiply_dense);

#endif
#endif
