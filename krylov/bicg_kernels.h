#ifndef KR_BICG_KERNELS_H
#define KR_BICG_KERNELS_H

#include "krylov/progress.h"

/* alpha = rho / sigma, and beta = rho / rho_old. */
struct bicg_scalars {
    struct number rho, sigma;
    struct number rho_old; /* zero before the first step */
    struct number next[2]; /* r'r and, in CGS, the next rho */
};

/* p = z + beta p, and the same for the shadows with beta's conjugate. */
struct bicg_direction {
    const struct bicg_scalars *s;
    const scalar *z, *shadow_z;
    scalar *p, *shadow_p;
};
TYPED_KERNEL(bicg_direction);

/* u = r + beta q, p = u + beta (q + beta p) */
struct cgs_direction {
    const struct bicg_scalars *s;
    const scalar *r, *q;
    scalar *u, *p;
};
TYPED_KERNEL(cgs_direction);

/* q = u - alpha v, u += q */
struct cgs_half_step {
    const struct bicg_scalars *s;
    const scalar *v;
    scalar *q, *u;
};
TYPED_KERNEL(cgs_half_step);

/* x += alpha p, r -= alpha q, and the same for the shadow if it has a q. Sums r'r and shadow'r. */
struct bicg_advance {
    const struct bicg_scalars *s;
    const scalar *p, *q;
    scalar *x, *r, *shadow;
    const scalar *shadow_q;
};
TYPED_KERNEL(bicg_advance);

struct bicg_decide {
    struct bicg_scalars *s;
    struct progress *progress;
};
TYPED_KERNEL(bicg_decide);

#ifdef TYPED_BODIES

BODY void bicg_direction(const struct bicg_direction *a, struct span *span)
{
    scalar beta = narrow(ratio_of(&a->s->rho, &a->s->rho_old));
    FOR_EACH_SIMD (i, span) {
        scalar shadow_p = a->shadow_z[i] + conjugate(beta) * a->shadow_p[i];
        a->p[i] = a->z[i] + beta * a->p[i];
        a->shadow_p[i] = shadow_p;
    }
}
SPAN_SHAPE(bicg_direction);

BODY void cgs_direction(const struct cgs_direction *a, struct span *span)
{
    scalar beta = narrow(ratio_of(&a->s->rho, &a->s->rho_old));
    FOR_EACH_SIMD (i, span) {
        scalar u = a->r[i] + beta * a->q[i];
        a->p[i] = u + beta * (a->q[i] + beta * a->p[i]);
        a->u[i] = u;
    }
}
SPAN_SHAPE(cgs_direction);

BODY void cgs_half_step(const struct cgs_half_step *a, struct span *span)
{
    scalar alpha = narrow(ratio_of(&a->s->rho, &a->s->sigma));
    FOR_EACH_SIMD (i, span) {
        scalar q = a->u[i] - alpha * a->v[i];
        a->u[i] += q;
        a->q[i] = q;
    }
}
SPAN_SHAPE(cgs_half_step);

BODY void bicg_advance(const struct bicg_advance *a, struct span *span)
{
    scalar alpha = narrow(ratio_of(&a->s->rho, &a->s->sigma));
    double norm = 0;
    wide rho = WIDE_ZERO;
    FOR_EACH_SUM (i, span, norm, rho) {
        scalar x = a->x[i] + alpha * a->p[i];
        scalar r = a->r[i] - alpha * a->q[i];
        norm += square(r);
        rho += inner(a->shadow[i], r);
        if (a->shadow_q)
            a->shadow[i] -= conjugate(alpha) * a->shadow_q[i];
        a->x[i] = x;
        a->r[i] = r;
    }
    contribute(span, 0, real_number(norm));
    contribute(span, 1, as_number(rho));
}
SPAN_SHAPE(bicg_advance);

BODY void bicg_decide(const struct bicg_decide *a, int64_t item)
{
    (void)item;
    struct bicg_scalars *s = a->s;
    enum stop trouble = breakdown_if_zero(ratio_of(&s->rho, &s->sigma));
    s->rho_old = s->rho;
    s->rho = s->next[1];
    conclude_step(a->progress, sqrt(s->next[0].re), trouble);
}
ITEM_SHAPE(bicg_decide);

#endif
#endif
