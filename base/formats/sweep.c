#include "base/formats/sweep.h"

#include "base/context.h"
#include "base/formats/block.h"
#include "base/formats/sweep/lent_kernels.h"
#include "base/formats/sweep/order_kernels.h"
#include "base/operator.h"

#include <stdlib.h>

/* Larger blocks are swept as several smaller ones. */
static int swept_block(int64_t rows, int given)
{
    int block = given > 1 ? LARGEST_SWEPT_BLOCK : 1;
    while (given % block != 0 || rows % block != 0)
        block--;
    return block;
}

static bool is_symmetric(const struct pattern *pattern)
{
    int64_t found = NOT_FOUND;
    int64_t *slot = findings_create(pattern->device, 1);
    run_index(find_unmirrored, pattern->device, over_pattern(pattern), pattern->rows, slot);
    findings_collect(pattern->device, slot, 1, &found);
    return found == NOT_FOUND;
}

/* The pattern of the nodes of op(A), which only the analysis needs. */
static struct pattern *node_pattern(struct pattern *pattern, struct triangle_choice choice)
{
    struct pattern *nodes =
        choice.block > 1 ? pattern_of_blocks(pattern, choice.block) : pattern_retain(pattern);
    if (!nodes || choice.op == KR_PLAIN || is_symmetric(nodes))
        return nodes;
    struct entry_map map;
    struct pattern *transposed = pattern_transpose(nodes, &map);
    entry_map_release(pattern->device, &map);
    pattern_release(nodes);
    return transposed;
}

static void check_schedule(struct device *device, int schedule)
{
    if (schedule == BY_RUNS && is_queued(device))
        set_error(device->context, KR_ERROR_OPTION,
                  "schedule=runs is for backend=cpu; use schedule=auto or schedule=levels");
    if ((schedule == BY_POLLING || schedule == NARROW) && !is_queued(device))
        set_error(device->context, KR_ERROR_OPTION,
                  "schedule=%s is for backend=cuda; use schedule=auto or schedule=levels",
                  schedule == NARROW ? "narrow" : "polling");
}

/* Runs keep to the cache, and levels find work for threads in any numbering. */
static bool suits_runs(struct device *device, struct triangle triangle, int schedule)
{
    if (schedule != AUTOMATIC || is_queued(device))
        return schedule == BY_RUNS;
    return device->threads == 1 || has_chains(triangle);
}

static bool runs_backward(struct triangle_choice choice)
{
    return choice.upper == (choice.op == KR_PLAIN);
}

static void release_common(const struct sweep *sweep)
{
    device_release(sweep->device, sweep->lent.range);
    device_release(sweep->device, sweep->lent.term);
    pattern_release(sweep->transposed);
    pattern_release(sweep->pattern);
}

/* Takes over what `common` holds, and the nodes, which may be NULL after a failure. */
static struct sweep *analyze(struct sweep common, struct pattern *nodes)
{
    kr_context *context = common.device->context;
    struct sweep *sweep = NULL;
    if (nodes && !failed(context)) {
        struct triangle triangle = {nodes->rows, runs_backward(common.choice)};
        bool by_runs = suits_runs(common.device, triangle, common.choice.schedule);
        common.kind = by_runs ? &run_sweep_class : &level_sweep_class;
        sweep = host_allocate(context, 1, common.kind->size);
        if (sweep) {
            *sweep = common;
            sweep->kind->analyze(sweep, triangle);
        }
    }
    pattern_release(nodes);
    if (!sweep)
        release_common(&common);
    if (!failed(context))
        return sweep;
    sweep_destroy(sweep);
    return NULL;
}

struct sweep *sweep_analyze(struct pattern *pattern, kr_type type, struct triangle_choice choice)
{
    struct device *device = pattern->device;
    check_schedule(device, choice.schedule);
    choice.block = swept_block(pattern->rows.count, choice.block);
    return analyze((struct sweep){NULL, device, type, pattern_retain(pattern), choice},
                   failed(device->context) ? NULL : node_pattern(pattern, choice));
}

struct sweep *sweep_analyze_lent(struct pattern *pattern, const struct storage *lent, kr_type type,
                                 struct triangle_choice choice)
{
    check_schedule(pattern->device, choice.schedule);
    choice.block = 1;
    struct sweep common = {NULL, pattern->device, type, pattern_retain(pattern), choice};
    struct pattern *nodes = prepare_lent_triangle(&common, lent);
    return analyze(common, nodes);
}

void *sweep_allocate(struct sweep *sweep, int64_t count, size_t size)
{
    sweep->bytes += count * (int64_t)size;
    return device_allocate(sweep->device, count, size);
}

int64_t sweep_load(struct sweep *sweep, const scalar *values)
{
    int64_t zero_pivot = NOT_FOUND;
    if (!sweep)
        return zero_pivot;
    struct triangle_choice choice = sweep->choice;
    struct triangle_values given = {.rows = sweep->pattern->rows,
                                    .value = values,
                                    .upper = runs_backward(choice),
                                    .unit = choice.unit,
                                    .transposed = choice.op != KR_PLAIN,
                                    .conjugated = choice.op == KR_CONJUGATE_TRANSPOSE,
                                    .block = choice.block};
    if (!choice.unit)
        given.zero_pivot = findings_create(sweep->device, 1);
    if (!is_lent(sweep))
        sweep->kind->load(sweep, given);
    else if (!choice.unit)
        run(check_lent_pivots, sweep->device, sweep->type, over(given.rows.count), sweep->lent,
            given.zero_pivot);
    if (!choice.unit)
        findings_collect(sweep->device, given.zero_pivot, 1, &zero_pivot);
    return zero_pivot;
}

void sweep_solve_many(struct sweep *sweep, const struct right_sides *sides)
{
    if (sweep && sides->columns > 0)
        sweep->kind->solve(sweep, sides);
}

void sweep_solve_pair(struct sweep *first, struct sweep *second, const struct right_sides *sides)
{
    if (!first || !second || solve_handing_over(first, second, sides))
        return;
    sweep_solve_many(first, sides);
    sweep_solve_many(second, &(struct right_sides){kr_real(1), sides->x, sides->x, sides->columns});
}

void sweep_destroy(struct sweep *sweep)
{
    if (!sweep)
        return;
    sweep->kind->destroy(sweep);
    release_common(sweep);
    free(sweep);
}
