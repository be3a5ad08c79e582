/* What a factorization keeps for all values on one pattern. */
#include "base/ordering.h"
#include "base/types.h"
#include "prec/lu/factors.h"
#include "prec/lu/forecast.h"
#include "prec/lu/pairs.h"
#include "prec/precision.h"

#include <math.h>
#include <stdlib.h>

double factors_operations(const struct factors *f, bool cholesky)
{
    return (is_complex_type(f->type) ? 8 : 2) * (cholesky ? 1 : 2) * f->multiplications;
}

static void choose_type(struct factors *f)
{
    f->type = f->multiplications >= f->narrow_from ? narrowed_type(f->given_type) : f->given_type;
}

static bool has_room(const struct factors *f, bool cholesky, const char *size_is)
{
    enum { BYTES_PER_SLOT = 40 };
    int sets = cholesky ? 1 : 2;
    int sets_held = (f->lower != NULL) + (f->upper != NULL);
    char what[112];
    snprintf(what, sizeof what, "lu: factors of %s%.3g entries, for %.2g operations,", size_is,
             (double)sets * (double)f->values, factors_operations(f, cholesky));
    double panels = (double)(sets - sets_held) * (double)f->values * (double)kr_type_size(f->type);
    return device_has_room(f->device,
                           panels + (f->analysed ? 0 : BYTES_PER_SLOT * (double)f->slots), what,
                           "try prec=amg or prec=ilu");
}

/* Dissecting a large graph takes minutes, so factors that are far too large are refused before. */
static void check_forecast(struct factors *f, struct rows graph, bool cholesky)
{
    enum { SLOW_TO_DISSECT = 500000 };
    if (graph.count < SLOW_TO_DISSECT)
        return;
    struct forecast forecast = forecast_factor(f->device->context, graph);
    f->values = (int64_t)forecast.values;
    f->multiplications = forecast.multiplications;
    choose_type(f);
    has_room(f, cholesky, "an estimated ");
}

/* The graph of the matrix with each column named after the row that has its pivot there. */
static struct rows graph_of_pivots(kr_context *context, struct rows pattern,
                                   const int32_t *pivot_row)
{
    if (!pivot_row)
        return symmetric_graph(context, pattern);
    int64_t entries = pattern.start[pattern.count];
    int32_t *renamed = host_allocate(context, (size_t)entries, sizeof *renamed);
    for (int64_t k = 0; renamed && k < entries; k++)
        renamed[k] = pivot_row[pattern.column[k]];
    pattern.column = renamed;
    struct rows graph = symmetric_graph(context, pattern);
    free(renamed);
    return graph;
}

/* Index i is the graph's vertex[i], or with NULL its vertex i. */
static struct numbering numbering_of(struct device *device, const struct supernodes *s,
                                     const int32_t *vertex)
{
    int32_t *position = host_allocate(device->context, 2 * (size_t)s->size, sizeof *position);
    if (!position)
        return (struct numbering){0};
    int32_t *slot = position + s->size;
    for (int32_t i = 0; i < s->size; i++) {
        position[i] = s->column_of[vertex ? vertex[i] : i];
        const struct supernode *node = &s->node[s->owner[position[i]]];
        slot[i] = node->slot + (position[i] - node->column);
    }
    struct numbering numbering = {device_from_host(device, position, s->size, sizeof *position),
                                  device_from_host(device, slot, s->size, sizeof *slot)};
    free(position);
    return numbering;
}

/* Advances next[row] for each slot under a diagonal block, and with `copy` also records the slot.
 */
static void visit_copies(const struct supernodes *s, int32_t *next, int32_t *copy)
{
    for (const struct supernode *node = s->node; node < s->node + s->count; node++)
        for (int32_t slot = node->slot + node->width; slot < node->slot + node->height; slot++) {
            if (copy)
                copy[next[s->row[slot]]] = slot;
            next[s->row[slot]]++;
        }
}

