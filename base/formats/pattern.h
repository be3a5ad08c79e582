/* The positions of a sparse matrix's entries on one device, shared by all that is built on them.
 * Values that go with a pattern are an array in the order of its entries. */
#ifndef KR_PATTERN_H
#define KR_PATTERN_H

#include "base/device.h"
#include "base/formats/rows.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Columns rise within a row. */
struct pattern {
    int references;
    struct device *device;
    int64_t entries;
    struct rows rows;
    int64_t row_limit; /* no row is longer; 0 until that is known */
};

/* A pattern with these row starts, which it now owns, and columns still to be filled. */
struct pattern *pattern_create(struct device *device, int64_t rows, int64_t columns, int64_t *start,
                               int64_t entries);

struct pattern *pattern_retain(struct pattern *pattern);
void pattern_release(struct pattern *pattern);
int64_t pattern_bytes(const struct pattern *pattern);

/* A launch with a team for each row. */
struct launch over_pattern(const struct pattern *pattern);

/* A launch of `rows` items, each a row of the pattern with one thread. */
struct launch row_by_row(const struct pattern *pattern, int64_t rows);

/* Where each entry of a pattern takes its value from: the sum of input[source[j]] for j from
 * group[k] to group[k + 1] or, with no groups, input[source[k]]. */
struct entry_map {
    int64_t entries;
    int64_t *source, *group;
};

/* A new array of the mapped values. */
scalar *map_values(struct device *device, kr_type type, struct entry_map map, const scalar *input);
void map_values_into(struct device *device, kr_type type, struct entry_map map, const scalar *input,
                     scalar *values);
void entry_map_release(struct device *device, struct entry_map *map);

/* The pattern of rows whose columns are in any order and may repeat. */
struct pattern *pattern_sort(const struct pattern *unsorted, struct entry_map *map);

/* `map` may be NULL. */
struct pattern *pattern_transpose(const struct pattern *pattern, struct entry_map *map);

/* Sorts keys of `bits` bits along with `values`, which may be NULL, and counts the distinct ones.
 * Key j equals distinct key number (*rank)[j + 1] - 1; the caller releases *rank. */
int64_t sort_and_rank(struct device *device, uint64_t *keys, int64_t *values, int64_t count,
                      int bits, int64_t **rank);

#ifdef __cplusplus
}
#endif

#endif
