/* A matrix in another form: as CSR arrays, or in another format or back end. */
#include "base/algebra/convert.h"

#include "base/algebra/convert_kernels.h"
#include "base/algebra/ghosts.h"
#include "base/algebra/local_rows.h"
#include "base/array.h"
#include "base/dist/indices.h"
#include "base/types.h"

#include <inttypes.h>

/* ---- To CSR arrays ---- */

enum { ROW_START, COLUMN, VALUE, CSR_ARRAYS };

static const char *const array_names[CSR_ARRAYS] = {"row_start", "column", "value"};

const struct option export_options[] = {{"index_base", OPTION_INTEGER, 0, "0", 0, 1,
                                         .help = "the first index in the arrays filled",
                                         .describes_input = true},
                                        {0}};

/* The first `length` elements of an output, or an empty view if it is not wanted. */
static kr_array checked_output(kr_context *context, kr_array array, const char *name,
                               int64_t length)
{
    if (array.columns == 0 || !check_array(context, array, name))
        return (kr_array){0};
    if (array.columns != 1 || array.rows < length)
        set_error(context, KR_ERROR_ARGUMENT,
                  "%s is %" PRId64 " x %" PRId64 ", but must be one vector of at least %" PRId64
                  " elements; kr_matrix_describe gives the sizes",
                  name, array.rows, array.columns, length);
    array.rows = length;
    return array;
}

static void check_index_output(kr_context *context, kr_array array, const char *name,
                               int64_t largest)
{
    if (array.columns > 0 && !is_index_type(array.type))
        set_error(context, KR_ERROR_ARGUMENT, "%s must be a vector of int32_t or int64_t", name);
    else if (array.type == KR_INT32 && largest > INT32_MAX)
        set_error(context, KR_ERROR_ARGUMENT,
                  "%s must hold indices up to %" PRId64 "; pass an array of int64_t", name,
                  largest);
}

static void check_outputs(const kr_matrix *matrix, kr_array *arrays, int base)
{
    kr_context *context = matrix->context;
    int64_t entries = kr_matrix_describe(matrix).local_nonzeros;
    for (int i = 0; i < CSR_ARRAYS; i++)
        arrays[i] = checked_output(context, arrays[i], array_names[i],
                                   i == ROW_START ? matrix->rows->local_size + 1 : entries);
    check_index_output(context, arrays[ROW_START], "row_start", entries + base);
    check_index_output(context, arrays[COLUMN], "column", matrix->columns->index_limit - 1 + base);
    if (arrays[VALUE].columns > 0)
        check_vectors(context, arrays[VALUE], "value", matrix->type, entries, 1, "the entry count");
    for (int i = 0; i < CSR_ARRAYS && !failed(context); i++)
        if (arrays_overlap(arrays[i], arrays[(i + 1) % CSR_ARRAYS]))
            set_error(context, KR_ERROR_ARGUMENT, "%s and %s overlap", array_names[i],
                      array_names[(i + 1) % CSR_ARRAYS]);
}

static struct exported_indices as_indices(struct staged staged, int base)
{
    return (struct exported_indices){staged.vectors.data, staged.original.type == KR_INT64, base};
}

/* The same rows with every column a ghost, whose index is the user's. Collective. */
static struct local_rows in_given_numbering(kr_matrix *matrix, struct local_rows rows)
{
    struct device *device = matrix->device;
    kr_layout *layout = matrix->columns;
    int64_t columns = layout->local_size + rows.ghosts;
    int64_t *index = device_allocate(device, columns, sizeof *index);
    run_index(list_global_columns, device, over(columns), layout->first, layout->local_size,
              rows.ghost_index, index);
    indices_to_given(layout, device, index, columns);
    struct local_rows given = {.ghost_index = copy_ghosts(device, index, columns),
                               .ghosts = columns};
    device_sort(device, (uint64_t *)given.ghost_index, NULL, columns,
                bits_below(layout->index_limit));
    rows.ghost_index = index;
    rows.ghosts = columns;
    struct pattern *unsorted = rows.pattern ? widen_pattern(rows, given, 0, 0) : NULL;
    if (unsorted) {
        struct entry_map map;
        given.pattern = pattern_sort(unsorted, &map);
        given.values = map_values(device, matrix->type, map, rows.values);
        entry_map_release(device, &map);
    }
    pattern_release(unsorted);
    device_release(device, index);
    return given;
}

static void export_rows(const kr_matrix *matrix, struct local_rows rows, const kr_array *arrays,
                        int base)
{
    if (!rows.pattern)
        return;
    struct device *device = matrix->device;
    struct rows from = rows.pattern->rows;
    struct staged to[CSR_ARRAYS];
    for (int i = 0; i < CSR_ARRAYS; i++)
        to[i] = stage(device, arrays[i], WRITE);
    run_index(export_row_starts, device, over(arrays[ROW_START].rows), from.start,
              as_indices(to[ROW_START], base));
    run(export_entries, device, matrix->type, over_pattern(rows.pattern), from, rows.values,
        matrix->columns->first, from.columns - rows.ghosts, rows.ghost_index,
        as_indices(to[COLUMN], base), to[VALUE].vectors.data);
    for (int i = 0; i < CSR_ARRAYS; i++)
        unstage(&to[i]);
}

