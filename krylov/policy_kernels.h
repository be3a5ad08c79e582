/* Kernels that look at a matrix for the policy. */
#ifndef KR_POLICY_KERNELS_H
#define KR_POLICY_KERNELS_H

#include "base/formats/rows.h"

/* Fills x with values in (-1, 1) that depend only on the seed and the global row, each times the
 * root of its row's weight. */
struct fill_probe {
    int64_t first;
    uint64_t seed;
    const real *weight;
    scalar *x;
};
TYPED_KERNEL(fill_probe);

enum { SAMPLED_ROWS, POSITIVE_ROWS, NEGATIVE_ROWS, SURVEY_COUNTS };

/* Counts rows by their diagonal entry. Each item takes one row out of `stride`. */
struct survey_rows {
    struct rows rows;
    const scalar *value;
    int64_t stride;
};
TYPED_KERNEL(survey_rows);

#ifdef TYPED_BODIES

BODY void fill_probe(const struct fill_probe *a, int64_t i)
{
    uint64_t bits = scramble(2 * (uint64_t)(a->first + i + 1) + a->seed);
    double size = sqrt((double)a->weight[i]) / INT32_MAX;
    a->x[i] = make_scalar(size * (int32_t)bits, size * (int32_t)(bits >> 32));
}
ITEM_SHAPE(fill_probe);

BODY void survey_rows(const struct survey_rows *a, struct span *span)
{
    double count[SURVEY_COUNTS] = {0};
    FOR_EACH (item, span) {
        int64_t row = item * a->stride + (int64_t)(scramble((uint64_t)item) % (uint64_t)a->stride);
        int64_t entry = entry_at(a->rows, row, row);
        real diagonal = entry == NO_ENTRY ? 0 : real_part(a->value[entry]);
        count[SAMPLED_ROWS]++;
        count[POSITIVE_ROWS] += diagonal > 0;
        count[NEGATIVE_ROWS] += diagonal < 0;
    }
    for (int i = 0; i < SURVEY_COUNTS; i++)
        contribute(span, i, real_number(count[i]));
}
SPAN_SHAPE(survey_rows);

#endif
#endif
