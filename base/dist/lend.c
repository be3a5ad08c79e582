/* Matrices that work on the caller's own arrays. */
#include "base/dist/import.h"
#include "base/formats/loan.h"
#include "base/types.h"

#include <inttypes.h>
#include <stdlib.h>

/* ---- What all formats share ---- */

/* Across ranks the entries would have to be split by the owners of their columns. */
static struct input start_loan(kr_layout *rows, kr_layout *columns, const char *options, int format,
                               kr_matrix **matrix)
{
    kr_context *context = rows->context;
    require_argument(context, matrix, "matrix");
    struct input input = input_start(rows, columns, options);
    if (context->ranks > 1 || rows->index || (columns && columns->index))
        set_error(context, KR_ERROR_ARGUMENT,
                  "arrays can be lent only with contiguous layouts on one rank; copy them with "
                  "kr_matrix_from_csr, or lend them in a context on MPI_COMM_SELF");
    if (input.settings.format != AUTOMATIC && input.settings.format != format)
        set_error(context, KR_ERROR_OPTION,
                  "format=%s: these lent arrays are in format %s; use kr_matrix_convert",
                  format_name(context, input.settings.format), format_name(context, format));
    input.settings.format = format;
    if (input.settings.block_size != AUTOMATIC && !failed(context))
        check_block_size(context, input.settings.block_size, rows->local_size,
                         input.columns->local_size);
    return input;
}

static void check_usable(const struct input *input, kr_array array, const char *name)
{
    kr_context *context = input->rows->context;
    if (failed(context) || array.rows == 0 || array.columns == 0)
        return;
    if (device_holding(context, array.data) != input->device)
        set_error(context, KR_ERROR_ARGUMENT,
                  "%s is lent, so it must lie in the memory of backend=%s", name,
                  input->device->backend->name);
    if (array.rows > 1 && array.row_stride != 1)
        set_error(context, KR_ERROR_ARGUMENT, "%s is lent, so it must be stored by columns", name);
    if (is_queued(input->device) && (uintptr_t)array.data % kr_type_size(array.type) != 0)
        set_error(context, KR_ERROR_ARGUMENT, "%s is lent, so it must be aligned to %zu bytes",
                  name, kr_type_size(array.type));
}

/* Unless an option says otherwise, the back end is the one that holds the values. */
static bool take_values(struct input *input, kr_array value, int64_t rows, int64_t columns,
                        const char *expected_by)
{
    kr_context *context = input->rows->context;
    input_set_type(input, value.type, "value");
    check_vectors(context, value, "value", value.type, rows, columns, expected_by);
    bool on_gpu = !failed(context) && array_is_on_gpu(context, value);
    input->device = choose_device(context, input->backend, 0, on_gpu);
    check_usable(input, value, "value");
    return !failed(context);
}

static struct loan loan_of(const struct input *input, kr_array column, kr_array value)
{
    return (struct loan){.device = input->device,
                         .type = input->type,
                         .format = input->settings.format,
                         .rows = (int32_t)input->rows->local_size,
                         .columns = (int32_t)input->columns->local_size,
                         .value = value.data,
                         .column = column,
                         .index_base = input->settings.index_base,
                         .pitch = value.column_stride,
                         .block_size = (int)larger(1, input->settings.block_size)};
}

static kr_matrix *borrow(const struct input *input, const struct loan *loan)
{
    struct block *block = block_borrow(loan);
    kr_matrix *matrix = host_allocate(input->rows->context, 1, sizeof *matrix);
    if (!matrix || !block) {
        block_destroy(block);
        free(matrix);
        return NULL;
    }
    int64_t entries = block->pattern->entries;
    *matrix = (kr_matrix){.references = 1,
                          .context = input->rows->context,
                          .device = input->device,
                          .type = input->type,
                          .rows = layout_retain(input->rows),
                          .columns = layout_retain(input->columns),
                          .nonzeros = entries,
                          .local = block,
                          .feed = {.given = entries, .entries = entries}};
    return matrix;
}

/* ---- Each format ---- */

static kr_matrix *borrow_rows(struct input *input, int size, kr_order order, kr_array row_start,
                              kr_array column, kr_array value)
{
    int node_size = input->settings.block_size;
    if (input->settings.format == FORMAT_CSR)
        input->settings.block_size = AUTOMATIC;
    int64_t values = check_block_rows(input, size, order, row_start, column);
    if (!take_values(input, value, values, 1, "the number that column stands for"))
        return NULL;
    check_usable(input, column, "column");
    struct loan loan = loan_of(input, column, value);
    loan.block_size = (int)larger(size, node_size);
    loan.blocks_by_columns = order == KR_BY_COLUMNS;
    loan.start = checked_row_starts(input, row_start, loan.rows / size, column.rows);
    loan.column.rows = device_read_int64(input->device, loan.start, loan.rows / size);
    return borrow(input, &loan);
}

