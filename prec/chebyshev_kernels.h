#ifndef KR_CHEBYSHEV_KERNELS_H
#define KR_CHEBYSHEV_KERNELS_H

#include "base/kernel.h"

/* step = keep step + take u, then z += step. The first time, neither is read. u is multiplied by
 * the diagonal, if there is one. */
struct chebyshev_step {
    bool first, conjugated;
    double keep, take;
    const scalar *diagonal, *u;
    scalar *step, *z;
};
TYPED_KERNEL(chebyshev_step);

/* Numbers in (-1, 1) that depend only on the global index. */
struct fill_with_noise {
    int64_t first;
    scalar *x;
};
TYPED_KERNEL(fill_with_noise);

#ifdef TYPED_BODIES

BODY void chebyshev_step(const struct chebyshev_step *a, struct span *span)
{
    FOR_EACH_SIMD (i, span) {
        scalar u = a->diagonal ? conjugate_if(a->conjugated, a->diagonal[i]) * a->u[i] : a->u[i];
        scalar step = (real)a->take * u + (a->first ? ZERO : (real)a->keep * a->step[i]);
        a->z[i] = step + (a->first ? ZERO : a->z[i]);
        a->step[i] = step;
    }
}
SPAN_SHAPE(chebyshev_step);

BODY void fill_with_noise(const struct fill_with_noise *a, int64_t i)
{
    a->x[i] = make_scalar((double)scramble((uint64_t)(a->first + i + 1)) * 0x1p-63 - 1, 0);
}
ITEM_SHAPE(fill_with_noise);

#endif
#endif
