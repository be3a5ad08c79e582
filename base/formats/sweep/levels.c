/* The schedules that go by levels; levels_kernels.h describes their storage. */
#include "base/context.h"
#include "base/formats/sweep.h"
#include "base/formats/sweep/levels_kernels.h"
#include "base/operator.h"

#include <stdlib.h>

enum {
    /* A longer row is shared by a team: when it polls, so that all its loads are in flight. */
    SLOTS_PER_POLLING_THREAD = 4,
    SLOTS_PER_THREAD = 8,
    WIDE_LEVEL = 150000,    /* rows whose workspace costs more than a launch for each level does */
    UNCACHED_LEVEL = 60000, /* elements of b whose sectors leave the cache before the next level */
    WARP_COLUMNS = 32,      /* the fewest that are worth a whole warp for one node */
    NARROW_LEVEL = 5        /* slices that one multiprocessor solves faster than several can meet */
};

struct level_sweep {
    struct sweep base;
    struct level_pack pack;
    int32_t *stage_start; /* first_slice on the host, where levels are launched one by one */
    int32_t *handed;      /* for each position, that of its row in the sweep before */
};

static const struct level_pack *pack_before(const struct level_sweep *sweep)
{
    const struct sweep *first = sweep->base.choice.after;
    if (!first || first->kind != &level_sweep_class)
        return NULL;
    return &((const struct level_sweep *)first)->pack;
}

/* ---- Analysis ---- */

/* On a symmetric pattern the levels of the sweep before serve, from the last to the first. */
static bool borrow_levels(struct level_sweep *sweep, struct triangle triangle, int32_t *level)
{
    struct device *device = sweep->base.device;
    const struct level_pack *before = pack_before(sweep);
    if (!before || before->block != sweep->pack.block)
        return false;
    int64_t found = NOT_FOUND;
    int64_t *slot = findings_create(device, 1);
    run_index(reverse_levels, device, over_slices(device, before->slices * SLICE), *before, level);
    run_index(check_levels, device,
              over_rows(device, before->rows / before->block,
                        sweep->base.pattern->entries / 2 / before->block / before->block),
              triangle, level, slot);
    findings_collect(device, slot, 1, &found);
    sweep->pack.levels = before->levels;
    return found == NOT_FOUND;
}

/* A new array of each node's level. */
static int32_t *assign_levels(struct level_sweep *sweep, struct triangle triangle)
{
    struct device *device = sweep->base.device;
    int32_t *level = device_allocate(device, triangle.rows.count, sizeof *level);
    if (borrow_levels(sweep, triangle, level))
        return level;
    int64_t *highest = device_zeros(device, 1, sizeof *highest);
    device_set_bytes(device, level, 0, triangle.rows.count, sizeof *level);
    run_index(find_levels, device, over(triangle.rows.count), triangle, level, highest);
    sweep->pack.levels = device_read_int64(device, highest, 0);
    device_release(device, highest);
    return level;
}

static bool polls(const struct level_sweep *sweep)
{
    return sweep->base.choice.schedule != BY_LEVELS;
}

/* Sorts the nodes by level. Returns their keys in that order, and in *sorted the nodes. */
static uint64_t *sort_by_level(struct level_sweep *sweep, struct triangle triangle,
                               const int32_t *level, int64_t **sorted)
{
    struct device *device = sweep->base.device;
    int64_t nodes = triangle.rows.count;
    int block = sweep->pack.block;
    int most_team = (int)smaller(device->backend->largest_team, SLICE >> bits_below(block));
    uint64_t *keys = device_allocate(device, nodes, sizeof *keys);
    *sorted = device_allocate(device, nodes, sizeof **sorted);
    run_index(make_level_keys, device, over(nodes), triangle, level, block, bits_below(most_team),
              polls(sweep) ? SLOTS_PER_POLLING_THREAD : SLOTS_PER_THREAD, keys, *sorted);
    device_sort(device, keys, *sorted, nodes, bits_below(sweep->pack.levels) + TEAM_KEY_BITS);
    return keys;
}

/* Gives the nodes their positions and cuts them into slices. Fills `needs` for each position. */
static void cut_slices(struct level_sweep *sweep, struct triangle triangle, const int32_t *level,
                       int32_t *position_of, int32_t *needs)
{
    struct device *device = sweep->base.device;
    struct level_pack *pack = &sweep->pack;
    int64_t nodes = triangle.rows.count;
    int64_t *sorted = NULL;
    uint64_t *keys = sort_by_level(sweep, triangle, level, &sorted);
    int32_t *first_of_key = device_allocate(device, pack->levels << TEAM_KEY_BITS, sizeof(int32_t));
    pack->row = sweep_allocate(&sweep->base, pack->rows, sizeof *pack->row);
    run_index(place_nodes, device, over(nodes), keys, sorted, *pack, triangle.upper, position_of,
              first_of_key, needs);
    device_release(device, sorted);

    int64_t *slices_before = device_allocate(device, nodes + 1, sizeof *slices_before);
    run_index(mark_slices, device, over(nodes), keys, first_of_key, pack->block, slices_before);
    pack->slices = device_scan(device, slices_before, nodes);
    pack->slice = sweep_allocate(&sweep->base, pack->slices + 1, sizeof *pack->slice);
    pack->first_slice = sweep_allocate(&sweep->base, pack->levels + 1, sizeof *pack->first_slice);
    run_index(list_slices, device, over(nodes + 1), keys, slices_before, nodes, *pack);
    device_release(device, slices_before);
    device_release(device, first_of_key);
    device_release(device, keys);
}

