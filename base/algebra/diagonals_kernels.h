/* Kernels that take the diagonal of local rows, and scale them. */
#ifndef KR_DIAGONALS_KERNELS_H
#define KR_DIAGONALS_KERNELS_H

#include "base/formats/rows.h"

/* The entry whose global column is its global row, or zero. An item is a row. */
struct find_diagonal {
    struct rows rows;
    const scalar *value;
    int64_t first_row, first_column;
    const int64_t *ghost_index;
    int64_t ghosts;
    scalar *diagonal;
};
TYPED_KERNEL(find_diagonal);

/* Diagonal matrices on the left and the right, the second with its ghosts. */
struct scalings {
    bool has_left, has_right;
    const scalar *left, *right, *right_ghost;
    int64_t own_columns;
};

/* Also finds the first row that then has NaN or Inf. */
struct scale_entries {
    struct rows rows;
    const scalar *value;
    struct scalings by;
    scalar *scaled;
    int64_t *first_bad;
};
TYPED_KERNEL(scale_entries);

#ifdef TYPED_BODIES

BODY void find_diagonal(const struct find_diagonal *a, int64_t row)
{
    int64_t global = a->first_row + row;
    int64_t own_columns = a->rows.columns - a->ghosts;
    int64_t column = global - a->first_column;
    if (column < 0 || column >= own_columns) {
        int64_t ghost = search64(a->ghost_index, 0, a->ghosts, global);
        column = ghost < a->ghosts && a->ghost_index[ghost] == global ? own_columns + ghost : -1;
    }
    int64_t entry = entry_at(a->rows, row, column);
    a->diagonal[row] = entry == NO_ENTRY ? ZERO : a->value[entry];
}
ITEM_SHAPE(find_diagonal);

/* Multiplying the factors first keeps a symmetric matrix exactly so, if they stay in range. */
BODY scalar scaled_entry(scalar left, scalar value, scalar right)
{
    scalar both = left * right;
    return is_finite(both) && is_finite(ONE / both) ? both * value : left * value * right;
}

BODY void scale_entries(const struct scale_entries *a, int64_t row, struct team team)
{
    struct scalings by = a->by;
    scalar left = by.has_left ? by.left[row] : ONE;
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team) {
        int64_t column = a->rows.column[k];
        scalar right = !by.has_right             ? ONE
                       : column < by.own_columns ? by.right[column]
                                                 : by.right_ghost[column - by.own_columns];
        a->scaled[k] = scaled_entry(left, a->value[k], right);
        if (!is_finite(a->scaled[k]))
            note_first(a->first_bad, row);
    }
}
TEAM_SHAPE(scale_entries);

#endif
#endif
