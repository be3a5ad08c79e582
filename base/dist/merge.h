/* From contributions in any order to a pattern, and the map that sums their values into it. */
#ifndef KR_MERGE_H
#define KR_MERGE_H

#include "base/dist/indices.h"
#include "base/dist/merge_kernels.h"
#include "base/formats/pattern.h"

/* Room for the keys of `rows`, whose values come from an input of length `inputs`. */
struct keyed_rows keyed_rows_create(const struct pattern *rows, int64_t inputs);

/* Sorts and merges the keys, which it frees. It takes over `rows`, whose starts are the keys' and
 * whose columns are scratch. Duplicates are summed in the order of the input. */
struct pattern *merge_keyed_rows(struct pattern *rows, struct keyed_rows keyed,
                                 struct sum_map *map);

/* The same for contributions that lie row by row, with their local columns in `rows`. If they are
 * in order, they are returned as they are and there is no map. */
struct pattern *merge_rows(struct pattern *rows, const kr_layout *columns, struct ghosts ghosts,
                           struct sum_map *map);

/* The row that has an entry, for a message. */
int64_t row_of_entry(const struct pattern *pattern, int64_t entry);

#endif
