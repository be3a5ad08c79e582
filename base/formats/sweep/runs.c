/* The run schedule, which is for host memory; runs_kernels.h describes its storage. */
#include "base/context.h"
#include "base/formats/sweep.h"
#include "base/formats/sweep/lent_kernels.h"
#include "base/formats/sweep/solve_runs_kernels.h"

#include <stdlib.h>

enum {
    SHORTEST_RUN_BITS = 6,
    LONGEST_RUN_BITS = 10,
    RUNS_PER_THREAD = 4,     /* within the reach of a row, such as one plane of a grid */
    WORK_PER_BARRIER = 1500, /* the values that a thread needs in a level to pay for the wait */
    SAMPLES = 1024
};

struct run_sweep {
    struct sweep base;
    struct run_pack pack;
    int length_bits;    /* of a run's length, on average */
    int32_t *first_run; /* of each level in by_level, and the end */
};

static int64_t sampled_step(struct triangle triangle, uint64_t sample)
{
    return (int64_t)(scramble(sample) % (uint64_t)triangle.rows.count);
}

bool has_chains(struct triangle triangle)
{
    int chained = 0;
    for (uint64_t sample = 0; sample < SAMPLES && triangle.rows.count > 0; sample++)
        chained +=
            distance_to_nearest(triangle, sampled_step(triangle, sample)) < 1 << SHORTEST_RUN_BITS;
    return chained > SAMPLES / 8;
}

/* Long runs stream well, and threads need several within the distance that most nodes reach back.
 */
static int choose_length_bits(struct triangle triangle, int threads)
{
    if (threads == 1 || triangle.rows.count == 0)
        return LONGEST_RUN_BITS;
    int with_bits[LONGEST_RUN_BITS + 1] = {0};
    for (uint64_t sample = 0; sample < SAMPLES; sample++) {
        int64_t node = sampled_step(triangle, sample);
        struct dependencies needs = dependencies_of(triangle, node);
        int64_t reach = needs.count ? llabs(needed_node(triangle, needs, 0) - node) : 0;
        int bits = bits_below(reach / threads / RUNS_PER_THREAD + 1) - 1;
        with_bits[larger(0, smaller(bits, LONGEST_RUN_BITS))]++;
    }
    int bits = LONGEST_RUN_BITS;
    for (int longer = with_bits[bits]; longer < SAMPLES / 2 && bits > SHORTEST_RUN_BITS;)
        longer += with_bits[--bits];
    return bits;
}

static struct launch over_runs(const struct run_sweep *sweep)
{
    return (struct launch){.items = sweep->pack.runs, .work = sweep->base.pattern->entries};
}

static void cut(struct run_sweep *sweep, struct triangle triangle)
{
    struct device *device = sweep->base.device;
    struct run_pack *pack = &sweep->pack;
    int64_t length = INT64_C(1) << sweep->length_bits;
    for (int64_t i = 0; i <= pack->runs; i++)
        pack->run[i] = (struct node_run){.step = (int32_t)smaller(i * length, pack->nodes)};
    if (device->threads > 1)
        run_index(cut_runs, device, over_runs(sweep), triangle, length, pack->run);
}

static void encode(struct run_sweep *sweep, struct triangle triangle)
{
    struct sweep *base = &sweep->base;
    struct run_pack *pack = &sweep->pack;
    run_index(encode_runs, base->device, over_runs(sweep), triangle, *pack);
    int64_t words = 0;
    int64_t values = 0;
    for (struct node_run *run = pack->run; run <= pack->run + pack->runs; run++) {
        struct node_run counts = *run;
        run->first_word = words;
        run->first_value = values;
        words += counts.first_word;
        values += counts.first_value;
    }
    if (is_lent(base)) {
        pack->word = device_allocate(base->device, words, sizeof *pack->word);
    } else {
        pack->word = sweep_allocate(base, words, sizeof *pack->word);
        pack->value = sweep_allocate(base, values, kr_type_size(base->type));
    }
    run_index(encode_runs, base->device, over_runs(sweep), triangle, *pack);
}

static int64_t run_holding(const struct run_sweep *sweep, int64_t step)
{
    int64_t index = step >> sweep->length_bits;
    return index - (step < sweep->pack.run[index].step);
}

