/* A subdomain is a rank's own rows and then those of its overlap, with the same columns. */
#ifndef KR_SCHWARZ_KERNELS_H
#define KR_SCHWARZ_KERNELS_H

#include "base/formats/rows.h"

/* Rows whose columns from `own` on are ghosts, of which only those in the overlap stay. */
struct subdomain {
    struct rows rows;
    int32_t own;
    const int64_t *ghost_index, *overlap_index; /* global and rising */
    int64_t overlap;
};

/* Counts each row's entries into to.start or, once there is room for them, lists them. */
struct cut_subdomain {
    struct subdomain from;
    struct rows to;
    int64_t *source;
};
INDEX_KERNEL(cut_subdomain);

#ifdef INDEX_BODIES

BODY int64_t column_in_subdomain(const struct subdomain *s, int32_t column)
{
    if (column < s->own)
        return column;
    int64_t global = s->ghost_index[column - s->own];
    int64_t place = search64(s->overlap_index, 0, s->overlap, global);
    return place < s->overlap && s->overlap_index[place] == global ? s->own + place
                                                                   : (int64_t)NO_ENTRY;
}

BODY void cut_subdomain(const struct cut_subdomain *a, int64_t row)
{
    int64_t next = a->source ? a->to.start[row] : 0;
    for (int64_t k = a->from.rows.start[row]; k < a->from.rows.start[row + 1]; k++) {
        int64_t column = column_in_subdomain(&a->from, a->from.rows.column[k]);
        if (column != NO_ENTRY && a->source) {
            a->to.column[next] = (int32_t)column;
            a->source[next] = k;
        }
        next += column != NO_ENTRY;
    }
    if (!a->source)
        a->to.start[row] = next;
}
ITEM_SHAPE(cut_subdomain);

#endif
#endif
