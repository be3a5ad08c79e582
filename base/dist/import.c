/* Makes a matrix from a caller's CSR arrays: checks them, numbers their columns and sorts them. */
#include "base/array.h"
#include "base/dist/import_kernels.h"
#include "base/dist/matrix.h"
#include "base/types.h"
#include "base/vector_kernels.h"

#include <inttypes.h>

struct import {
    struct device *device;
    kr_layout *rows, *columns;
    kr_type type;
    struct indices row_start, column;
    int64_t room; /* the length of the entry arrays */
    struct local_rows result;
    scalar *sorted_values;
};

/* One of the caller's indices as it was given. */
static int64_t given_index(struct device *device, struct indices indices, int64_t k)
{
    if (indices.is_64_bit)
        return device_read_int64(device, indices.data, k);
    int32_t index = 0;
    device_download(device, &index, (const int32_t *)indices.data + k, 1, sizeof index);
    return index;
}

static int64_t row_number_of_entry(const struct import *import, int64_t entry)
{
    struct device *device = import->device;
    int64_t row = 0;
    int64_t *slot = findings_create(device, 1);
    run_index(find_row_of_entry, device, over(1), import->result.pattern->rows, entry, slot);
    findings_collect(device, slot, 1, &row);
    return layout_number(import->rows, row);
}

static void refuse_row_start(const struct import *import, int64_t row)
{
    kr_context *context = import->device->context;
    int64_t start = given_index(import->device, import->row_start, row);
    int base = import->row_start.base;
    if (row == 0)
        set_error(context, KR_ERROR_ARGUMENT,
                  "row_start[0] is %" PRId64 ", but with index_base=%d it must be %d", start, base,
                  base);
    else if (start > import->room + base)
        set_error(context, KR_ERROR_ARGUMENT,
                  "row_start[%" PRId64 "] is %" PRId64 ", but column and value have only %" PRId64
                  " entries",
                  row, start, import->room);
    else
        set_error(context, KR_ERROR_ARGUMENT,
                  "row_start[%" PRId64 "] is %" PRId64 ", less than the one before it", row, start);
}

static void read_row_starts(struct import *import)
{
    struct device *device = import->device;
    int64_t rows = import->rows->local_size;
    int64_t *start = device_allocate(device, rows + 1, sizeof *start);
    int64_t *slot = findings_create(device, 1);
    int64_t bad_row = NOT_FOUND;
    if (import->row_start.data)
        run_index(import_row_starts, device, over(rows + 1), import->row_start, import->room, start,
                  slot);
    else
        device_set_bytes(device, start, 0, 1, sizeof *start);
    findings_collect(device, slot, 1, &bad_row);
    if (bad_row != NOT_FOUND)
        refuse_row_start(import, bad_row);
    import->result.pattern = pattern_create(device, rows, import->columns->local_size, start,
                                            device_read_int64(device, start, rows));
}

static void refuse_entries(const struct import *import, const int64_t *found)
{
    kr_context *context = import->device->context;
    int64_t k = smaller(found[BAD_COLUMN], found[BAD_VALUE]);
    int64_t column = given_index(import->device, import->column, k);
    int64_t row = row_number_of_entry(import, k);
    int base = import->column.base;
    if (k == found[BAD_COLUMN])
        set_error(context, KR_ERROR_ARGUMENT,
                  "column[%" PRId64 "] is %" PRId64 ", in row %" PRId64
                  " counting from 1; with index_base=%d a column must be in %d..%" PRId64,
                  k, column, row, base, base, import->columns->global_size - 1 + base);
    else
        set_error(context, KR_ERROR_ARGUMENT,
                  "value[%" PRId64 "], in row %" PRId64 " and column %" PRId64
                  " counting from 1, is NaN or infinite",
                  k, row, column - base + 1);
}

