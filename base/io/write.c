/* Matrix Market output, with enough digits to read back exactly. */
#include "base/io/write.h"

#include "base/algebra/convert.h"
#include "base/array.h"
#include "base/dist/matrix.h"
#include "base/io/output.h"
#include "base/io/values.h"
#include "base/problem.h"

#include <inttypes.h>
#include <stdio.h>

static const char *field_name(kr_type type)
{
    return is_complex_type(type) ? "complex" : "real";
}

/* Ends a line with value `k`. */
static char *write_value(char *text, kr_array values, int64_t k)
{
    struct number value = get_value(values, k);
    int digits = is_single_precision(values.type) ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    if (is_complex_type(values.type))
        return text + sprintf(text, "%.*g %.*g\n", digits, value.re, digits, value.im);
    return text + sprintf(text, "%.*g\n", digits, value.re);
}

/* ---- Vectors ---- */

void check_file_vectors(const kr_layout *rows, kr_array vector)
{
    kr_context *context = rows->context;
    if (!is_scalar_type(vector.type))
        set_error(context, KR_ERROR_ARGUMENT, "vector must be of a real or complex type");
    check_vectors(context, vector, "vector", vector.type, rows->local_size, vector.columns,
                  "this rank's part of the layout");
    bool same_type = same_on_all_ranks(context, vector.type);
    if (!(same_on_all_ranks(context, vector.columns) && same_type) && all_well(context))
        set_error(context, KR_ERROR_ARGUMENT,
                  "the type or the columns of vector differ between ranks");
}

static char *write_elements(const void *source, int64_t first, int64_t end, char *text)
{
    for (int64_t k = first; k < end; k++)
        text = write_value(text, *(const kr_array *)source, k);
    return text;
}

static void write_vectors(struct output *output, const kr_layout *rows, kr_array vectors)
{
    output_print(output, "%%%%MatrixMarket matrix array %s general\n%" PRId64 " %" PRId64 "\n",
                 field_name(vectors.type), rows->global_size, vectors.columns);
    for (int64_t j = 0; j < vectors.columns; j++) {
        struct staged staged =
            stage(context_device(rows->context, BACKEND_CPU), array_column(vectors, j), READ);
        kr_array column = {staged.vectors.data, .type = vectors.type};
        output_lines(output, rows->local_size, write_elements, &column);
        unstage(&staged);
    }
}

void vector_write(const kr_layout *rows, const char *path, kr_array vector)
{
    struct output output;
    output_open(&output, rows->context, path);
    if (!failed(rows->context))
        write_vectors(&output, rows, vector);
    output_close(&output);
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

enum { ROW_START, COLUMN, VALUE, CSR_ARRAYS };

struct exported_rows {
    const kr_layout *layout;
    kr_array arrays[CSR_ARRAYS];
};

static char *write_entries(const void *source, int64_t first, int64_t end, char *text)
{
    const struct exported_rows *rows = source;
    const int64_t *start = rows->arrays[ROW_START].data;
    int64_t row = search64(start, 0, rows->layout->local_size, first + 1) - 1;
    for (int64_t k = first; k < end; k++) {
        while (start[row + 1] <= k)
            row++;
        text += sprintf(text, "%" PRId64 " %" PRId64 " ", layout_number(rows->layout, row),
                        get_index(rows->arrays[COLUMN], k) + 1);
        text = write_value(text, rows->arrays[VALUE], k);
    }
    return text;
}

static void write_matrix(struct output *output, kr_matrix *matrix)
{
    kr_matrix_info info = kr_matrix_describe(matrix);
    struct device *host = context_device(matrix->context, BACKEND_CPU);
    struct exported_rows rows = {matrix->rows,
                                 {problem_array(host, KR_INT64, info.local_rows + 1),
                                  problem_array(host, KR_INT64, info.local_nonzeros),
                                  problem_array(host, info.type, info.local_nonzeros)}};
    if (all_well(matrix->context))
        matrix_export_csr(matrix, rows.arrays, 0);
    output_print(output,
                 "%%%%MatrixMarket matrix coordinate %s general\n%" PRId64 " %" PRId64 " %" PRId64
                 "\n",
                 field_name(info.type), info.rows, info.columns, info.nonzeros);
    output_lines(output, info.local_nonzeros, write_entries, &rows);
    for (int i = 0; i < CSR_ARRAYS; i++)
        device_release(host, rows.arrays[i].data);
}

void matrix_write(kr_matrix *matrix, const char *path)
{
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
