#ifndef KR_PIPECG_KERNELS_H
#define KR_PIPECG_KERNELS_H

#include "krylov/progress.h"

enum { PIPECG_RHO, PIPECG_DELTA, PIPECG_NORM, PIPECG_SUMS }; /* r'u, w'u and r'r */

struct pipecg_scalars {
    struct number sums[PIPECG_SUMS];
    double rho, alpha, beta; /* zero before the first step */
    double residual;
    bool flipped; /* alpha or rho has changed sign */
};

/* u = M r and w = A u. The products with the direction p are kept by recurrences too. */
struct pipecg_vectors {
    scalar *u, *w, *p, *Ap, *MAp, *AMAp;
};

/* Makes the first sums, and clears the direction. */
struct pipecg_begin {
    struct pipecg_vectors v;
    const scalar *r;
};
TYPED_KERNEL(pipecg_begin);

struct pipecg_coefficients {
    struct pipecg_scalars *s;
};
TYPED_KERNEL(pipecg_coefficients);

/* Advances every vector, given m = M w and n = A m, and makes the next sums. m may be w. */
struct pipecg_update {
    const struct pipecg_scalars *s;
    struct pipecg_vectors v;
    const scalar *m, *n;
    scalar *x, *r;
};
TYPED_KERNEL(pipecg_update);

struct pipecg_decide {
    const struct pipecg_scalars *s;
    struct progress *progress;
};
TYPED_KERNEL(pipecg_decide);

#ifdef TYPED_BODIES

BODY void contribute_pipecg_sums(struct span *span, double rho, double delta, double norm)
{
    contribute(span, PIPECG_RHO, real_number(rho));
    contribute(span, PIPECG_DELTA, real_number(delta));
    contribute(span, PIPECG_NORM, real_number(norm));
}

BODY void pipecg_begin(const struct pipecg_begin *a, struct span *span)
{
    double rho = 0;
    double delta = 0;
    double norm = 0;
    FOR_EACH_SUM (i, span, rho, delta, norm) {
        rho += real_part(inner(a->r[i], a->v.u[i]));
        delta += real_part(inner(a->v.w[i], a->v.u[i]));
        norm += square(a->r[i]);
        a->v.p[i] = a->v.Ap[i] = a->v.MAp[i] = a->v.AMAp[i] = ZERO;
    }
    contribute_pipecg_sums(span, rho, delta, norm);
}
SPAN_SHAPE(pipecg_begin);

BODY void pipecg_coefficients(const struct pipecg_coefficients *a, int64_t item)
{
    (void)item;
    struct pipecg_scalars *s = a->s;
    double rho = s->sums[PIPECG_RHO].re;
    double beta = real_ratio(rho, s->rho);
    double curvature = s->sums[PIPECG_DELTA].re - (s->alpha != 0 ? beta * rho / s->alpha : 0);
    double alpha = real_ratio(rho, curvature);
    s->flipped = beta < 0 || alpha * s->alpha < 0 || alpha == 0;
    s->alpha = s->flipped ? 0 : alpha;
    s->beta = beta;
    s->rho = rho;
    s->residual = sqrt(s->sums[PIPECG_NORM].re);
}
ITEM_SHAPE(pipecg_coefficients);

BODY void pipecg_update(const struct pipecg_update *a, struct span *span)
{
    real alpha = (real)a->s->alpha;
    real beta = (real)a->s->beta;
    double rho = 0;
    double delta = 0;
    double norm = 0;
    FOR_EACH_SUM (i, span, rho, delta, norm) {
        scalar p = a->v.u[i] + beta * a->v.p[i];
        scalar Ap = a->v.w[i] + beta * a->v.Ap[i];
        scalar MAp = a->m[i] + beta * a->v.MAp[i];
        scalar AMAp = a->n[i] + beta * a->v.AMAp[i];
        scalar x = a->x[i] + alpha * p;
        scalar r = a->r[i] - alpha * Ap;
        scalar u = a->v.u[i] - alpha * MAp;
        scalar w = a->v.w[i] - alpha * AMAp;
        rho += real_part(inner(r, u));
        delta += real_part(inner(w, u));
        norm += square(r);
        a->v.p[i] = p;
        a->v.Ap[i] = Ap;
        a->v.MAp[i] = MAp;
        a->v.AMAp[i] = AMAp;
        a->x[i] = x;
        a->r[i] = r;
        a->v.u[i] = u;
        a->v.w[i] = w;
    }
    contribute_pipecg_sums(span, rho, delta, norm);
}
SPAN_SHAPE(pipecg_update);

BODY void pipecg_decide(const struct pipecg_decide *a, int64_t item)
{
    (void)item;
    conclude_step(a->progress, a->s->residual, a->s->flipped ? STOP_INDEFINITE : RUNNING);
}
ITEM_SHAPE(pipecg_decide);

#endif
#endif
