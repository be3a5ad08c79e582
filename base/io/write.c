/* Matrix Market output, with enough digits to read back exactly. */
#include "base/io/write.h"

#include "base/algebra/convert.h"
#include "base/array.h"
#include "base/dist/matrix.h"
#include "base/io/decimal.h"
#include "base/io/file_order.h"
#include "base/io/output.h"
#include "base/io/values.h"
#include "base/problem.h"

#include <inttypes.h>
#include <string.h>

static const char *field_name(kr_type type)
{
    return is_complex_type(type) ? "complex" : "real";
}

/* What the lines of a file are made from. Vectors have only values. */
struct source {
    struct decimals decimals;
    const kr_layout *rows;
    kr_array row_start, column, value;
};

/* Ends a line with value `k`. */
static char *write_value(const struct source *source, int64_t k, char *text)
{
    struct number value = get_value(source->value, k);
    bool single_precision = is_single_precision(source->value.type);
    text = format_real(&source->decimals, value.re, single_precision, text);
    if (is_complex_type(source->value.type))
        text = format_real(&source->decimals, value.im, single_precision, stpcpy(text, " "));
    return stpcpy(text, "\n");
}

/* ---- Vectors ---- */

static char *write_elements(const void *source, int64_t first, int64_t end, char *text)
{
    for (int64_t k = first; k < end; k++)
        text = write_value(source, k, text);
    return text;
}

static void write_vectors(struct output *output, const kr_layout *rows, kr_array vectors)
{
    output_print(output, "%%%%MatrixMarket matrix array %s general\n%" PRId64 " %" PRId64 "\n",
                 field_name(vectors.type), rows->global_size, vectors.columns);
    struct source source = {.value.type = vectors.type};
    decimals_init(&source.decimals, rows->context->c_locale);
    for (int64_t j = 0; j < vectors.columns; j++) {
        struct staged staged =
            stage(context_device(rows->context, BACKEND_CPU), array_column(vectors, j), READ);
        source.value.data = staged.vectors.data;
        output_lines(output, rows->local_size, write_elements, &source);
        unstage(&staged);
    }
}

void vector_write(kr_layout *rows, const char *path, kr_array vector)
{
    kr_context *context = rows->context;
    kr_layout *in_file = file_layout(rows);
    if (!in_file)
        return;
    kr_array ordered = in_file == rows ? vector : move_vectors(rows, vector, in_file);
    struct output output;
    output_open(&output, context, path);
    if (!failed(context))
        write_vectors(&output, in_file, ordered);
    output_close(&output);
    if (in_file != rows)
        kr_array_destroy(context, &ordered);
    kr_layout_destroy(in_file);
}

kr_status kr_vector_write(kr_layout *rows, const char *path, kr_array vector)
{
    if (!rows)
        return KR_ERROR_ARGUMENT;
    begin_call(rows->context);
    check_file_vectors(rows, vector);
    vector_write(rows, path, vector);
    return end_local_call(rows->context);
}

/* ---- Matrices ---- */

static char *write_entries(const void *argument, int64_t first, int64_t end, char *text)
{
    const struct source *source = argument;
    const int64_t *start = source->row_start.data;
    int64_t row = search64(start, 0, source->rows->local_size, first + 1) - 1;
    for (int64_t k = first; k < end; k++) {
        while (start[row + 1] <= k)
            row++;
        text = stpcpy(format_count((uint64_t)layout_number(source->rows, row), text), " ");
        text = stpcpy(format_count((uint64_t)get_index(source->column, k) + 1, text), " ");
        text = write_value(source, k, text);
    }
    return text;
}

static void write_matrix(struct output *output, kr_matrix *matrix)
{
    kr_matrix_info info = kr_matrix_describe(matrix);
    struct device *host = context_device(matrix->context, BACKEND_CPU);
    struct source source = {.rows = matrix->rows,
                            .row_start = problem_array(host, KR_INT64, info.local_rows + 1),
                            .column = problem_array(host, KR_INT64, info.local_nonzeros),
                            .value = problem_array(host, info.type, info.local_nonzeros)};
    decimals_init(&source.decimals, matrix->context->c_locale);
    if (all_well(matrix->context))
        matrix_export_csr(matrix, (kr_array[]){source.row_start, source.column, source.value}, 0);
    output_print(output,
                 "%%%%MatrixMarket matrix coordinate %s general\n%" PRId64 " %" PRId64 " %" PRId64
                 "\n",
                 field_name(info.type), info.rows, info.columns, info.nonzeros);
    output_lines(output, info.local_nonzeros, write_entries, &source);
    device_release(host, source.row_start.data);
    device_release(host, source.column.data);
    device_release(host, source.value.data);
}

void matrix_write(kr_matrix *matrix, const char *path)
{
    refuse_gaps(matrix->rows);
    refuse_gaps(matrix->columns);
    struct output output;
    output_open(&output, matrix->context, path);
    if (!failed(matrix->context))
        write_matrix(&output, matrix);
    output_close(&output);
}

kr_status kr_matrix_write(kr_matrix *matrix, const char *path)
{
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    begin_call(matrix->context);
    matrix_write(matrix, path);
    return end_local_call(matrix->context);
}