/* One more than the highest level of the earlier runs that a run needs. */
static int32_t level_of_run(const struct run_sweep *sweep, int64_t index)
{
    const struct node_run *run = sweep->pack.run;
    const int32_t *word = sweep->pack.word + run[index].first_word;
    int64_t level = 0;
    for (int64_t step = run[index].step; step < run[index + 1].step;) {
        struct stretch stretch = stretch_at(word);
        for (int j = 0; j < stretch.width; j++) {
            int64_t first = step - abs(stretch.offset[j]);
            for (int64_t i = run_holding(sweep, first);
                 i < index && run[i].step < first + stretch.nodes; i++)
                level = larger(level, run[i].level + 1);
        }
        word = after_stretch(stretch);
        step += stretch.nodes;
    }
    return (int32_t)level;
}

/* The number of levels. Where they are too thin for threads it is 0, as is every run's level. */
static int64_t assign_levels(struct run_sweep *sweep)
{
    struct run_pack *pack = &sweep->pack;
    int64_t levels = 0;
    for (int64_t i = 0; i < pack->runs && sweep->base.device->threads > 1; i++) {
        pack->run[i].level = level_of_run(sweep, i);
        levels = larger(levels, pack->run[i].level + 1);
    }
    if (pack->runs >= 2 * levels &&
        pack->run[pack->runs].first_value >= 2 * levels * WORK_PER_BARRIER)
        return levels;
    for (int64_t i = 0; i < pack->runs; i++)
        pack->run[i].level = 0;
    return 0;
}

static void sort_by_level(struct run_sweep *sweep)
{
    struct run_pack *pack = &sweep->pack;
    int64_t levels = sweep->base.levels;
    int32_t *first = sweep->first_run = sweep_allocate(&sweep->base, levels + 3, sizeof *first);
    pack->by_level = sweep_allocate(&sweep->base, pack->runs, sizeof *pack->by_level);
    device_set_bytes(sweep->base.device, first, 0, levels + 3, sizeof *first);
    if (!pack->by_level)
        return;
    for (int64_t i = 0; i < pack->runs; i++)
        first[pack->run[i].level + 2]++;
    for (int64_t level = 0; level < levels; level++)
        first[level + 2] += first[level + 1];
    for (int32_t i = 0; i < pack->runs; i++)
        pack->by_level[first[pack->run[i].level + 1]++] = i;
}

static void analyze(struct sweep *base, struct triangle triangle)
{
    struct run_sweep *sweep = (struct run_sweep *)base;
    struct run_pack *pack = &sweep->pack;
    base->choice.schedule = BY_RUNS;
    sweep->length_bits = choose_length_bits(triangle, base->device->threads);
    *pack = (struct run_pack){.nodes = triangle.rows.count,
                              .runs = divide_up(triangle.rows.count, 1 << sweep->length_bits),
                              .block = base->choice.block,
                              .upper = triangle.upper,
                              .has_diagonal = !base->choice.unit || base->choice.block > 1};
    pack->run = sweep_allocate(base, pack->runs + 1, sizeof *pack->run);
    if (!pack->run)
        return;
    cut(sweep, triangle);
    encode(sweep, triangle);
    if (failed(base->device->context))
        return;
    base->levels = assign_levels(sweep);
    sort_by_level(sweep);
    if (is_lent(base)) {
        device_release(base->device, pack->word);
        pack->word = NULL;
    }
}

static void load(struct sweep *base, struct triangle_values values)
{
    const struct run_sweep *sweep = (struct run_sweep *)base;
    run(load_runs, base->device, base->type, over_runs(sweep), sweep->pack, values);
}

static void solve(struct sweep *base, const struct right_sides *sides)
{
    const struct run_sweep *sweep = (struct run_sweep *)base;
    const struct run_pack *pack = &sweep->pack;
    struct launch launch = {.items = pack->runs,
                            .work = pack->run[pack->runs].first_value * sides->columns,
                            .stages = base->levels,
                            .stage_start = sweep->first_run};
    if (is_lent(base))
        run(solve_lent_runs, base->device, base->type, launch, *pack, base->lent, *sides);
    else if (pack->block > 1)
        run(solve_block_runs, base->device, base->type, launch, *pack, *sides);
    else if (sides->b.row_stride == 1 && sides->x.row_stride == 1)
        run(solve_runs, base->device, base->type, launch, *pack, *sides);
    else
        run(solve_runs_across, base->device, base->type, launch, *pack, *sides);
}

static void destroy(struct sweep *base)
{
    const struct run_sweep *sweep = (struct run_sweep *)base;
    device_release(base->device, sweep->pack.run);
    device_release(base->device, sweep->pack.by_level);
    device_release(base->device, sweep->pack.word);
    device_release(base->device, sweep->pack.value);
    device_release(base->device, sweep->first_run);
}

const struct sweep_class run_sweep_class = {sizeof(struct run_sweep), analyze, load, solve,
                                            destroy};