void matrix_export_csr(kr_matrix *matrix, const kr_array arrays[3], int base)
{
    struct local_rows rows = matrix_hold_rows(matrix);
    if (matrix->columns->index) {
        struct local_rows given = in_given_numbering(matrix, rows);
        export_rows(matrix, given, arrays, base);
        local_rows_release(matrix->device, &given);
    } else {
        export_rows(matrix, rows, arrays, base);
    }
    matrix_drop_rows(matrix, &rows);
}

kr_status kr_matrix_get_csr(kr_matrix *matrix, kr_array row_start, kr_array column, kr_array value,
                            const char *options)
{
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    kr_context *context = matrix->context;
    begin_call(context);
    int base = 0;
    struct options words = options_parse(context, options);
    options_read(&words, "", export_options, &base);
    options_finish(&words);
    kr_array arrays[CSR_ARRAYS] = {row_start, column, value};
    check_outputs(matrix, arrays, base);
    if (all_well(context))
        matrix_export_csr(matrix, arrays, base);
    return end_call(context);
}

/* ---- To another format or back end ---- */

static void transfer(struct device *target, void *to, struct device *source, const void *from,
                     int64_t count, size_t size)
{
    if (target == source)
        device_copy(target, to, from, count, size);
    else if (is_queued(target))
        device_upload(target, to, from, count, size);
    else
        device_download(source, to, from, count, size);
}

static void *copy_on(struct device *target, struct device *source, const void *from, int64_t count,
                     size_t size)
{
    void *copy = device_allocate(target, count, size);
    transfer(target, copy, source, from, count, size);
    return copy;
}

static struct local_rows rows_on(struct device *target, kr_type type, struct local_rows rows)
{
    if (!rows.pattern)
        return (struct local_rows){0};
    struct device *source = rows.pattern->device;
    struct rows from = rows.pattern->rows;
    int64_t entries = rows.pattern->entries;
    int64_t *start = copy_on(target, source, from.start, from.count + 1, sizeof *start);
    struct pattern *pattern = pattern_create(target, from.count, from.columns, start, entries);
    if (pattern)
        transfer(target, pattern->rows.column, source, from.column, entries, sizeof *from.column);
    return (struct local_rows){
        pattern, copy_on(target, source, rows.values, entries, kr_type_size(type)),
        copy_on(target, source, rows.ghost_index, rows.ghosts, sizeof(int64_t)),
        .ghosts = rows.ghosts};
}

/* Collective. NULL on all ranks if one has no room for them. */
static kr_matrix *with_modes_of(const kr_matrix *matrix, kr_matrix *converted)
{
    if (!converted || !matrix->modes)
        return converted;
    converted->modes =
        copy_on(converted->device, matrix->device, matrix->modes,
                matrix->mode_count * matrix->rows->local_size, kr_type_size(matrix->type));
    converted->mode_count = matrix->mode_count;
    converted->node_size = matrix->node_size;
    if (all_well(matrix->context))
        return converted;
    kr_matrix_destroy(converted);
    return NULL;
}

static kr_matrix *convert(kr_matrix *matrix, struct device *target, struct matrix_settings settings)
{
    bool moves = target != matrix->device;
    struct local_rows rows = matrix_hold_rows(matrix);
    struct local_rows moved = moves ? rows_on(target, matrix->type, rows) : (struct local_rows){0};
    struct local_rows input = moves ? moved : rows;
    input.block_size = settings.block_size;
    if (settings.block_size == AUTOMATIC && matrix->local->block_size > 1)
        input.block_size = matrix->local->block_size;
    kr_matrix *converted = matrix_from_rows(matrix->rows, matrix->columns, target, matrix->type,
                                            input, settings.format);
    local_rows_release(target, &moved);
    matrix_drop_rows(matrix, &rows);
    return with_modes_of(matrix, converted);
}

kr_status kr_matrix_convert(kr_matrix *matrix, const char *options, kr_matrix **converted)
{
    if (converted)
        *converted = NULL;
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    kr_context *context = matrix->context;
    begin_call(context);
    require_argument(context, converted, "converted");
    struct matrix_settings settings;
    struct options words = options_parse(context, options);
    options_read(&words, "", matrix_options, &settings);
    int backend = read_backend_option(&words);
    options_finish(&words);
    struct device *target =
        backend == AUTOMATIC ? matrix->device : context_device(context, backend);
    if (all_well(context) && converted)
        *converted = convert(matrix, target, settings);
    return end_call(context);
}
