/* Aggregation round the roots of a distance-two independent set. */
#ifndef KR_AMG_AGGREGATE_H
#define KR_AMG_AGGREGATE_H

#include "base/formats/pattern.h"

/* Row i of `graph` lists the nodes that i depends on, in any order; columns beyond the rows are on
 * other ranks, and are never joined. A second pass makes more aggregates from what the first left
 * over. Returns a pattern with node i's aggregate in row i, which is empty if the node depends on
 * nothing. Local, and the same on every back end. */
struct pattern *aggregate_nodes(const struct pattern *graph, kr_type type, const scalar *weights,
                                int passes);

#endif
