/* The kernel that checks a caller's row starts. */
#ifndef KR_IMPORT_KERNELS_H
#define KR_IMPORT_KERNELS_H

#include "base/dist/index_kernels.h"

/* Copies the row starts, and finds the first that falls, or lies beyond `room`. */
struct import_row_starts {
    struct indices given;
    int64_t room;
    int64_t *start, *first_bad;
};
INDEX_KERNEL(import_row_starts);

#ifdef INDEX_BODIES

BODY void import_row_starts(const struct import_row_starts *a, int64_t row)
{
    int64_t start = a->start[row] = index_at(a->given, row);
    if (row == 0 ? start != 0 : start < index_at(a->given, row - 1) || start > a->room)
        note_first(a->first_bad, row);
}
ITEM_SHAPE(import_row_starts);

#endif
#endif
