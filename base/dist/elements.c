/* Makes a matrix from the matrices of many elements of one shape, by way of triplets. */
#include "base/dist/triplet_kernels.h"
#include "base/dist/triplets.h"
#include "base/types.h"

#include <inttypes.h>

struct element_shape {
    int64_t rows, columns;
};

void name_element_index(char *name, size_t size, bool is_row, int64_t place, int64_t element)
{
    snprintf(name, size, "%s[%" PRId64 "] of element %" PRId64, is_row ? "row" : "column", place,
             element);
}

static void name_expanded_index(const struct triplets *self, int64_t k, bool is_row, char *name,
                                size_t size)
{
    const struct element_shape *shape = self->source;
    name_element_index(name, size, is_row,
                       is_row ? k / shape->columns % shape->rows : k % shape->columns,
                       k / (shape->rows * shape->columns));
}

/* A new array with an index for each of the `size` entries of each element. */
static kr_array expand(struct device *device, kr_array index, int64_t size, int64_t repeat)
{
    int64_t count = size * index.columns;
    void *expanded = device_allocate(device, count, kr_type_size(index.type));
    struct staged staged = stage(device, index, READ);
    run_index(expand_elements, device, over(count), staged_indices(staged, 0),
              staged.vectors.column_stride, size, repeat, index.rows, expanded);
    unstage(&staged);
    return kr_view_as(index.type, expanded, count, 1, 1, count);
}

static kr_matrix *import_elements(const struct input *input, kr_array row, kr_array column,
                                  kr_array value)
{
    struct element_shape shape = {row.rows, column.rows};
    int64_t size = shape.rows * shape.columns;
    struct triplets triplets = {expand(input->device, row, size, shape.columns),
                                expand(input->device, column, size, 1), value, name_expanded_index,
                                &shape};
    kr_matrix *matrix = matrix_from_triplets(input, &triplets);
    device_release(input->device, triplets.column.data);
    device_release(input->device, triplets.row.data);
    return matrix;
}

/* Returns the number of values that the elements have. */
static int64_t check_elements(kr_context *context, kr_array row, kr_array column)
{
    int64_t count = 0;
    if (!check_array(context, row, "row") || !check_array(context, column, "column"))
        return 0;
    if (!is_index_type(row.type) || !is_index_type(column.type))
        set_error(context, KR_ERROR_ARGUMENT, "row and column must hold int32_t or int64_t");
    else if (row.columns != column.columns)
        set_error(context, KR_ERROR_ARGUMENT,
                  "row and column need a column for each element, but they have %" PRId64
                  " and %" PRId64,
                  row.columns, column.columns);
    else if (__builtin_mul_overflow(row.rows, column.rows, &count) ||
             __builtin_mul_overflow(count, row.columns, &count))
        set_error(context, KR_ERROR_ARGUMENT, "the elements have more than 2^63 entries");
    return count;
}

kr_status kr_matrix_from_elements(kr_layout *rows, kr_layout *columns, kr_array row,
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
    int64_t count = check_elements(context, row, column);
    if (input_take_values(&input, value, count, "the number of entries in the elements") && matrix)
        *matrix = import_elements(&input, row, column, value);
    return end_call(context);
}
