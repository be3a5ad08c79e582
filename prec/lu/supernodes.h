/* The symbolic factorization, on the host: the order of the columns and the shapes of the panels.
 */
#ifndef KR_LU_SUPERNODES_H
#define KR_LU_SUPERNODES_H

#include "prec/lu/forest.h"
#include "prec/lu/panel.h"

/* Hubs put their rows in nearly every panel, so all updates would meet in theirs. They are kept
 * apart in the last supernode, the border, whose panel is followed by copies for the updates to
 * share out. */
struct border {
    int32_t column;        /* its first, or the size if there is none */
    int32_t copies;        /* the panel included */
    int64_t value, values; /* of the panel */
};

/* A supernode comes after its descendants. */
struct supernodes {
    int32_t size, count;
    struct supernode *node;
    int32_t *column_of; /* each vertex of the graph */
    int32_t *owner;     /* the supernode of each column */
    struct border border;
    int64_t values, slots;
    double multiplications; /* to make one set of panels */

    int32_t *row; /* of each slot */
    int32_t blocks;
    int32_t *block_row, *block_place;
};

/* Orders as forest_create does, and measures. A given order is kept within each supernode, and
 * those are then not cut, so that all their rows can be pivots. Takes time and memory near the size
 * of the graph, not of the factor. Both calls are local, and leave nothing to be read after a
 * failure. */
struct supernodes supernodes_create(kr_context *context, struct rows graph, const int32_t *order);

/* Lists the panels' rows and blocks. */
void supernodes_list_rows(kr_context *context, struct supernodes *s, struct rows graph);

void supernodes_release(struct supernodes *s);

#endif
