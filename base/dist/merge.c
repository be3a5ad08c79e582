#include "base/dist/merge.h"

#include <inttypes.h>

struct keyed_rows keyed_rows_create(const struct pattern *rows, int64_t inputs)
{
    struct device *device = rows->device;
    struct keyed_rows keyed = {rows->rows.start, NULL, bits_below(inputs + 1)};
    if (keyed.shift + bits_below(rows->rows.columns) > 63)
        set_error(device->context, KR_ERROR_ARGUMENT,
                  "%" PRId64 " unsorted entries in %d columns are too many for one rank; use more "
                  "ranks",
                  inputs, rows->rows.columns);
    keyed.key = device_allocate(device, rows->entries + RANKED_AT_ONCE, sizeof *keyed.key);
    if (keyed.key)
        device_set_bytes(device, keyed.key + rows->entries, 0, RANKED_AT_ONCE, sizeof *keyed.key);
    return keyed;
}

/* `long_start` is scratch, with an element for each row and one more. */
static void sort_long_rows(const struct pattern *rows, struct keyed_rows keyed, int64_t *long_start)
{
    struct device *device = rows->device;
    int64_t row_count = rows->rows.count;
    run_index(measure_long_rows, device, over(row_count), keyed.start, long_start);
    int64_t count = device_scan(device, long_start, row_count);
    if (count == 0)
        return;
    int64_t *key = device_allocate(device, count, sizeof *key);
    int64_t *row = device_allocate(device, count, sizeof *row);
    run_index(move_long_rows, device, over(count), keyed, row_count, long_start, key, row, false);
    device_sort(device, (uint64_t *)key, row, count, keyed.shift + bits_below(rows->rows.columns));
    device_sort(device, (uint64_t *)row, key, count, bits_below(row_count));
    run_index(move_long_rows, device, over(count), keyed, row_count, long_start, key, row, true);
    device_release(device, row);
    device_release(device, key);
}

static struct positions positions_create(struct device *device, int64_t count, int bits)
{
    bool is_wide = bits > 32;
    return (struct positions){
        device_allocate(device, count, is_wide ? sizeof(int64_t) : sizeof(uint32_t)), is_wide};
}

struct pattern *merge_keyed_rows(struct pattern *rows, struct keyed_rows keyed, struct sum_map *map)
{
    struct device *device = rows->device;
    int64_t row_count = rows->rows.count;
    int64_t *start = device_allocate(device, row_count + 1, sizeof *start);
    sort_long_rows(rows, keyed, start);
    *map = (struct sum_map){.source = positions_create(device, rows->entries, keyed.shift)};
    run_index(sort_rows, device, over_pattern(rows), keyed, rows->rows.column, map->source, start);
    device_release(device, keyed.key);
    int64_t entries = device_scan(device, start, row_count);
    if (entries == rows->entries) {
        device_release(device, start);
        return rows;
    }
    map->group = positions_create(device, entries + 1, keyed.shift);
    struct pattern *merged = pattern_create(device, row_count, rows->rows.columns, start, entries);
    if (merged)
        run_index(merge_repeats, device, row_by_row(rows, row_count), rows->rows.start,
                  rows->rows.column, merged->rows, map->group);
    pattern_release(rows);
    return merged;
}

static bool are_in_order(const struct pattern *rows, const kr_layout *columns, struct ghosts ghosts)
{
    struct device *device = rows->device;
    int64_t lower_ghosts =
        ghosts.count ? count_less(device, ghosts.index, ghosts.count, columns->first) : 0;
    int64_t disorder = NOT_FOUND;
    int64_t *slot = findings_create(device, 1);
    run_index(find_disorder, device, over_pattern(rows), rows->rows, columns->local_size,
              lower_ghosts, slot);
    findings_collect(device, slot, 1, &disorder);
    return disorder == NOT_FOUND;
}

struct pattern *merge_rows(struct pattern *rows, const kr_layout *columns, struct ghosts ghosts,
                           struct sum_map *map)
{
    *map = (struct sum_map){0};
    if (are_in_order(rows, columns, ghosts))
        return rows;
    struct keyed_rows keyed = keyed_rows_create(rows, rows->entries);
    run_index(key_in_place, rows->device, over(rows->entries), rows->rows.column, keyed);
    return merge_keyed_rows(rows, keyed, map);
}

int64_t row_of_entry(const struct pattern *pattern, int64_t entry)
{
    return count_less(pattern->device, pattern->rows.start + 1, pattern->rows.count, entry + 1);
}
