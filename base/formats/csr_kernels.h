#ifndef KR_CSR_KERNELS_H
#define KR_CSR_KERNELS_H

#include "base/formats/product.h"
#include "base/formats/rows.h"

/* Moves a value and a 4-byte index for each entry, and 8 bytes and the vectors for each row. */
struct csr_multiply {
    struct product product;
    struct rows rows;
    const scalar *value;
};
TYPED_KERNEL(csr_multiply);

#ifdef TYPED_BODIES

/* This thread's part of one row of A x, with several loads in flight and no long chain of sums. */
BODY scalar csr_row_part(const struct csr_multiply *a, int64_t row, struct team team)
{
    enum { AHEAD = 4 };
    const int32_t *column = a->rows.column;
    const scalar *x = a->product.x;
    int64_t k = a->rows.start[row] + team.lane;
    int64_t end = a->rows.start[row + 1];
    scalar sum = ZERO;
    for (; k + (int64_t)(AHEAD - 1) * team.size < end; k += (int64_t)AHEAD * team.size) {
        scalar term[AHEAD];
        UNROLL
        for (int64_t b = 0; b < AHEAD; b++)
            term[b] = a->value[k + b * team.size] * x[column[k + b * team.size]];
        sum += (term[0] + term[1]) + (term[2] + term[3]);
    }
    UNROLL
    for (int64_t b = 0; b < AHEAD - 1; b++) {
        int64_t at = k + b * team.size;
        sum += at < end ? a->value[at] * x[column[at]] : ZERO;
    }
    return sum;
}

BODY void csr_multiply(const struct csr_multiply *a, struct span *span)
{
    struct finisher finisher;
    begin_product(&a->product, &finisher);
    FOR_EACH_GROUP (first, span) {
        scalar sum[LANES];
        for (int lane = 0; lane < LANES && first + lane < span->end; lane++)
            sum[lane] = team_sum(team_in(span), csr_row_part(a, first + lane, team_in(span)));
        if (team_in(span).lane == 0)
            finish_group(&a->product, &finisher, first, span->end, sum);
    }
    end_product(&a->product, &finisher, span);
}
SPAN_SHAPE(csr_multiply);

#endif
#endif
