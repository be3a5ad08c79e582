/* Kernels that turn a caller's BSR arrays into CSR. */
#ifndef KR_BLOCK_ROWS_KERNELS_H
#define KR_BLOCK_ROWS_KERNELS_H

#include "base/dist/index_kernels.h"
#include "base/dist/merge_kernels.h"

/* Gives each row its start and its columns, counted as the block columns are, and each entry its
 * place among the blocks' values. An item is a row, or the end. */
struct expand_blocks {
    int64_t rows;
    int size;
    bool by_columns;
    const int64_t *block_start;
    struct indices block_column;
    int64_t *start, *column, *source;
};
INDEX_KERNEL(expand_blocks);

/* after[k] = source[before[k]], or source[k] if there is nothing before. */
struct redirect_sources {
    const int64_t *source;
    struct positions before, after;
};
INDEX_KERNEL(redirect_sources);

#ifdef INDEX_BODIES

BODY void expand_blocks(const struct expand_blocks *a, int64_t row, struct team team)
{
    int64_t size = a->size;
    int64_t first = a->block_start[row / size];
    int64_t length = row < a->rows ? (a->block_start[row / size + 1] - first) * size : 0;
    int64_t i = row % size;
    int64_t start = first * size * size + i * length;
    if (team.lane == 0)
        a->start[row] = start + a->block_column.base;
    FOR_TEAM (k, 0, length, team) {
        int64_t block = first + k / size;
        int64_t j = k % size;
        a->column[start + k] = index_at(a->block_column, block) * size + j + a->block_column.base;
        a->source[start + k] = block * size * size + (a->by_columns ? j * size + i : i * size + j);
    }
}
TEAM_SHAPE(expand_blocks);

BODY void redirect_sources(const struct redirect_sources *a, int64_t k)
{
    int64_t source = a->source[a->before.data ? position_at(a->before, k) : k];
    if (a->after.is_wide)
        ((int64_t *)a->after.data)[k] = source;
    else
        ((uint32_t *)a->after.data)[k] = (uint32_t)source;
}
ITEM_SHAPE(redirect_sources);

#endif
#endif