/* Links the slices, and makes room for their values, unless those are lent. */
static void fill_slices(struct level_sweep *sweep, struct triangle triangle,
                        const int32_t *position_of, const int32_t *needs)
{
    struct sweep *base = &sweep->base;
    struct device *device = base->device;
    struct level_pack *pack = &sweep->pack;
    int64_t *start = device_allocate(device, pack->slices + 1, sizeof *start);
    run_index(size_slices, device, over_slices(device, pack->slices * SLICE), needs, *pack, start);
    if (is_lent(base)) {
        device_release(device, start);
        return;
    }
    int64_t links = device_scan(device, start, pack->slices);
    pack->link = sweep_allocate(base, links, sizeof *pack->link);
    run_index(link_slices, device, over_slices(device, (pack->slices + 1) * SLICE), triangle, *pack,
              start, needs, position_of);
    device_release(device, start);

    size_t size = kr_type_size(base->type);
    pack->value = sweep_allocate(base, links * pack->block * pack->block, size);
    if (!base->choice.unit || pack->block > 1)
        pack->diagonal = sweep_allocate(base, pack->rows * pack->block, size);
}

static void prepare_stages(struct level_sweep *sweep)
{
    struct device *device = sweep->base.device;
    int64_t count = sweep->pack.levels + 1;
    sweep->stage_start = host_allocate(device->context, (size_t)count, sizeof(int32_t));
    device_download(device, sweep->stage_start, sweep->pack.first_slice, count, sizeof(int32_t));
}

static bool needs_gathering(const struct level_pack *pack, int64_t columns)
{
    return pack->rows * columns > UNCACHED_LEVEL * pack->levels;
}

/* A warp is slow to go through a node's blocks, which only wide levels hide. */
static bool suits_whole_nodes(const struct level_pack *pack, int64_t columns)
{
    return columns >= WARP_COLUMNS && (pack->block == 1 || needs_gathering(pack, columns));
}

/* A node with very many links would hold up its level. */
static void prepare_whole_nodes(struct level_sweep *sweep)
{
    struct device *device = sweep->base.device;
    struct level_pack *pack = &sweep->pack;
    int64_t nodes = pack->rows / pack->block;
    int64_t *most_links = device_zeros(device, 1, sizeof *most_links);
    pack->slice_at = device_allocate(device, nodes, sizeof *pack->slice_at);
    run_index(locate_slices, device, over(pack->slices), *pack, most_links);
    if (device_read_int64(device, most_links, 0) <= LINKS_PER_WARP) {
        sweep->base.bytes += nodes * (int64_t)sizeof *pack->slice_at;
    } else {
        device_release(device, pack->slice_at);
        pack->slice_at = NULL;
    }
    device_release(device, most_links);
}

static void prepare_columns(struct level_sweep *sweep)
{
    struct sweep *base = &sweep->base;
    struct level_pack *pack = &sweep->pack;
    if (!is_lent(base) && suits_whole_nodes(pack, base->choice.columns))
        prepare_whole_nodes(sweep);
    if (needs_gathering(pack, base->choice.columns))
        pack->gathered =
            sweep_allocate(base, pack->rows * base->choice.columns, kr_type_size(base->type));
}

static void prepare_handing(struct level_sweep *sweep, const struct sweep *before)
{
    struct device *device = sweep->base.device;
    int64_t rows = sweep->pack.rows;
    int32_t *position_of = device_allocate(device, rows, sizeof *position_of);
    sweep->handed = sweep_allocate(&sweep->base, rows, sizeof *sweep->handed);
    run_index(invert_order, device, over(rows), before->order, position_of);
    run_index(look_up_rows, device, over(rows), sweep->pack.row, position_of, sweep->handed);
    device_release(device, position_of);
}

static void prepare_polling(struct level_sweep *sweep)
{
    struct sweep *base = &sweep->base;
    struct level_pack *pack = &sweep->pack;
    struct triangle_choice *choice = &base->choice;
    if (choice->schedule == AUTOMATIC)
        choice->schedule = pack->slices <= NARROW_LEVEL * pack->levels ? NARROW : BY_POLLING;
    choice->columns = choice->columns > 1 ? (int)round_up(choice->columns, COLUMN_GROUP) : 1;
    int64_t bytes = pack->rows * choice->columns * (int64_t)kr_type_size(base->type);
    pack->workspace = sweep_allocate(base, bytes + WORKSPACE_SPARE, 1);
    bool reorders = choice->schedule == BY_POLLING && choice->columns > 1;
    if (reorders || is_lent(base)) {
        pack->position_of = sweep_allocate(base, pack->rows, sizeof *pack->position_of);
        run_index(invert_order, base->device, over(pack->rows), pack->row, pack->position_of);
    }
    if (reorders)
        prepare_columns(sweep);
    if (choice->schedule == BY_POLLING && choice->after &&
        choice->after->choice.schedule == BY_POLLING)
        prepare_handing(sweep, choice->after);
}

