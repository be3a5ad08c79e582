#include "base/dist/triplets.h"

#include "base/dist/merge.h"
#include "base/dist/triplet_kernels.h"
#include "base/dist/values.h"
#include "base/types.h"

#include <inttypes.h>

struct gathering {
    const struct input *input;
    const struct triplets *triplets;
    struct index_list row, column;
    struct triplet_rows own, received;
    struct feed feed;
    struct ghosts ghosts;
};

/* ---- Checking and numbering ---- */

static bool localize_triplets(const struct gathering *g, bool is_row, int32_t *local)
{
    const struct index_list *list = is_row ? &g->row : &g->column;
    struct localized found =
        localize(list->layout, g->input->device, list->inner, list->count, local);
    if (found.first_bad != NOT_FOUND) {
        char name[96];
        g->triplets->name_index(g->triplets, found.first_bad, is_row, name, sizeof name);
        refuse_index(list, found.first_bad, "%s", name);
    }
    return found.has_ghosts;
}

static void check_values(const struct gathering *g, const scalar *values)
{
    struct device *device = g->input->device;
    int64_t k = first_not_finite(device, g->input->type, values, g->feed.given);
    int base = g->input->settings.index_base;
    if (k != NOT_FOUND)
        set_error(device->context, KR_ERROR_ARGUMENT,
                  "value[%" PRId64 "], in row %" PRId64 " and column %" PRId64
                  " counting from 1, is NaN or infinite",
                  k, given_index(device, g->row.given, k) - base + 1,
                  given_index(device, g->column.given, k) - base + 1);
}

/* ---- Triplets of other ranks' rows ---- */

/* The route is a halo with a ghost for each triplet sent, so its owner learns each one's row. */
static void plan_route(struct gathering *g)
{
    struct device *device = g->input->device;
    kr_layout *rows = g->input->rows;
    struct foreign sent = foreign_list(device, g->own.row, g->own.count, rows->local_size);
    uint64_t *row = device_allocate(device, sent.count, sizeof *row);
    run_index(key_by_index, device, over(sent.count), {g->row.inner, g->own.count},
              rows->global_size, sent.position, row);
    device_sort(device, row, sent.position, sent.count, bits_below(rows->global_size));
    device_release(device, sent.before);
    g->feed.sent = sent.position;
    struct halo *route = g->feed.route =
        halo_create(rows, device, KR_INT64, (int64_t *)row, sent.count);
    if (route)
        g->received = (struct triplet_rows){route->shared_index, g->own.count,
                                            neighbours_total(&route->readers)};
}

/* Returns the inner columns of the triplets received. */
static const int64_t *exchange_columns(const struct gathering *g, int32_t *local)
{
    struct halo *route = g->feed.route;
    run_index(pack_columns, g->input->device, over(neighbours_total(&route->owners)), g->feed.sent,
              g->column.inner, route->ghosts, local);
    halo_reverse_begin(route);
    return halo_receive(route);
}

/* From here on the route carries values. */
static void retype_route(struct halo *route, kr_type type)
{
    device_release(route->device, route->ghost_index);
    device_release(route->device, route->shared_index);
    route->ghost_index = NULL;
    route->shared_index = NULL;
    route->type = type;
    halo_reserve(route, 1);
}

/* Fills `local`, which may be NULL after a failure. */
static void number_columns(struct gathering *g, int32_t *local)
{
    struct device *device = g->input->device;
    struct joined_indices inner = {g->column.inner, g->own.count, NULL};
    bool has_ghosts = localize_triplets(g, false, local);
    if (g->feed.route) {
        inner.received = exchange_columns(g, local);
        has_ghosts |= localize(g->input->columns, device, (struct indices){inner.received, true, 0},
                               g->received.count, offset_by(local, KR_INT32, g->own.count))
                          .has_ghosts;
    }
    if (has_ghosts)
        g->ghosts = number_ghosts(g->input->columns, device, inner,
                                  g->own.count + g->received.count, local);
}

/* ---- Grouping by row ---- */

static struct launch over_batches(struct triplet_rows triplets)
{
    return (struct launch){.items = divide_up(triplets.count, TRIPLET_BATCH),
                           .work = triplets.count};
}

