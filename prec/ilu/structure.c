#include "prec/ilu/structure.h"

#include "base/algebra/sparse.h"
#include "base/ordering.h"
#include "prec/graph.h"
#include "prec/host_copy.h"
#include "prec/ilu/structure_kernels.h"
#include "prec/matching.h"

#include <stdlib.h>

/* ---- Matching ---- */

bool has_weak_diagonal(struct block *matrix)
{
    const double least_share = 1e-3;
    int64_t *slot = findings_create(matrix->device, 1);
    int64_t first = NOT_FOUND;
    run(find_weak_diagonal, matrix->device, matrix->type, over_pattern(matrix->pattern),
        matrix->pattern->rows, block_hold_values(matrix), least_share, slot);
    block_drop_values(matrix);
    findings_collect(matrix->device, slot, 1, &first);
    return first != NOT_FOUND;
}

static scalar *upload_weights(const struct block *matrix, const double *scales)
{
    struct device *device = matrix->device;
    int64_t rows = matrix->pattern->rows.count;
    double *exact = device_from_host(device, scales, rows, sizeof *exact);
    scalar *weight = device_allocate(device, rows, kr_type_size(matrix->type));
    run(round_weights, device, matrix->type, over(rows), exact, weight);
    device_release(device, exact);
    return weight;
}

static void match(struct structure *s, struct block *matrix, double scale)
{
    struct device *device = s->device;
    const struct pattern *pattern = matrix->pattern;
    double *magnitude = device_allocate(device, pattern->entries, sizeof *magnitude);
    run(take_magnitudes, device, matrix->type, over(pattern->entries), block_hold_values(matrix),
        scale, magnitude);
    block_drop_values(matrix);
    struct host_copy host = host_copy_of(pattern, magnitude, sizeof *magnitude);
    struct matching matching = matching_find(device->context, host.rows, host.value);
    host_copy_release(&host);
    device_release(device, magnitude);

    s->row_position =
        device_from_host(device, matching.column_of_row, pattern->rows.count, sizeof(int32_t));
    s->row_weight = upload_weights(matrix, matching.row_scale);
    s->column_weight = upload_weights(matrix, matching.column_scale);
    matching_release(&matching);
    graph_replace(&s->nodes, graph_relabel(s->nodes, s->row_position, NULL));
}

/* ---- Ordering ---- */

/* ILUT drops least from a narrow band. A GPU wants few levels. But a small matrix has few in any
 * order, the factors of a chain are exact in its own order, and fill or a matching mean a hard
 * matrix, which colours would make harder. */
static enum row_order fastest_ordering(const struct structure *s,
                                       const struct ilu_settings *settings)
{
    enum { FEWEST_NODES = 16384, CHAIN_ENTRIES = 3 };
    if (settings->variant == VARIANT_ILUT)
        return ORDER_RCM;
    int64_t nodes = s->nodes->rows.count;
    bool plain = settings->fill == 0 && !s->row_position && s->inserted == 0 &&
                 settings->modified == 0 && settings->sweeps == 0;
    bool wide = nodes >= FEWEST_NODES && s->nodes->entries > CHAIN_ENTRIES * nodes;
    return is_queued(s->device) && plain && wide ? ORDER_MULTICOLOUR : ORDER_NATURAL;
}

static int32_t *rcm_order(const struct pattern *graph)
{
    kr_context *context = graph->device->context;
    int32_t rows = graph->rows.count;
    struct host_copy host = host_copy_of(graph, NULL, 0);
    int32_t *order = host_allocate(context, (size_t)rows, sizeof *order);
    int32_t *on_host = host_allocate(context, (size_t)rows, sizeof *on_host);
    if (on_host)
        reverse_cuthill_mckee(context, host.rows, order);
    for (int32_t k = 0; k < rows && on_host; k++)
        on_host[order[k]] = k;
    int32_t *position = device_from_host(graph->device, on_host, rows, sizeof *position);
    free(on_host);
    free(order);
    host_copy_release(&host);
    return position;
}

static int32_t *positions_after(const struct structure *s, const int32_t *before,
                                const int32_t *node_position, int64_t rows)
{
    int32_t *position = device_allocate(s->device, rows, sizeof *position);
    run_index(follow_nodes, s->device, over(rows), before, node_position, s->block, position);
    return position;
}

static void reorder(struct structure *s, const int32_t *node_position)
{
    int64_t rows = (int64_t)s->nodes->rows.count * s->block;
    int32_t *matched = s->row_position;
    s->column_position = positions_after(s, NULL, node_position, rows);
    s->row_position =
        matched ? positions_after(s, matched, node_position, rows) : s->column_position;
    device_release(s->device, matched);
    graph_replace(&s->nodes, graph_relabel(s->nodes, node_position, node_position));
}