static void analyze(struct sweep *base, struct triangle triangle)
{
    struct level_sweep *sweep = (struct level_sweep *)base;
    struct device *device = base->device;
    struct level_pack *pack = &sweep->pack;
    pack->rows = base->pattern->rows.count;
    pack->block = base->choice.block;
    int32_t *level = assign_levels(sweep, triangle);
    bool is_wide = pack->levels <= 2 + pack->rows / WIDE_LEVEL;
    if (base->choice.schedule == AUTOMATIC && (is_wide || !is_queued(device)))
        base->choice.schedule = BY_LEVELS;

    int32_t *position_of =
        polls(sweep) ? device_allocate(device, triangle.rows.count, sizeof *position_of) : NULL;
    int32_t *needs = device_allocate(device, triangle.rows.count, sizeof *needs);
    cut_slices(sweep, triangle, level, position_of, needs);
    device_release(device, level);
    fill_slices(sweep, triangle, position_of, needs);
    device_release(device, needs);
    device_release(device, position_of);
    if (polls(sweep))
        prepare_polling(sweep);
    else
        prepare_stages(sweep);
    base->order = pack->row;
    base->levels = pack->levels;
}

/* ---- Values and solves ---- */

static void load(struct sweep *base, struct triangle_values values)
{
    const struct level_pack *pack = &((struct level_sweep *)base)->pack;
    run(load_slices, base->device, base->type, over_slices(base->device, pack->slices * SLICE),
        *pack, values);
}

static void launch_solve(const struct level_sweep *sweep, struct right_sides sides,
                         const int32_t *row_of_b)
{
    const struct sweep *base = &sweep->base;
    struct launch launch = {.items = sweep->pack.slices,
                            .work = (base->pattern->entries / 2 + sweep->pack.rows) * sides.columns,
                            .stages = sweep->pack.levels,
                            .stage_start = sweep->stage_start};
    struct level_pack pack = sweep->pack;
    /* Stored by rows, b is read in whole sectors as it is. */
    if (sides.b.column_stride == 1 || !needs_gathering(&pack, sides.columns))
        pack.gathered = NULL;
    if (!suits_whole_nodes(&pack, sides.columns))
        pack.slice_at = NULL;
    run(solve_slices, base->device, base->type, launch, pack, sides, row_of_b,
        base->choice.schedule == NARROW, base->lent);
}

static void solve(struct sweep *base, const struct right_sides *sides)
{
    const struct level_sweep *sweep = (struct level_sweep *)base;
    int64_t at_once = polls(sweep) ? base->choice.columns : sides->columns;
    for (int64_t first = 0; first < sides->columns; first += at_once) {
        struct right_sides turn = *sides;
        turn.b.data = dense_column(sides->b, base->type, first);
        turn.x.data = dense_column(sides->x, base->type, first);
        turn.columns = smaller(at_once, sides->columns - first);
        launch_solve(sweep, turn, sweep->pack.row);
    }
}

bool solve_handing_over(struct sweep *first, struct sweep *second, const struct right_sides *sides)
{
    if (second->kind != &level_sweep_class || second->choice.after != first || sides->columns != 1)
        return false;
    const struct level_sweep *giver = (struct level_sweep *)first;
    const struct level_sweep *taker = (struct level_sweep *)second;
    if (!taker->handed)
        return false;
    struct right_sides giving = *sides;
    struct right_sides taking = {kr_real(1), one_vector(giver->pack.workspace), sides->x, 1};
    giving.x.data = NULL;
    launch_solve(giver, giving, giver->pack.row);
    launch_solve(taker, taking, taker->handed);
    return true;
}

static void destroy(struct sweep *base)
{
    const struct level_sweep *sweep = (struct level_sweep *)base;
    device_release(base->device, sweep->pack.slice);
    device_release(base->device, sweep->pack.first_slice);
    device_release(base->device, sweep->pack.row);
    device_release(base->device, sweep->pack.position_of);
    device_release(base->device, sweep->pack.slice_at);
    device_release(base->device, sweep->pack.link);
    device_release(base->device, sweep->pack.value);
    device_release(base->device, sweep->pack.diagonal);
    device_release(base->device, sweep->pack.workspace);
    device_release(base->device, sweep->pack.gathered);
    device_release(base->device, sweep->handed);
    free(sweep->stage_start);
}

const struct sweep_class level_sweep_class = {sizeof(struct level_sweep), analyze, load, solve,
                                              destroy};
