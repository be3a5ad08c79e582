#ifndef KR_RICHARDSON_KERNELS_H
#define KR_RICHARDSON_KERNELS_H

#include "krylov/progress.h"

/* x += damping z, r -= damping Az. Sums r'r. z may be r. */
struct richardson_advance {
    double damping;
    const scalar *z, *Az;
    scalar *x, *r;
};
TYPED_KERNEL(richardson_advance);

struct richardson_decide {
    const struct number *norm;
    struct progress *progress;
};
TYPED_KERNEL(richardson_decide);

#ifdef TYPED_BODIES

BODY void richardson_advance(const struct richardson_advance *a, struct span *span)
{
    real damping = (real)a->damping;
    double norm = 0;
    FOR_EACH_SUM (i, span, norm) {
        scalar x = a->x[i] + damping * a->z[i];
        scalar r = a->r[i] - damping * a->Az[i];
        norm += square(r);
        a->x[i] = x;
        a->r[i] = r;
    }
    contribute(span, 0, real_number(norm));
}
SPAN_SHAPE(richardson_advance);

BODY void richardson_decide(const struct richardson_decide *a, int64_t item)
{
    (void)item;
    conclude_step(a->progress, sqrt(a->norm->re), RUNNING);
}
ITEM_SHAPE(richardson_decide);

#endif
#endif
