/* Assembly element by element: a host loop's additions are logged, and handed over in one piece. */
#include "base/dist/exchange.h"
#include "base/dist/triplets.h"
#include "base/dist/values.h"
#include "base/types.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A host array that doubles as it fills, and keeps its room when it is emptied. */
struct list {
    char *data;
    int64_t count, room;
};

enum argument { ROW_ARGUMENT, COLUMN_ARGUMENT, VALUE_ARGUMENT, ARGUMENTS };

/* The additions of one pass. */
struct log {
    struct list index; /* int64_t */
    struct list value;
    uint64_t fingerprint;           /* of the indices */
    uintptr_t host_page[ARGUMENTS]; /* where each argument was last seen in host memory, or 0 */
};

struct kr_assembly {
    struct input input;
    /* The first lists, for each element, its numbers of rows and columns and then their indices. */
    struct log matrix_log, vector_log;
    struct failure failure; /* the first of this pass */

    /* What the last pass made, and from which indices. */
    kr_matrix *matrix;
    kr_halo *halo;
    uint64_t matrix_fingerprint, vector_fingerprint;
};

static kr_context *context_of(const kr_assembly *assembly)
{
    return assembly->input.rows->context;
}

/* ---- Logging ---- */

/* The place of `count` more elements, or NULL after any failure. */
static void *extend(kr_context *context, struct list *list, int64_t count, size_t size)
{
    enum { FIRST_ROOM = 1024 };
    if (!list->data || list->count + count > list->room) {
        int64_t room = larger(FIRST_ROOM, larger(2 * list->room, list->count + count));
        char *data = reallocarray(list->data, (size_t)room, size);
        if (!data) {
            set_error(context, KR_ERROR_MEMORY, "out of host memory: could not allocate %.3g MB",
                      1e-6 * (double)room * (double)size);
            return NULL;
        }
        *list = (struct list){data, list->count, room};
    }
    list->count += count;
    return failed(context) ? NULL : list->data + (size_t)(list->count - count) * size;
}

/* Each index is scrambled with its position, and not with the fingerprint so far, so that none has
 * to wait for another. */
static void log_integers(kr_context *context, struct log *log, kr_array from)
{
    const uint64_t spread = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t position = (uint64_t)log->index.count;
    uint64_t fingerprint = log->fingerprint;
    int64_t *to = extend(context, &log->index, from.rows, sizeof *to);
    for (int64_t k = 0; to && k < from.rows; k++) {
        to[k] = from.type == KR_INT64 ? ((const int64_t *)from.data)[k * from.row_stride]
                                      : ((const int32_t *)from.data)[k * from.row_stride];
        fingerprint += scramble(++position * spread + (uint64_t)to[k]);
    }
    log->fingerprint = fingerprint;
}

/* Appends a matrix of values by rows. */
static void log_values(kr_context *context, struct log *log, kr_array from)
{
    size_t size = kr_type_size(from.type);
    char *to = extend(context, &log->value, from.rows * from.columns, size);
    bool by_rows = (from.columns <= 1 || from.column_stride == 1) &&
                   (from.rows <= 1 || from.row_stride == from.columns);
    if (!to || !from.data)
        return;
    if (by_rows)
        memcpy(to, from.data, (size_t)(from.rows * from.columns) * size);
    else
        array_copy(context, from,
                   kr_view_as(from.type, to, from.rows, from.columns, from.columns, 1));
}

/* Asking the driver costs more than an addition, and a loop's arrays stay in a few pages. */
static bool is_on_host(kr_context *context, kr_array array, uintptr_t *host_page)
{
    enum { SMALLEST_PAGE = 4096 };
    uintptr_t page = (uintptr_t)array.data / SMALLEST_PAGE;
    if (page != *host_page && array_is_on_gpu(context, array))
        return false;
    if (array.rows > 0 && array.columns > 0)
        *host_page = page;
    return true;
}

static void log_array(kr_context *context, struct log *log, kr_array array, enum argument argument)
{
    struct staged staged = {0};
    if (!is_on_host(context, array, &log->host_page[argument])) {
        staged = stage(context->devices[BACKEND_CPU], array, READ);
        array = kr_view_as(array.type, staged.vectors.data, array.rows, array.columns, 1,
                           staged.vectors.column_stride);
    }
    if (is_index_type(array.type))
        log_integers(context, log, array);
    else
        log_values(context, log, array);
    unstage(&staged);
}

