#ifndef KR_NULLSPACE_KERNELS_H
#define KR_NULLSPACE_KERNELS_H

#include "base/kernel.h"

enum { MOST_NULL_VECTORS = 32 };

/* Orthonormal vectors, or one whose every element is `constant`. */
struct null_basis {
    int count;
    scalar *vectors; /* vector j is at j * pitch; NULL for the constant */
    int64_t pitch;
    double constant;
};

/* Sums the product of each basis vector with x. */
struct null_coefficients {
    struct null_basis basis;
    const scalar *x;
};
TYPED_KERNEL(null_coefficients);

/* z = x - the basis times the coefficients. z may be x. */
struct null_remove {
    struct null_basis basis;
    const struct number *coefficients;
    const scalar *x;
    scalar *z;
};
TYPED_KERNEL(null_remove);

/* z = basis vector j */
struct null_vector {
    struct null_basis basis;
    int j;
    scalar *z;
};
TYPED_KERNEL(null_vector);

#ifdef TYPED_BODIES

BODY wide null_element(const struct null_basis *basis, int j, int64_t i)
{
    return basis->vectors ? widen(basis->vectors[j * basis->pitch + i])
                          : make_wide(basis->constant, 0);
}

BODY void null_coefficients(const struct null_coefficients *a, struct span *span)
{
    for (int j = 0; j < a->basis.count; j++) {
        wide product = WIDE_ZERO;
        FOR_EACH_SUM (i, span, product)
            product += wide_conjugate(null_element(&a->basis, j, i)) * widen(a->x[i]);
        contribute(span, j, as_number(product));
    }
}
SPAN_SHAPE(null_coefficients);

BODY void null_remove(const struct null_remove *a, struct span *span)
{
    for (int j = 0; j < a->basis.count; j++) {
        const scalar *x = j == 0 ? a->x : a->z;
        wide coefficient = get_number(a->coefficients + j);
        FOR_EACH_SIMD (i, span)
            a->z[i] = narrow(widen(x[i]) - coefficient * null_element(&a->basis, j, i));
    }
}
SPAN_SHAPE(null_remove);

BODY void null_vector(const struct null_vector *a, int64_t i)
{
    a->z[i] = narrow(null_element(&a->basis, a->j, i));
}
ITEM_SHAPE(null_vector);

#endif
#endif
