/* Kernels that check a caller's CSR arrays, in one pass over each. */
#ifndef KR_IMPORT_KERNELS_H
#define KR_IMPORT_KERNELS_H

#include "base/dist/index_kernels.h"

enum { BAD_ROW_START, LAST_ROW_START, ROW_START_FINDINGS };

/* Copies the row starts, and finds the first that falls, or lies beyond `room`. */
struct import_row_starts {
    struct indices given;
    int64_t rows, room;
    int64_t *start, *found;
};
INDEX_KERNEL(import_row_starts);

/* A descent is an entry whose column is not above that of the one before. The rows are in order if
 * only their first entries descend. A fault is an index out of range, or a value not finite. */
enum { DESCENTS, FOREIGN_ENTRIES, FAULTS, FIRST_DESCENTS, IMPORT_SUMS };

/* Sets local[k] to the own index of column[k], or to GHOST, and makes the first three sums. */
struct import_entries {
    struct indices column;
    const scalar *value;
    int64_t first_own, own, limit;
    int32_t *local;
};
TYPED_KERNEL(import_entries);

/* Makes the last sum. An item is a row. */
struct count_first_descents {
    struct indices column;
    const int64_t *start;
};
INDEX_KERNEL(count_first_descents);

#ifdef INDEX_BODIES

BODY void import_row_starts(const struct import_row_starts *a, int64_t row)
{
    int64_t start = a->start[row] = index_at(a->given, row);
    if (row == 0 ? start != 0 : start < index_at(a->given, row - 1) || start > a->room)
        note_first(a->found + BAD_ROW_START, row);
    if (row == a->rows)
        a->found[LAST_ROW_START] = start;
}
ITEM_SHAPE(import_row_starts);

BODY void count_first_descents(const struct count_first_descents *a, struct span *span)
{
    struct number descents = {0, 0};
    FOR_EACH (row, span) {
        int64_t k = a->start[row];
        if (k > 0 && k < a->start[row + 1])
            descents.re += index_at(a->column, k) <= index_at(a->column, k - 1);
    }
    contribute(span, 0, descents);
}
SPAN_SHAPE(count_first_descents);

#endif
#ifdef TYPED_BODIES

/* A constant width lets the loop be vectorised. */
BODY void import_span(const struct import_entries *a, struct span *span, bool is_64_bit)
{
    struct indices column = {a->column.data, is_64_bit, a->column.base};
    int64_t descents = 0;
    int64_t foreign = 0;
    int64_t faults = 0;
    FOR_EACH_SUM (k, span, descents, foreign, faults) {
        int64_t index = index_at(column, k);
        uint64_t own = (uint64_t)(index - a->first_own);
        descents += k > 0 && index <= index_at(column, k - 1);
        foreign += own >= (uint64_t)a->own;
        faults += ((uint64_t)index >= (uint64_t)a->limit) + !is_finite(a->value[k]);
        a->local[k] = own < (uint64_t)a->own ? (int32_t)own : (int32_t)GHOST;
    }
    contribute(span, DESCENTS, real_number((double)descents));
    contribute(span, FOREIGN_ENTRIES, real_number((double)foreign));
    contribute(span, FAULTS, real_number((double)faults));
}

BODY void import_entries(const struct import_entries *a, struct span *span)
{
    if (a->column.is_64_bit)
        import_span(a, span, true);
    else
        import_span(a, span, false);
}
SPAN_SHAPE(import_entries);

#endif
#endif
