/* HLL keeps each slice of rows as a small ELL matrix. ELL is the case of one slice. */
#ifndef KR_HLL_KERNELS_H
#define KR_HLL_KERNELS_H

#include "base/formats/product.h"
#include "base/formats/rows.h"

enum { PADDING = -1 }; /* the column of an unused slot */

/* Slot k of a row is at first_slot(row) + k * pitch. The slots of whole slices exist. */
struct hll {
    int64_t rows, pitch;
    int64_t width;        /* ELL: the slots of every row */
    int64_t *slice_start; /* HLL: the slots of a row of each earlier slice, summed; else NULL */
    int32_t *column;
    scalar *value;
};

/* width[slice] = its longest row. An item is a slice. */
struct hll_slice_widths {
    struct rows rows;
    int64_t *width, *widest;
};
INDEX_KERNEL(hll_slice_widths);

/* Items are rows, rounded up to a whole slice. */
struct hll_write {
    struct hll hll;
    struct rows rows;
    const scalar *value;
};
TYPED_KERNEL(hll_write);

struct hll_read {
    struct hll hll;
    struct rows rows;
    scalar *value;
};
TYPED_KERNEL(hll_read);

/* Moves a value and a 4-byte index for each slot, and the vectors. */
struct hll_multiply {
    struct product product;
    struct hll hll;
};
TYPED_KERNEL(hll_multiply);

#ifdef INDEX_BODIES

BODY void hll_slice_widths(const struct hll_slice_widths *a, int64_t slice, struct team team)
{
    int64_t width = 0;
    FOR_TEAM (row, slice * SLICE, smaller((slice + 1) * SLICE, a->rows.count), team)
        width = larger(width, row_length(a->rows, row));
    width = team_max(team, width);
    if (team.lane == 0) {
        a->width[slice] = width;
        note_largest(a->widest, width);
    }
}
TEAM_SHAPE(hll_slice_widths);

#endif
#ifdef TYPED_BODIES

BODY int64_t first_slot(const struct hll *hll, int64_t row)
{
    return hll->slice_start ? hll->slice_start[slice_of(row)] * SLICE + place_in_slice(row) : row;
}

BODY int slots_of(const struct hll *hll, int64_t row)
{
    const int64_t *start = hll->slice_start;
    return (int)(start ? start[slice_of(row) + 1] - start[slice_of(row)] : hll->width);
}

BODY void hll_write(const struct hll_write *a, int64_t row)
{
    int64_t begin = row < a->rows.count ? a->rows.start[row] : 0;
    int64_t length = row < a->rows.count ? row_length(a->rows, row) : 0;
    int64_t slot = first_slot(&a->hll, row);
    for (int k = 0, width = slots_of(&a->hll, row); k < width; k++, slot += a->hll.pitch) {
        a->hll.column[slot] = k < length ? a->rows.column[begin + k] : (int32_t)PADDING;
        a->hll.value[slot] = k < length ? a->value[begin + k] : ZERO;
    }
}
ITEM_SHAPE(hll_write);

BODY void hll_read(const struct hll_read *a, int64_t row)
{
    int64_t slot = first_slot(&a->hll, row);
    for (int64_t k = a->rows.start[row]; k < a->rows.start[row + 1]; k++, slot += a->hll.pitch)
        a->value[k] = a->hll.value[slot];
}
ITEM_SHAPE(hll_read);

BODY void hll_multiply(const struct hll_multiply *a, struct span *span)
{
    const struct hll *hll = &a->hll;
    struct finisher finisher;
    begin_product(&a->product, &finisher);
    FOR_EACH_GROUP (first, span) {
        scalar sum[LANES];
        FOR_LANES (lane)
            sum[lane] = ZERO;
        int64_t slot = first_slot(hll, first);
        for (int left = slots_of(hll, first); left > 0; left -= BATCH) {
            FOR_LANES (lane) {
                int32_t column[BATCH];
                scalar entry[BATCH];
                UNROLL
                for (int b = 0; b < BATCH; b++) {
                    bool live = b == 0 || b < left;
                    column[b] = live ? hll->column[slot + b * hll->pitch + lane] : (int32_t)PADDING;
                    entry[b] = live ? hll->value[slot + b * hll->pitch + lane] : ZERO;
                }
                UNROLL
                for (int b = 0; b < BATCH; b++) {
                    scalar x = a->product.x[column[b] == PADDING ? 0 : column[b]];
                    sum[lane] += padded_product(entry[b], x);
                }
            }
            slot += BATCH * hll->pitch;
        }
        finish_group(&a->product, &finisher, first, hll->rows, sum);
    }
    end_product(&a->product, &finisher, span);
}
SPAN_SHAPE(hll_multiply);

#endif
#endif
