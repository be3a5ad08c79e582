/* Strength of connection, and the matrix F that smooths the prolongator. */
#include "prec/amg/level.h"
#include "prec/amg/strength_kernels.h"

/* The first is divided by the spectral radius. The second is not: with convection, too much makes
 * the coarse levels unstable. */
static const double HERMITIAN_DAMPING = 1.45, GENERAL_DAMPING = 0.85;

bool is_scalar_level(const struct level *level)
{
    return level->recipe->modes == 1 && level->node_size == 1;
}

static struct strength strength_of(const struct level *level, struct level_values values)
{
    return (struct strength){level->shape.pattern->rows, values.entries, values.modes,
                             level->recipe->strength};
}

/* Leaves the weak entries, if there are any, out of F's pattern. */
static void drop_weak_entries(struct level *level, struct level_values values)
{
    struct device *device = level->recipe->device;
    struct coarsening *c = &level->coarsening;
    const struct pattern *all = level->shape.pattern;
    int64_t rows = all->rows.count;
    int64_t *start = device_allocate(device, rows + 1, sizeof *start);
    bool *is_strong = device_allocate(device, all->entries, sizeof *is_strong);
    device_set_bytes(device, is_strong, true, all->entries, sizeof *is_strong);
    run(find_weak_entries, device, level->recipe->type, over_pattern(all),
        strength_of(level, values), is_strong, start);
    int64_t entries = device_scan(device, start, rows);
    if (entries == all->entries) {
        device_release(device, is_strong);
        device_release(device, start);
        return;
    }
    c->is_strong = is_strong;
    pattern_release(c->smoothing.pattern);
    c->smoothing.pattern = pattern_create(device, rows, all->rows.columns, start, entries);
    if (c->smoothing.pattern)
        run_index(list_strong_entries, device, over_pattern(all), all->rows,
                  c->smoothing.pattern->rows, is_strong);
}

/* Moving weak entries onto the diagonal can keep only one mode, so with more all entries stay. */
void choose_strong_entries(struct level *level, struct level_values values)
{
    level->coarsening.smoothing = local_rows_share(level->recipe->device, level->shape);
    if (is_scalar_level(level))
        drop_weak_entries(level, values);
}

scalar *smoothing_values(const struct level *level, struct level_values values)
{
    const struct recipe *recipe = level->recipe;
    const struct pattern *all = level->shape.pattern;
    const struct pattern *strong = level->coarsening.smoothing.pattern;
    if (!strong)
        return NULL;
    bool hermitian = recipe->input.hermitian;
    scalar *smoothing =
        device_allocate(recipe->device, strong->entries, kr_type_size(recipe->type));
    run(fill_smoothing, recipe->device, recipe->type, over_pattern(all), all->rows,
        strong->rows.start, level->coarsening.is_strong, values.entries, values.modes,
        hermitian ? HERMITIAN_DAMPING : GENERAL_DAMPING, hermitian, smoothing);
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

static void compare_nodes(const struct level *level, const scalar *entries, struct number *sums)
{
    struct device *device = level->recipe->device;
    scalar *weights = NULL;
    struct pattern *graph = node_graph(level, entries, &weights);
    if (graph)
        run_index(count_left_out, device, summing(over(graph->rows.count), sums), graph->rows,
                  level->coarsening.tentative.shape.pattern->rows, level->node_size);
    device_release(device, weights);
    pattern_release(graph);
}

bool aggregates_still_suit(const struct level *level, struct level_values values)
{
    const double most_changed = 0.2;
    enum { LEFT_OUT, CHANGED, SUMS };
    struct device *device = level->recipe->device;
    const struct coarsening *c = &level->coarsening;
    const struct pattern *all = level->shape.pattern;
    struct number *sums = device_zeros(device, SUMS, sizeof *sums);
    if (is_scalar_level(level))
        run(compare_strengths, device, level->recipe->type,
            summing(row_by_row(all, all->rows.count), sums), strength_of(level, values),
            c->is_strong, c->tentative.shape.pattern->rows);
    else
        compare_nodes(level, values.entries, sums);
    struct number totals[SUMS];
    download_sums(device, sums, SUMS, totals);
    device_release(device, sums);
    return totals[LEFT_OUT].re == 0 &&
           SAMPLED_ROW * totals[CHANGED].re <= most_changed * (double)level->entries;
}
