/* The calls of METIS, on graphs from symmetric_graph. They are local, and leave the process's
 * state as they found it. `user` names the caller in messages. */
#ifndef KR_METIS_H
#define KR_METIS_H

#include "base/context.h"
#include "base/formats/rows.h"

/* part[v] for parts of like weight with few edges between them. */
void metis_partition(kr_context *context, const char *user, struct rows graph,
                     const int32_t *weight, int parts, int32_t *part);

/* order[k] is the vertex that nested dissection eliminates k-th. Hubs go last: they would be in
 * every separator. */
void metis_dissect(kr_context *context, const char *user, struct rows graph, int32_t *order);

#endif
