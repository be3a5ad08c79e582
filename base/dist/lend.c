/* Matrices that work on the caller's own arrays. Only the entries that couple ranks are copied. */
#include "base/dist/import.h"
#include "base/formats/loan.h"
#include "base/types.h"

#include <inttypes.h>
#include <stdlib.h>

/* ---- What all formats share ---- */

static struct input start_loan(kr_layout *rows, kr_layout *columns, const char *options, int format,
                               kr_matrix **matrix)
{
    kr_context *context = input_context(rows, columns);
    require_argument(context, matrix, "matrix");
    struct input input = input_start(rows, columns, options);
    if (input.rows->index ||
        (columns && (columns->index || columns->global_size > MOST_LOCAL_SIZE)))
        set_error(context, KR_ERROR_ARGUMENT,
                  "arrays can be lent only with contiguous layouts and fewer than 2^31 columns in "
                  "all; copy them with kr_matrix_from_csr");
    if (input.settings.format != AUTOMATIC && input.settings.format != format)
        set_error(context, KR_ERROR_OPTION,
                  "format=%s: these lent arrays are in format %s; use kr_matrix_convert",
                  format_name(context, input.settings.format), format_name(context, format));
    input.settings.format = format;
    if (input.settings.block_size != AUTOMATIC && !failed(context))
        check_block_size(context, input.settings.block_size, input.rows->local_size,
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

/* Unless an option says otherwise, the back end is the one that holds the values. Collective;
 * false on all ranks after any failure. */
static bool take_values(struct input *input, kr_array value, int64_t rows, int64_t columns,
                        const char *expected_by)
{
    kr_context *context = input->rows->context;
    input_set_type(input, value.type, "value");
    check_vectors(context, value, "value", value.type, rows, columns, expected_by);
    bool on_gpu = !failed(context) && array_is_on_gpu(context, value);
    input->device = choose_device(context, input->backend, 0, on_gpu);
    check_usable(input, value, "value");
    return all_well(context);
}

static struct loan loan_of(const struct input *input, kr_array column, kr_array value)
{
    const kr_layout *columns = input->columns;
    return (struct loan){.device = input->device,
                         .type = input->type,
                         .format = input->settings.format,
                         .rows = (int32_t)input->rows->local_size,
                         .columns = (int32_t)columns->local_size,
                         .first_row = input->rows->first,
                         .before = (int32_t)columns->first,
                         .after =
                             (int32_t)(columns->global_size - columns->first - columns->local_size),
                         .value = value.data,
                         .column = column,
                         .index_base = input->settings.index_base,
                         .pitch = value.column_stride,
                         .block_size = (int)larger(1, input->settings.block_size)};
}

/* Numbers the global columns of a pattern from 0. */
static struct ghosts number_columns(struct pattern *pattern)
{
    struct device *device = pattern->device;
    const kr_layout none_owned = {.global_size = pattern->rows.columns};
    int32_t *global = pattern->rows.column;
    int32_t *local = device_allocate(device, pattern->entries, sizeof *local);
    device_set_bytes(device, local, GHOST, pattern->entries, sizeof *local);
    struct ghosts ghosts =
        number_ghosts(&none_owned, device, (struct joined_indices){{global}, pattern->entries},
                      pattern->entries, local);
    pattern->rows.column = local;
    pattern->rows.columns = (int32_t)ghosts.count;
    device_release(device, global);
    return ghosts;
}

/* Collective. */
static void create_ghost_block(kr_matrix *matrix)
{
    struct device *device = matrix->device;
    struct ghosts ghosts = {0};
    struct pattern *pattern = lent_ghost_pattern(matrix->local, &matrix->boundary_row);
    if (pattern) {
        ghosts = number_columns(pattern);
        scalar *values = lent_ghost_values(matrix->local, pattern, matrix->boundary_row);
        matrix->ghost = block_create_sized(pattern, matrix->type, values, FORMAT_CSR, 1);
        matrix->boundary_vector =
            device_allocate(device, pattern->rows.count, kr_type_size(matrix->type));
        device_release(device, values);
        pattern_release(pattern);
    }
    matrix->halo = halo_create(matrix->columns, device, matrix->type, ghosts.index, ghosts.count);
}

/* Collective; NULL on all ranks after any failure. */
static kr_matrix *borrow(const struct input *input, const struct loan *loan)
{
    enum { OWN, GHOSTS, TOTALS };
    kr_context *context = input->rows->context;
    int64_t totals[TOTALS] = {0};
    struct block *block = block_borrow(loan, &totals[GHOSTS]);
    kr_matrix *matrix = host_allocate(context, 1, sizeof *matrix);
    if (!all_well(context) || !matrix || !block) {
        block_destroy(block);
        free(matrix);
        return NULL;
    }
    totals[OWN] = block->pattern->entries;
    int64_t entries = totals[OWN] + totals[GHOSTS];
    reduce_integers(context, totals, TOTALS, MPI_SUM);
    *matrix = (kr_matrix){.references = 1,
                          .context = context,
                          .device = input->device,
                          .type = input->type,
                          .rows = layout_retain(input->rows),
                          .columns = layout_retain(input->columns),
                          .nonzeros = totals[OWN] + totals[GHOSTS],
                          .local = block,
                          .feed = {.given = entries, .entries = entries}};
    if (totals[GHOSTS] > 0)
        create_ghost_block(matrix);
    if (all_well(context))
        return matrix;
    kr_matrix_destroy(matrix);
    return NULL;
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

/* A new host array of the offsets, each of which must meet the matrix, between local indices. */
static int32_t *read_offsets(const struct input *input, kr_array given)
{
    kr_context *context = input->rows->context;
    struct device *host = context_device(context, BACKEND_CPU);
    struct staged staged = stage(host, given, READ);
    int32_t *offsets = host_allocate(context, (size_t)given.rows, sizeof *offsets);
    for (int64_t i = 0; i < given.rows && offsets && !failed(context); i++) {
        int64_t offset = given_index(host, staged_indices(staged, 0), i);
        int64_t local = offset + input->rows->first - input->columns->first;
        if (offset <= -input->rows->global_size || offset >= input->columns->global_size ||
            local != (int32_t)local)
            set_error(context, KR_ERROR_ARGUMENT,
                      "offset[%" PRId64 "] is %" PRId64 ", which lies outside the matrix", i,
                      offset);
        offsets[i] = (int32_t)local;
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

static kr_status finish_loan(kr_context *context, kr_matrix *made, kr_matrix **matrix)
{
    if (matrix)
        *matrix = made;
    return context ? end_call(context) : KR_ERROR_ARGUMENT;
}

kr_status kr_matrix_lend_csr(kr_layout *rows, kr_layout *columns, kr_array row_start,
                             kr_array column, kr_array value, const char *options,
                             kr_matrix **matrix)
{
    kr_context *context = input_context(rows, columns);
    if (!context)
        return finish_loan(NULL, NULL, matrix);
    begin_call(context);
    struct input input = start_loan(rows, columns, options, FORMAT_CSR, matrix);
    return finish_loan(context, borrow_rows(&input, 1, KR_BY_ROWS, row_start, column, value),
                       matrix);
}

kr_status kr_matrix_lend_bsr(kr_layout *rows, kr_layout *columns, int block_size, kr_order order,
                             kr_array row_start, kr_array column, kr_array value,
                             const char *options, kr_matrix **matrix)
{
    kr_context *context = input_context(rows, columns);
    if (!context)
        return finish_loan(NULL, NULL, matrix);
    begin_call(context);
    struct input input = start_loan(rows, columns, options, FORMAT_BSR, matrix);
    return finish_loan(context, borrow_rows(&input, block_size, order, row_start, column, value),
                       matrix);
}

kr_status kr_matrix_lend_ell(kr_layout *rows, kr_layout *columns, kr_array column, kr_array value,
                             const char *options, kr_matrix **matrix)
{
    kr_context *context = input_context(rows, columns);
    if (!context)
        return finish_loan(NULL, NULL, matrix);
    begin_call(context);
    struct input input = start_loan(rows, columns, options, FORMAT_ELL, matrix);
    return finish_loan(context, borrow_ell(&input, column, value), matrix);
}

kr_status kr_matrix_lend_dia(kr_layout *rows, kr_layout *columns, kr_array offset, kr_array value,
                             const char *options, kr_matrix **matrix)
{
    kr_context *context = input_context(rows, columns);
    if (!context)
        return finish_loan(NULL, NULL, matrix);
    begin_call(context);
    struct input input = start_loan(rows, columns, options, FORMAT_DIA, matrix);
    return finish_loan(context, borrow_dia(&input, offset, value), matrix);
}

static void refresh_ghost_block(kr_matrix *matrix)
{
    if (!matrix->ghost)
        return;
    scalar *values = lent_ghost_values(matrix->local, matrix->ghost->pattern, matrix->boundary_row);
    block_set_values(matrix->ghost, values);
    device_release(matrix->device, values);
}

kr_status kr_matrix_values_changed(kr_matrix *matrix)
{
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    begin_call(matrix->context);
    if (matrix->local->lent) {
        block_forget_values(matrix->local);
        check_lent_values(matrix->local, matrix->rows->first);
        refresh_ghost_block(matrix);
        matrix->version++;
    } else {
        set_error(matrix->context, KR_ERROR_ARGUMENT,
                  "this matrix has its own copy of the values; use kr_matrix_set_values");
    }
    return end_call(matrix->context);
}
