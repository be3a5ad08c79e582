#ifndef KR_MINRES_KERNELS_H
#define KR_MINRES_KERNELS_H

#include "krylov/progress.h"

struct minres_scalars {
    struct number alpha, beta_square, norm; /* basis'A basis, lanczos'M lanczos and r'r */
    double sign;                            /* of M */
    double beta, beta_old;
    double cosine, sine, delta_bar, epsilon_next, phi_bar; /* the rotations' state */
    double epsilon, delta, gamma, phi;                     /* this step's column, and length */
    int trouble;                                           /* an enum stop */
};

/* The Lanczos vectors have length beta in M's norm, and basis = M lanczos / beta. */
struct minres_vectors {
    scalar *basis, *lanczos, *lanczos_old, *direction, *direction_old;
};

struct minres_begin {
    struct minres_scalars *s;
};
TYPED_KERNEL(minres_begin);

/* Given z = M r. */
struct minres_first_vectors {
    const struct minres_scalars *s;
    struct minres_vectors v;
    const scalar *r, *z;
};
TYPED_KERNEL(minres_first_vectors);

/* The three-term recurrence, given q = A basis. */
struct minres_lanczos {
    const struct minres_scalars *s;
    struct minres_vectors v;
    const scalar *q;
};
TYPED_KERNEL(minres_lanczos);

/* Rotates the new column of the tridiagonal matrix into a triangle. */
struct minres_rotate {
    struct minres_scalars *s;
};
TYPED_KERNEL(minres_rotate);

/* Advances the direction, x, r and the basis, given z = M lanczos. Sums r'r. */
struct minres_update {
    const struct minres_scalars *s;
    struct minres_vectors v;
    const scalar *z;
    scalar *x, *r;
};
TYPED_KERNEL(minres_update);

struct minres_decide {
    const struct minres_scalars *s;
    struct progress *progress;
};
TYPED_KERNEL(minres_decide);

#ifdef TYPED_BODIES

BODY void minres_begin(const struct minres_begin *a, int64_t item)
{
    (void)item;
    struct minres_scalars *s = a->s;
    s->sign = s->beta_square.re < 0 ? -1 : 1;
    s->beta = s->phi_bar = sqrt(fabs(s->beta_square.re));
    s->cosine = -1;
}
ITEM_SHAPE(minres_begin);

BODY void minres_first_vectors(const struct minres_first_vectors *a, struct span *span)
{
    real normalizer = real_ratio(a->s->sign, a->s->beta);
    FOR_EACH_SIMD (i, span) {
        a->v.basis[i] = normalizer * a->z[i];
        a->v.lanczos[i] = a->r[i];
        a->v.lanczos_old[i] = a->v.direction[i] = a->v.direction_old[i] = ZERO;
    }
}
SPAN_SHAPE(minres_first_vectors);

BODY void minres_lanczos(const struct minres_lanczos *a, struct span *span)
{
    real along_last = real_ratio(a->s->alpha.re, a->s->beta);
    real along_old = real_ratio(a->s->beta, a->s->beta_old);
    FOR_EACH_SIMD (i, span) {
        scalar last = a->v.lanczos[i];
        a->v.lanczos[i] = a->q[i] - along_old * a->v.lanczos_old[i] - along_last * last;
        a->v.lanczos_old[i] = last;
    }
}
SPAN_SHAPE(minres_lanczos);

/* A step in trouble leaves x and r as they are. */
BODY void minres_rotate(const struct minres_rotate *a, int64_t item)
{
    (void)item;
    struct minres_scalars *s = a->s;
    double beta = sqrt(fabs(s->beta_square.re));
    double gamma_bar = s->sine * s->delta_bar - s->cosine * s->alpha.re;
    s->delta = s->cosine * s->delta_bar + s->sine * s->alpha.re;
    s->epsilon = s->epsilon_next;
    s->epsilon_next = s->sine * beta;
    s->delta_bar = -s->cosine * beta;
    s->gamma = hypot(gamma_bar, beta);
    s->beta_old = s->beta;
    s->beta = beta;
    bool indefinite = s->sign * s->beta_square.re < 0;
    bool singular = s->gamma <= REAL_EPSILON * hypot(s->delta, s->epsilon);
    if (indefinite || singular) {
        s->trouble = indefinite ? STOP_INDEFINITE : STOP_BREAKDOWN;
        s->cosine = 0;
        s->sine = 1;
    } else {
        s->cosine = gamma_bar / s->gamma;
        s->sine = beta / s->gamma;
    }
    s->phi = s->cosine * s->phi_bar;
    s->phi_bar *= s->sine;
}
ITEM_SHAPE(minres_rotate);

BODY void minres_update(const struct minres_update *a, struct span *span)
{
    const struct minres_scalars *s = a->s;
    real of_basis = real_ratio(1, s->gamma);
    real of_last = real_ratio(s->delta, s->gamma);
    real of_old = real_ratio(s->epsilon, s->gamma);
    real phi = (real)s->phi;
    real kept = (real)(s->sine * s->sine);
    real of_lanczos = real_ratio(s->phi, s->gamma);
    real normalizer = real_ratio(s->sign, s->beta);
    double norm = 0;
    FOR_EACH_SUM (i, span, norm) {
        scalar last = a->v.direction[i];
        scalar next = of_basis * a->v.basis[i] - of_old * a->v.direction_old[i] - of_last * last;
        scalar x = a->x[i] + phi * next;
        scalar r = kept * a->r[i] - of_lanczos * a->v.lanczos[i];
        norm += square(r);
        a->v.basis[i] = normalizer * a->z[i];
        a->v.direction_old[i] = last;
        a->v.direction[i] = next;
        a->x[i] = x;
        a->r[i] = r;
    }
    contribute(span, 0, real_number(norm));
}
SPAN_SHAPE(minres_update);

BODY void minres_decide(const struct minres_decide *a, int64_t item)
{
    (void)item;
    conclude_step(a->progress, sqrt(a->s->norm.re), (enum stop)a->s->trouble);
}
ITEM_SHAPE(minres_decide);

#endif
#endif