/* Sets the row starts, and returns whether the triplets lie row by row as they are. */
static bool count_rows(const struct gathering *g, struct pattern *pattern)
{
    struct device *device = pattern->device;
    int64_t disorder = NOT_FOUND;
    int64_t *slot = findings_create(device, 1);
    run_index(count_triplets, device, over_batches(g->own), g->own, pattern->rows.start, slot);
    run_index(count_triplets, device, over_batches(g->received), g->received, pattern->rows.start,
              slot);
    findings_collect(device, slot, 1, &disorder);
    pattern->entries = device_scan(device, pattern->rows.start, pattern->rows.count);
    return disorder == NOT_FOUND && g->received.count == 0;
}

static struct keyed_rows scatter_rows(const struct gathering *g, const struct pattern *pattern)
{
    struct device *device = pattern->device;
    struct keyed_rows keyed = keyed_rows_create(pattern, g->own.count + g->received.count);
    int64_t *next = device_allocate(device, pattern->rows.count, sizeof *next);
    device_copy(device, next, pattern->rows.start, pattern->rows.count, sizeof *next);
    run_index(scatter_triplets, device, over_batches(g->own), g->own, pattern->rows.column, next,
              keyed);
    run_index(scatter_triplets, device, over_batches(g->received), g->received,
              pattern->rows.column, next, keyed);
    device_release(device, next);
    return keyed;
}

static struct pattern *find_pattern(struct gathering *g)
{
    struct device *device = g->input->device;
    int64_t rows = g->input->rows->local_size;
    int32_t *local_row = device_allocate(device, g->row.count, sizeof *local_row);
    g->own = (struct triplet_rows){local_row, 0, g->row.count};
    int64_t any_sent = localize_triplets(g, true, local_row);
    reduce_integers(device->context, &any_sent, 1, MPI_MAX);
    if (any_sent)
        plan_route(g);

    struct pattern *pattern = pattern_create(device, rows, g->input->columns->local_size,
                                             device_zeros(device, rows + 1, sizeof(int64_t)),
                                             g->own.count + g->received.count);
    number_columns(g, pattern ? pattern->rows.column : NULL);
    if (!pattern) {
        device_release(device, local_row);
        return NULL;
    }
    pattern->rows.columns += (int32_t)g->ghosts.count;
    bool by_rows = count_rows(g, pattern);
    struct keyed_rows keyed = by_rows ? (struct keyed_rows){0} : scatter_rows(g, pattern);
    device_release(device, local_row);
    return by_rows ? merge_rows(pattern, g->input->columns, g->ghosts, &g->feed.map)
                   : merge_keyed_rows(pattern, keyed, &g->feed.map);
}

kr_matrix *matrix_from_triplets(const struct input *input, const struct triplets *triplets)
{
    struct device *device = input->device;
    int base = input->settings.index_base;
    struct gathering g = {.input = input, .triplets = triplets, .feed.given = triplets->value.rows};
    g.row = index_list_open(input->rows, device, triplets->row, base);
    g.column = index_list_open(input->columns, device, triplets->column, base);
    struct staged values = stage(device, triplets->value, READ);
    struct pattern *pattern = find_pattern(&g);
    check_values(&g, values.vectors.data);
    index_list_close(&g.column);
    index_list_close(&g.row);
    if (g.feed.route)
        retype_route(g.feed.route, input->type);
    kr_matrix *matrix = input_finish(input, pattern, g.ghosts, g.feed, values.vectors.data);
    unstage(&values);
    return matrix;
}

/* ---- The public call ---- */

static void name_triplet_index(const struct triplets *self, int64_t k, bool is_row, char *name,
                               size_t size)
{
    (void)self;
    snprintf(name, size, "%s[%" PRId64 "]", is_row ? "row" : "column", k);
}

kr_status kr_matrix_from_triplets(kr_layout *rows, kr_layout *columns, kr_array row,
                                  kr_array column, kr_array value, const char *options,
                                  kr_matrix **matrix)
{
    if (matrix)
        *matrix = NULL;
    kr_context *context = input_context(rows, columns);
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_call(context);
    require_argument(context, matrix, "matrix");
    struct input input = input_start(rows, columns, options);
    check_indices(context, row, "row");
    check_indices(context, column, "column");
    check_vectors(context, column, "column", column.type, row.rows, 1, "the length of row");
    if (input_take_values(&input, value, row.rows, "the length of row") && matrix)
        *matrix = matrix_from_triplets(
            &input, &(struct triplets){row, column, value, name_triplet_index, NULL});
    return end_call(context);
}
