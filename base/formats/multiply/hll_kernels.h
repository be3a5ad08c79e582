#ifndef KR_MULTIPLY_HLL_KERNELS_H
#define KR_MULTIPLY_HLL_KERNELS_H

#include "base/formats/product.h"

/* Moves a value and an index of 2 or 4 bytes for each slot, and the vectors. */
struct hll_multiply {
    struct product product;
    struct storage matrix;
};
TYPED_KERNEL(hll_multiply);

#ifdef TYPED_BODIES

/* Adds a slice's slots to the sums of `rows` rows. A careful pass takes any column indices, and
 * skips padding of any kind. */
BODY void add_slots(const struct hll_multiply *a, int64_t slot, int width, const int32_t *window,
                    bool careful, int rows, scalar *sum)
{
    const struct storage *m = &a->matrix;
    struct columns own = {m->column.word, 0, 0};
    struct columns columns = careful ? m->column : own;
    const uint16_t *code = codes_of(columns, slot);
    int64_t pitch = window ? (int64_t)SLICE : m->hll.pitch;
    for (; width > 0; width -= BATCH, slot += BATCH * pitch) {
        fetch_group_ahead(m->value + slot);
        if (!careful && !window)
            fetch_lanes_ahead(column_word(columns, slot), sizeof(int32_t));
        FOR_FIRST_LANES (lane, rows) {
            int32_t index[BATCH];
            scalar entry[BATCH];
            UNROLL
            for (int b = 0; b < BATCH; b++) {
                bool live = b == 0 || b < width;
                int64_t at = slot + b * pitch + lane;
                if (window)
                    index[b] = live ? load_once(code + at) : 0;
                else
                    index[b] = live ? load_once(column_word(columns, at)) : (int32_t)columns.base;
                entry[b] = live ? load_once(m->value + at) : ZERO;
            }
            UNROLL
            for (int b = 0; b < BATCH; b++) {
                int32_t column =
                    window ? decode_column(window, index[b]) : column_from(columns, index[b]);
                if (!careful)
                    sum[lane] += entry[b] * a->product.x[column];
                else
                    sum[lane] += has_column(m, column)
                                     ? padded_product(entry[b], a->product.x[column])
                                     : ZERO;
            }
        }
    }
}

BODY void hll_multiply(const struct hll_multiply *a, struct span *span)
{
    const struct storage *m = &a->matrix;
    struct finisher finisher;
    begin_product(&a->product, &finisher);
    FOR_EACH_GROUP (first, span) {
        int64_t slot = first_slot(&m->hll, first);
        int width = slots_of(&m->hll, first);
        const int32_t *window = windows_of(&m->hll, first);
        scalar sum[LANES];
        clear_group(sum);
        if (window)
            add_slots(a, slot, width, window, false, LANES, sum);
        else if (!m->lent)
            add_slots(a, slot, width, NULL, false, LANES, sum);
        if (m->lent || !is_finite_group(sum)) {
            clear_group(sum);
            add_slots(a, slot, width, window, true,
                      LANES == 1 ? 1 : (int)smaller(LANES, m->rows - first), sum);
        }
        finish_group(&a->product, &finisher, m->place, first, m->rows, sum);
    }
    end_product(&a->product, &finisher, span);
}
SPAN_SHAPE(hll_multiply);

#endif
#endif
