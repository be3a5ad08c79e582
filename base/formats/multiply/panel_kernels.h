/* Products with many vectors, in any layout. A thread keeps the sums of several columns of one row.
 * The columns are dealt out among the threads of a team and among bands. An item is a row in one
 * band; items run through all the bands of BAND_ROWS rows, which stay in the cache meanwhile. */
#ifndef KR_MULTIPLY_PANEL_KERNELS_H
#define KR_MULTIPLY_PANEL_KERNELS_H

#include "base/formats/product.h"
#include "base/formats/walk.h"

enum { BAND_ROWS = 256, PACK_BYTES = 16, STRIDED_COLUMNS = 8 };

struct panel_task {
    struct panel_product panel;
    struct storage matrix;
    uint32_t bands;
    bool of_pieces;          /* the rows are the pieces of CSR's long rows */
    const scalar *piece_sum; /* or else, their sums: panel.columns for each piece */
};

/* For any strides. A thread has STRIDED_COLUMNS columns. */
struct multiply_strided {
    struct panel_task task;
};
TYPED_KERNEL(multiply_strided);

/* For vectors stored by rows that divide into aligned packs of PACK_BYTES. */
struct multiply_packed {
    struct panel_task task;
};
TYPED_KERNEL(multiply_packed);

#ifdef TYPED_BODIES

enum { PACK = PACK_BYTES / sizeof(scalar), PACKS = LANES == 1 ? 1 : 4 };

struct __attribute__((aligned(PACK_BYTES))) pack {
    scalar part[PACK];
};

/* A thread's columns: `count` packs or single columns, `step` apart. */
struct share {
    bool packed;
    int count;
    int64_t first, step;
    struct pack sum[STRIDED_COLUMNS];
};

BODY int most_in_share(bool packed)
{
    return packed ? (int)PACKS : (int)STRIDED_COLUMNS;
}

BODY int pack_width(bool packed)
{
    return packed ? (int)PACK : 1;
}

BODY scalar *share_address(const struct share *share, struct dense vectors, int64_t row, int p)
{
    int64_t stride = share->packed ? 1 : vectors.column_stride;
    return vectors.data + share->first * stride + row * vectors.row_stride +
           p * (share->step * stride);
}

/* Zeros unless `wanted`. */
BODY struct pack load_pack(const scalar *address, bool packed, bool wanted)
{
    struct pack pack = {{ZERO}};
    if (wanted && packed)
        pack = *(const struct pack *)address;
    else if (wanted)
        pack.part[0] = *address;
    return pack;
}

/* Adds a term times a row of x. */
BODY void add_term(struct share *share, struct row_term term, struct dense x, bool live)
{
    UNROLL
    for (int p = 0; p < most_in_share(share->packed); p++) {
        struct pack pack = load_pack(share_address(share, x, term.column, p), share->packed,
                                     live && (p == 0 || p < share->count));
        UNROLL
        for (int i = 0; i < pack_width(share->packed); i++)
            share->sum[p].part[i] += term.value * pack.part[i];
    }
}

BODY void add_row(const struct panel_task *t, enum layout layout, struct walk walk,
                  struct share *share)
{
    const int batch = BATCH == 1 || share->packed ? BATCH : BATCH / 2;
    while (walk.left > 0) {
        struct row_term term[BATCH];
        UNROLL
        for (int b = 0; b < batch; b++) {
            term[b] = next_term(&t->matrix, layout, &walk);
            if (layout == IN_SLICES && term[b].column < 0)
                term[b].value = ZERO;
        }
        UNROLL
        for (int b = 0; b < batch; b++)
            add_term(share, term[b], t->panel.x, !is_zero(term[b].value));
    }
}

BODY void add_csr_row(const struct panel_task *t, int64_t row, struct share *share)
{
    const struct csr *csr = &t->matrix.csr;
    struct walk walk = begin_walk(&t->matrix, IN_ROWS, t->of_pieces ? 0 : row);
    if (t->of_pieces) {
        walk.next = csr->piece_start[row];
        walk.left = (int)(piece_end(csr, row) - walk.next);
    }
    if (walk.left < PIECED_ROW) {
        add_row(t, IN_ROWS, walk, share);
        return;
    }
    struct dense sums = {(scalar *)t->piece_sum, t->panel.columns, 1};
    struct row_term piece = {ONE, (int32_t)first_piece(csr, row)};
    for (; walk.left > 0; walk.left -= TILE_ENTRIES, piece.column++)
        add_term(share, piece, sums, true);
}

BODY void store_share(const struct panel_product *panel, const struct share *share, int64_t row)
{
    scalar alpha = get_coefficient(panel->alpha);
    scalar beta = get_coefficient(panel->beta);
    UNROLL
    for (int p = 0; p < most_in_share(share->packed); p++) {
        if (p >= share->count)
            break;
        struct pack z =
            load_pack(share_address(share, panel->y, row, p), share->packed, !is_zero(beta));
        UNROLL
        for (int i = 0; i < pack_width(share->packed); i++)
            z.part[i] = alpha * share->sum[p].part[i] + beta * z.part[i];
        if (share->packed)
            *(struct pack *)share_address(share, panel->z, row, p) = z;
        else
            *share_address(share, panel->z, row, p) = z.part[0];
    }
}

BODY void multiply_share(const struct panel_task *t, int64_t row, bool packed, int64_t first,
                         int64_t step)
{
    const struct storage *m = &t->matrix;
    struct share share;
    share.packed = packed;
    share.count = 0;
    share.first = first;
    share.step = step;
    UNROLL
    for (int p = 0; p < most_in_share(packed); p++) {
        share.count += first + p * step < t->panel.columns;
        share.sum[p] = load_pack(NULL, packed, false);
    }
    if (m->layout == IN_ROWS)
        add_csr_row(t, row, &share);
    else if (m->layout == IN_SLICES)
        add_row(t, IN_SLICES, begin_walk(m, IN_SLICES, row), &share);
    else if (m->layout == IN_DIAGONALS)
        add_row(t, IN_DIAGONALS, begin_walk(m, IN_DIAGONALS, row), &share);
    else
        add_row(t, IN_BLOCKS, begin_walk(m, IN_BLOCKS, row), &share);
    store_share(&t->panel, &share, placed(t->panel.place, row));
}

BODY void multiply_panel(const struct panel_task *t, struct span *span, bool packed)
{
    struct team team = team_in(span);
    int64_t step = (int64_t)team.size * pack_width(packed);
    int64_t band_columns = step * most_in_share(packed);
    FOR_EACH (item, span) {
        uint32_t piece_of_band = (uint32_t)((uint64_t)item / BAND_ROWS);
        int64_t row = (int64_t)(piece_of_band / t->bands) * BAND_ROWS + (item & (BAND_ROWS - 1));
        int64_t first = piece_of_band % t->bands * band_columns;
        if (row >= (t->of_pieces ? t->matrix.csr.pieces : t->matrix.rows))
            continue;
        for (first += (int64_t)team.lane * pack_width(packed); first < t->panel.columns;
             first += t->bands * band_columns)
            multiply_share(t, row, packed, first, step);
    }
}

BODY void multiply_strided(const struct multiply_strided *a, struct span *span)
{
    multiply_panel(&a->task, span, false);
}
SPAN_SHAPE(multiply_strided);

BODY void multiply_packed(const struct multiply_packed *a, struct span *span)
{
    multiply_panel(&a->task, span, true);
}
SPAN_SHAPE(multiply_packed);

#endif
#endif