static void list_copies(struct factors *f, const struct supernodes *s)
{
    int32_t *start = host_allocate(f->device->context, (size_t)s->slots + 2, sizeof *start);
    if (!start)
        return;
    int32_t *copy = start + s->size + 2;
    visit_copies(s, start + 2, NULL);
    for (int32_t i = 0; i < s->size; i++)
        start[i + 2] += start[i + 1];
    visit_copies(s, start + 1, copy);
    f->copy_start = device_from_host(f->device, start, s->size + 1, sizeof *start);
    f->copy = device_from_host(f->device, copy, s->slots - s->size, sizeof *copy);
    free(start);
}

static void keep_on_device(struct factors *f, const struct supernodes *s, const int32_t *pivot_row)
{
    struct device *device = f->device;
    f->rows = numbering_of(device, s, NULL);
    f->columns = numbering_of(device, s, pivot_row);
    f->node = device_from_host(device, s->node, s->count, sizeof *s->node);
    f->owner = device_from_host(device, s->owner, s->size, sizeof *s->owner);
    f->tables.row = device_from_host(device, s->block_row, s->blocks, sizeof *s->block_row);
    f->tables.place = device_from_host(device, s->block_place, s->blocks, sizeof *s->block_place);
    list_copies(f, s);
    f->schedule = schedule_create(device, s);
    f->x = device_allocate(device, f->slots, kr_type_size(f->given_type));
    f->partial =
        device_allocate(device, f->schedule.most_partial_sums, kr_type_size(f->given_type));
}

void factors_analyse(struct factors *f, struct rows pattern, struct pivots pivots, bool cholesky)
{
    kr_context *context = f->device->context;
    factors_clear(f);
    int32_t *pivot_row =
        pivots.column ? host_allocate(context, (size_t)pattern.count, sizeof *pivot_row) : NULL;
    for (int32_t i = 0; pivot_row && i < pattern.count; i++)
        pivot_row[pivots.column[i]] = i;
    struct rows graph = graph_of_pivots(context, pattern, pivot_row);
    if (pivots.column && !pivots.order)
        tie_pairs(context, &graph, pivots.column);
    if (!pivots.order)
        check_forecast(f, graph, cholesky);
    struct supernodes s = supernodes_create(context, graph, pivots.order);
    f->size = s.size;
    f->supernodes = s.count;
    f->values = s.values;
    f->slots = s.slots;
    f->multiplications = s.multiplications;
    choose_type(f);
    if (has_room(f, cholesky, "")) {
        supernodes_list_rows(context, &s, graph);
        keep_on_device(f, &s, pivot_row);
    }
    f->analysed = !failed(context);
    supernodes_release(&s);
    graph_release(&graph);
    free(pivot_row);
}

void factors_make_room(struct factors *f, bool cholesky)
{
    size_t size = kr_type_size(f->type);
    if (!has_room(f, cholesky, ""))
        return;
    if (!f->lower)
        f->lower = device_allocate(f->device, f->values, size);
    if (!f->upper && !cholesky)
        f->upper = device_allocate(f->device, f->values, size);
    if (!f->swap && !cholesky)
        f->swap = device_allocate(f->device, f->size, sizeof *f->swap);
    if (!f->weak && !cholesky)
        f->weak = device_allocate(f->device, f->size, sizeof *f->weak);
}

void factors_widen(struct factors *f)
{
    device_release(f->device, f->lower);
    device_release(f->device, f->upper);
    f->lower = f->upper = NULL;
    f->type = f->given_type;
    f->narrow_from = INFINITY;
}

void factors_clear(struct factors *f)
{
    const void *arrays[] = {f->rows.position, f->rows.slot, f->columns.position,
                            f->columns.slot,  f->node,      f->owner,
                            f->copy_start,    f->copy,      f->tables.row,
                            f->tables.place,  f->lower,     f->upper,
                            f->swap,          f->wide_swap, f->x,
                            f->partial,       f->weak};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        device_release(f->device, arrays[i]);
    schedule_release(f->device, &f->schedule);
    *f = (struct factors){f->device, f->given_type, f->narrow_from};
}
