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

static int64_t *read_row_starts(const struct input *input, kr_array row_start, int64_t rows,
                                int64_t room, int64_t *entries)
{
    struct device *device = input->device;
    struct staged staged = stage(device, row_start, READ);
    struct indices given = staged_indices(staged, input->settings.index_base);
    int64_t *start = device_allocate(device, rows + 1, sizeof *start);
    int64_t *slots = findings_create(device, ROW_START_FINDINGS);
    int64_t found[ROW_START_FINDINGS];
    if (row_start.rows == 0)
        device_set_bytes(device, start, 0, 1, sizeof *start);
    run_index(import_row_starts, device, over(row_start.rows), given, rows, room, start, slots);
    findings_collect(device, slots, ROW_START_FINDINGS, found);
    if (found[BAD_ROW_START] != NOT_FOUND)
        refuse_row_start(device, given, found[BAD_ROW_START], room);
    unstage(&staged);
    *entries = rows == 0 || failed(device->context) ? 0 : found[LAST_ROW_START];
    return start;
}

int64_t *checked_row_starts(const struct input *input, kr_array row_start, int64_t rows,
                            int64_t room)
{
    int64_t entries = 0;
    return read_row_starts(input, row_start, rows, room, &entries);
}

/* Looks again, for the first bad index or else the first bad value. */
static void refuse_entry(const struct input *input, struct pattern *pattern,
                         const struct index_list *column, const scalar *values)
{
    struct device *device = input->device;
    int64_t k = localize(input->columns, device, column->inner, column->count, pattern->rows.column)
                    .first_bad;
    if (k != NOT_FOUND) {
        refuse_index(column, k, "column[%" PRId64 "], in row %" PRId64 " counting from 1,", k,
                     layout_number(input->rows, row_of_entry(pattern, k)));
        return;
    }
    k = first_not_finite(device, input->type, values, pattern->entries);
    if (k != NOT_FOUND)
        set_error(input->rows->context, KR_ERROR_ARGUMENT,
                  "value[%" PRId64 "], in row %" PRId64 " and column %" PRId64
                  " counting from 1, is NaN or infinite",
                  k, layout_number(input->rows, row_of_entry(pattern, k)),
                  given_index(device, column->given, k) - column->given.base + 1);
}

/* Checks the entries and fills the pattern's columns. Returns whether the rows are in order. */
static bool read_entries(const struct input *input, struct pattern *pattern,
                         const struct index_list *column, const scalar *values,
                         struct ghosts *ghosts)
{
    struct device *device = input->device;
    const kr_layout *layout = input->columns;
    struct number found[IMPORT_SUMS];
    struct number *sums = device_allocate(device, IMPORT_SUMS, sizeof *sums);
    if (!sums)
        return true;
    run(import_entries, device, input->type, summing(over(column->count), sums), column->inner,
        values, layout->first, layout->local_size, layout->global_size, pattern->rows.column);
    run_index(count_first_descents, device,
              summing(over(pattern->rows.count), sums + FIRST_DESCENTS), column->inner,
              pattern->rows.start);
    device_download(device, found, sums, IMPORT_SUMS, sizeof *found);
    device_release(device, sums);
    if (found[FAULTS].re > 0)
        refuse_entry(input, pattern, column, values);
    if (found[FOREIGN_ENTRIES].re > 0)
        *ghosts =
            number_ghosts(layout, device, (struct joined_indices){column->inner, column->count},
                          column->count, pattern->rows.column);
    pattern->rows.columns += (int32_t)ghosts->count;
    return found[DESCENTS].re == found[FIRST_DESCENTS].re;
}

kr_matrix *import_csr(const struct input *input, kr_array row_start, kr_array column,
                      kr_array value)
{
    int64_t rows = input->rows->local_size;
    int64_t entries = 0;
    int64_t *start = read_row_starts(input, row_start, rows, column.rows, &entries);
    struct pattern *pattern =
        pattern_create(input->device, rows, input->columns->local_size, start, entries);
    struct feed feed = {.given = pattern ? pattern->entries : 0};
    feed.unused = value.rows - feed.given;
    column.rows = value.rows = feed.given;

    struct index_list columns =
        index_list_open(input->columns, input->device, column, input->settings.index_base);
    struct staged values = stage(input->device, value, READ);
    struct ghosts ghosts = {0};
    bool in_order =
        !pattern || read_entries(input, pattern, &columns, values.vectors.data, &ghosts);
    index_list_close(&columns);
    if (!in_order)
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
