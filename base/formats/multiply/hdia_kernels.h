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

/* The same for DIA with few diagonals, which a GPU then reads from its constant cache. An item is
 * rows_abreast rows, a slice apart. */
struct stencil_multiply {
    struct product product;
    struct storage matrix;
    struct stencil stencil;
};
TYPED_KERNEL(stencil_multiply);

/* One row of 4-byte values is too little for a GPU's thread to keep the memory busy. */
#define rows_abreast(in_lockstep, size) ((in_lockstep) && (size) == 4 ? 2 : 1)

#ifdef TYPED_BODIES

enum { ABREAST = rows_abreast(LANES == 1, sizeof(scalar)) };

/* Adds `count` diagonals to the sums of `groups` groups, a slice apart. A careful pass minds the
 * edges, and skips padding. The diagonals are taken from both ends in turn, so that a mirrored one
 * is read while its image is in the cache. */
BODY void add_diagonals(const struct storage *m, const scalar *vector,
                        const struct diagonal *diagonal, int count, int64_t first, int groups,
                        int batch, bool careful, scalar *sum)
{
    for (; count > 0; count -= batch, diagonal += batch > 1 ? batch / 2 : 1 - count % 2) {
        struct diagonal taken[BATCH];
        UNROLL
        for (int b = 0; b < batch; b++) {
            bool from_end = batch > 1 ? b % 2 : count % 2 == 0;
            taken[b] = diagonal[b > 0 && b >= count ? 0 : from_end ? count - 1 - b / 2 : b / 2];
        }
        const scalar *value = m->value + first;
        fetch_group_ahead(value + taken[0].base);
        FOR_LANES (lane) {
            scalar entry[BATCH * ABREAST];
            scalar x[BATCH * ABREAST];
            UNROLL
            for (int i = 0; i < batch * groups; i++) {
                int64_t base = taken[i / groups].base;
                int64_t offset = taken[i / groups].offset;
                int at = lane + i % groups * SLICE;
                bool live = i < groups || i / groups < count;
                /* A column before the first wraps round to beyond the last. */
                if (careful)
                    live &= (uint32_t)(first + offset + at) < (uint32_t)m->columns &&
                            first + at < m->rows;
                entry[i] = live ? (value + base)[at] : ZERO;
                x[i] = live ? (vector + first + offset)[at] : ZERO;
                entry[i] = conjugate_if(m->hdia.hermitian && offset < 0, entry[i]);
            }
            UNROLL
            for (int i = 0; i < batch * groups; i++)
                sum[i % groups * LANES + lane] +=
                    careful ? padded_product(entry[i], x[i]) : entry[i] * x[i];
        }
    }
}

/* `edge_batch` is the diagonals that the careful pass loads at once; fewer need fewer registers. */
BODY void multiply_diagonals(const struct product *product, const struct storage *m,
                             const struct diagonal *diagonal, int count, int64_t first, int groups,
                             int edge_batch, struct finisher *finisher)
{
    /* Whole slices go one way, so that no warp has to go both. */
    int64_t begin = slice_of(first) * SLICE;
    int64_t end = begin + (int64_t)groups * SLICE;
    bool inner = count > 0 && begin + diagonal[0].offset >= 0 &&
                 end <= smaller(m->rows, (int64_t)m->columns - diagonal[count - 1].offset);
    scalar sum[ABREAST][LANES];
    UNROLL
    for (int g = 0; g < groups; g++)
        clear_group(sum[g]);
    if (inner) {
        fetch_group_ahead(product->x + first + diagonal[count - 1].offset);
        add_diagonals(m, product->x, diagonal, count, first, groups, BATCH, false, (scalar *)sum);
    }
    UNROLL
    for (int g = 0; g < groups; g++, first += SLICE) {
        if (!inner || !is_finite_group(sum[g])) {
            clear_group(sum[g]);
            add_diagonals(m, product->x, diagonal, count, first, 1, edge_batch, true, sum[g]);
        }
        if (first < m->rows)
            finish_group(product, finisher, NULL, first, m->rows, sum[g]);
    }
}

BODY void hdia_multiply(const struct hdia_multiply *a, struct span *span)
{
    const struct hdia *hdia = &a->matrix.hdia;
    struct finisher finisher;
    begin_product(&a->product, &finisher);
    FOR_EACH_GROUP (first, span)
        multiply_diagonals(&a->product, &a->matrix, first_diagonal(hdia, first),
                           diagonals_of(hdia, first), first, 1, (BATCH + 1) / 2, &finisher);
    end_product(&a->product, &finisher, span);
}
SPAN_SHAPE(hdia_multiply);

BODY void stencil_multiply(const struct stencil_multiply *a, struct span *span)
{
    struct finisher finisher;
    begin_product(&a->product, &finisher);
    FOR_EACH_GROUP (item, span)
        multiply_diagonals(
            &a->product, &a->matrix, a->stencil.diagonal, (int)a->matrix.hdia.diagonals,
            item + slice_of(item) * SLICE * (ABREAST - 1), ABREAST, BATCH, &finisher);
    end_product(&a->product, &finisher, span);
}
SPAN_SHAPE(stencil_multiply);

#endif
#endif
