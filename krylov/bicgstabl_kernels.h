#ifndef KR_BICGSTABL_KERNELS_H
#define KR_BICGSTABL_KERNELS_H

#include "krylov/progress.h"

/* Beyond this the powers are too nearly parallel for the normal equations. */
enum { MOST_DEGREE = 6 };

/* Where the products of r[i] with r[0] to r[i] begin, for i from 1. */
BODY int gram_row(int i)
{
    return (i - 1) * (i + 2) / 2;
}

/* In BiCG step j, beta = rho[j] / sigma[j] and alpha = rho[j] / sigma[j + 1]. */
struct bicgstabl_scalars {
    struct number rho[MOST_DEGREE];       /* shadow'r[j] */
    struct number sigma[MOST_DEGREE + 1]; /* shadow'u[j]; the first is from the last iteration */
    struct number gram[MOST_DEGREE * (MOST_DEGREE + 3) / 2];
    struct number gamma[MOST_DEGREE + 1]; /* the polynomial, from index 1 */
    struct number next[2];                /* r'r and the next rho[0] */
};

/* The residual and the direction, times the powers of A M up to the degree. */
struct powers {
    int degree;
    int64_t pitch;
    scalar *r, *u;
    struct bicgstabl_scalars *s;
};

/* u[i] = r[i] - beta u[i], for i up to j. */
struct bicgstabl_direction {
    struct powers powers;
    int j;
};
TYPED_KERNEL(bicgstabl_direction);

/* r[i] -= alpha u[i + 1], for i up to j, and x += alpha u[0]. */
struct bicgstabl_residual {
    struct powers powers;
    int j;
    scalar *x;
};
TYPED_KERNEL(bicgstabl_residual);

struct bicgstabl_gram {
    struct powers powers;
};
TYPED_KERNEL(bicgstabl_gram);

/* Finds the gamma that minimise |r[0] - sum of gamma[i] r[i]|. One item. */
struct bicgstabl_minimise {
    struct powers powers;
};
TYPED_KERNEL(bicgstabl_minimise);

/* Applies that polynomial to r[0], u[0] and x. Sums r'r and shadow'r. */
struct bicgstabl_combine {
    struct powers powers;
    const scalar *shadow;
    scalar *x;
};
TYPED_KERNEL(bicgstabl_combine);

struct bicgstabl_decide {
    struct powers powers;
    struct progress *progress;
};
TYPED_KERNEL(bicgstabl_decide);

#ifdef TYPED_BODIES

/* Whether BiCG has converged or broken down by its step j, so that rho is only rounding error. */
BODY bool is_spent(const struct bicgstabl_scalars *s, int j)
{
    double noise = 4 * REAL_EPSILON * wide_magnitude(get_number(s->rho));
    for (; j > 0; j--)
        if (wide_magnitude(get_number(s->rho + j)) <= noise)
            return true;
    return false;
}

BODY scalar bicg_coefficient(const struct bicgstabl_scalars *s, int j, int sigma)
{
    return is_spent(s, j) ? ZERO : narrow(ratio_of(s->rho + j, s->sigma + sigma));
}

BODY void bicgstabl_direction(const struct bicgstabl_direction *a, struct span *span)
{
    const struct powers *p = &a->powers;
    scalar beta = bicg_coefficient(p->s, a->j, a->j);
    for (int64_t at = 0; at <= a->j * p->pitch; at += p->pitch)
        FOR_EACH_SIMD (i, span)
            p->u[at + i] = p->r[at + i] - beta * p->u[at + i];
}
SPAN_SHAPE(bicgstabl_direction);

BODY void bicgstabl_residual(const struct bicgstabl_residual *a, struct span *span)
{
    const struct powers *p = &a->powers;
    scalar alpha = bicg_coefficient(p->s, a->j, a->j + 1);
    FOR_EACH_SIMD (i, span)
        a->x[i] += alpha * p->u[i];
    for (int64_t at = 0; at <= a->j * p->pitch; at += p->pitch)
        FOR_EACH_SIMD (i, span)
            p->r[at + i] -= alpha * p->u[at + p->pitch + i];
}
SPAN_SHAPE(bicgstabl_residual);

