/* Makes a matrix from a caller's CSR arrays: checks them, numbers their columns and sorts them. */
#include "base/dist/import.h"

#include "base/dist/import_kernels.h"
#include "base/dist/merge.h"
#include "base/dist/values.h"

#include <inttypes.h>

static void refuse_row_start(struct device *device, struct indices row_start, int64_t row,
                             int64_t room)
{
    kr_context *context = device->context;
    int64_t start = given_index(device, row_start, row);
    int base = row_start.base;
    if (row == 0)
        set_error(context, KR_ERROR_ARGUMENT,
                  "row_start[0] is %" PRId64 ", but with index_base=%d it must be %d", start, base,
                  base);
    else if (start > room + base)
        set_error(context, KR_ERROR_ARGUMENT,
                  "row_start[%" PRId64 "] is %" PRId64 ", but column and value have only %" PRId64
                  " entries",
                  row, start, room);
    else
        set_error(context, KR_ERROR_ARGUMENT,
                  "row_start[%" PRId64 "] is %" PRId64 ", less than the one before it", row, start);
}

int64_t *checked_row_starts(const struct input *input, kr_array row_start, int64_t rows,
                            int64_t room)
{
    struct device *device = input->device;
    struct staged staged = stage(device, row_start, READ);
    struct indices given = staged_indices(staged, input->settings.index_base);
    int64_t *start = device_allocate(device, rows + 1, sizeof *start);
    int64_t *slot = findings_create(device, 1);
    int64_t bad_row = NOT_FOUND;
    device_set_bytes(device, start, 0, 1, sizeof *start);
    run_index(import_row_starts, device, over(row_start.rows), given, room, start, slot);
    findings_collect(device, slot, 1, &bad_row);
    if (bad_row != NOT_FOUND)
        refuse_row_start(device, given, bad_row, room);
    unstage(&staged);
    return start;
}

static struct ghosts read_columns(const struct input *input, struct pattern *pattern,
                                  const struct index_list *column)
{
    struct device *device = input->device;
    struct ghosts ghosts = {0};
    struct localized found =
        localize(input->columns, device, column->inner, column->count, pattern->rows.column);
    if (found.first_bad != NOT_FOUND)
        refuse_index(column, found.first_bad,
                     "column[%" PRId64 "], in row %" PRId64 " counting from 1,", found.first_bad,
                     layout_number(input->rows, row_of_entry(pattern, found.first_bad)));
    if (found.has_ghosts)
        ghosts = number_ghosts(input->columns, device,
                               (struct joined_indices){column->inner, column->count}, column->count,
                               pattern->rows.column);
    pattern->rows.columns += (int32_t)ghosts.count;
    return ghosts;
}

static void check_values(const struct input *input, const struct pattern *pattern,
                         struct indices column, const scalar *values)
{
    int64_t k = first_not_finite(input->device, input->type, values, pattern->entries);
    if (k != NOT_FOUND)
        set_error(input->rows->context, KR_ERROR_ARGUMENT,
                  "value[%" PRId64 "], in row %" PRId64 " and column %" PRId64
                  " counting from 1, is NaN or infinite",
                  k, layout_number(input->rows, row_of_entry(pattern, k)),
                  given_index(input->device, column, k) - column.base + 1);
}

kr_matrix *import_csr(const struct input *input, kr_array row_start, kr_array column,
                      kr_array value)
{
    int64_t rows = input->rows->local_size;
    int64_t *start = checked_row_starts(input, row_start, rows, column.rows);
    struct pattern *pattern = pattern_create(input->device, rows, input->columns->local_size, start,
                                             device_read_int64(input->device, start, rows));
    struct feed feed = {.given = pattern ? pattern->entries : 0};
    feed.unused = value.rows - feed.given;
    column.rows = value.rows = feed.given;

    struct index_list columns =
        index_list_open(input->columns, input->device, column, input->settings.index_base);
    struct staged values = stage(input->device, value, READ);
    struct ghosts ghosts = {0};
    if (pattern) {
        ghosts = read_columns(input, pattern, &columns);
        check_values(input, pattern, columns.given, values.vectors.data);
    }
    index_list_close(&columns);
    if (pattern)
        pattern = merge_rows(pattern, input->columns, ghosts, &feed.map);
    kr_matrix *matrix = input_finish(input, pattern, ghosts, feed, values.vectors.data);
    unstage(&values);
    return matrix;
}

kr_status kr_matrix_from_csr(kr_layout *rows, kr_layout *columns, kr_array row_start,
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
    check_indices(context, row_start, "row_start");
    check_indices(context, column, "column");
    if (rows && row_start.rows != rows->local_size + 1 &&
        (row_start.rows > 0 || rows->local_size > 0))
        set_error(context, KR_ERROR_ARGUMENT,
                  "row_start has %" PRId64 " elements, but %" PRId64
                  " rows need one more than that",
                  row_start.rows, rows->local_size);
    if (input_take_values(&input, value, column.rows, "the length of column") && matrix)
        *matrix = import_csr(&input, row_start, column, value);
    return end_call(context);
}
