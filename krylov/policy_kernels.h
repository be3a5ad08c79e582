/* Kernels that look at a matrix for the policy. */
#ifndef KR_POLICY_KERNELS_H
#define KR_POLICY_KERNELS_H

#include "base/kernel.h"

/* Fills x with values in (-1, 1) that depend only on the seed and the global row, each times the
 * root of its row's weight. */
struct fill_probe {
    int64_t first;
    uint64_t seed;
    const real *weight;
    scalar *x;
};
TYPED_KERNEL(fill_probe);

/* Counts the diagonal entries whose real part is positive, and those where it is negative. */
struct count_signs {
    const scalar *diagonal;
};
TYPED_KERNEL(count_signs);

#ifdef TYPED_BODIES

BODY void fill_probe(const struct fill_probe *a, int64_t i)
{
    uint64_t bits = scramble(2 * (uint64_t)(a->first + i + 1) + a->seed);
    double size = sqrt((double)a->weight[i]) / INT32_MAX;
    a->x[i] = make_scalar(size * (int32_t)bits, size * (int32_t)(bits >> 32));
}
ITEM_SHAPE(fill_probe);

BODY void count_signs(const struct count_signs *a, struct span *span)
{
    double positive = 0;
    double negative = 0;
    FOR_EACH_SUM (i, span, positive, negative) {
        positive += real_part(a->diagonal[i]) > 0;
        negative += real_part(a->diagonal[i]) < 0;
    }
    contribute(span, 0, real_number(positive));
    contribute(span, 1, real_number(negative));
}
SPAN_SHAPE(count_signs);

#endif
#endif
