#ifndef KR_CG_KERNELS_H
#define KR_CG_KERNELS_H

#include "krylov/progress.h"

struct cg_scalars {
    struct number overlap;     /* q'z with the last step's q, in the flexible form */
    struct number rho;         /* r'z; in the flexible form r'p, which differs only by rounding */
    struct number curvature;   /* p'Ap */
    struct number next[2];     /* r'r and, if M is diagonal, the next rho */
    double rho_old, alpha_old; /* zero before the first step */
    double alpha;              /* of the step that x has yet to take */
    int steps;                 /* that have been recorded */
};

enum { CG_MOST_RECORDS = 10000 };

/* What a step adds to the Lanczos matrix. */
struct cg_record {
    double alpha, rho;
};

/* x += alpha p, then p = z + beta p. z is multiplied by the diagonal, if there is one. x takes its
 * step here because p is at hand, which saves a pass. */
struct cg_direction {
    const struct cg_scalars *s;
    const scalar *diagonal, *z;
    scalar *p, *x;
    bool flexible;
};
TYPED_KERNEL(cg_direction);

/* r -= alpha q. Sums r'r and r'Dr. With no q, only sums. */
struct cg_residual {
    const struct cg_scalars *s;
    const scalar *diagonal, *q;
    scalar *r;
};
TYPED_KERNEL(cg_residual);

struct cg_decide {
    struct cg_scalars *s;
    struct progress *progress;
    struct cg_record *records; /* may be NULL */
};
TYPED_KERNEL(cg_decide);

/* x += alpha p */
struct cg_catch_up {
    const struct cg_scalars *s;
    const scalar *p;
    scalar *x;
};
TYPED_KERNEL(cg_catch_up);

#ifdef TYPED_BODIES

/* The coefficients are real, since A and M are Hermitian. */
BODY void cg_direction(const struct cg_direction *a, struct span *span)
{
    const struct cg_scalars *s = a->s;
    if (s->rho_old == 0) {
        FOR_EACH_SIMD (i, span)
            a->p[i] = a->diagonal ? a->diagonal[i] * a->z[i] : a->z[i];
        return;
    }
    real alpha = (real)s->alpha;
    real beta = a->flexible ? real_ratio(-s->overlap.re, s->curvature.re)
                            : real_ratio(s->rho.re, s->rho_old);
    FOR_EACH_SIMD (i, span) {
        scalar p = a->p[i];
        scalar x = a->x[i];
        scalar z = a->diagonal ? a->diagonal[i] * a->z[i] : a->z[i];
        a->x[i] = x + alpha * p;
        a->p[i] = z + beta * p;
    }
}
SPAN_SHAPE(cg_direction);

BODY void cg_residual(const struct cg_residual *a, struct span *span)
{
    real alpha = real_ratio(a->s->rho.re, a->s->curvature.re);
    double norm = 0;
    double rho = 0;
    FOR_EACH_SUM (i, span, norm, rho) {
        scalar r = a->q ? a->r[i] - alpha * a->q[i] : a->r[i];
        norm += square(r);
        rho += a->diagonal ? real_part(a->diagonal[i]) * square(r) : square(r);
        a->r[i] = r;
    }
    contribute(span, 0, real_number(norm));
    contribute(span, 1, real_number(rho));
}
SPAN_SHAPE(cg_residual);

/* A and M may each be positive or negative definite, so it is a change of sign that gives away an
 * indefinite one. */
BODY void cg_decide(const struct cg_decide *a, int64_t item)
{
    (void)item;
    struct cg_scalars *s = a->s;
    double alpha = real_ratio(s->rho.re, s->curvature.re);
    bool flipped = s->rho_old != 0 &&
                   ((s->rho.re < 0) != (s->rho_old < 0) || (alpha < 0) != (s->alpha_old < 0));
    if (a->records && s->steps < CG_MOST_RECORDS && !flipped && alpha != 0) {
        a->records[s->steps].alpha = alpha;
        a->records[s->steps++].rho = s->rho.re;
    }
    s->alpha = s->alpha_old = alpha;
    s->rho_old = s->rho.re;
    s->rho = s->next[1];
    conclude_step(a->progress, sqrt(s->next[0].re),
                  flipped || alpha == 0 ? STOP_INDEFINITE : RUNNING);
}
ITEM_SHAPE(cg_decide);

BODY void cg_catch_up(const struct cg_catch_up *a, struct span *span)
{
    real alpha = (real)a->s->alpha;
    FOR_EACH_SIMD (i, span)
        a->x[i] += alpha * a->p[i];
}
SPAN_SHAPE(cg_catch_up);

#endif
#endif
