#include "base/formats/sweep.h"

#include "base/context.h"

#include <stdlib.h>

static const struct sweep_class *choose_schedule(struct device *device, struct triangle triangle,
                                                 int schedule)
{
    if (schedule == BY_RUNS && is_queued(device))
        set_error(device->context, KR_ERROR_OPTION,
                  "schedule=runs is for backend=cpu; use schedule=auto or schedule=levels");
    if (is_queued(device) || schedule == BY_LEVELS || failed(device->context))
        return &level_sweep_class;
    return schedule == BY_RUNS || has_chains(triangle) ? &run_sweep_class : &level_sweep_class;
}

struct sweep *sweep_analyze(struct pattern *pattern, kr_type type, struct triangle_choice choice)
{
    struct device *device = pattern->device;
    bool transposed = choice.op != KR_PLAIN;
    struct sweep common = {.device = device, .type = type};
    common.pattern = transposed ? pattern_transpose(pattern, &common.map) : pattern_retain(pattern);
    struct sweep *sweep = NULL;
    if (common.pattern) {
        common.triangle = (struct triangle){common.pattern->rows, choice.upper != transposed,
                                            choice.unit, choice.op == KR_CONJUGATE_TRANSPOSE};
        common.kind = choose_schedule(device, common.triangle, choice.schedule);
        if (transposed)
            common.bytes = pattern_bytes(pattern) + pattern->entries * (int64_t)sizeof(int64_t);
        sweep = host_allocate(device->context, 1, common.kind->size);
    }
    if (!sweep) {
        entry_map_release(device, &common.map);
        pattern_release(common.pattern);
        return NULL;
    }
    *sweep = common;
    sweep->kind->analyze(sweep);
    if (!failed(device->context))
        return sweep;
    sweep_destroy(sweep);
    return NULL;
}

int64_t sweep_load(struct sweep *sweep, const scalar *values)
{
    int64_t zero_pivot = NOT_FOUND;
    if (sweep) {
        int64_t *slot = findings_create(sweep->device, 1);
        sweep->kind->load(sweep, (struct triangle_values){values, sweep->map.source}, slot);
        findings_collect(sweep->device, slot, 1, &zero_pivot);
    }
    return zero_pivot;
}

void sweep_solve(struct sweep *sweep, kr_scalar alpha, const scalar *b, scalar *x)
{
    if (sweep)
        sweep->kind->solve(sweep, alpha, b, x);
}

void sweep_destroy(struct sweep *sweep)
{
    if (!sweep)
        return;
    sweep->kind->destroy(sweep);
    entry_map_release(sweep->device, &sweep->map);
    pattern_release(sweep->pattern);
    free(sweep);
}
