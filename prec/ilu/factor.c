#include "prec/ilu/factor.h"

#include "base/context.h"
#include "base/types.h"
#include "base/vector_kernels.h"
#include "prec/heap.h"
#include "prec/host_copy.h"
#include "prec/ilu/factor_kernels.h"
#include "prec/ilu/threshold_kernels.h"

#include <math.h>

/* What takes the place of a tiny pivot, relative to its row. */
static const double SUBSTITUTE = 1e-2;
/* IC's first shift, which each restart doubles, and its last. */
static const double FIRST_SHIFT = 1.0 / 1024, LAST_SHIFT = 1024;

/* ---- Pivots ---- */

static struct pivot_rule rule_for(struct factor_input input, struct device *device)
{
    const struct ilu_settings *settings = input.settings;
    bool definite = settings->variant == VARIANT_IC;
    return (struct pivot_rule){.definite = definite,
                               .tiny = settings->remedies ? pow(type_epsilon(input.type), 0.75) : 0,
                               .substitute = settings->remedies && !definite ? SUBSTITUTE : 0,
                               .found = findings_create(device, PIVOT_FINDINGS),
                               .substituted = device_zeros(device, 1, sizeof(int64_t))};
}

/* Frees the rule's memory. */
static void collect_findings(struct device *device, struct pivot_rule rule, struct factors *factors)
{
    int64_t found[PIVOT_FINDINGS];
    findings_collect(device, rule.found, PIVOT_FINDINGS, found);
    factors->substituted = device_read_int64(device, rule.substituted, 0);
    device_release(device, rule.substituted);
    int64_t other_sign =
        smaller(found[ZERO_DIAGONAL], larger(found[POSITIVE_DIAGONAL], found[NEGATIVE_DIAGONAL]));
    factors->indefinite = other_sign != NOT_FOUND;
    factors->bad_position = factors->indefinite ? other_sign : found[BAD_PIVOT];
}

void factors_release(struct device *device, struct factors *factors)
{
    pattern_release(factors->pattern);
    device_release(device, factors->value);
    device_release(device, factors->inverse);
    factors->pattern = NULL;
    factors->value = factors->inverse = NULL;
}

/* ---- On a fixed pattern ---- */

/* Where levels are narrow, a team takes a whole warp: it would only wait for the others in it. */
static struct launch over_levels(const struct pattern *nodes, int64_t levels)
{
    struct launch launch = over_rows(nodes->device, nodes->rows.count, nodes->entries / 2);
    while (launch.team < nodes->device->backend->largest_team &&
           launch.items * launch.team < levels * SLICE * SLICE)
        launch.team *= 2;
    return launch;
}

static void factor_by_colours(struct factor_input input, struct factorization f)
{
    const struct structure *s = input.structure;
    for (int c = 0; c < s->colours.count; c++) {
        int32_t first = s->colours.start[c];
        struct launch launch = over_levels(s->nodes, 1);
        launch.items = s->colours.start[c + 1] - first;
        launch.work = s->pattern->entries / s->colours.count;
        if (s->block > 1)
            run(factor_block_colour, s->device, input.type, launch, f, first);
        else
            run(factor_colour, s->device, input.type, launch, f, first);
    }
}

static void factor_by_waiting(struct factor_input input, struct factorization f)
{
    const struct structure *s = input.structure;
    const int32_t *order = input.levels ? input.levels->order : NULL;
    struct launch launch = over_levels(s->nodes, input.levels ? input.levels->levels : 1);
    if (is_queued(s->device))
        f.done = device_zeros(s->device, f.nodes.count, sizeof *f.done);
    else if (s->block == 1 && f.elimination != NO_ELIMINATION)
        f.place = device_zeros(s->device, f.nodes.count, sizeof *f.place);
    if (s->block > 1)
        run(factor_blocks_in_order, s->device, input.type, launch, f, order);
    else
        run(factor_in_order, s->device, input.type, launch, f, order);
    device_release(s->device, f.place);
    device_release(s->device, f.done);
}

static enum elimination elimination_for(const struct ilu_settings *settings)
{
    if (settings->variant == VARIANT_SSOR)
        return NO_ELIMINATION;
    bool mirrors = settings->variant == VARIANT_IC && settings->modified == 0;
    return mirrors ? UPPER_ELIMINATION : FULL_ELIMINATION;
}

