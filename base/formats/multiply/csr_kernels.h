#ifndef KR_MULTIPLY_CSR_KERNELS_H
#define KR_MULTIPLY_CSR_KERNELS_H

#include "base/formats/product.h"

/* Moves a value and an index for each entry, and 8 bytes and the vectors for each row. The items
 * are the pieces and then the tiles, with the largest team. Whichever team is the last to sum a
 * piece of a row finishes that row, so with pieces the product may not ask for sums. */
struct csr_multiply {
    struct product product;
    struct storage matrix;
};
TYPED_KERNEL(csr_multiply);

#ifdef TYPED_BODIES

#include OWN_VERSION(multiply_tile)

BODY int32_t first_row_of_tile(const struct storage *m, int64_t tile)
{
    return m->csr.tile_row ? m->csr.tile_row[tile]
                           : (int32_t)smaller(tile * m->csr.height, m->rows);
}

/* Takes the sum of one piece of a row. Returns whether that completes the row, and then its sum. */
BODY bool completes_row(const struct csr *csr, int64_t piece, int64_t row, struct team team,
                        scalar *sum)
{
    int64_t first = piece - (int)(csr->piece_start[piece] - csr->start[row]) / TILE_ENTRIES;
    int pieces = (int)divide_up(csr->start[row + 1] - csr->start[row], TILE_ENTRIES);
    if (team.lane == 0)
        csr->piece_sum[piece] = *sum;
    if (!is_last_to_arrive(csr->pieces_done + first, (unsigned)pieces))
        return false;
    *sum = ZERO;
    for (int other = team.lane; other < pieces; other += team.size)
        *sum += csr->piece_sum[first + other];
    *sum = team_sum(team, *sum);
    return true;
}

/* A piece of a row or, if `piece` is negative, all of one that has none. */
BODY void multiply_one_row(const struct csr_multiply *a, struct finisher *finisher, int64_t row,
                           int64_t piece, struct team team)
{
    const struct csr *csr = &a->matrix.csr;
    int64_t begin = piece < 0 ? csr->start[row] : csr->piece_start[piece];
    int64_t end = piece < 0 ? csr->start[row + 1] : piece_end(csr, piece);
    if (end - begin >= PIECED_ROW)
        return;
    scalar sum = sum_entries(a, begin, end);
    if ((piece < 0 || completes_row(csr, piece, row, team, &sum)) && team.lane == 0)
        finish_rows(&a->product, finisher, a->matrix.place, row, 1, &sum);
}

BODY void csr_multiply(const struct csr_multiply *a, struct span *span)
{
    const struct csr *csr = &a->matrix.csr;
    struct finisher finisher;
    begin_product(&a->product, &finisher);
    FOR_EACH (item, span) {
        int64_t tile = item - csr->pieces;
        int32_t first = tile < 0 ? csr->piece_row[item] : first_row_of_tile(&a->matrix, tile);
        int count = tile < 0 ? 1 : first_row_of_tile(&a->matrix, tile + 1) - first;
        if (count == 1)
            multiply_one_row(a, &finisher, first, tile < 0 ? item : -1, team_in(span));
        else
            multiply_tile(a, &finisher, first, count);
    }
    end_product(&a->product, &finisher, span);
}
CROWDED_SPAN_SHAPE(csr_multiply, IS_COMPLEX ? 0 : 4);

#endif
#endif