static void number_ghost_columns(struct import *import)
{
    struct device *device = import->device;
    struct local_rows *result = &import->result;
    struct rows *rows = &result->pattern->rows;
    struct launch each_row = row_by_row(result->pattern, rows->count);
    int64_t *start = device_allocate(device, rows->count + 1, sizeof *start);
    run_index(list_ghost_entries, device, each_row, import->column, *rows, .start = start);
    int64_t count = device_scan(device, start, rows->count);
    uint64_t *column = device_allocate(device, count, sizeof *column);
    int64_t *entry = device_allocate(device, count, sizeof *entry);
    run_index(list_ghost_entries, device, each_row, import->column, *rows, start, column, entry);

    int64_t *rank = NULL;
    result->ghosts = sort_and_rank(device, column, entry, count,
                                   bits_below(import->columns->global_size), &rank);
    if (rows->columns + result->ghosts > MOST_LOCAL_SIZE)
        set_error(device->context, KR_ERROR_ARGUMENT,
                  "one rank's rows touch more than 2^31 columns; use more ranks");
    result->ghost_index = device_allocate(device, result->ghosts, sizeof *result->ghost_index);
    run_index(number_ghosts, device, over(count), column, entry, rank, *rows, result->ghost_index);
    if (!failed(device->context))
        rows->columns += (int32_t)result->ghosts;
    device_release(device, rank);
    device_release(device, entry);
    device_release(device, column);
    device_release(device, start);
}

/* Sorts rows that were in the order of their global columns, which costs far less than a sort. */
static struct pattern *move_ghosts_last(const struct import *import, struct entry_map *map)
{
    struct device *device = import->device;
    const struct pattern *from = import->result.pattern;
    int64_t rows = from->rows.count;
    int64_t *start = device_allocate(device, rows + 1, sizeof *start);
    device_copy(device, start, from->rows.start, rows + 1, sizeof *start);
    *map = (struct entry_map){from->entries,
                              device_allocate(device, from->entries, sizeof(int64_t)), NULL};
    struct pattern *sorted = pattern_create(device, rows, from->rows.columns, start, from->entries);
    if (sorted)
        run_index(rotate_ghosts, device, row_by_row(from, rows), from->rows,
                  (int32_t)import->columns->local_size, sorted->rows.column, map->source);
    return sorted;
}

static void refuse_overflowing_sums(const struct import *import)
{
    struct device *device = import->device;
    int64_t entry = NOT_FOUND;
    int64_t *slot = findings_create(device, 1);
    run(find_not_finite, device, import->type, over(import->result.pattern->entries),
        import->result.values, slot);
    findings_collect(device, slot, 1, &entry);
    if (entry != NOT_FOUND)
        set_error(device->context, KR_ERROR_ARGUMENT,
                  "the sum of the duplicate entries in row %" PRId64 ", counting from 1, overflows",
                  row_number_of_entry(import, entry));
}

static void sort_entries(struct import *import, bool sorted_globally)
{
    struct local_rows *result = &import->result;
    struct entry_map map;
    struct pattern *sorted =
        sorted_globally ? move_ghosts_last(import, &map) : pattern_sort(result->pattern, &map);
    pattern_release(result->pattern);
    result->pattern = sorted;
    result->values = import->sorted_values =
        map_values(import->device, import->type, map, result->values);
    if (sorted && map.group)
        refuse_overflowing_sums(import);
    entry_map_release(import->device, &map);
}

static void read_entries(struct import *import)
{
    struct device *device = import->device;
    const struct pattern *pattern = import->result.pattern;
    int64_t found[ENTRY_FINDINGS];
    int64_t *slots = findings_create(device, ENTRY_FINDINGS);
    run(import_entries, device, import->type, over_pattern(pattern), import->column,
        import->result.values, import->columns->first, import->columns->global_size, pattern->rows,
        slots);
    findings_collect(device, slots, ENTRY_FINDINGS, found);
    if (found[BAD_COLUMN] != NOT_FOUND || found[BAD_VALUE] != NOT_FOUND) {
        refuse_entries(import, found);
        return;
    }
    bool has_ghosts = found[GHOST_COLUMN] != NOT_FOUND;
    bool sorted = found[UNSORTED_ROW] == NOT_FOUND;
    if (has_ghosts)
        number_ghost_columns(import);
    if (!sorted || (has_ghosts && import->columns->first > 0))
        sort_entries(import, sorted);
}