/* An addition is local, so its failure is kept until all ranks can hear of it. */
static kr_status end_addition(kr_assembly *assembly)
{
    kr_context *context = context_of(assembly);
    if (failed(context) && assembly->failure.status == KR_OK)
        assembly->failure = context->failure;
    return end_local_call(context);
}

kr_status kr_assembly_add_matrix(kr_assembly *assembly, kr_array row, kr_array column,
                                 kr_array value)
{
    if (!assembly)
        return KR_ERROR_ARGUMENT;
    kr_context *context = context_of(assembly);
    struct log *log = &assembly->matrix_log;
    begin_light_call(context, __func__);
    check_indices(context, row, "row");
    check_indices(context, column, "column");
    if (check_vectors(context, value, "value", assembly->input.type, row.rows, column.rows,
                      "the length of row")) {
        log_integers(context, log, kr_view(((int64_t[]){row.rows, column.rows}), 2));
        log_array(context, log, row, ROW_ARGUMENT);
        log_array(context, log, column, COLUMN_ARGUMENT);
        log_array(context, log, value, VALUE_ARGUMENT);
    }
    return end_addition(assembly);
}

kr_status kr_assembly_add_vector(kr_assembly *assembly, kr_array row, kr_array value)
{
    if (!assembly)
        return KR_ERROR_ARGUMENT;
    kr_context *context = context_of(assembly);
    begin_light_call(context, __func__);
    check_indices(context, row, "row");
    if (check_vectors(context, value, "value", assembly->input.type, row.rows, 1,
                      "the length of row")) {
        log_array(context, &assembly->vector_log, row, ROW_ARGUMENT);
        log_array(context, &assembly->vector_log, value, VALUE_ARGUMENT);
    }
    return end_addition(assembly);
}

/* ---- Finishing a pass ---- */

static kr_array view_of(struct list list, kr_type type)
{
    return kr_view_as(type, list.data, list.count, 1, 1, list.count);
}

static void list_triplets(const struct log *log, int64_t *row, int64_t *column)
{
    for (int64_t k = 0; k < log->index.count;) {
        const int64_t *size = (const int64_t *)log->index.data + k;
        const int64_t *rows = size + 2;
        const int64_t *columns = rows + size[0];
        for (int64_t i = 0; i < size[0]; i++)
            for (int64_t j = 0; j < size[1]; j++) {
                *row++ = rows[i];
                *column++ = columns[j];
            }
        k += 2 + size[0] + size[1];
    }
}

static void name_added_index(const struct triplets *self, int64_t k, bool is_row, char *name,
                             size_t size)
{
    const int64_t *shape = self->source;
    int64_t element = 0;
    for (; k >= shape[0] * shape[1]; element++) {
        k -= shape[0] * shape[1];
        shape += 2 + shape[0] + shape[1];
    }
    name_element_index(name, size, is_row, is_row ? k / shape[1] : k % shape[1], element);
}

static void make_matrix(kr_assembly *assembly, kr_matrix **matrix)
{
    const struct log *log = &assembly->matrix_log;
    struct device *host = context_of(assembly)->devices[BACKEND_CPU];
    int64_t count = log->value.count;
    kr_array value = view_of(log->value, assembly->input.type);
    int64_t *row = device_allocate(host, count, sizeof *row);
    int64_t *column = device_allocate(host, count, sizeof *column);
    if (row && column)
        list_triplets(log, row, column);
    if (input_take_values(&assembly->input, value, count, "the number of values added"))
        *matrix = matrix_from_triplets(
            &assembly->input, &(struct triplets){kr_view(row, count), kr_view(column, count), value,
                                                 name_added_index, log->index.data});
    device_release(host, column);
    device_release(host, row);
    if (!*matrix)
        return;
    kr_matrix_destroy(assembly->matrix);
    assembly->matrix = matrix_retain(*matrix);
    assembly->matrix_fingerprint = log->fingerprint;
}

static void assemble_vector(kr_assembly *assembly, kr_array vector, bool is_new)
{
    kr_context *context = context_of(assembly);
    const struct log *log = &assembly->vector_log;
    if (is_new) {
        kr_halo_destroy(assembly->halo);
        assembly->halo = exchange_create(assembly->input.rows, view_of(log->index, KR_INT64),
                                         assembly->input.settings.index_base, "the vector's row");
        assembly->vector_fingerprint = log->fingerprint;
    }
    if (!assembly->halo)
        return;
    struct device *host = context->devices[BACKEND_CPU];
    kr_array sum = vector;
    sum.data = device_zeros(host, vector.rows, kr_type_size(vector.type));
    sum.row_stride = 1;
    exchange_values(assembly->halo, sum, view_of(log->value, vector.type), true);
    array_copy(context, sum, vector);
    device_release(host, sum.data);
}

