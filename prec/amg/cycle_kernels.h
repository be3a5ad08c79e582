#ifndef KR_AMG_CYCLE_KERNELS_H
#define KR_AMG_CYCLE_KERNELS_H

#include "base/kernel.h"

/* z += factor x */
struct add_multiple {
    double factor;
    const scalar *x;
    scalar *z;
};
TYPED_KERNEL(add_multiple);

#ifdef TYPED_BODIES

BODY void add_multiple(const struct add_multiple *a, struct span *span)
{
    real factor = (real)a->factor;
    FOR_EACH_SIMD (i, span)
        a->z[i] += factor * a->x[i];
}
SPAN_SHAPE(add_multiple);

#endif
#endif
