/* Kernels that narrow a matrix to single precision, and judge whether that is safe. */
#ifndef KR_PRECISION_KERNELS_H
#define KR_PRECISION_KERNELS_H

#include "base/formats/rows.h"
#include "prec/frame_kernels.h"

/* size[i] = scale largest[i], or one for an empty row. */
struct size_rows {
    const real *largest;
    double scale;
    scalar *size;
};
TYPED_KERNEL(size_rows);

/* sums[0] = the number of elements whose magnitude is not from `least` to `most`. */
struct count_outside {
    const scalar *x;
    double least, most;
};
TYPED_KERNEL(count_outside);

/* Replaces each size with a power of two near its inverse square root. */
struct weigh_rows {
    scalar *size;
};
TYPED_KERNEL(weigh_rows);

/* narrowed = scale diag(left) A diag(right). Row i takes left[place[i]], if there are places. */
struct narrow_entries {
    struct rows rows;
    const scalar *value;
    double scale;
    const int32_t *place;
    const scalar *left, *right;
    void *narrowed;
};
TYPED_KERNEL(narrow_entries);

/* narrowed = x / weight, where no x stands for ones and no weight for one. */
struct narrow_solution {
    const scalar *x, *weight;
    void *narrowed;
};
TYPED_KERNEL(narrow_solution);

#ifdef TYPED_BODIES

BODY void size_rows(const struct size_rows *a, int64_t i)
{
    a->size[i] = make_scalar(a->largest[i] > 0 ? a->scale * a->largest[i] : 1, 0);
}
ITEM_SHAPE(size_rows);

BODY void count_outside(const struct count_outside *a, struct span *span)
{
    double count = 0;
    FOR_EACH (i, span) {
        double size = magnitude(a->x[i]);
        count += !(size >= a->least && size <= a->most);
    }
    contribute(span, 0, real_number(count));
}
SPAN_SHAPE(count_outside);

BODY void weigh_rows(const struct weigh_rows *a, int64_t i)
{
    a->size[i] = make_scalar(ldexp(1.0, -ilogb((double)real_part(a->size[i])) / 2), 0);
}
ITEM_SHAPE(weigh_rows);

BODY void narrow_entries(const struct narrow_entries *a, int64_t row, struct team team)
{
    double scale = a->scale * real_part(a->left[a->place ? a->place[row] : row]);
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team) {
        double factor = scale * real_part(a->right[a->rows.column[k]]);
        store_inner(a->narrowed, true, k, narrow(factor * widen(a->value[k])));
    }
}
TEAM_SHAPE(narrow_entries);

BODY void narrow_solution(const struct narrow_solution *a, int64_t i)
{
    scalar x = a->x ? a->x[i] : ONE;
    store_inner(a->narrowed, true, i, a->weight ? x / real_part(a->weight[i]) : x);
}
ITEM_SHAPE(narrow_solution);

#endif
#endif
