/* Patterns made from a square pattern, on its device. Each call gives a new reference, and takes
 * and gives NULL after a failure. */
#ifndef KR_GRAPH_H
#define KR_GRAPH_H

#include "base/formats/pattern.h"
#include "prec/graph_kernels.h"

struct pattern *graph_identity(struct device *device, int64_t rows);

/* The first row with no diagonal entry, or NOT_FOUND. */
int64_t graph_missing_diagonal(const struct pattern *pattern);

/* With all of the diagonal, and with the mirror image of every entry. */
struct pattern *graph_with_diagonal(struct pattern *pattern);
struct pattern *graph_symmetrized(struct pattern *pattern);

/* Entry (i, j) moves to (row_position[i], column_position[j]). NULL leaves the columns. */
struct pattern *graph_relabel(const struct pattern *pattern, const int32_t *row_position,
                              const int32_t *column_position);

/* From rows to nodes of `size` adjacent rows each; and back, with every block full. */
struct pattern *graph_of_nodes(struct pattern *pattern, int size);
struct pattern *graph_of_blocks(struct pattern *nodes, int size);

/* The pattern of a part, and a new array of its values. */
struct pattern *graph_part(const struct pattern *pattern, struct part part);
scalar *graph_part_values(const struct pattern *pattern, kr_type type, const scalar *values,
                          struct part part, const struct pattern *part_pattern);

/* The triangle with the diagonal. */
struct pattern *graph_triangle(const struct pattern *pattern, bool upper);

/* Puts a new pattern in the place of one that it was made from. */
void graph_replace(struct pattern **pattern, struct pattern *replacement);

#endif
