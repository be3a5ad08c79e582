/* Strength of connection, and the matrix F that smooths the prolongator. */
#include "prec/amg/level.h"
#include "prec/amg/strength_kernels.h"

/* On top of the damping of the frame, which is further from the limit on coarse levels and in
 * systems. With convection, too much makes the coarse levels unstable. */
static double prolongator_damping(const struct level *level)
{
    if (!level->recipe->input.hermitian)
        return 0.85;
    return level->depth > 0 || level->node_size > 1 ? 1.3 : 1.0;
}

bool is_scalar_level(const struct level *level)
{
    return level->recipe->modes == 1 && level->node_size == 1;
}

/* The strong entries, or A's own pattern if that is all of them. */
static struct pattern *strong_entries(const struct level *level, struct level_values values)
{
    const struct recipe *recipe = level->recipe;
    struct device *device = recipe->device;
    struct pattern *all = level->shape.pattern;
    int64_t rows = all->rows.count;
    int64_t *start = device_allocate(device, rows + 1, sizeof *start);
    real *least = level->x[0];
    run(count_strong_entries, device, recipe->type, over_pattern(all), all->rows, values.entries,
        values.modes, recipe->strength, least, start);
    int64_t entries = device_scan(device, start, rows);
    if (entries == all->entries) {
        device_release(device, start);
        return pattern_retain(all);
    }
    struct pattern *strong = pattern_create(device, rows, all->rows.columns, start, entries);
    if (strong)
        run(list_strong_entries, device, recipe->type, over_pattern(all), all->rows, strong->rows,
            values.entries, values.modes, least);
    return strong;
}

/* Moving weak entries onto the diagonal can keep only one mode, so with more all entries stay. */
void choose_strong_entries(struct level *level, struct level_values values)
{
    struct local_rows *smoothing = &level->coarsening.smoothing;
    *smoothing = local_rows_share(level->recipe->device, level->shape);
    if (!is_scalar_level(level))
        return;
    pattern_release(smoothing->pattern);
    smoothing->pattern = strong_entries(level, values);
}

scalar *smoothing_values(const struct level *level, struct level_values values)
{
    const struct recipe *recipe = level->recipe;
    const struct pattern *all = level->shape.pattern;
    const struct pattern *strong = level->coarsening.smoothing.pattern;
    if (!strong)
        return NULL;
    scalar *smoothing =
        device_allocate(recipe->device, strong->entries, kr_type_size(recipe->type));
    run(fill_smoothing, recipe->device, recipe->type, over_pattern(all), all->rows, strong->rows,
        values.entries, values.modes, prolongator_damping(level), smoothing);
    return smoothing;
}

struct pattern *node_graph(const struct level *level, const scalar *entries, scalar **weights)
{
    const struct recipe *recipe = level->recipe;
    struct device *device = recipe->device;
    const struct pattern *all = level->shape.pattern;
    int64_t nodes = all->rows.count / level->node_size;
    struct rows counts = {.start = device_allocate(device, nodes + 1, sizeof(int64_t))};
    run(list_node_neighbours, device, recipe->type, row_by_row(all, nodes), all->rows, counts,
        level->node_size);
    int64_t edges = device_scan(device, counts.start, nodes);
    struct pattern *graph = pattern_create(device, nodes, divide_up(level->pitch, level->node_size),
                                           counts.start, edges);
    *weights = device_allocate(device, edges, kr_type_size(recipe->type));
    if (graph)
        run(list_node_neighbours, device, recipe->type, row_by_row(all, nodes), all->rows,
            graph->rows, level->node_size, entries, recipe->strength, *weights);
    return graph;
}

bool aggregates_still_suit(const struct level *level, struct level_values values)
{
    const double most_changed = 0.2;
    struct device *device = level->recipe->device;
    const struct pattern *old = level->coarsening.smoothing.pattern;
    scalar *weights = NULL;
    struct pattern *graph = is_scalar_level(level) ? strong_entries(level, values)
                                                   : node_graph(level, values.entries, &weights);
    struct number *sums = device_zeros(device, 2, sizeof *sums);
    if (graph)
        run(compare_graphs, device, level->recipe->type,
            summing(row_by_row(graph, graph->rows.count), sums), graph->rows,
            is_scalar_level(level) && graph != old ? old->rows : (struct rows){0},
            level->coarsening.tentative.shape.pattern->rows, level->node_size);
    struct number totals[2];
    download_sums(device, sums, 2, totals);
    device_release(device, sums);
    device_release(device, weights);
    pattern_release(graph);
    return totals[0].re == 0 && totals[1].re <= most_changed * (double)level->entries;
}
