#include "base/algebra/ghosts.h"

#include "base/algebra/ghosts_kernels.h"

struct local_rows unite_ghosts(struct device *device, const kr_layout *columns, struct local_rows a,
                               const int64_t *global, int64_t count)
{
    struct local_rows united = {0};
    if (a.ghosts + count == 0)
        return united;
    /* Own columns become one key above all the others, which the last key has in any case. */
    int64_t keys = a.ghosts + count + 1;
    uint64_t *key = device_allocate(device, keys, sizeof *key);
    run_index(make_ghost_keys, device, over(keys), a.ghost_index, global, a.ghosts, count,
              columns->first, columns->local_size, columns->global_size, key);
    int64_t *rank = NULL;
    int bits = bits_below(columns->global_size + 1);
    united.ghosts = larger(0, sort_and_rank(device, key, NULL, keys, bits, &rank) - 1);
    if (columns->local_size + united.ghosts > MOST_LOCAL_SIZE)
        set_error(device->context, KR_ERROR_ARGUMENT,
                  "one rank's rows of the result touch more than 2^31 columns; use more ranks");
    united.ghost_index = device_allocate(device, united.ghosts, sizeof *united.ghost_index);
    run_index(list_distinct_ghosts, device, over(keys - 1), key, rank, united.ghosts,
              united.ghost_index);
    device_release(device, rank);
    device_release(device, key);
    return united;
}

struct pattern *widen_pattern(struct local_rows a, struct local_rows wider, int64_t more_rows,
                              int64_t more_entries)
{
    struct device *device = a.pattern->device;
    struct rows from = a.pattern->rows;
    int64_t own_columns = from.columns - a.ghosts;
    int64_t *start = device_allocate(device, from.count + more_rows + 1, sizeof *start);
    device_copy(device, start, from.start, from.count + 1, sizeof *start);
    struct pattern *pattern =
        pattern_create(device, from.count + more_rows, own_columns + wider.ghosts, start,
                       a.pattern->entries + more_entries);
    int32_t *new_column = device_allocate(device, a.ghosts, sizeof *new_column);
    run_index(find_new_columns, device, over(a.ghosts), own_columns, a.ghost_index,
              wider.ghost_index, wider.ghosts, new_column);
    if (pattern)
        run_index(renumber_columns, device, over(a.pattern->entries), from.column, own_columns,
                  new_column, pattern->rows.column);
    device_release(device, new_column);
    return pattern;
}

struct pattern *renumber_ghosts(struct local_rows a, struct local_rows wider)
{
    return a.ghosts == wider.ghosts ? pattern_retain(a.pattern) : widen_pattern(a, wider, 0, 0);
}

struct pattern *stack_rows(struct local_rows a, struct local_rows wider)
{
    const struct pattern *top = a.pattern;
    const struct pattern *bottom = wider.pattern;
    struct pattern *stacked = widen_pattern(a, wider, bottom->rows.count, bottom->entries);
    if (!stacked)
        return NULL;
    run_index(shift_starts, top->device, over(bottom->rows.count + 1), bottom->rows.start,
              top->entries, stacked->rows.start + top->rows.count);
    device_copy(top->device, stacked->rows.column + top->entries, bottom->rows.column,
                bottom->entries, sizeof(int32_t));
    return stacked;
}
