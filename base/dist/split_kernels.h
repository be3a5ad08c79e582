/* Kernels that split a rank's rows into their own columns and their ghost columns. */
#ifndef KR_SPLIT_KERNELS_H
#define KR_SPLIT_KERNELS_H

#include "base/formats/rows.h"

struct count_own_entries {
    struct rows rows;
    int32_t own_columns;
    int64_t *own_count, *is_boundary;
};
INDEX_KERNEL(count_own_entries);

/* Fills both parts, given own.start and the scan of is_boundary. An item is a row. */
struct split_entries {
    struct rows rows, own, ghost;
    const int64_t *boundary_before;
    int32_t *boundary_row;
    const scalar *value;
    scalar *own_value, *ghost_value;
};
TYPED_KERNEL(split_entries);

#ifdef INDEX_BODIES

BODY void count_own_entries(const struct count_own_entries *a, int64_t row)
{
    int64_t split = entry_from(a->rows, row, a->own_columns);
    a->own_count[row] = split - a->rows.start[row];
    a->is_boundary[row] = split < a->rows.start[row + 1];
}
ITEM_SHAPE(count_own_entries);

#endif
#ifdef TYPED_BODIES

BODY void split_entries(const struct split_entries *a, int64_t row, struct team team)
{
    int64_t begin = a->rows.start[row];
    int64_t end = a->rows.start[row + 1];
    int64_t split = begin + row_length(a->own, row);
    FOR_TEAM (k, begin, split, team) {
        a->own.column[a->own.start[row] + k - begin] = a->rows.column[k];
        a->own_value[a->own.start[row] + k - begin] = a->value[k];
    }
    int64_t own_so_far = a->own.start[row + 1];
    FOR_TEAM (k, split, end, team) {
        a->ghost.column[k - own_so_far] = a->rows.column[k] - a->own.columns;
        a->ghost_value[k - own_so_far] = a->value[k];
    }
    if (split < end && team.lane == 0) {
        a->boundary_row[a->boundary_before[row]] = (int32_t)row;
        a->ghost.start[a->boundary_before[row] + 1] = end - own_so_far;
    }
}
TEAM_SHAPE(split_entries);

#endif
#endif
