/* Kernels that split a rank's pattern into its own columns and its ghost columns. */
#ifndef KR_SPLIT_KERNELS_H
#define KR_SPLIT_KERNELS_H

#include "base/dist/index_kernels.h"
#include "base/formats/rows.h"

/* An item is a row, or the end. */
struct start_own_rows {
    struct rows rows;
    struct foreign ghost_entries;
    int64_t *own_start, *is_boundary;
};
INDEX_KERNEL(start_own_rows);

/* Given the scan of is_boundary. An item is a row. */
struct start_boundary_rows {
    const int64_t *start, *own_start, *boundary_before;
    int32_t *boundary_row;
    int64_t *ghost_start;
};
INDEX_KERNEL(start_boundary_rows);

/* An item is a CHUNK of entries. */
struct split_columns {
    const int32_t *column;
    int64_t entries;
    struct foreign ghost_entries;
    struct rows own, ghost;
};
INDEX_KERNEL(split_columns);

#ifdef INDEX_BODIES

BODY int64_t ghost_entries_before(const struct start_own_rows *a, int64_t row)
{
    int64_t entry = a->rows.start[row];
    if (entry == a->rows.start[a->rows.count])
        return a->ghost_entries.count;
    const int64_t *before = a->ghost_entries.before + entry / CHUNK;
    return search64(a->ghost_entries.position, before[0], before[1], entry);
}

BODY void start_own_rows(const struct start_own_rows *a, int64_t row)
{
    int64_t before = ghost_entries_before(a, row);
    a->own_start[row] = a->rows.start[row] - before;
    a->is_boundary[row] = row < a->rows.count && before < a->ghost_entries.count &&
                          a->ghost_entries.position[before] < a->rows.start[row + 1];
}
ITEM_SHAPE(start_own_rows);

BODY void start_boundary_rows(const struct start_boundary_rows *a, int64_t row)
{
    int64_t boundary = a->boundary_before[row];
    if (boundary == a->boundary_before[row + 1])
        return;
    a->boundary_row[boundary] = (int32_t)row;
    a->ghost_start[boundary + 1] = a->start[row + 1] - a->own_start[row + 1];
}
ITEM_SHAPE(start_boundary_rows);

BODY void split_columns(const struct split_columns *a, int64_t chunk, struct team team)
{
    struct parting parting = parting_of(&a->ghost_entries, chunk);
    int64_t own_entries = a->entries - a->ghost_entries.count;
    int64_t end = smaller(a->entries, (chunk + 1) * CHUNK);
    if (parting.next == parting.end) {
        FOR_TEAM (k, chunk * CHUNK, end, team)
            a->own.column[k - parting.next] = a->column[k];
        return;
    }
    FOR_TEAM (k, chunk * CHUNK, end, team) {
        int64_t place = parted_place(&parting, k, own_entries);
        if (place < own_entries)
            a->own.column[place] = a->column[k];
        else
            a->ghost.column[place - own_entries] = a->column[k] - a->own.columns;
    }
}
TEAM_SHAPE(split_columns);

#endif
#endif
