/* The run schedule of a sweep; sweep_runs_kernels.h describes its storage. It is for host memory.
 */
#include "base/context.h"
#include "base/formats/sweep.h"
#include "base/formats/sweep_runs_kernels.h"

#include <stdlib.h>

enum {
    SHORTEST_RUN = 16,
    USUAL_RUN = 64,
    WORK_PER_BARRIER = 1500, /* the slots and rows a thread needs in a level to pay for the wait */
    CHAIN_SAMPLES = 1024
};

struct run_sweep {
    struct sweep base;
    struct run_pack pack;
};

/* The latest step of the natural order that a row depends on, or -1. */
static int64_t latest_needed(struct triangle triangle, struct dependencies needs)
{
    if (needs.count == 0)
        return -1;
    return in_sweep_order(triangle, triangle.rows.column[dependency(needs, needs.count - 1)]);
}

bool has_chains(struct triangle triangle)
{
    int64_t chained = 0;
    for (uint64_t sample = 0; sample < CHAIN_SAMPLES && triangle.rows.count > 0; sample++) {
        int64_t step = (int64_t)(scramble(sample) % (uint64_t)triangle.rows.count);
        struct dependencies needs = dependencies_of(triangle, in_sweep_order(triangle, step));
        chained += needs.count > 0 && step - latest_needed(triangle, needs) < USUAL_RUN;
    }
    return chained > CHAIN_SAMPLES / 8;
}

/* A run ends where the chain of rows breaks: soon if the next row needs nothing of it, as at a new
 * plane of a grid, and later if it only does not need the last row, as at a new line. */
static bool ends_before(const struct row_run *run, int64_t latest)
{
    return (run->rows >= SHORTEST_RUN && latest < run->step) ||
           (run->rows >= USUAL_RUN && latest < run->step + run->rows - 1);
}

/* Cuts the natural order into runs, and returns their number. A run's start is its slot count. */
static int64_t cut_runs(struct triangle triangle, struct row_run *runs, int32_t *run_of_row)
{
    int32_t count = 0;
    for (int32_t step = 0; step < triangle.rows.count; step++) {
        int64_t row = in_sweep_order(triangle, step);
        struct dependencies needs = dependencies_of(triangle, row);
        if (count == 0 || ends_before(&runs[count - 1], latest_needed(triangle, needs)))
            runs[count++] = (struct row_run){.step = step};
        struct row_run *run = &runs[count - 1];
        run_of_row[row] = count - 1;
        run->rows++;
        run->start += needs.count;
        for (int j = 0; j < needs.count; j++) {
            const struct row_run *needed =
                &runs[run_of_row[triangle.rows.column[dependency(needs, j)]]];
            if (needed != run && needed->level >= run->level)
                run->level = needed->level + 1;
        }
    }
    return count;
}

/* The number of levels. Where they are too thin for threads, all runs get level 0. */
static int64_t settle_levels(struct row_run *runs, int64_t count, int threads)
{
    int64_t levels = 0;
    int64_t work = 0;
    for (int64_t i = 0; i < count; i++) {
        levels = larger(levels, runs[i].level + 1);
        work += runs[i].start + runs[i].rows;
    }
    if (threads > 1 && count >= 2 * levels && work >= 2 * levels * WORK_PER_BARRIER)
        return levels;
    for (int64_t i = 0; i < count; i++)
        runs[i].level = 0;
    return 0;
}

/* Sorts the runs into the pack by level, lays them out, and returns the number of slots. */
static int64_t lay_out(struct run_pack *pack, const struct row_run *runs)
{
    for (int64_t i = 0; i < pack->runs; i++)
        pack->first_run[runs[i].level + 2]++;
    for (int64_t level = 0; level < pack->levels; level++)
        pack->first_run[level + 2] += pack->first_run[level + 1];
    for (int64_t i = 0; i < pack->runs; i++)
        pack->run[pack->first_run[runs[i].level + 1]++] = runs[i];

    int64_t slots = 0;
    int32_t position = 0;
    for (struct row_run *run = pack->run; run < pack->run + pack->runs; run++) {
        int64_t own_slots = run->start;
        run->start = slots;
        run->position = position;
        slots += own_slots;
        position += run->rows;
    }
    return slots;
}

static void analyze(struct sweep *base)
{
    struct device *device = base->device;
    struct run_pack *pack = &((struct run_sweep *)base)->pack;
    int64_t rows = base->triangle.rows.count;
    size_t size = kr_type_size(base->type);
    struct row_run *runs = device_allocate(device, rows / SHORTEST_RUN + 1, sizeof *runs);
    int32_t *run_of_row = device_allocate(device, rows, sizeof *run_of_row);
    if (run_of_row) {
        pack->runs = cut_runs(base->triangle, runs, run_of_row);
        pack->levels = settle_levels(runs, pack->runs, device->threads);
    }
    pack->run = device_allocate(device, pack->runs, sizeof *pack->run);
    pack->first_run = device_zeros(device, pack->levels + 3, sizeof *pack->first_run);
    int64_t slots = failed(device->context) ? 0 : lay_out(pack, runs);
    device_release(device, run_of_row);
    device_release(device, runs);

    pack->length = device_allocate(device, rows, sizeof *pack->length);
    pack->column = device_allocate(device, slots, sizeof *pack->column);
    pack->value = device_allocate(device, slots, size);
    if (!base->triangle.unit)
        pack->inverse_pivot = device_allocate(device, rows, size);
    base->levels = pack->levels;
    base->bytes += slots * (int64_t)(size + sizeof(int32_t)) +
                   rows * (int64_t)((base->triangle.unit ? 0 : size) + sizeof(int32_t)) +
                   pack->runs * (int64_t)sizeof *pack->run;
}

static void load(struct sweep *base, struct triangle_values values, int64_t *zero_pivot)
{
    const struct run_pack *pack = &((struct run_sweep *)base)->pack;
    struct launch launch = {.items = pack->runs, .work = base->pattern->entries};
    run(load_runs, base->device, base->type, launch, base->triangle, *pack, values, zero_pivot);
}

static void solve(struct sweep *base, kr_scalar alpha, const scalar *b, scalar *x)
{
    const struct run_pack *pack = &((struct run_sweep *)base)->pack;
    struct launch launch = {.items = pack->runs,
                            .work = base->pattern->entries / 2 + base->triangle.rows.count,
                            .stages = pack->levels,
                            .stage_start = pack->first_run};
    run(solve_runs, base->device, base->type, launch, base->triangle, *pack, alpha, b, x);
}

static void destroy(struct sweep *base)
{
    const struct run_pack *pack = &((struct run_sweep *)base)->pack;
    device_release(base->device, pack->run);
    device_release(base->device, pack->first_run);
    device_release(base->device, pack->length);
    device_release(base->device, pack->column);
    device_release(base->device, pack->value);
    device_release(base->device, pack->inverse_pivot);
}

const struct sweep_class run_sweep_class = {sizeof(struct run_sweep), analyze, load, solve,
                                            destroy};
