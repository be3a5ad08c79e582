/* The level schedule of a sweep; sweep_levels_kernels.h describes its storage. */
#include "base/formats/sweep.h"
#include "base/formats/sweep_levels_kernels.h"

#include "krait.h"

/* A longer row is shared by a team, so that its loads are all in flight together. */
enum { SLOTS_PER_THREAD = 4 };

struct level_sweep {
    struct sweep base;
    struct level_pack pack;
};

/* Sorts the rows by level. Returns their keys in that order, and in *sorted_rows the rows. */
static uint64_t *sort_by_level(struct level_sweep *sweep, int64_t **sorted_rows)
{
    struct device *device = sweep->base.device;
    int64_t rows = sweep->pack.rows;
    int32_t *level = device_zeros(device, rows, sizeof *level);
    int64_t *highest = device_zeros(device, 1, sizeof *highest);
    run_index(find_levels, device, over(rows), sweep->base.triangle, level, highest);
    sweep->pack.levels = device_read_int64(device, highest, 0);

    uint64_t *keys = device_allocate(device, rows, sizeof *keys);
    *sorted_rows = device_allocate(device, rows, sizeof **sorted_rows);
    run_index(make_level_keys, device, over(rows), sweep->base.triangle, level,
              device->backend->largest_team, SLOTS_PER_THREAD, keys, *sorted_rows);
    device_release(device, highest);
    device_release(device, level);
    device_sort(device, keys, *sorted_rows, rows, bits_below(sweep->pack.levels) + TEAM_KEY_BITS);
    return keys;
}

/* Gives the rows their positions and cuts them into slices. */
static void cut_slices(struct level_sweep *sweep, int32_t *position_of)
{
    struct device *device = sweep->base.device;
    struct level_pack *pack = &sweep->pack;
    int64_t *sorted_rows = NULL;
    uint64_t *keys = sort_by_level(sweep, &sorted_rows);
    int32_t *first_of_key = device_allocate(device, pack->levels << TEAM_KEY_BITS, sizeof(int32_t));
    pack->row = device_allocate(device, pack->rows, sizeof *pack->row);
    run_index(place_rows, device, over(pack->rows), keys, sorted_rows, pack->row, position_of,
              first_of_key);
    device_release(device, sorted_rows);

    int64_t *slices_before = device_allocate(device, pack->rows + 1, sizeof *slices_before);
    run_index(mark_slices, device, over(pack->rows), keys, first_of_key, slices_before);
    pack->slices = device_scan(device, slices_before, pack->rows);
    pack->slice = device_allocate(device, pack->slices + 1, sizeof *pack->slice);
    pack->first_slice = device_allocate(device, pack->levels + 1, sizeof *pack->first_slice);
    run_index(list_slices, device, over(pack->rows + 1), keys, slices_before, *pack);
    device_release(device, slices_before);
    device_release(device, first_of_key);
    device_release(device, keys);
}

static void analyze(struct sweep *base)
{
    struct level_sweep *sweep = (struct level_sweep *)base;
    struct device *device = base->device;
    struct level_pack *pack = &sweep->pack;
    size_t size = kr_type_size(base->type);
    pack->rows = base->triangle.rows.count;
    int32_t *position_of = device_allocate(device, pack->rows, sizeof *position_of);
    cut_slices(sweep, position_of);

    int64_t *start = device_allocate(device, pack->slices + 1, sizeof *start);
    run_index(size_slices, device, over_slices(device, pack->slices * SLICE), base->triangle, *pack,
              start);
    int64_t slots = device_scan(device, start, pack->slices);
    pack->position = device_allocate(device, slots, sizeof *pack->position);
    run_index(link_slices, device, over_slices(device, (pack->slices + 1) * SLICE), base->triangle,
              *pack, start, position_of);
    device_release(device, start);
    device_release(device, position_of);

    pack->value = device_allocate(device, slots, size);
    pack->solution = device_zeros(device, pack->rows + 1, size);
    if (!base->triangle.unit)
        pack->inverse_pivot = device_allocate(device, pack->rows, size);
    base->order = pack->row;
    base->levels = pack->levels;
    base->bytes += slots * (int64_t)(size + sizeof(int32_t)) +
                   pack->rows * (int64_t)((base->triangle.unit ? 1 : 2) * size + sizeof(int32_t)) +
                   pack->slices * (int64_t)sizeof *pack->slice;
}

static void load(struct sweep *base, struct triangle_values values, int64_t *zero_pivot)
{
    const struct level_pack *pack = &((struct level_sweep *)base)->pack;
    run(load_slices, base->device, base->type, over_slices(base->device, pack->slices * SLICE),
        base->triangle, *pack, values, zero_pivot);
}

static void solve(struct sweep *base, kr_scalar alpha, const scalar *b, scalar *x)
{
    const struct level_pack *pack = &((struct level_sweep *)base)->pack;
    struct launch launch = {.items = pack->slices,
                            .work = base->pattern->entries / 2 + pack->rows,
                            .stages = pack->levels,
                            .stage_start = pack->first_slice};
    run(solve_slices, base->device, base->type, launch, *pack, alpha, b, x);
}

static void destroy(struct sweep *base)
{
    const struct level_pack *pack = &((struct level_sweep *)base)->pack;
    device_release(base->device, pack->slice);
    device_release(base->device, pack->first_slice);
    device_release(base->device, pack->row);
    device_release(base->device, pack->position);
    device_release(base->device, pack->value);
    device_release(base->device, pack->inverse_pivot);
    device_release(base->device, pack->solution);
}

const struct sweep_class level_sweep_class = {sizeof(struct level_sweep), analyze, load, solve,
                                              destroy};
