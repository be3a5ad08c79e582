/* Matrices and vectors from files, into each rank's arrays. */
#include "base/io/read.h"

#include "base/array.h"
#include "base/io/file_order.h"
#include "base/io/triplets.h"
#include "base/io/values.h"

#include <inttypes.h>

static void refuse_sum(const struct stream *stream, int64_t global_row)
{
    set_error(stream->context, KR_ERROR_FILE,
              "%.500s: the sum of the duplicate entries in row %" PRId64 " overflows", stream->path,
              global_row + 1);
}

/* ---- Vectors ---- */

struct vector_sink {
    const struct stream *stream;
    int64_t first_row;
    kr_array vectors;
};

static void store_in_vectors(void *destination, const struct file_entry *entries, int64_t count)
{
    const struct vector_sink *sink = destination;
    kr_array vectors = sink->vectors;
    for (const struct file_entry *entry = entries; entry < entries + count; entry++) {
        int64_t at = entry->row - sink->first_row + entry->column * vectors.column_stride;
        struct number value = {entry->re, entry->im};
        if (!sink->stream->header.is_dense &&
            !add_value(&value, get_value(vectors, at), vectors.type))
            refuse_sum(sink->stream, entry->row);
        set_value(vectors, at, value);
    }
}

/* A new host array of this rank's rows of the stream. */
static kr_array read_vectors(struct stream *stream, const kr_layout *rows, kr_type type)
{
    int64_t columns = stream->header.columns;
    int64_t length = rows->local_size;
    kr_array vectors = kr_view_as(type, NULL, length, columns, 1, length);
    if (!stream_has_room(stream,
                         (double)larger(length, 1) * (double)columns * (double)kr_type_size(type)))
        return vectors;
    vectors.data = device_zeros(context_device(stream->context, BACKEND_CPU), length * columns,
                                kr_type_size(type));
    stream_deal(stream, rows, store_in_vectors,
                &(struct vector_sink){stream, rows->first, vectors});
    return vectors;
}

/* `columns` and `type` may be AUTOMATIC. */
static kr_array read_vector_file(kr_layout *rows, const char *path, int type, int64_t columns)
{
    kr_context *context = rows->context;
    kr_array vectors = {0};
    require_argument(context, path, "path");
    kr_layout *in_file = file_layout(rows);
    if (!in_file)
        return vectors;
    struct stream stream =
        stream_open(context, (struct file_request){path, type, .vector_rows = rows->global_size});
    if (columns != AUTOMATIC && stream.header.columns != columns)
        set_error(context, KR_ERROR_FILE, "%.500s has %" PRId64 " columns, but vector has %" PRId64,
                  path, stream.header.columns, columns);
    if (all_well(context))
        vectors = read_vectors(&stream, in_file, stream_type(&stream, type));
    stream_close(&stream);
    if (all_well(context) && in_file != rows) {
        kr_array read = vectors;
        vectors = move_vectors(in_file, read, rows);
        kr_array_destroy(context, &read);
    }
    kr_layout_destroy(in_file);
    if (!all_well(context))
        kr_array_destroy(context, &vectors);
    return vectors;
}

kr_status kr_vector_read(kr_layout *rows, const char *path, kr_array vector)
{
    if (!rows)
        return KR_ERROR_ARGUMENT;
    kr_context *context = rows->context;
    begin_call(context);
    check_file_vectors(rows, vector);
    kr_array read = read_vector_file(rows, path, (int)vector.type, vector.columns);
    if (!failed(context))
        array_copy(context, read, vector);
    kr_array_destroy(context, &read);
    return end_call(context);
}

kr_status kr_vector_load(kr_layout *rows, const char *path, kr_array *vector)
{
    if (!rows)
        return KR_ERROR_ARGUMENT;
    begin_call(rows->context);
    require_argument(rows->context, vector, "vector");
    kr_array read = read_vector_file(rows, path, AUTOMATIC, AUTOMATIC);
    if (vector)
        *vector = read;
    return end_call(rows->context);
}

/* ---- Matrices ---- */

/* This rank's entries if they are spread evenly, and a little more. */
static int64_t expected_entries(const struct stream *stream)
{
    int64_t ranks = stream->context->ranks;
    int64_t share = stream->header.entries * (stream->header.symmetry == GENERAL ? 1 : 2) / ranks;
    return ranks == 1 ? share : share + share / 8;
}

/* What reading takes at its peak, and what any use of the rows and columns will take. */
static double expected_bytes(const struct stream *stream, kr_type type)
{
    double indices = (double)stream->header.rows + (double)stream->header.columns;
    size_t entry_size = 3 * sizeof(int32_t) + 2 * kr_type_size(type);
    return (double)expected_entries(stream) * (double)entry_size +
           indices * (double)(sizeof(int64_t) + kr_type_size(type)) / stream->context->ranks;
}

static kr_array first_elements(kr_array array, int64_t count)
{
    return kr_view_as(array.type, array.data, count, 1, 1, count);
}

static void read_rows(struct stream *stream, kr_type type, kr_problem *problem)
{
    const kr_layout *rows = problem->rows;
    struct triplets triplets =
        triplets_create(rows, column_index_type(problem), type, expected_entries(stream));
    problem->row_start = problem_array(triplets.host, KR_INT64, rows->local_size + 1);
    stream_deal(stream, rows, triplets_append, &triplets);
    int64_t overflow = triplets_compress(&triplets, problem->row_start.data);
    if (overflow != NOT_FOUND)
        refuse_sum(stream, rows->first + overflow);
    problem->column = first_elements(triplets.column, triplets.count);
    problem->value = first_elements(triplets.value, triplets.count);
    device_release(triplets.host, triplets.row);
}

static void read_system(struct stream *stream, kr_type type, kr_problem *problem)
{
    kr_context *context = stream->context;
    struct file_header header = stream->header;
    if (!stream_has_room(stream, expected_bytes(stream, type)))
        return;
    problem->rows = layout_even(context, header.rows);
    if (!problem->rows)
        return;
    problem->columns = header.columns == header.rows ? layout_retain(problem->rows)
                                                     : layout_even(context, header.columns);
    if (!problem->columns)
        return;
    read_rows(stream, type, problem);
    problem->rhs = kr_view_as(type, NULL, problem->rows->local_size, 0, 1, 0);
    if (!all_well(context) || header.rhs_columns == 0)
        return;
    stream_start_rhs(stream);
    if (all_well(context))
        problem->rhs = read_vectors(stream, problem->rows, type);
}

void problem_read(kr_context *context, const char *path, struct problem_settings settings,
                  kr_problem *problem)
{
    struct stream stream = stream_open(
        context, (struct file_request){path, settings.type, AUTOMATIC, settings.watcher});
    if (all_well(context))
        read_system(&stream, stream_type(&stream, settings.type), problem);
    stream_close(&stream);
}
