/* Kernels that build BSR. */
#ifndef KR_BSR_KERNELS_H
#define KR_BSR_KERNELS_H

#include "base/formats/rows.h"
#include "base/formats/storage.h"

/* Counts the blocks of each block row into blocks.start or, once there is room, lists them. */
struct bsr_list {
    struct rows rows, blocks;
    int size;
};
INDEX_KERNEL(bsr_list);

/* Leaves the zeros that fill the blocks out as they are. */
struct bsr_transfer {
    struct rows rows;
    struct storage matrix;
    scalar *value;
    bool reads;
};
TYPED_KERNEL(bsr_transfer);

#ifdef INDEX_BODIES

/* The first column of a row from `least` on, or INT32_MAX. It is likely to be entry `place`. */
BODY int32_t column_onward(struct rows rows, int64_t row, int64_t least, int64_t place)
{
    int64_t end = rows.start[row + 1];
    int64_t k = smaller(rows.start[row] + place, end);
    if (k > rows.start[row] && rows.column[k - 1] >= least)
        k = search32(rows.column, rows.start[row], k, least);
    return k < end ? rows.column[k] : INT32_MAX;
}

BODY void bsr_list(const struct bsr_list *a, int64_t block_row, struct team team)
{
    int64_t count = 0;
    for (int64_t covered = 0;; count++) {
        int32_t least = INT32_MAX;
        FOR_TEAM (row, block_row * a->size, (block_row + 1) * a->size, team)
            least = (int32_t)smaller(least, column_onward(a->rows, row, covered, count * a->size));
        least = team_min(team, least);
        if (least == INT32_MAX)
            break;
        if (a->blocks.column && team.lane == 0)
            a->blocks.column[a->blocks.start[block_row] + count] = least / a->size;
        covered = (int64_t)(least / a->size + 1) * a->size;
    }
    if (!a->blocks.column && team.lane == 0)
        a->blocks.start[block_row] = count;
}
TEAM_SHAPE(bsr_list);

#endif
#ifdef TYPED_BODIES

BODY void bsr_transfer(const struct bsr_transfer *a, int64_t row, struct team team)
{
    const struct bsr *bsr = &a->matrix.bsr;
    int32_t block_row = (int32_t)row / bsr->size;
    int64_t begin = a->rows.start[row];
    scalar *strip = a->matrix.value + (row - (int64_t)block_row * bsr->size) * bsr->row_step;
    int64_t block = bsr->start[block_row];
    FOR_TEAM (k, begin, a->rows.start[row + 1], team) {
        int32_t block_column = a->rows.column[k] / bsr->size;
        block = larger(block, bsr->start[block_row] + (int32_t)(k - begin) / bsr->size);
        block =
            search_onward(a->matrix.column.word, block, bsr->start[block_row + 1], block_column);
        scalar *slot = strip + block * bsr->size * bsr->size +
                       (int64_t)(a->rows.column[k] - block_column * bsr->size) * bsr->column_step;
        if (a->reads)
            a->value[k] = *slot;
        else
            *slot = a->value[k];
    }
}
TEAM_SHAPE(bsr_transfer);

#endif
#endif
