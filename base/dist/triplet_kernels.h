/* Kernels that group triplets by row. */
#ifndef KR_TRIPLET_KERNELS_H
#define KR_TRIPLET_KERNELS_H

#include "base/dist/index_kernels.h"
#include "base/dist/merge_kernels.h"

/* Adjacent triplets are often of one row, and those of a batch share one atomic addition. */
enum { TRIPLET_BATCH = 32 };

/* The local rows of `count` triplets, which are the input from position `first` on. A triplet whose
 * row is GHOST has gone to another rank. */
struct triplet_rows {
    const int32_t *row;
    int64_t first, count;
};

/* Adds to each row's length, and finds whether the rows are not in order. An item is a batch. */
struct count_triplets {
    struct triplet_rows triplets;
    int64_t *length, *disorder;
};
INDEX_KERNEL(count_triplets);

/* Puts each triplet's key at next[row]++, in any order. An item is a batch. */
struct scatter_triplets {
    struct triplet_rows triplets;
    const int32_t *column;
    int64_t *next;
    struct keyed_rows rows;
};
INDEX_KERNEL(scatter_triplets);

/* Lists the columns of the triplets that go to other ranks, and makes sure that none of them
 * becomes a ghost here. */
struct pack_columns {
    const int64_t *position;
    struct indices inner;
    int64_t *sent;
    int32_t *local;
};
INDEX_KERNEL(pack_columns);

/* One index for each entry of each element's matrix, which is `size` entries by rows: the index
 * changes every `repeat` entries, and starts again after `count` changes. An item is an entry. */
struct expand_elements {
    struct indices given;
    int64_t element_stride;
    int64_t size, repeat, count;
    void *expanded;
};
INDEX_KERNEL(expand_elements);

#ifdef INDEX_BODIES

/* The end of the triplets from k on, within its batch, that have k's row. */
BODY int64_t end_of_run(const struct triplet_rows *triplets, int64_t k, int64_t end)
{
    int32_t row = triplets->row[k];
    while (++k < end && triplets->row[k] == row) {
    }
    return k;
}

BODY void count_triplets(const struct count_triplets *a, int64_t batch)
{
    const int32_t *row = a->triplets.row;
    int64_t end = smaller(a->triplets.count, (batch + 1) * TRIPLET_BATCH);
    bool in_order = true;
    for (int64_t k = batch * TRIPLET_BATCH, after = 0; k < end; k = after) {
        after = end_of_run(&a->triplets, k, end);
        in_order &= row[k] >= (k > 0 ? row[k - 1] : 0);
        if (row[k] != GHOST)
            count_up(a->length + row[k], after - k);
    }
    if (!in_order)
        note_first(a->disorder, 0);
}
ITEM_SHAPE(count_triplets);

BODY void scatter_triplets(const struct scatter_triplets *a, int64_t batch)
{
    const int32_t *row = a->triplets.row;
    int64_t end = smaller(a->triplets.count, (batch + 1) * TRIPLET_BATCH);
    for (int64_t k = batch * TRIPLET_BATCH, after = 0; k < end; k = after) {
        after = end_of_run(&a->triplets, k, end);
        if (row[k] == GHOST)
            continue;
        int64_t *key = a->rows.key + count_up(a->next + row[k], after - k);
        for (int64_t input = a->triplets.first + k; input < a->triplets.first + after; input++)
            *key++ = (int64_t)a->column[input] << a->rows.shift | input;
    }
}
ITEM_SHAPE(scatter_triplets);

BODY void pack_columns(const struct pack_columns *a, int64_t j)
{
    a->sent[j] = index_at(a->inner, a->position[j]);
    a->local[a->position[j]] = 0;
}
ITEM_SHAPE(pack_columns);

BODY void expand_elements(const struct expand_elements *a, int64_t k)
{
    int64_t source = k / a->size * a->element_stride + k / a->repeat % a->count;
    if (a->given.is_64_bit)
        ((int64_t *)a->expanded)[k] = ((const int64_t *)a->given.data)[source];
    else
        ((int32_t *)a->expanded)[k] = ((const int32_t *)a->given.data)[source];
}
ITEM_SHAPE(expand_elements);

#endif
#endif
