#ifndef KR_BICGSTAB_KERNELS_H
#define KR_BICGSTAB_KERNELS_H

#include "krylov/progress.h"

struct bicgstab_scalars {
    struct number rho;         /* shadow'r */
    struct number shadow_v;    /* shadow'v */
    struct number t_sums[2];   /* s't and t't, where s is r at the half step */
    struct number next[2];     /* r'r and the next rho */
    struct number beta, omega; /* for the next direction; zero before the first step */
};

/* p = r + beta (p - omega v) and, with a diagonal, Mp = D p. */
struct bicgstab_direction {
    const struct bicgstab_scalars *s;
    const scalar *diagonal, *r, *v;
    scalar *p, *Mp;
};
TYPED_KERNEL(bicgstab_direction);

/* r -= alpha v and, with a diagonal, Mr = D r. */
struct bicgstab_half_step {
    const struct bicgstab_scalars *s;
    const scalar *diagonal, *v;
    scalar *r, *Mr;
};
TYPED_KERNEL(bicgstab_half_step);

/* x += alpha Mp + omega Mr, r -= omega t. Sums r'r and shadow'r. Mr may be r. */
struct bicgstab_full_step {
    const struct bicgstab_scalars *s;
    const scalar *shadow, *Mp, *Mr, *t;
    scalar *x, *r;
};
TYPED_KERNEL(bicgstab_full_step);

struct bicgstab_decide {
    struct bicgstab_scalars *s;
    struct progress *progress;
};
TYPED_KERNEL(bicgstab_decide);

#ifdef TYPED_BODIES

BODY wide bicgstab_alpha(const struct bicgstab_scalars *s)
{
    return ratio_of(&s->rho, &s->shadow_v);
}

/* Zero if the half step has solved the system. */
BODY wide bicgstab_omega(const struct bicgstab_scalars *s)
{
    return safe_ratio(wide_conjugate(get_number(&s->t_sums[0])), get_number(&s->t_sums[1]));
}

BODY void bicgstab_direction(const struct bicgstab_direction *a, struct span *span)
{
    scalar beta = narrow(get_number(&a->s->beta));
    scalar omega = narrow(get_number(&a->s->omega));
    FOR_EACH_SIMD (i, span) {
        scalar p = a->r[i] + beta * (a->p[i] - omega * a->v[i]);
        if (a->diagonal)
            a->Mp[i] = a->diagonal[i] * p;
        a->p[i] = p;
    }
}
SPAN_SHAPE(bicgstab_direction);

BODY void bicgstab_half_step(const struct bicgstab_half_step *a, struct span *span)
{
    scalar alpha = narrow(bicgstab_alpha(a->s));
    FOR_EACH_SIMD (i, span) {
        scalar r = a->r[i] - alpha * a->v[i];
        if (a->diagonal)
            a->Mr[i] = a->diagonal[i] * r;
        a->r[i] = r;
    }
}
SPAN_SHAPE(bicgstab_half_step);

BODY void bicgstab_full_step(const struct bicgstab_full_step *a, struct span *span)
{
    scalar alpha = narrow(bicgstab_alpha(a->s));
    scalar omega = narrow(bicgstab_omega(a->s));
    double norm = 0;
    wide rho = WIDE_ZERO;
    FOR_EACH_SUM (i, span, norm, rho) {
        scalar x = a->x[i] + (alpha * a->Mp[i] + omega * a->Mr[i]);
        scalar r = a->r[i] - omega * a->t[i];
        norm += square(r);
        rho += inner(a->shadow[i], r);
        a->x[i] = x;
        a->r[i] = r;
    }
    contribute(span, 0, real_number(norm));
    contribute(span, 1, as_number(rho));
}
SPAN_SHAPE(bicgstab_full_step);

BODY void bicgstab_decide(const struct bicgstab_decide *a, int64_t item)
{
    (void)item;
    struct bicgstab_scalars *s = a->s;
    wide omega = bicgstab_omega(s);
    wide beta = safe_ratio(get_number(&s->next[1]), get_number(&s->shadow_v) * omega);
    s->beta = as_number(beta);
    s->omega = as_number(omega);
    s->rho = s->next[1];
    conclude_step(a->progress, sqrt(s->next[0].re), breakdown_if_zero(beta));
}
ITEM_SHAPE(bicgstab_decide);

#endif
#endif
