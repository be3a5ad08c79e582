/* Compressed rows, as kernels see them. */
#ifndef KR_ROWS_H
#define KR_ROWS_H

#include "base/kernel.h"

/* Row i has the entries from start[i] up to start[i + 1]. */
struct rows {
    int32_t count, columns;
    int64_t *start;
    int32_t *column;
};

enum { NO_ENTRY = -1 };

BODY int64_t row_length(struct rows rows, int64_t row)
{
    return rows.start[row + 1] - rows.start[row];
}

/* The first entry of a row at or after `column`. */
BODY int64_t entry_from(struct rows rows, int64_t row, int64_t column)
{
    return search32(rows.column, rows.start[row], rows.start[row + 1], column);
}

/* The entry at (row, column), or NO_ENTRY. */
BODY int64_t entry_at(struct rows rows, int64_t row, int64_t column)
{
    int64_t entry = entry_from(rows, row, column);
    return entry < rows.start[row + 1] && rows.column[entry] == column ? entry : (int64_t)NO_ENTRY;
}

BODY int64_t row_holding(struct rows rows, int64_t entry)
{
    return search64(rows.start, 1, rows.count, entry + 1) - 1;
}

/* The global index of a column, where a rank's ghosts follow its own columns. */
BODY int64_t global_column(int64_t column, int64_t first_own, int64_t own_columns,
                           const int64_t *ghost_index)
{
    return column < own_columns ? first_own + column : ghost_index[column - own_columns];
}

#endif
