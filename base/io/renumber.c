#include "base/io/renumber.h"

#include "base/dist/directory.h"
#include "base/dist/neighbours.h"
#include "base/io/file_order.h"
#include "base/io/partition.h"
#include "base/io/values.h"
#include "base/ordering.h"

#include <stdlib.h>
#include <string.h>

/* A problem whose rows are on the move. Its layouts are those that it started with. */
struct moving {
    struct device *host;
    kr_problem *problem;
    kr_array index; /* the source's, of each row now here */
};

static kr_array resized(const struct moving *m, kr_array array, int64_t rows)
{
    void *data = array.columns
                     ? device_allocate(m->host, rows * array.columns, kr_type_size(array.type))
                     : NULL;
    return kr_view_as(array.type, data, rows, array.columns, 1, rows);
}

static void replace(const struct moving *m, kr_array *array, kr_array replacement)
{
    device_release(m->host, array->data);
    *array = replacement;
}

/* ---- Within a rank ---- */

static void copy_elements(kr_array to, int64_t at, kr_array from, int64_t first, int64_t count)
{
    memcpy(offset_by(to.data, to.type, at), offset_by(from.data, from.type, first),
           (size_t)count * kr_type_size(to.type));
}

static void permute_vectors(const struct moving *m, kr_array *vectors, const int32_t *order)
{
    int64_t rows = vectors->rows;
    kr_array permuted = resized(m, *vectors, rows);
    for (int64_t j = 0; permuted.data && j < vectors->columns; j++)
        for (int64_t i = 0; i < rows; i++)
            copy_elements(permuted, j * rows + i, *vectors, j * rows + order[i], 1);
    replace(m, vectors, permuted);
}

/* Row i becomes what row order[i] was. */
static void permute_rows(struct moving *m, const int32_t *order)
{
    kr_problem *p = m->problem;
    kr_array row_start = resized(m, p->row_start, p->row_start.rows);
    kr_array column = resized(m, p->column, p->column.rows);
    kr_array value = resized(m, p->value, p->value.rows);
    const int64_t *old_start = p->row_start.data;
    int64_t *start = row_start.data;
    device_set_bytes(m->host, start, 0, 1, sizeof *start);
    for (int64_t i = 0; start && value.data && i < m->index.rows; i++) {
        int64_t length = old_start[order[i] + 1] - old_start[order[i]];
        copy_elements(column, start[i], p->column, old_start[order[i]], length);
        copy_elements(value, start[i], p->value, old_start[order[i]], length);
        start[i + 1] = start[i] + length;
    }
    replace(m, &p->row_start, row_start);
    replace(m, &p->column, column);
    replace(m, &p->value, value);
    permute_vectors(m, &p->rhs, order);
    permute_vectors(m, &m->index, order);
}

/* The place of a column among this rank's rows, whose indices rise; their count if it is absent. */
static int32_t place_among_rows(kr_array index, int64_t column)
{
    const int64_t *own = index.data;
    int64_t place = column - own[0];
    if (place < 0 || place >= index.rows || own[place] != column)
        place = search64(own, 0, index.rows, column);
    return (int32_t)(place < index.rows && own[place] == column ? place : index.rows);
}

static void reduce_bandwidth(struct moving *m)
{
    kr_context *context = m->host->context;
    const kr_problem *p = m->problem;
    int32_t rows = (int32_t)m->index.rows;
    int32_t *column = device_allocate(m->host, p->column.rows, sizeof *column);
    int32_t *order = host_allocate(context, (size_t)rows, sizeof *order);
    if (order && p->column.data) {
#pragma omp parallel for num_threads(m->host->threads)
        for (int64_t k = 0; k < p->column.rows; k++)
            column[k] = place_among_rows(m->index, get_index(p->column, k));
        reverse_cuthill_mckee(context, (struct rows){rows, rows + 1, p->row_start.data, column},
                              order);
        permute_rows(m, order);
    }
    free(order);
    device_release(m->host, column);
}

/* ---- Between ranks ---- */