static kr_matrix *borrow_ell(struct input *input, kr_array column, kr_array value)
{
    kr_context *context = input->rows->context;
    int64_t rows = input->rows->local_size;
    if (!is_index_type(column.type))
        set_error(context, KR_ERROR_ARGUMENT, "column must be of int32_t or int64_t");
    check_vectors(context, column, "column", column.type, rows, column.columns,
                  "the number of rows");
    if (column.columns > 1 && rows > 0 && column.column_stride != value.column_stride)
        set_error(context, KR_ERROR_ARGUMENT, "column and value must have the same pitch");
    if (!take_values(input, value, rows, column.columns, "the number of rows"))
        return NULL;
    check_usable(input, column, "column");
    struct loan loan = loan_of(input, column, value);
    return borrow(input, &loan);
}

/* A new host array of the offsets, each of which must meet the matrix. */
static int32_t *read_offsets(const struct input *input, kr_array given)
{
    kr_context *context = input->rows->context;
    struct device *host = context_device(context, BACKEND_CPU);
    struct staged staged = stage(host, given, READ);
    int32_t *offsets = host_allocate(context, (size_t)given.rows, sizeof *offsets);
    for (int64_t i = 0; i < given.rows && offsets && !failed(context); i++) {
        int64_t offset = given_index(host, staged_indices(staged, 0), i);
        if (offset <= -input->rows->local_size || offset >= input->columns->local_size)
            set_error(context, KR_ERROR_ARGUMENT,
                      "offset[%" PRId64 "] is %" PRId64 ", which lies outside the matrix", i,
                      offset);
        offsets[i] = (int32_t)offset;
    }
    unstage(&staged);
    return offsets;
}

static kr_matrix *borrow_dia(struct input *input, kr_array offset, kr_array value)
{
    check_indices(input->rows->context, offset, "offset");
    if (!take_values(input, value, input->rows->local_size, offset.rows, "the number of rows"))
        return NULL;
    int32_t *offsets = read_offsets(input, offset);
    struct loan loan = loan_of(input, kr_view(offsets, offset.rows), value);
    kr_matrix *matrix = borrow(input, &loan);
    free(offsets);
    return matrix;
}

/* ---- The public calls ---- */

static kr_status finish_loan(kr_layout *rows, kr_matrix *made, kr_matrix **matrix)
{
    if (matrix)
        *matrix = made;
    return rows ? end_call(rows->context) : KR_ERROR_ARGUMENT;
}

kr_status kr_matrix_lend_csr(kr_layout *rows, kr_layout *columns, kr_array row_start,
                             kr_array column, kr_array value, const char *options,
                             kr_matrix **matrix)
{
    if (!rows)
        return finish_loan(NULL, NULL, matrix);
    begin_call(rows->context);
    struct input input = start_loan(rows, columns, options, FORMAT_CSR, matrix);
    return finish_loan(rows, borrow_rows(&input, 1, KR_BY_ROWS, row_start, column, value), matrix);
}

kr_status kr_matrix_lend_bsr(kr_layout *rows, kr_layout *columns, int block_size, kr_order order,
                             kr_array row_start, kr_array column, kr_array value,
                             const char *options, kr_matrix **matrix)
{
    if (!rows)
        return finish_loan(NULL, NULL, matrix);
    begin_call(rows->context);
    struct input input = start_loan(rows, columns, options, FORMAT_BSR, matrix);
    return finish_loan(rows, borrow_rows(&input, block_size, order, row_start, column, value),
                       matrix);
}

kr_status kr_matrix_lend_ell(kr_layout *rows, kr_layout *columns, kr_array column, kr_array value,
                             const char *options, kr_matrix **matrix)
{
    if (!rows)
        return finish_loan(NULL, NULL, matrix);
    begin_call(rows->context);
    struct input input = start_loan(rows, columns, options, FORMAT_ELL, matrix);
    return finish_loan(rows, borrow_ell(&input, column, value), matrix);
}

kr_status kr_matrix_lend_dia(kr_layout *rows, kr_layout *columns, kr_array offset, kr_array value,
                             const char *options, kr_matrix **matrix)
{
    if (!rows)
        return finish_loan(NULL, NULL, matrix);
    begin_call(rows->context);
    struct input input = start_loan(rows, columns, options, FORMAT_DIA, matrix);
    return finish_loan(rows, borrow_dia(&input, offset, value), matrix);
}

kr_status kr_matrix_values_changed(kr_matrix *matrix)
{
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    begin_call(matrix->context);
    if (matrix->local->lent) {
        block_forget_values(matrix->local);
        check_lent_values(matrix->local);
        matrix->version++;
    } else {
        set_error(matrix->context, KR_ERROR_ARGUMENT,
                  "this matrix has its own copy of the values; use kr_matrix_set_values");
    }
    return end_call(matrix->context);
}