static void check_indices(kr_context *context, kr_array array, const char *name)
{
    if (check_array(context, array, name) && (!is_index_type(array.type) || array.columns != 1))
        set_error(context, KR_ERROR_ARGUMENT, "%s must be one vector of int32_t or int64_t", name);
}

static void check_csr_arrays(const kr_layout *rows, kr_array row_start, kr_array column,
                             kr_array value)
{
    kr_context *context = rows->context;
    check_indices(context, row_start, "row_start");
    check_indices(context, column, "column");
    if (row_start.rows != rows->local_size + 1 && (row_start.rows > 0 || rows->local_size > 0))
        set_error(context, KR_ERROR_ARGUMENT,
                  "row_start has %" PRId64 " elements, but %" PRId64
                  " rows need one more than that",
                  row_start.rows, rows->local_size);
    if (!is_scalar_type(value.type))
        set_error(context, KR_ERROR_ARGUMENT, "value must be of a real or complex type");
    check_vectors(context, value, "value", value.type, column.rows, 1, "the length of column");
    if (!same_on_all_ranks(context, value.type) && all_well(context))
        set_error(context, KR_ERROR_ARGUMENT, "the type of value differs between ranks");
}

static kr_matrix *import_csr(kr_layout *rows, kr_layout *columns, struct device *device,
                             const kr_array arrays[3], struct matrix_settings settings)
{
    struct staged start = stage(device, arrays[0], READ);
    struct staged column = stage(device, arrays[1], READ);
    struct staged value = stage(device, arrays[2], READ);
    struct import import = {
        .device = device,
        .rows = rows,
        .columns = columns,
        .type = arrays[2].type,
        .row_start = {arrays[0].rows ? start.vectors.data : NULL, arrays[0].type == KR_INT64,
                      settings.index_base},
        .column = {column.vectors.data, arrays[1].type == KR_INT64, settings.index_base},
        .room = arrays[1].rows,
        .result.values = value.vectors.data};
    read_row_starts(&import);
    if (import.result.pattern)
        read_entries(&import);
    unstage(&start);
    unstage(&column);
    kr_matrix *matrix =
        matrix_create(rows, columns, device, import.type, import.result, settings.format);
    pattern_release(import.result.pattern);
    device_release(device, import.sorted_values);
    unstage(&value);
    return matrix;
}

kr_status kr_matrix_from_csr(kr_layout *rows, kr_layout *columns, kr_array row_start,
                             kr_array column, kr_array value, const char *options,
                             kr_matrix **matrix)
{
    if (matrix)
        *matrix = NULL;
    if (!rows)
        return KR_ERROR_ARGUMENT;
    kr_context *context = rows->context;
    begin_call(context);
    require_argument(context, matrix, "matrix");
    if (require_argument(context, columns, "columns") && columns->context != context)
        set_error(context, KR_ERROR_ARGUMENT, "rows and columns belong to different contexts");
    struct matrix_settings settings;
    struct options words = options_parse(context, options);
    options_read(&words, "", matrix_options, &settings);
    int backend = read_backend_option(&words);
    options_finish(&words);
    check_csr_arrays(rows, row_start, column, value);

    bool on_gpu = !failed(context) && array_is_on_gpu(context, value);
    struct device *device = choose_device(context, backend, value.rows, on_gpu);
    if (device && matrix)
        *matrix =
            import_csr(rows, columns, device, (kr_array[]){row_start, column, value}, settings);
    return end_call(context);
}
