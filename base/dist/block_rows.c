/* Makes a matrix from a caller's BSR arrays, by way of CSR. */
#include "base/dist/block_rows_kernels.h"
#include "base/dist/import.h"
#include "base/dist/values.h"
#include "base/formats/loan.h"

#include <inttypes.h>

int64_t check_block_rows(struct input *input, int size, kr_order order, kr_array row_start,
                         kr_array column)
{
    kr_context *context = input->rows->context;
    int64_t rows = input->rows->local_size;
    check_indices(context, row_start, "row_start");
    check_indices(context, column, "column");
    if (size < 1 || size > LARGEST_BLOCK_SIZE || (unsigned)order > KR_BY_COLUMNS)
        set_error(context, KR_ERROR_ARGUMENT,
                  "the block size must be in 1..%d, and the order a kr_order", LARGEST_BLOCK_SIZE);
    else if (input->settings.block_size != AUTOMATIC && input->settings.block_size != size)
        set_error(context, KR_ERROR_OPTION, "block_size=%d, but the blocks given are %d x %d",
                  input->settings.block_size, size, size);
    else if (!failed(context))
        check_block_size(context, size, rows, input->columns->local_size);
    if (!same_on_all_ranks(context, size) && all_well(context))
        set_error(context, KR_ERROR_ARGUMENT, "the block size differs between ranks");
    if (failed(context))
        return 0;
    if (row_start.rows != rows / size + 1 && (row_start.rows > 0 || rows > 0))
        set_error(context, KR_ERROR_ARGUMENT,
                  "row_start has %" PRId64 " elements, but %" PRId64
                  " %srows need one more than that",
                  row_start.rows, rows / size, size > 1 ? "block " : "");
    input->settings.block_size = size;
    return column.rows * size * size;
}

static void check_values(const struct input *input, const scalar *values, int64_t count)
{
    int64_t k = first_not_finite(input->device, input->type, values, count);
    if (k != NOT_FOUND)
        set_error(input->rows->context, KR_ERROR_ARGUMENT, "value[%" PRId64 "] is NaN or infinite",
                  k);
}

/* New values will come in the order of the blocks. */
static void feed_from_blocks(kr_matrix *matrix, const int64_t *source, int64_t room)
{
    struct feed *feed = &matrix->feed;
    struct positions before = feed->map.source;
    if (!before.data) {
        bool is_wide = feed->given > UINT32_MAX;
        feed->map.source =
            (struct positions){device_allocate(matrix->device, feed->given,
                                               is_wide ? sizeof(int64_t) : sizeof(uint32_t)),
                               is_wide};
    }
    run_index(redirect_sources, matrix->device, over(feed->given), source, before,
              feed->map.source);
    feed->unused = room - feed->given;
}

static kr_matrix *import_bsr(const struct input *input, kr_order order, kr_array row_start,
                             kr_array column, kr_array value)
{
    struct device *device = input->device;
    int size = input->settings.block_size;
    int base = input->settings.index_base;
    int64_t rows = input->rows->local_size;
    int64_t room = value.rows;
    int64_t *block_start = checked_row_starts(input, row_start, rows / size, column.rows);
    column.rows = device_read_int64(device, block_start, rows / size);
    int64_t entries = value.rows = column.rows * size * size;
    struct staged columns = stage(device, column, READ);
    struct staged values = stage(device, value, READ);
    column.data = columns.vectors.data;
    check_index_range(device, column, base, base, input->columns->index_limit / size + base);
    check_values(input, values.vectors.data, entries);

    int64_t *start = device_allocate(device, rows + 1, sizeof *start);
    int64_t *index = device_allocate(device, entries, sizeof *index);
    int64_t *source = device_allocate(device, entries, sizeof *source);
    run_index(expand_blocks, device, over_rows(device, rows + 1, entries), rows, size,
              order == KR_BY_COLUMNS, block_start, staged_indices(columns, base), start, index,
              source);
    scalar *by_rows =
        map_values(device, input->type, (struct entry_map){entries, source}, values.vectors.data);
    unstage(&values);
    unstage(&columns);
    device_release(device, block_start);

    kr_matrix *matrix = NULL;
    if (all_well(device->context))
        matrix = import_csr(input, kr_view(start, rows + 1), kr_view(index, entries),
                            kr_view_as(input->type, by_rows, entries, 1, 1, entries));
    device_release(device, by_rows);
    device_release(device, index);
    device_release(device, start);
    if (matrix)
        feed_from_blocks(matrix, source, room);
    device_release(device, source);
    if (all_well(device->context))
        return matrix;
    kr_matrix_destroy(matrix);
    return NULL;
}

kr_status kr_matrix_from_bsr(kr_layout *rows, kr_layout *columns, int block_size, kr_order order,
                             kr_array row_start, kr_array column, kr_array value,
                             const char *options, kr_matrix **matrix)
{
    if (matrix)
        *matrix = NULL;
    kr_context *context = input_context(rows, columns);
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_call(context);
    require_argument(context, matrix, "matrix");
    struct input input = input_start(rows, columns, options);
    int64_t values = check_block_rows(&input, block_size, order, row_start, column);
    if (input_take_values(&input, value, values, "the size of the blocks in column") && matrix)
        *matrix = import_bsr(&input, order, row_start, column, value);
    return end_call(context);
}