BODY void bicgstabl_gram(const struct bicgstabl_gram *a, struct span *span)
{
    const struct powers *p = &a->powers;
    for (int row = 1; row <= p->degree; row++)
        for (int column = 0; column <= row; column++) {
            wide product = WIDE_ZERO;
            FOR_EACH_SUM (i, span, product)
                product += inner(p->r[row * p->pitch + i], p->r[column * p->pitch + i]);
            contribute(span, gram_row(row) + column, as_number(product));
        }
}
SPAN_SHAPE(bicgstabl_gram);

/* Eliminates in the normal equations, whose right side is column 0. A power that depends on the
 * lower ones, as when BiCG has already converged, is left out. */
BODY void bicgstabl_minimise(const struct bicgstabl_minimise *a, int64_t item)
{
    (void)item;
    struct bicgstabl_scalars *s = a->powers.s;
    int degree = a->powers.degree;
    double inverse[MOST_DEGREE + 1];
    for (int i = 1; i <= degree; i++) {
        struct number *row = s->gram + gram_row(i);
        double length = row[i].re;
        for (int j = 1; j < i; j++) {
            wide factor = inverse[j] * get_number(row + j);
            row[0] = as_number(get_number(row) - factor * get_number(s->gram + gram_row(j)));
            for (int k = j + 1; k <= i; k++)
                row[k] = as_number(get_number(row + k) -
                                   factor * wide_conjugate(get_number(s->gram + gram_row(k) + j)));
        }
        bool independent = row[i].re > 4 * DBL_EPSILON * length && row[i].re > DBL_MIN;
        inverse[i] = independent ? 1 / row[i].re : 0;
    }
    for (int i = degree; i >= 1; i--) {
        wide sum = get_number(s->gram + gram_row(i));
        for (int k = i + 1; k <= degree; k++)
            sum -= wide_conjugate(get_number(s->gram + gram_row(k) + i)) * get_number(s->gamma + k);
        s->gamma[i] = as_number(is_finite(narrow(inverse[i] * sum)) ? inverse[i] * sum : WIDE_ZERO);
    }
}
ITEM_SHAPE(bicgstabl_minimise);

BODY void bicgstabl_combine(const struct bicgstabl_combine *a, struct span *span)
{
    const struct powers *p = &a->powers;
    for (int j = 1; j <= p->degree; j++) {
        scalar gamma = narrow(get_number(p->s->gamma + j));
        int64_t at = j * p->pitch;
        FOR_EACH_SIMD (i, span) {
            scalar x = a->x[i] + gamma * p->r[at - p->pitch + i];
            scalar u = p->u[i] - gamma * p->u[at + i];
            p->r[i] -= gamma * p->r[at + i];
            p->u[i] = u;
            a->x[i] = x;
        }
    }
    double norm = 0;
    wide rho = WIDE_ZERO;
    FOR_EACH_SUM (i, span, norm, rho) {
        norm += square(p->r[i]);
        rho += inner(a->shadow[i], p->r[i]);
    }
    contribute(span, 0, real_number(norm));
    contribute(span, 1, as_number(rho));
}
SPAN_SHAPE(bicgstabl_combine);

BODY void bicgstabl_decide(const struct bicgstabl_decide *a, int64_t item)
{
    (void)item;
    struct bicgstabl_scalars *s = a->powers.s;
    int degree = a->powers.degree;
    wide omega = is_spent(s, degree - 1) ? WIDE_ZERO : get_number(s->gamma + degree);
    s->sigma[0] = as_number(-omega * get_number(s->sigma + degree));
    s->rho[0] = s->next[1];
    conclude_step(a->progress, sqrt(s->next[0].re), breakdown_if_zero(ratio_of(s->rho, s->sigma)));
}
ITEM_SHAPE(bicgstabl_decide);

#endif
#endif
