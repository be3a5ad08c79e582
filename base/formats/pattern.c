#include "base/formats/pattern.h"

#include "base/context.h"
#include "base/formats/pattern_kernels.h"

#include <stdlib.h>

struct pattern *pattern_create(struct device *device, int64_t rows, int64_t columns, int64_t *start,
                               int64_t entries)
{
    int32_t *column = device_allocate(device, entries, sizeof *column);
    struct pattern *pattern = host_allocate(device->context, 1, sizeof *pattern);
    if (!pattern) {
        device_release(device, column);
        device_release(device, start);
        return NULL;
    }
    *pattern =
        (struct pattern){1, device, entries, {(int32_t)rows, (int32_t)columns, start, column}};
    return pattern;
}

struct pattern *pattern_retain(struct pattern *pattern)
{
    pattern->references++;
    return pattern;
}

void pattern_release(struct pattern *pattern)
{
    if (!pattern || --pattern->references > 0)
        return;
    device_release(pattern->device, pattern->rows.column);
    device_release(pattern->device, pattern->rows.start);
    free(pattern);
}

int64_t pattern_bytes(const struct pattern *pattern)
{
    return (pattern->rows.count + INT64_C(1)) * (int64_t)sizeof(int64_t) +
           pattern->entries * (int64_t)sizeof(int32_t);
}

struct launch over_pattern(const struct pattern *pattern)
{
    return over_rows(pattern->device, pattern->rows.count, pattern->entries);
}

struct launch row_by_row(const struct pattern *pattern, int64_t rows)
{
    return (struct launch){.items = rows, .work = rows + pattern->entries / 2};
}

scalar *map_values(struct device *device, kr_type type, struct entry_map map, const scalar *input)
{
    scalar *values = device_allocate(device, map.entries, kr_type_size(type));
    map_values_into(device, type, map, input, values);
    return values;
}

void map_values_into(struct device *device, kr_type type, struct entry_map map, const scalar *input,
                     scalar *values)
{
    run(gather_entries, device, type, over(map.entries), map.source, map.group, input, values);
}

void entry_map_release(struct device *device, struct entry_map *map)
{
    device_release(device, map->source);
    device_release(device, map->group);
    *map = (struct entry_map){0};
}

int64_t sort_and_rank(struct device *device, uint64_t *keys, int64_t *values, int64_t count,
                      int bits, int64_t **rank)
{
    device_sort(device, keys, values, count, bits);
    *rank = device_allocate(device, count + 1, sizeof **rank);
    run_index(mark_new_keys, device, over(count), keys, *rank);
    return device_scan(device, *rank, count);
}

/* A key for each entry, with the column in its low `shift` bits, and the identity map. */
static uint64_t *entry_keys(const struct pattern *pattern, int shift, struct entry_map *map)
{
    struct device *device = pattern->device;
    uint64_t *keys = device_allocate(device, pattern->entries, sizeof *keys);
    *map = (struct entry_map){pattern->entries,
                              device_allocate(device, pattern->entries, sizeof(int64_t)), NULL};
    run_index(make_entry_keys, device, over_pattern(pattern), pattern->rows, shift, keys,
              map->source);
    return keys;
}

struct pattern *pattern_sort(const struct pattern *unsorted, struct entry_map *map)
{
    struct device *device = unsorted->device;
    int64_t rows = unsorted->rows.count;
    int shift = bits_below(unsorted->rows.columns);
    uint64_t *keys = entry_keys(unsorted, shift, map);
    int64_t *rank = NULL;
    map->entries = sort_and_rank(device, keys, map->source, unsorted->entries,
                                 shift + bits_below(rows), &rank);
    if (map->entries < unsorted->entries)
        map->group = device_allocate(device, map->entries + 1, sizeof *map->group);

    int64_t *start = device_allocate(device, rows + 1, sizeof *start);
    run_index(start_merged_rows, device, over(rows + 1), unsorted->rows.start, rank, start);
    struct pattern *sorted =
        pattern_create(device, rows, unsorted->rows.columns, start, map->entries);
    if (sorted)
        run_index(merge_equal_keys, device, over(unsorted->entries + 1), keys, rank,
                  unsorted->entries, shift, sorted->rows.column, map->group);
    device_release(device, rank);
    device_release(device, keys);
    return sorted;
}

struct pattern *pattern_transpose(const struct pattern *pattern, struct entry_map *map)
{
    struct device *device = pattern->device;
    int64_t rows = pattern->rows.columns;
    int64_t entries = pattern->entries;
    if (map)
        *map = (struct entry_map){entries, device_allocate(device, entries, sizeof(int64_t)), NULL};
    int64_t *start = device_allocate(device, rows + 1, sizeof *start);
    if (entries == 0)
        device_set_bytes(device, start, 0, rows + 1, sizeof *start);
    struct pattern *transposed = pattern_create(device, rows, pattern->rows.count, start, entries);
    if (transposed)
        run_index(transpose_rows, device, over(entries), pattern->rows, transposed->rows,
                  map ? map->source : NULL);
    return transposed;
}
