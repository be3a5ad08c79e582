/* Kernels on contiguous vectors. */
#ifndef KR_VECTOR_KERNELS_H
#define KR_VECTOR_KERNELS_H

#include "base/kernel.h"

/* sums[0] = w'z and, with `norm`, sums[1] = z'z. */
struct dot {
    const scalar *w, *z;
    bool norm;
};
TYPED_KERNEL(dot);

/* z = factor x. z may be x. */
struct scale {
    double factor;
    const scalar *x;
    scalar *z;
};
TYPED_KERNEL(scale);

/* z = x + factor correction, where no x stands for zero. z may be either of them. x is also copied
 * to `saved`, if there is one. */
struct add_correction {
    const scalar *x, *correction;
    double factor;
    scalar *z, *saved;
};
TYPED_KERNEL(add_correction);

/* z[i] = diagonal[i] x[i], the diagonal conjugated if asked. */
struct multiply_pointwise {
    const scalar *diagonal, *x;
    scalar *z;
    bool conjugated;
};
TYPED_KERNEL(multiply_pointwise);

/* z[i] = x[index[i]] */
struct gather {
    const int32_t *index;
    const scalar *x;
    scalar *z;
};
TYPED_KERNEL(gather);

/* z[index[i]] += x[i], for distinct indices. With `w`, brings the dot product w'z in *sum up to
 * date; the launch's sums must then be `sum` too. */
struct scatter_add {
    const int32_t *index;
    const scalar *x;
    scalar *z;
    const scalar *w;
    const struct number *sum;
};
TYPED_KERNEL(scatter_add);

/* Finds the first element that is NaN or infinite. */
struct find_not_finite {
    const scalar *x;
    int64_t *first;
};
TYPED_KERNEL(find_not_finite);

#ifdef TYPED_BODIES

BODY void dot(const struct dot *a, struct span *span)
{
    wide product = WIDE_ZERO;
    double norm = 0;
    FOR_EACH_SUM (i, span, product, norm) {
        product += inner(a->w[i], a->z[i]);
        norm += square(a->z[i]);
    }
    contribute(span, 0, as_number(product));
    if (a->norm)
        contribute(span, 1, real_number(norm));
}
SPAN_SHAPE(dot);

BODY void scale(const struct scale *a, struct span *span)
{
    FOR_EACH_SIMD (i, span)
        a->z[i] = narrow(a->factor * widen(a->x[i]));
}
SPAN_SHAPE(scale);

BODY void add_correction(const struct add_correction *a, struct span *span)
{
    FOR_EACH_SIMD (i, span) {
        scalar x = a->x ? a->x[i] : ZERO;
        a->z[i] = x + narrow(a->factor * widen(a->correction[i]));
        if (a->saved)
            a->saved[i] = x;
    }
}
SPAN_SHAPE(add_correction);

BODY void multiply_pointwise(const struct multiply_pointwise *a, struct span *span)
{
    FOR_EACH_SIMD (i, span)
        a->z[i] = conjugate_if(a->conjugated, a->diagonal[i]) * a->x[i];
}
SPAN_SHAPE(multiply_pointwise);

BODY void gather(const struct gather *a, int64_t i)
{
    a->z[i] = a->x[a->index[i]];
}
ITEM_SHAPE(gather);

BODY void scatter_add(const struct scatter_add *a, struct span *span)
{
    wide product = a->w && span->begin == 0 ? get_number(a->sum) : WIDE_ZERO;
    FOR_EACH (i, span) {
        a->z[a->index[i]] += a->x[i];
        if (a->w)
            product += inner(a->w[a->index[i]], a->x[i]);
    }
    contribute(span, 0, as_number(product));
}
SPAN_SHAPE(scatter_add);

BODY void find_not_finite(const struct find_not_finite *a, int64_t i)
{
    if (!is_finite(a->x[i]))
        note_first(a->first, i);
}
ITEM_SHAPE(find_not_finite);

#endif
#endif