static void order(struct structure *s, const struct ilu_settings *settings, bool symmetric)
{
    bool automatic = settings->ordering == AUTOMATIC;
    s->ordering = automatic ? fastest_ordering(s, settings) : (enum row_order)settings->ordering;
    if (s->ordering == ORDER_NATURAL)
        return;
    struct pattern *graph = symmetric ? pattern_retain(s->nodes) : graph_symmetrized(s->nodes);
    if (!graph)
        return;
    int32_t *position =
        s->ordering == ORDER_RCM ? rcm_order(graph) : colour_order(graph, &s->colours);
    pattern_release(graph);
    if (automatic && s->ordering == ORDER_MULTICOLOUR && s->colours.count == 0)
        s->ordering = ORDER_NATURAL;
    else
        reorder(s, position);
    device_release(s->device, position);
}

/* ---- Fill ---- */

/* An entry has level k or less if it is in the product of the lower triangle of level a and the
 * upper one of level b, for some a + b = k - 1. */
static void add_fill(struct pattern **pattern, int fill)
{
    struct pattern *lower[MOST_FILL] = {0};
    struct pattern *upper[MOST_FILL] = {0};
    for (int level = 1; level <= fill; level++) {
        lower[level - 1] = graph_triangle(*pattern, false);
        upper[level - 1] = graph_triangle(*pattern, true);
        for (int a = 0; a < level && *pattern && lower[a] && upper[level - 1 - a]; a++) {
            struct pattern *product = pattern_product(lower[a], upper[level - 1 - a]);
            if (product && a > 0)
                graph_replace(&product, pattern_sum(*pattern, product));
            graph_replace(pattern, product);
        }
    }
    for (int level = 0; level < fill; level++) {
        pattern_release(lower[level]);
        pattern_release(upper[level]);
    }
}

/* ---- The whole ---- */

static void insert_diagonal(struct structure *s)
{
    int64_t node = graph_missing_diagonal(s->nodes);
    if (node == NOT_FOUND)
        return;
    s->first_missing = structure_row_at(s, node * s->block);
    s->inserted = -s->nodes->entries;
    graph_replace(&s->nodes, graph_with_diagonal(s->nodes));
    s->inserted += s->nodes ? s->nodes->entries : 0;
}

struct structure structure_create(struct block *matrix, double scale,
                                  const struct ilu_settings *settings, bool matched)
{
    struct structure s = {matrix->device, .block = settings->block,
                          .nodes = pattern_retain(matrix->pattern), .first_missing = NOT_FOUND};
    bool symmetric = !matched && (matrix->symmetry == SYMMETRIC || matrix->symmetry == HERMITIAN);
    if (matched)
        match(&s, matrix, scale);
    graph_replace(&s.nodes, graph_of_nodes(s.nodes, s.block));
    insert_diagonal(&s);
    if (settings->variant == VARIANT_IC && !symmetric)
        graph_replace(&s.nodes, graph_symmetrized(s.nodes));
    if (s.nodes)
        order(&s, settings, symmetric || settings->variant == VARIANT_IC);
    add_fill(&s.nodes, settings->fill);
    if (settings->fill > 0 || settings->variant == VARIANT_ILUT)
        s.colours.count = 0;
    s.pattern = graph_of_blocks(s.nodes, s.block);
    if (s.pattern && s.block > 1 && !s.row_position &&
        s.pattern->entries == matrix->pattern->entries)
        graph_replace(&s.pattern, pattern_retain(matrix->pattern));
    return s;
}

void structure_destroy(struct structure *s)
{
    if (!s->device)
        return;
    if (s->column_position != s->row_position)
        device_release(s->device, s->column_position);
    device_release(s->device, s->row_position);
    device_release(s->device, s->row_weight);
    device_release(s->device, s->column_weight);
    pattern_release(s->nodes);
    pattern_release(s->pattern);
    *s = (struct structure){0};
}

scalar *structure_load(const struct structure *s, struct block *matrix, double scale, kr_type type)
{
    if (s->pattern == matrix->pattern && !s->row_weight)
        return block_scaled_values(matrix, scale, type);
    int64_t entries = s->pattern->entries;
    scalar *values = device_allocate(s->device, entries, kr_type_size(type));
    if (entries > matrix->pattern->entries)
        device_set_bytes(s->device, values, 0, entries, kr_type_size(type));
    run(load_entries, s->device, matrix->type, over_pattern(matrix->pattern), matrix->pattern->rows,
        s->pattern->rows, {type != matrix->type, s->row_position, .weight = s->row_weight},
        {type != matrix->type, s->column_position, .weight = s->column_weight},
        block_hold_values(matrix), scale, values);
    block_drop_values(matrix);
    return values;
}

int64_t structure_row_at(const struct structure *s, int64_t position)
{
    if (position == NOT_FOUND || !s->row_position || !s->nodes)
        return position;
    int64_t *slot = findings_create(s->device, 1);
    int64_t row = NOT_FOUND;
    run_index(find_position, s->device, over((int64_t)s->nodes->rows.count * s->block),
              s->row_position, position, slot);
    findings_collect(s->device, slot, 1, &row);
    return row;
}
