#ifndef KR_MULTIPLY_CSR_KERNELS_H
#define KR_MULTIPLY_CSR_KERNELS_H

#include "base/formats/product.h"

/* Sums the pieces of the long rows. An item is a piece, with the largest team. */
struct csr_sum_pieces {
    struct storage matrix;
    const scalar *x;
};
TYPED_KERNEL(csr_sum_pieces);

/* Moves a value and an index for each entry, and 8 bytes and the vectors for each row. An item is
 * a tile, with the largest team. */
struct csr_multiply {
    struct product product;
    struct storage matrix;
};
TYPED_KERNEL(csr_multiply);

#ifdef TYPED_BODIES

BODY scalar csr_term(const struct storage *m, const scalar *x, int64_t k)
{
    int32_t column = column_from(m->column, load_once(column_word(m->column, k)));
    return load_once(m->value + k) * x[column];
}

/* A x over a range of entries, with several loads in flight and no long chain of sums. */
BODY scalar csr_range_sum(const struct storage *m, const scalar *x, int64_t begin, int64_t end,
                          struct team team)
{
    enum { AHEAD = 4 };
    int64_t k = begin + team.lane;
    scalar sum = ZERO;
    for (; k + (int64_t)(AHEAD - 1) * team.size < end; k += (int64_t)AHEAD * team.size) {
        scalar term[AHEAD];
        UNROLL
        for (int64_t b = 0; b < AHEAD; b++)
            term[b] = csr_term(m, x, k + b * team.size);
        sum += (term[0] + term[1]) + (term[2] + term[3]);
    }
    UNROLL
    for (int64_t b = 0; b < AHEAD - 1; b++)
        sum += k + b * team.size < end ? csr_term(m, x, k + b * team.size) : ZERO;
    return team_sum(team, sum);
}

BODY void csr_sum_pieces(const struct csr_sum_pieces *a, int64_t piece, struct team team)
{
    const struct csr *csr = &a->matrix.csr;
    scalar sum =
        csr_range_sum(&a->matrix, a->x, csr->piece_start[piece], piece_end(csr, piece), team);
    if (team.lane == 0)
        csr->piece_sum[piece] = sum;
}
TEAM_SHAPE(csr_sum_pieces);

BODY scalar csr_row_sum(const struct storage *m, const scalar *x, int64_t row, struct team team)
{
    int64_t begin = m->csr.start[row];
    int64_t end = m->csr.start[row + 1];
    if (end - begin < PIECED_ROW)
        return csr_range_sum(m, x, begin, end, team);
    int64_t first = first_piece(&m->csr, row);
    scalar sum = ZERO;
    FOR_TEAM (piece, first, first + divide_up(end - begin, TILE_ENTRIES), team)
        sum += m->csr.piece_sum[piece];
    return team_sum(team, sum);
}

#include OWN_VERSION(multiply_tile)

BODY void csr_multiply(const struct csr_multiply *a, struct span *span)
{
    const struct csr *csr = &a->matrix.csr;
    struct finisher finisher;
    begin_product(&a->product, &finisher);
    FOR_EACH (tile, span) {
        int64_t first = csr->tile_row ? csr->tile_row[tile] : tile * csr->height;
        int64_t end =
            csr->tile_row ? csr->tile_row[tile + 1] : smaller(first + csr->height, a->matrix.rows);
        multiply_tile(a, &finisher, first, (int)(end - first));
    }
    end_product(&a->product, &finisher, span);
}
SPAN_SHAPE(csr_multiply);

#endif
#endif
