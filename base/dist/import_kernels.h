/* Kernels that check a caller's CSR arrays and translate their indices. */
#ifndef KR_IMPORT_KERNELS_H
#define KR_IMPORT_KERNELS_H

#include "base/formats/rows.h"

/* A caller's indices, of either width, counted from `base`. */
struct indices {
    const void *data;
    bool is_64_bit;
    int base;
};

BODY int64_t index_at(struct indices indices, int64_t k)
{
    int64_t index =
        indices.is_64_bit ? ((const int64_t *)indices.data)[k] : ((const int32_t *)indices.data)[k];
    return index < 0 ? -1 : index - indices.base;
}

/* Copies the row starts, and finds the first that falls, or lies beyond `room`. */
struct import_row_starts {
    struct indices given;
    int64_t room;
    int64_t *start, *first_bad;
};
INDEX_KERNEL(import_row_starts);

enum { BAD_COLUMN, UNSORTED_ROW, GHOST_COLUMN, BAD_VALUE, ENTRY_FINDINGS };

enum { GHOST = -1 };

/* Gives own columns their local index, and marks the rest as GHOST. Finds the first entry that is
 * out of range, or not finite, and whether any row is out of order or has a ghost. */
struct import_entries {
    struct indices given;
    const scalar *value;
    int64_t first_own, global_columns;
    struct rows rows;
    int64_t *found;
};
TYPED_KERNEL(import_entries);

/* Counts each row's ghost entries or, given room for them, lists their columns and entries. */
struct list_ghost_entries {
    struct indices given;
    struct rows rows;
    int64_t *start;
    uint64_t *column;
    int64_t *entry;
};
INDEX_KERNEL(list_ghost_entries);

/* Numbers the ghosts after the own columns. An item is a ghost entry, in the order of columns. */
struct number_ghosts {
    const uint64_t *global_column;
    const int64_t *entry, *rank;
    struct rows rows;
    int64_t *ghost_index;
};
INDEX_KERNEL(number_ghosts);

/* Moves the ghosts of a row that is sorted by global column behind its own columns. */
struct rotate_ghosts {
    struct rows from;
    int32_t own_columns;
    int32_t *column;
    int64_t *source;
};
INDEX_KERNEL(rotate_ghosts);

/* The row that has entry number `entry`. One item. */
struct find_row_of_entry {
    struct rows rows;
    int64_t entry;
    int64_t *row;
};
INDEX_KERNEL(find_row_of_entry);

#ifdef INDEX_BODIES

BODY void import_row_starts(const struct import_row_starts *a, int64_t row)
{
    int64_t start = a->start[row] = index_at(a->given, row);
    if (row == 0 ? start != 0 : start < index_at(a->given, row - 1) || start > a->room)
        note_first(a->first_bad, row);
}
ITEM_SHAPE(import_row_starts);

BODY void list_ghost_entries(const struct list_ghost_entries *a, int64_t row)
{
    int64_t next = a->column ? a->start[row] : 0;
    for (int64_t k = a->rows.start[row]; k < a->rows.start[row + 1]; k++) {
        if (a->rows.column[k] != GHOST)
            continue;
        if (a->column) {
            a->column[next] = (uint64_t)index_at(a->given, k);
            a->entry[next] = k;
        }
        next++;
    }
    if (!a->column)
        a->start[row] = next;
}
ITEM_SHAPE(list_ghost_entries);

BODY void number_ghosts(const struct number_ghosts *a, int64_t j)
{
    int64_t ghost = a->rank[j + 1] - 1;
    a->rows.column[a->entry[j]] = (int32_t)(a->rows.columns + ghost);
    if (a->rank[j] == ghost)
        a->ghost_index[ghost] = (int64_t)a->global_column[j];
}
ITEM_SHAPE(number_ghosts);

BODY void rotate_ghosts(const struct rotate_ghosts *a, int64_t row)
{
    int64_t next = a->from.start[row];
    for (int ghosts = 0; ghosts < 2; ghosts++)
        for (int64_t k = a->from.start[row]; k < a->from.start[row + 1]; k++)
            if ((a->from.column[k] >= a->own_columns) == ghosts) {
                a->column[next] = a->from.column[k];
                a->source[next++] = k;
            }
}
ITEM_SHAPE(rotate_ghosts);

BODY void find_row_of_entry(const struct find_row_of_entry *a, int64_t item)
{
    a->row[item] = search64(a->rows.start, 0, a->rows.count, a->entry + 1) - 1;
}
ITEM_SHAPE(find_row_of_entry);

#endif
#ifdef TYPED_BODIES

BODY void import_entries(const struct import_entries *a, int64_t row, struct team team)
{
    int64_t begin = a->rows.start[row];
    FOR_TEAM (k, begin, a->rows.start[row + 1], team) {
        int64_t column = index_at(a->given, k);
        int64_t own = column - a->first_own;
        bool is_own = own >= 0 && own < a->rows.columns;
        a->rows.column[k] = is_own ? (int32_t)own : (int32_t)GHOST;
        if (column < 0 || column >= a->global_columns)
            note_first(a->found + BAD_COLUMN, k);
        else if (!is_own && peek(a->found + GHOST_COLUMN) != 0)
            poke(a->found + GHOST_COLUMN, 0);
        if (k > begin && column <= index_at(a->given, k - 1) && peek(a->found + UNSORTED_ROW) != 0)
            poke(a->found + UNSORTED_ROW, 0);
        if (!is_finite(a->value[k]))
            note_first(a->found + BAD_VALUE, k);
    }
}
TEAM_SHAPE(import_entries);

#endif
#endif
