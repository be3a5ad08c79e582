/* Takes the scale out of a system, by powers of two, and measures vectors without overflow. */
#ifndef KR_SCALING_H
#define KR_SCALING_H

#include "base/dist/matrix.h"

struct scaling {
    kr_matrix *matrix;
    double scale;        /* brings the middle of the range of the rows' sizes near one */
    real *weight;        /* 1 / (scale d), where d is a row's largest magnitude */
    struct number *sums; /* two, as workspace */
    int64_t *keys;       /* likewise */
};

/* The 2-norms of a vector, and of the vector times the weights. */
struct norms {
    double plain, weighted;
};

/* All of these are collective. */
struct scaling scaling_create(kr_matrix *matrix);
void scaling_destroy(struct scaling *scaling);

/* The norms of scale * x. They are not finite if x is not. */
struct norms measure(const struct scaling *scaling, const scalar *x, double scale);

/* The magnitude of x's largest element, within a factor of sqrt(2); not finite if x is not. */
double largest_element(const struct scaling *scaling, const scalar *x);

/* The power of two that brings `size` near one. */
double normalizer(double size);

/* The operators W A and M W^-1, with which a method minimises the weighted residual. */
struct weighted_operator {
    struct linear_operator base;
    struct linear_operator *inner; /* NULL for the identity */
    const real *weight;
    scalar *workspace;
};

struct weighted_operator weigh_matrix(const struct scaling *scaling, struct linear_operator *A);
struct weighted_operator weigh_preconditioner(const struct scaling *scaling,
                                              struct linear_operator *M, scalar *workspace);

#endif
