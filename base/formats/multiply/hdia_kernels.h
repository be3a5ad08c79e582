#ifndef KR_MULTIPLY_HDIA_KERNELS_H
#define KR_MULTIPLY_HDIA_KERNELS_H

#include "base/formats/product.h"

/* Moves one value for each stored slot, and the vectors. A mirrored slot comes from the cache. */
struct hdia_multiply {
    struct product product;
    struct storage matrix;
};
TYPED_KERNEL(hdia_multiply);

enum { STENCIL_DIAGONALS = 32 };

struct stencil {
    struct diagonal diagonal[STENCIL_DIAGONALS];
};

/* The same for DIA with few diagonals, which a GPU then reads from its constant cache. */
struct stencil_multiply {
    struct product product;
    struct storage matrix;
    struct stencil stencil;
};
TYPED_KERNEL(stencil_multiply);

#ifdef TYPED_BODIES

/* Adds `count` diagonals to a group's sums. A careful pass minds the edges, and skips padding. */
BODY void add_diagonals(const struct storage *m, const scalar *vector,
                        const struct diagonal *diagonal, int count, int64_t first, bool careful,
                        scalar *sum)
{
    const int batch = careful && BATCH > 1 ? BATCH / 2 : BATCH;
    for (; count > 0; count -= batch, diagonal += batch) {
        FOR_LANES (lane) {
            int64_t row = first + lane;
            scalar entry[BATCH];
            scalar x[BATCH];
            UNROLL
            for (int b = 0; b < batch; b++) {
                bool live = b == 0 || b < count;
                struct diagonal d = diagonal[live ? b : 0];
                /* A column before the first wraps round to beyond the last. */
                uint32_t column = (uint32_t)row + (uint32_t)d.offset;
                if (careful)
                    live &= column < (uint32_t)m->columns && (LANES == 1 || row < m->rows);
                entry[b] = live ? (m->value + row)[d.base] : ZERO;
                x[b] = live ? (vector + row)[d.offset] : ZERO;
                entry[b] = conjugate_if(m->hdia.hermitian && d.offset < 0, entry[b]);
            }
            UNROLL
            for (int b = 0; b < batch; b++)
                sum[lane] += careful ? padded_product(entry[b], x[b]) : entry[b] * x[b];
        }
    }
}

BODY void multiply_diagonals(const struct product *product, const struct storage *m,
                             const struct diagonal *diagonal, int count, int64_t first,
                             struct finisher *finisher)
{
    bool inner =
        count > 0 && first + diagonal[0].offset >= 0 &&
        first + LANES <= smaller(m->rows, (int64_t)m->columns - diagonal[count - 1].offset);
    scalar sum[LANES];
    clear_group(sum);
    if (inner)
        add_diagonals(m, product->x, diagonal, count, first, false, sum);
    if (!inner || !is_finite_group(sum)) {
        clear_group(sum);
        add_diagonals(m, product->x, diagonal, count, first, true, sum);
    }
    finish_group(product, finisher, NULL, first, m->rows, sum);
}

BODY void hdia_multiply(const struct hdia_multiply *a, struct span *span)
{
    const struct hdia *hdia = &a->matrix.hdia;
    struct finisher finisher;
    begin_product(&a->product, &finisher);
    FOR_EACH_GROUP (first, span)
        multiply_diagonals(&a->product, &a->matrix, first_diagonal(hdia, first),
                           diagonals_of(hdia, first), first, &finisher);
    end_product(&a->product, &finisher, span);
}
SPAN_SHAPE(hdia_multiply);

BODY void stencil_multiply(const struct stencil_multiply *a, struct span *span)
{
    struct finisher finisher;
    begin_product(&a->product, &finisher);
    FOR_EACH_GROUP (first, span)
        multiply_diagonals(&a->product, &a->matrix, a->stencil.diagonal,
                           (int)a->matrix.hdia.diagonals, first, &finisher);
    end_product(&a->product, &finisher, span);
}
SPAN_SHAPE(stencil_multiply);

#endif
#endif
