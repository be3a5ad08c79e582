/* Kernels that join a matrix's own and ghost blocks into whole rows, and compare patterns. */
#ifndef KR_LOCAL_ROWS_KERNELS_H
#define KR_LOCAL_ROWS_KERNELS_H

#include "base/formats/rows.h"

/* An item is a row, or the end. */
struct start_joined_rows {
    struct rows own, ghost;
    const int32_t *boundary_row;
    int64_t *start;
};
INDEX_KERNEL(start_joined_rows);

struct join_columns {
    struct rows own, ghost, joined;
};
INDEX_KERNEL(join_columns);

struct join_values {
    const int64_t *own_start, *start;
    const scalar *own, *ghost;
    scalar *value;
};
TYPED_KERNEL(join_values);

/* The reverse: the values of the own block, and then those of the ghost block. */
struct separate_values {
    struct rows own, ghost;
    const int32_t *boundary_row;
    const scalar *joined;
    scalar *separate;
};
TYPED_KERNEL(separate_values);

struct find_difference {
    const int32_t *a, *b;
    int64_t *first;
};
INDEX_KERNEL(find_difference);

#ifdef INDEX_BODIES

BODY void find_difference(const struct find_difference *a, int64_t i)
{
    if (a->a[i] != a->b[i])
        note_first(a->first, i);
}
ITEM_SHAPE(find_difference);

BODY void start_joined_rows(const struct start_joined_rows *a, struct span *span)
{
    int64_t boundary_before = 0;
    FOR_EACH (row, span) {
        boundary_before = search_onward(a->boundary_row, boundary_before, a->ghost.count, row);
        a->start[row] = a->own.start[row] + a->ghost.start[boundary_before];
    }
}
SPAN_SHAPE(start_joined_rows);

BODY void join_columns(const struct join_columns *a, int64_t row, struct team team)
{
    int64_t ghosts_before = a->joined.start[row] - a->own.start[row];
    int64_t own_so_far = a->own.start[row + 1];
    FOR_TEAM (k, a->own.start[row], own_so_far, team)
        a->joined.column[ghosts_before + k] = a->own.column[k];
    FOR_TEAM (k, ghosts_before, a->joined.start[row + 1] - own_so_far, team)
        a->joined.column[own_so_far + k] = a->own.columns + a->ghost.column[k];
}
TEAM_SHAPE(join_columns);

#endif
#ifdef TYPED_BODIES

BODY void join_values(const struct join_values *a, int64_t row, struct team team)
{
    int64_t ghosts_before = a->start[row] - a->own_start[row];
    int64_t own_so_far = a->own_start[row + 1];
    FOR_TEAM (k, a->own_start[row], own_so_far, team)
        a->value[ghosts_before + k] = a->own[k];
    FOR_TEAM (k, ghosts_before, a->start[row + 1] - own_so_far, team)
        a->value[own_so_far + k] = a->ghost[k];
}
TEAM_SHAPE(join_values);

BODY void separate_values(const struct separate_values *a, int64_t row, struct team team)
{
    int64_t boundary = search32(a->boundary_row, 0, a->ghost.count, row);
    FOR_TEAM (k, a->own.start[row], a->own.start[row + 1], team)
        a->separate[k] = a->joined[a->ghost.start[boundary] + k];
    if (boundary == a->ghost.count || a->boundary_row[boundary] != row)
        return;
    scalar *ghost_value = a->separate + a->own.start[a->own.count];
    FOR_TEAM (k, a->ghost.start[boundary], a->ghost.start[boundary + 1], team)
        ghost_value[k] = a->joined[a->own.start[row + 1] + k];
}
TEAM_SHAPE(separate_values);

#endif
#endif
