/* Orderings of the vertices of a graph, found on the host. */
#ifndef KR_ORDERING_H
#define KR_ORDERING_H

#include "base/context.h"
#include "base/formats/rows.h"

/* The pattern of A + A' without its diagonal, in new host arrays; columns are distinct but in no
 * order. Columns of A from rows.count on are ignored. Local. */
struct rows symmetric_graph(kr_context *context, struct rows host_rows);
void graph_release(struct rows *graph);

/* A vertex with this many neighbours is a hub, such as the row of a global constraint. */
int64_t hub_degree(struct rows graph);

/* Fills order[k] with the row that comes k-th in a numbering of A + A' with a small bandwidth.
 * Local, and the same for the same pattern. */
void reverse_cuthill_mckee(kr_context *context, struct rows host_rows, int32_t *order);

#endif
