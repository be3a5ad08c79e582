/* Takes the scale out of a system, by powers of two, and measures vectors without overflow. */
#ifndef KR_SCALING_H
#define KR_SCALING_H

#include "base/device.h"

struct scaling {
    struct device *device;
    kr_type type;
    int64_t rows;
    double scale;        /* brings the middle of the range of the rows' sizes near one */
    double largest;      /* the largest entry times that, which is at most the scaled norm */
    real *weight;        /* 1 / (scale d), where d is a row's largest magnitude */
    struct number *sums; /* SCALING_SUMS, as workspace */
    int64_t *keys;       /* two, likewise */
};

enum { SCALING_SUMS = 4 };

/* The 2-norms of a vector, and of the vector times the weights. */
struct norms {
    double plain, weighted;
};

/* Has no weights yet. These two are local; the rest are collective. */
struct scaling scaling_create(struct device *device, kr_type type, int64_t rows);
void scaling_destroy(struct scaling *scaling);

/* Takes over an array of each row's largest magnitude. The scale is `preferred` if that is not
 * zero and will do. */
void scale_by_rows(struct scaling *scaling, real *row_maxima, double preferred);

/* The same for an operator of which only the size is known. */
void scale_by_size(struct scaling *scaling, double size, double preferred);

/* The norms of scale * x. They are not finite if x is not. */
struct norms measure(const struct scaling *scaling, const scalar *x, double scale);

/* The same and, in the same pass, the plain norm of y_scale * y, which may overflow. */
struct norms measure_with(const struct scaling *scaling, const scalar *x, double scale,
                          const scalar *y, double y_scale, double *y_norm);

/* The same for the power of two that brings x near one, which goes in *scale. */
struct norms measure_at_own_scale(const struct scaling *scaling, const scalar *x, double *scale);

/* The power of two that brings `size` near one. */
double normalizer(double size);

#endif
