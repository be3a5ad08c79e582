/* Kernels that impose Dirichlet rows on one block of a matrix, and on right-hand sides. */
#ifndef KR_DIRICHLET_KERNELS_H
#define KR_DIRICHLET_KERNELS_H

#include "base/formats/draft.h"
#include "base/formats/rows.h"

/* In place of a column, for the entries of a fixed row. */
enum { FIXED_DIAGONAL = -1, FIXED_ROW = -2 };

/* The entries of a block that Dirichlet rows replace, row by row, and what they were. */
struct cut {
    int64_t count;
    int64_t *entry;
    int32_t *row, *column;
    scalar *saved;
};

/* Sets marks, of which those of ghosts follow the `own` ones. */
struct mark_rows {
    const int32_t *local;
    int64_t own;
    scalar *mark, *ghost_mark;
};
TYPED_KERNEL(mark_rows);

/* Counts each row's entries in the cut or, given room, lists them. Finds the first fixed row of the
 * diagonal block that has no diagonal entry. */
struct list_cut {
    struct rows rows;
    const int32_t *own_row;               /* NULL for the diagonal block */
    const scalar *row_mark, *column_mark; /* the second is NULL if columns stay */
    int64_t *start;
    struct cut cut;
    int64_t *no_diagonal;
};
TYPED_KERNEL(list_cut);

/* Moves the cut's entries to `taken`, and leaves only the diagonal ones. */
struct apply_cut {
    struct cut cut;
    bool unit;
    struct draft draft;
    scalar *taken;
};
TYPED_KERNEL(apply_cut);

struct undo_cut {
    struct cut cut;
    scalar *value;
};
TYPED_KERNEL(undo_cut);

/* Makes b the right-hand side that gives x in the fixed rows; x is NULL for zeros. An item is an
 * entry of the cut, and the first of each row does the row's work. */
struct lift_values {
    struct cut cut;
    bool unit;
    const scalar *x;
    scalar *b;
};
TYPED_KERNEL(lift_values);

#ifdef TYPED_BODIES

BODY void mark_rows(const struct mark_rows *a, int64_t k)
{
    int64_t local = a->local[k];
    *(local < a->own ? a->mark + local : a->ghost_mark + local - a->own) = ONE;
}
ITEM_SHAPE(mark_rows);

BODY void list_cut(const struct list_cut *a, int64_t i)
{
    int32_t row = a->own_row ? a->own_row[i] : (int32_t)i;
    bool fixed = !is_zero(a->row_mark[row]);
    int64_t next = a->cut.entry ? a->start[i] : 0;
    for (int64_t k = a->rows.start[i]; k < a->rows.start[i + 1]; k++) {
        int32_t column = a->rows.column[k];
        if (fixed)
            column = !a->own_row && column == row ? FIXED_DIAGONAL : FIXED_ROW;
        else if (!a->column_mark || is_zero(a->column_mark[column]))
            continue;
        if (a->cut.entry) {
            a->cut.entry[next] = k;
            a->cut.row[next] = row;
            a->cut.column[next] = column;
        }
        next++;
    }
    if (!a->cut.entry)
        a->start[i] = next;
    if (fixed && !a->own_row && entry_at(a->rows, row, row) == NO_ENTRY)
        note_first(a->no_diagonal, row);
}
ITEM_SHAPE(list_cut);

BODY scalar fixed_diagonal(scalar assembled, bool unit)
{
    return unit || is_zero(assembled) ? ONE : assembled;
}

BODY void apply_cut(const struct apply_cut *a, int64_t j)
{
    scalar *value = drafted(&a->draft, a->cut.entry[j]);
    a->taken[j] = *value;
    *value = a->cut.column[j] == FIXED_DIAGONAL ? fixed_diagonal(*value, a->unit) : ZERO;
}
ITEM_SHAPE(apply_cut);

BODY void undo_cut(const struct undo_cut *a, int64_t j)
{
    a->value[a->cut.entry[j]] = a->cut.saved[j];
}
ITEM_SHAPE(undo_cut);

BODY void lift_values(const struct lift_values *a, int64_t first)
{
    const struct cut *cut = &a->cut;
    int32_t row = cut->row[first];
    if (first > 0 && cut->row[first - 1] == row)
        return;
    for (int64_t j = first; j < cut->count && cut->row[j] == row; j++)
        if (cut->column[j] == FIXED_DIAGONAL)
            a->b[row] = a->x ? fixed_diagonal(cut->saved[j], a->unit) * a->x[row] : ZERO;
        else if (cut->column[j] != FIXED_ROW && a->x)
            a->b[row] -= cut->saved[j] * a->x[cut->column[j]];
}
ITEM_SHAPE(lift_values);

#endif
#endif
