/* Divides rows among threads by their entries. */
#ifndef KR_CPU_ROW_PARTS_H
#define KR_CPU_ROW_PARTS_H

#include "base/formats/rows.h"

/* The first row of one of `parts` ranges that hold about as many entries each. */
static inline int64_t part_of_rows(struct rows rows, int part, int parts)
{
    if (part == parts)
        return rows.count;
    return search64(rows.start, 0, rows.count, rows.start[rows.count] * part / parts);
}

#endif
