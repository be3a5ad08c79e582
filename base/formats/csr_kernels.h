#ifndef KR_CSR_KERNELS_H
#define KR_CSR_KERNELS_H

#include "base/formats/storage.h"

enum { CUT_ROWS = 128 };

/* Counts the tiles and the pieces in each run of CUT_ROWS rows or, once there is room for them,
 * lists them. An item is a run. */
struct csr_cut {
    struct storage matrix;
    int64_t *tiles_before, *pieces_before;
};
INDEX_KERNEL(csr_cut);

#ifdef INDEX_BODIES

BODY void csr_cut(const struct csr_cut *a, int64_t item)
{
    const struct csr *csr = &a->matrix.csr;
    bool lists = csr->tile_row != NULL;
    int64_t tile = lists ? a->tiles_before[item] : 0;
    int64_t piece = lists ? a->pieces_before[item] : 0;
    int64_t end = smaller((item + 1) * CUT_ROWS, a->matrix.rows);
    for (int64_t row = item * CUT_ROWS, first = row; row < end; row++) {
        int64_t row_end = csr->start[row + 1];
        if (row == first || row - first == SLICE || row_end - csr->start[first] > TILE_ENTRIES) {
            first = row;
            if (lists)
                csr->tile_row[tile] = (int32_t)row;
            tile++;
        }
        if (row_end - csr->start[row] < PIECED_ROW)
            continue;
        for (int64_t k = csr->start[row]; k < row_end; k += TILE_ENTRIES, piece++)
            if (lists) {
                csr->piece_row[piece] = (int32_t)row;
                csr->piece_start[piece] = k;
            }
    }
    if (!lists) {
        a->tiles_before[item] = tile;
        a->pieces_before[item] = piece;
    } else if (end == a->matrix.rows) {
        csr->tile_row[tile] = a->matrix.rows;
    }
}
ITEM_SHAPE(csr_cut);

#endif
#endif
