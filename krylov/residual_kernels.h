/* The residual in twice the precision of a double, by error-free products and sums. */
#ifndef KR_RESIDUAL_KERNELS_H
#define KR_RESIDUAL_KERNELS_H

#include "base/formats/rows.h"

/* r = b - A x, erring away from zero if it must err. A column from `own` on is a ghost. */
struct accurate_residual {
    struct rows rows;
    const scalar *values, *b, *x, *ghosts;
    int64_t own;
    scalar *r;
};
TYPED_KERNEL(accurate_residual);

#ifdef TYPED_BODIES

struct compensated {
    double sum, error;
    double doubt; /* a bound on what the errors have lost in their own sum */
};

/* The product is written as an fma so that no compiler fuses it with the sum after it. */
BODY void subtract_product(struct compensated *total, double a, double x)
{
    double product = fma(-a, x, 0.0);
    double sum = total->sum + product;
    double taken = sum - total->sum;
    double lost = (total->sum - (sum - taken)) + (product - taken) + fma(-a, x, -product);
    total->error += lost;
    total->doubt += DBL_EPSILON * (fabs(lost) + fabs(total->error));
    total->sum = sum;
}

/* The value that is farthest from zero within the doubt. */
BODY double worst_case(struct compensated total)
{
    double value = total.sum + total.error;
    return value + copysign(total.doubt, value);
}

BODY void accurate_residual(const struct accurate_residual *a, int64_t i)
{
    struct compensated re = {real_part(a->b[i]), 0, 0};
    struct compensated im = {imaginary_part(a->b[i]), 0};
    for (int64_t k = a->rows.start[i]; k < a->rows.start[i + 1]; k++) {
        int64_t j = a->rows.column[k];
        scalar entry = a->values[k];
        scalar x = j < a->own ? a->x[j] : a->ghosts[j - a->own];
        subtract_product(&re, real_part(entry), real_part(x));
        if (IS_COMPLEX) {
            subtract_product(&re, -imaginary_part(entry), imaginary_part(x));
            subtract_product(&im, real_part(entry), imaginary_part(x));
            subtract_product(&im, imaginary_part(entry), real_part(x));
        }
    }
    a->r[i] = make_scalar(worst_case(re), worst_case(im));
}
ITEM_SHAPE(accurate_residual);

#endif
#endif