static struct factors factor_once(struct factor_input input, double shift)
{
    const struct structure *s = input.structure;
    struct device *device = s->device;
    bool relaxed = input.settings->variant == VARIANT_SSOR;
    int64_t pivots = (int64_t)s->pattern->rows.count * s->block;
    struct factors factors = {
        pattern_retain(s->pattern), structure_load(s, input.matrix, input.scale, input.type),
        device_allocate(device, pivots, kr_type_size(input.type)), .shift = shift};
    struct factorization f = {.nodes = s->nodes->rows,
                              .rows = s->pattern->rows,
                              .block = s->block,
                              .value = factors.value,
                              .inverse = factors.inverse,
                              .lower =
                                  device_allocate(device, s->nodes->rows.count, sizeof *f.lower),
                              .elimination = elimination_for(input.settings),
                              .boost = relaxed ? 1 / input.settings->omega : 1 + shift,
                              .modified = input.settings->modified,
                              .rule = rule_for(input, device)};
    if (s->colours.count > 0)
        factor_by_colours(input, f);
    else
        factor_by_waiting(input, f);
    if (relaxed)
        run(scale, device, input.type, over(pivots), 2 - input.settings->omega, f.inverse,
            f.inverse);
    collect_findings(device, f.rule, &factors);
    device_release(device, f.lower);
    return factors;
}

struct factors factor_on_pattern(struct factor_input input)
{
    bool may_restart = input.settings->variant == VARIANT_IC && input.settings->remedies;
    struct factors factors = factor_once(input, 0);
    while (may_restart && factors.bad_position != NOT_FOUND && !factors.indefinite &&
           factors.shift < LAST_SHIFT) {
        factors_release(input.structure->device, &factors);
        factors = factor_once(input, fmax(FIRST_SHIFT, 2 * factors.shift));
    }
    return factors;
}

/* ---- By threshold ---- */

/* Moves the first `used` elements of an array to a longer one. */
static void *grown(struct device *host, void *array, int64_t used, int64_t room, size_t size)
{
    void *longer = device_allocate(host, room, size);
    device_copy(host, longer, array, used, size);
    device_release(host, array);
    return longer;
}

/* Runs the kernel, with twice the room whenever it stops for lack of that. */
static void factor_all_rows(struct device *host, kr_type type, struct factor_by_threshold *t)
{
    int64_t rows = t->matrix.count;
    int64_t next = 0;
    size_t size = kr_type_size(type);
    t->next = &next;
    t->first_upper = device_allocate(host, rows, sizeof *t->first_upper);
    t->dense = device_allocate(host, rows, size);
    t->mark = device_zeros(host, rows, sizeof *t->mark);
    t->columns = device_allocate(host, rows, sizeof *t->columns);
    t->largest = device_allocate(host, rows, sizeof *t->largest);
    while (next < rows && !failed(host->context)) {
        int64_t used = t->factors.start[next];
        t->room = 2 * larger(t->room, t->matrix.start[rows]);
        t->factors.column = grown(host, t->factors.column, used, t->room, sizeof(int32_t));
        t->value = grown(host, t->value, used, t->room, size);
        dispatch(host, factor_by_threshold_launchers, type, over(1), t);
    }
    t->next = NULL;
    device_release(host, t->largest);
    device_release(host, t->columns);
    device_release(host, t->mark);
    device_release(host, t->dense);
    device_release(host, t->first_upper);
}

static struct factors upload_factors(struct device *device, size_t size,
                                     const struct factor_by_threshold *t)
{
    int64_t rows = t->factors.count;
    int64_t entries = failed(device->context) ? 0 : t->factors.start[rows];
    int64_t *start = device_from_host(device, t->factors.start, rows + 1, sizeof *start);
    struct factors factors = {pattern_create(device, rows, rows, start, entries),
                              device_from_host(device, t->value, entries, size),
                              .inverse = device_from_host(device, t->inverse, rows, size)};
    if (factors.pattern)
        device_upload(device, factors.pattern->rows.column, t->factors.column, entries,
                      sizeof(int32_t));
    return factors;
}

struct factors factor_with_threshold(struct factor_input input)
{
    const struct structure *s = input.structure;
    struct device *host = context_device(s->device->context, BACKEND_CPU);
    if (!host)
        return (struct factors){.bad_position = NOT_FOUND};
    size_t size = kr_type_size(input.type);
    int32_t rows = s->pattern->rows.count;
    scalar *values = structure_load(s, input.matrix, input.scale, input.type);
    struct host_copy matrix = host_copy_of(s->pattern, values, size);
    struct factor_by_threshold t = {
        .matrix = matrix.rows,
        .factors = {rows, rows, .start = device_zeros(host, rows + INT64_C(1), sizeof(int64_t))},
        .entry = matrix.value,
        .inverse = device_allocate(host, rows, size),
        .drop = input.settings->drop,
        .keep = input.settings->keep,
        .rule = rule_for(input, host)};
    factor_all_rows(host, input.type, &t);
    host_copy_release(&matrix);
    device_release(s->device, values);

    struct factors factors = upload_factors(s->device, size, &t);
    collect_findings(host, t.rule, &factors);
    device_release(host, t.factors.start);
    device_release(host, t.factors.column);
    device_release(host, t.value);
    device_release(host, t.inverse);
    return factors;
}
