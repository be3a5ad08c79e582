/* The elimination forest of a graph, on the host. */
#ifndef KR_LU_FOREST_H
#define KR_LU_FOREST_H

#include "base/context.h"
#include "base/formats/rows.h"

enum { NO_PARENT = -1 };

/* Columns are numbered in postorder. One allocation holds the arrays, and starts at `vertex`. */
struct forest {
    int32_t size;
    int32_t *vertex;    /* of each column */
    int32_t *column_of; /* each vertex */
    int32_t *parent;
    int32_t *below; /* the entries of the factor's column under its diagonal */
};

/* For this order of the vertices or, with NULL, for nested dissection. Local, and not to be read
 * after a failure. */
struct forest forest_create(kr_context *context, struct rows graph, const int32_t *order);
void forest_release(struct forest *forest);

#endif