static void check_pass(const kr_assembly *assembly, kr_matrix **matrix, kr_array vector)
{
    kr_context *context = context_of(assembly);
    if (assembly->failure.status != KR_OK)
        set_error(context, assembly->failure.status, "an earlier addition failed: %s",
                  assembly->failure.message);
    if (!matrix && assembly->matrix_log.index.count > 0)
        set_error(context, KR_ERROR_ARGUMENT, "matrix is NULL, but element matrices were added");
    if (matrix && *matrix && *matrix != assembly->matrix)
        set_error(context, KR_ERROR_ARGUMENT,
                  "*matrix must be NULL, or the matrix that this assembly made last");
    if (matrix && *matrix && assembly->matrix_log.fingerprint != assembly->matrix_fingerprint)
        set_error(context, KR_ERROR_ARGUMENT,
                  "the elements added are not those that the matrix was made from, in the same "
                  "order; to get a new matrix, pass a NULL one");
    if (vector.columns != 0)
        check_vectors(context, vector, "vector", assembly->input.type,
                      assembly->input.rows->local_size, 1, "the layout's local size");
    else if (assembly->vector_log.index.count > 0)
        set_error(context, KR_ERROR_ARGUMENT,
                  "vector has no columns, but element vectors were added");
    int64_t wanted = failed(context) ? -1 : 4 * !!vector.columns + (matrix ? 2 + !*matrix : 0);
    if (!same_on_all_ranks(context, wanted) && all_well(context))
        set_error(context, KR_ERROR_ARGUMENT,
                  "the ranks differ in whether they want a matrix, a new one, or a vector");
}

/* The vector comes first, so that the matrix is as it was after any failure. */
static void finish_pass(kr_assembly *assembly, kr_matrix **matrix, kr_array vector)
{
    kr_context *context = context_of(assembly);
    if (vector.columns != 0) {
        int64_t is_new =
            !assembly->halo || assembly->vector_log.fingerprint != assembly->vector_fingerprint;
        reduce_integers(context, &is_new, 1, MPI_MAX);
        assemble_vector(assembly, vector, is_new);
    }
    if (matrix && *matrix)
        matrix_take_array(*matrix, view_of(assembly->matrix_log.value, assembly->input.type));
    else if (matrix)
        make_matrix(assembly, matrix);
}

static void empty_log(struct log *log)
{
    log->index.count = log->value.count = 0;
    *log = (struct log){log->index, log->value};
}

kr_status kr_assembly_finish(kr_assembly *assembly, kr_matrix **matrix, kr_array vector)
{
    if (!assembly)
        return KR_ERROR_ARGUMENT;
    kr_context *context = context_of(assembly);
    begin_call(context);
    check_pass(assembly, matrix, vector);
    if (!failed(context))
        finish_pass(assembly, matrix, vector);
    empty_log(&assembly->matrix_log);
    empty_log(&assembly->vector_log);
    assembly->failure.status = KR_OK;
    return end_call(context);
}

/* ---- The handle ---- */

kr_status kr_assembly_create(kr_layout *rows, kr_layout *columns, kr_type type, const char *options,
                             kr_assembly **assembly)
{
    if (assembly)
        *assembly = NULL;
    kr_context *context = input_context(rows, columns);
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_call(context);
    require_argument(context, assembly, "assembly");
    struct input input = input_start(rows, columns, options);
    input_set_type(&input, type, "the assembly");
    kr_assembly *created = host_allocate(context, 1, sizeof *created);
    if (all_well(context) && created && assembly) {
        created->input = input;
        layout_retain(rows);
        layout_retain(columns);
        *assembly = created;
    } else {
        free(created);
    }
    return end_local_call(context);
}

void kr_assembly_destroy(kr_assembly *assembly)
{
    if (!assembly)
        return;
    kr_halo_destroy(assembly->halo);
    kr_matrix_destroy(assembly->matrix);
    free(assembly->vector_log.value.data);
    free(assembly->vector_log.index.data);
    free(assembly->matrix_log.value.data);
    free(assembly->matrix_log.index.data);
    kr_layout_destroy(assembly->input.columns);
    kr_layout_destroy(assembly->input.rows);
    free(assembly);
}
