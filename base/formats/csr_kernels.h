#ifndef KR_CSR_KERNELS_H
#define KR_CSR_KERNELS_H

#include "base/formats/storage.h"

enum { CUT_ROWS = 128 };

/* A tile counts one and a piece this much, so that one scan serves both. */
#define PIECE_WEIGHT (INT64_C(1) << 32)

/* Counts the tiles and the pieces in each run of CUT_ROWS rows or, once there is room for them,
 * lists them. An item is a run. */
struct csr_cut {
    struct storage matrix;
    int64_t *before;
};
INDEX_KERNEL(csr_cut);

#ifdef INDEX_BODIES

struct cutter {
    int64_t tile, piece;            /* the next of each */
    int64_t first_row, first_entry; /* of the open tile */
};

BODY void cut_row(const struct csr *csr, struct cutter *c, int64_t row, int64_t begin, int64_t end)
{
    if (row - c->first_row == SLICE || end - c->first_entry > TILE_ENTRIES) {
        c->first_row = row;
        c->first_entry = begin;
        if (csr->tile_row)
            csr->tile_row[c->tile] = (int32_t)row;
        c->tile++;
    }
    if (end - begin < PIECED_ROW)
        return;
    for (int64_t k = begin; k < end; k += TILE_ENTRIES, c->piece++)
        if (csr->tile_row) {
            csr->piece_row[c->piece] = (int32_t)row;
            csr->piece_start[c->piece] = k;
            csr->pieces_done[c->piece] = 0;
        }
}

BODY void csr_cut(const struct csr_cut *a, int64_t item)
{
    enum { AHEAD = 2 * BATCH };
    const struct csr *csr = &a->matrix.csr;
    int64_t before = csr->tile_row ? a->before[item] : 0;
    int64_t end = smaller((item + 1) * CUT_ROWS, a->matrix.rows);
    struct cutter c = {before % PIECE_WEIGHT, before / PIECE_WEIGHT, item * CUT_ROWS - SLICE, 0};
    for (int64_t row = item * CUT_ROWS; row < end; row += AHEAD) {
        int64_t start[AHEAD + 1];
        UNROLL
        for (int b = 0; b <= AHEAD; b++)
            start[b] = csr->start[smaller(row + b, end)];
        UNROLL
        for (int b = 0; b < AHEAD; b++)
            if (row + b < end)
                cut_row(csr, &c, row + b, start[b], start[b + 1]);
    }
    if (!csr->tile_row)
        a->before[item] = c.tile + c.piece * PIECE_WEIGHT;
    else if (end == a->matrix.rows)
        csr->tile_row[c.tile] = a->matrix.rows;
}
ITEM_SHAPE(csr_cut);

#endif
#endif