/* Sorts the rows by owner, keeping their order, and says how many go to each. */
static struct neighbours group_by_owner(struct moving *m, const int *owner)
{
    kr_context *context = m->host->context;
    struct neighbours targets = neighbours_create(context, context->ranks);
    int64_t *place = host_allocate(context, (size_t)context->ranks, sizeof *place);
    int32_t *order = host_allocate(context, (size_t)m->index.rows, sizeof *order);
    if (place && order) {
        for (int64_t i = 0; i < m->index.rows; i++)
            place[owner[i]]++;
        for (int rank = 0; rank < context->ranks; rank++) {
            int64_t count = place[rank];
            place[rank] = neighbours_total(&targets);
            if (count > 0)
                neighbours_append(&targets, rank, count);
        }
        for (int32_t i = 0; i < m->index.rows; i++)
            order[place[owner[i]]++] = i;
        permute_rows(m, order);
    }
    free(order);
    free(place);
    return targets;
}

/* Replaces each column with what the sources send of theirs. */
static void exchange(const struct moving *m, const struct neighbours *targets,
                     const struct neighbours *sources, kr_array *array)
{
    kr_array received = resized(m, *array, neighbours_total(sources));
    for (int64_t j = 0; j < array->columns; j++)
        neighbours_exchange(m->host->context, array->type, targets,
                            offset_by(array->data, array->type, j * array->rows), sources,
                            offset_by(received.data, array->type, j * received.rows));
    replace(m, array, received);
}

static void send_entries(const struct moving *m, const struct neighbours *row_targets)
{
    kr_context *context = m->host->context;
    const int64_t *start = m->problem->row_start.data;
    struct neighbours targets = neighbours_create(context, row_targets->count);
    for (int i = 0; start && i < row_targets->count && !failed(context); i++) {
        int64_t entries = start[row_targets->start[i + 1]] - start[row_targets->start[i]];
        if (entries > 0)
            neighbours_append(&targets, row_targets->rank[i], entries);
    }
    struct neighbours sources = neighbours_discover(context, &targets);
    exchange(m, &targets, &sources, &m->problem->column);
    exchange(m, &targets, &sources, &m->problem->value);
    neighbours_destroy(&sources);
    neighbours_destroy(&targets);
}

static void send_row_lengths(const struct moving *m, const struct neighbours *targets,
                             const struct neighbours *sources)
{
    kr_context *context = m->host->context;
    int64_t *length = m->problem->row_start.data;
    for (int64_t i = 0; i < neighbours_total(targets) && !failed(context); i++)
        length[i] = length[i + 1] - length[i];
    kr_array start = resized(m, m->problem->row_start, neighbours_total(sources) + 1);
    neighbours_exchange(context, KR_INT64, targets, length, sources, start.data);
    device_scan(m->host, start.data, start.rows - 1);
    replace(m, &m->problem->row_start, start);
}

/* Rows arrive in the order of the ranks, so their indices still rise. */
static void send_to_owners(struct moving *m, const int *owner)
{
    struct neighbours targets = group_by_owner(m, owner);
    struct neighbours sources = neighbours_discover(m->host->context, &targets);
    send_entries(m, &targets);
    send_row_lengths(m, &targets, &sources);
    exchange(m, &targets, &sources, &m->problem->rhs);
    exchange(m, &targets, &sources, &m->index);
    neighbours_destroy(&sources);
    neighbours_destroy(&targets);
}

void problem_renumber(kr_problem *problem, struct problem_settings settings)
{
    const kr_layout *rows = problem->rows;
    kr_context *context = rows->context;
    bool uses_metis = settings.partition == PARTITION_METIS;
    if (rows->global_size != problem->columns->global_size || problem->coordinates.columns > 0)
        set_error(context, KR_ERROR_OPTION, "%s: %s",
                  uses_metis ? "partition=metis" : "renumber=rcm",
                  problem->coordinates.columns > 0 ? "it would part the rows of this model's nodes"
                                                   : "the matrix must be square");
    struct device *host = context_device(context, BACKEND_CPU);
    struct moving m = {host, problem, layout_indices(rows)};
    int *owner = all_well(context) && uses_metis ? partition_with_metis(problem) : NULL;
    if (owner)
        send_to_owners(&m, owner);
    free(owner);
    if (settings.rcm)
        reduce_bandwidth(&m);
    kr_layout *listed = layout_listed(context, m.index, 0);
    device_release(host, m.index.data);
    if (!listed)
        return;
    kr_layout_destroy(problem->columns);
    kr_layout_destroy(problem->rows);
    problem->rows = listed;
    problem->columns = layout_retain(listed);
}
