/* Kernels that write rows into a caller's CSR arrays. */
#ifndef KR_CONVERT_KERNELS_H
#define KR_CONVERT_KERNELS_H

#include "base/formats/rows.h"

/* Room for indices of either width, counted from `base`. */
struct exported_indices {
    void *data;
    bool is_64_bit;
    int base;
};

BODY void export_index(struct exported_indices indices, int64_t k, int64_t index)
{
    if (indices.is_64_bit)
        ((int64_t *)indices.data)[k] = index + indices.base;
    else
        ((int32_t *)indices.data)[k] = (int32_t)(index + indices.base);
}

/* The global index of each own column and ghost. */
struct list_global_columns {
    int64_t first_own, own_columns;
    const int64_t *ghost_index;
    int64_t *index;
};
INDEX_KERNEL(list_global_columns);

struct export_row_starts {
    const int64_t *start;
    struct exported_indices to;
};
INDEX_KERNEL(export_row_starts);

/* Writes a row in the order of its global columns. Either output may be NULL. */
struct export_entries {
    struct rows rows;
    const scalar *value;
    int64_t first_own, own_columns;
    const int64_t *ghost_index;
    struct exported_indices to_column;
    scalar *to_value;
};
TYPED_KERNEL(export_entries);

#ifdef INDEX_BODIES

BODY void list_global_columns(const struct list_global_columns *a, int64_t column)
{
    a->index[column] = global_column(column, a->first_own, a->own_columns, a->ghost_index);
}
ITEM_SHAPE(list_global_columns);

BODY void export_row_starts(const struct export_row_starts *a, int64_t row)
{
    export_index(a->to, row, a->start[row]);
}
ITEM_SHAPE(export_row_starts);

#endif
#ifdef TYPED_BODIES

BODY void export_entries(const struct export_entries *a, int64_t row, struct team team)
{
    int64_t begin = a->rows.start[row];
    int64_t end = a->rows.start[row + 1];
    /* The row has its own columns, then the ghosts below them, then those above. */
    int64_t own_end = end;
    int64_t below_end = end;
    if (begin < end && a->rows.column[end - 1] >= a->own_columns) {
        int64_t below = search64(a->ghost_index, 0, a->rows.columns - a->own_columns, a->first_own);
        own_end = entry_from(a->rows, row, a->own_columns);
        below_end = entry_from(a->rows, row, a->own_columns + below);
    }
    FOR_TEAM (k, begin, end, team) {
        int64_t place = k < own_end     ? k + below_end - own_end
                        : k < below_end ? k - own_end + begin
                                        : k;
        if (a->to_column.data)
            export_index(
                a->to_column, place,
                global_column(a->rows.column[k], a->first_own, a->own_columns, a->ghost_index));
        if (a->to_value)
            a->to_value[place] = a->value[k];
    }
}
TEAM_SHAPE(export_entries);

#endif
#endif
