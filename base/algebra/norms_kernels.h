/* Kernels of the matrix norms. A largest magnitude is noted as its magnitude_key. */
#ifndef KR_NORMS_KERNELS_H
#define KR_NORMS_KERNELS_H

#include "base/formats/rows.h"

struct find_largest_entry {
    const scalar *value;
    int64_t *key;
};
TYPED_KERNEL(find_largest_entry);

struct find_largest_row_sum {
    struct rows rows;
    const scalar *value;
    int64_t *key;
};
TYPED_KERNEL(find_largest_row_sum);

/* sums[0] = the sum of |scale value|^2 */
struct sum_scaled_squares {
    const scalar *value;
    double scale;
};
TYPED_KERNEL(sum_scaled_squares);

#ifdef TYPED_BODIES

BODY void find_largest_entry(const struct find_largest_entry *a, struct span *span)
{
    int64_t most = 0;
    FOR_EACH (k, span)
        most = larger(most, magnitude_key(wide_magnitude(widen(a->value[k]))));
    note_largest_of_all(a->key, most);
}
SPAN_SHAPE(find_largest_entry);

BODY void find_largest_row_sum(const struct find_largest_row_sum *a, struct span *span)
{
    int64_t most = 0;
    FOR_EACH (row, span) {
        double sum = 0;
        FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team_in(span))
            sum += wide_magnitude(widen(a->value[k]));
        most = larger(most, magnitude_key(team_sum(team_in(span), sum)));
    }
    note_largest_of_all(a->key, most);
}
SPAN_SHAPE(find_largest_row_sum);

BODY void sum_scaled_squares(const struct sum_scaled_squares *a, struct span *span)
{
    double sum = 0;
    FOR_EACH_SUM (k, span, sum)
        sum += wide_square(a->scale * widen(a->value[k]));
    contribute(span, 0, real_number(sum));
}
SPAN_SHAPE(sum_scaled_squares);

#endif
#endif
