/* Kernels on the entries that a block's format does not hold. */
#ifndef KR_REST_KERNELS_H
#define KR_REST_KERNELS_H

#include "base/formats/rows.h"
#include "base/formats/storage.h"

/* Counts them in each row, and marks the rows that have some. */
struct count_rest {
    struct rows rows;
    struct storage matrix;
    int64_t *entries_before, *rows_before;
};
INDEX_KERNEL(count_rest);

/* Lists the marked rows and their starts, given the scans of both counts. */
struct list_rest_rows {
    const int64_t *entries_before, *rows_before;
    int64_t *start;
    int32_t *place;
};
INDEX_KERNEL(list_rest_rows);

/* Lists the entries. An item is one of them, so that a long row holds nothing up. */
struct list_rest_entries {
    struct rows rows, rest;
    struct storage matrix;
    const int32_t *place;
    int64_t *entry;
};
INDEX_KERNEL(list_rest_entries);

/* part[k] = whole[entry[k]], or the reverse. */
struct move_rest {
    const int64_t *entry;
    scalar *whole, *part;
    bool reverse;
};
TYPED_KERNEL(move_rest);

#ifdef INDEX_BODIES

/* Passes along a row's stored diagonals until `wanted` entries have been left out, and returns how
 * many it has found stored by then. */
BODY int64_t count_stored(struct rows rows, const struct storage *m, int64_t row, int64_t wanted)
{
    int64_t begin = rows.start[row];
    int64_t end = rows.start[row + 1];
    if (m->layout == IN_SLICES)
        return end - begin > m->hll.longest ? 0 : end - begin;
    int64_t stored = 0;
    for (int64_t d = 0, k = begin; d < m->hdia.diagonals; d++) {
        int64_t column = row + m->hdia.diagonal[d].offset;
        k = search_onward(rows.column, k, end, column);
        if (k - begin - stored >= wanted)
            break;
        stored += k < end && rows.column[k] == column;
    }
    return stored;
}

BODY void count_rest(const struct count_rest *a, int64_t row)
{
    int64_t count = row_length(a->rows, row) - count_stored(a->rows, &a->matrix, row, INT64_MAX);
    a->entries_before[row] = count;
    a->rows_before[row] = count > 0;
}
ITEM_SHAPE(count_rest);

BODY void list_rest_rows(const struct list_rest_rows *a, int64_t row)
{
    if (a->rows_before[row + 1] == a->rows_before[row])
        return;
    a->place[a->rows_before[row]] = (int32_t)row;
    a->start[a->rows_before[row] + 1] = a->entries_before[row + 1];
}
ITEM_SHAPE(list_rest_rows);

BODY void list_rest_entries(const struct list_rest_entries *a, int64_t k)
{
    int64_t rest_row = row_holding(a->rest, k);
    int64_t row = a->place[rest_row];
    int64_t before = k - a->rest.start[rest_row];
    a->entry[k] = a->rows.start[row] + before + count_stored(a->rows, &a->matrix, row, before + 1);
    a->rest.column[k] = a->rows.column[a->entry[k]];
}
ITEM_SHAPE(list_rest_entries);

#endif
#ifdef TYPED_BODIES

BODY void move_rest(const struct move_rest *a, int64_t k)
{
    if (a->reverse)
        a->whole[a->entry[k]] = a->part[k];
    else
        a->part[k] = a->whole[a->entry[k]];
}
ITEM_SHAPE(move_rest);

#endif
#endif
