/* A matrix's diagonal, and its scaling by diagonal matrices. */
#include "base/algebra/diagonals_kernels.h"
#include "base/algebra/local_rows.h"
#include "base/array.h"

#include <inttypes.h>

kr_status kr_matrix_get_diagonal(kr_matrix *matrix, kr_array diagonal)
{
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    kr_context *context = matrix->context;
    begin_call(context);
    if (matrix->rows->index || matrix->columns->index)
        require_square(matrix, "with a listed layout, the diagonal");
    if (!check_vectors(context, diagonal, "diagonal", matrix->type, matrix->rows->local_size, 1,
                       "this rank's number of rows"))
        return end_call(context);
    struct staged to = stage(matrix->device, diagonal, WRITE);
    struct local_rows rows = matrix_hold_rows(matrix);
    if (rows.pattern)
        run(find_diagonal, matrix->device, matrix->type, over(diagonal.rows), rows.pattern->rows,
            rows.values, matrix->rows->first, matrix->columns->first, rows.ghost_index, rows.ghosts,
            to.vectors.data);
    matrix_drop_rows(matrix, &rows);
    unstage(&to);
    return end_call(context);
}

/* A new array of the scaled values. */
static scalar *scaled_values(kr_matrix *matrix, struct scalings by)
{
    struct device *device = matrix->device;
    struct local_rows rows = matrix_hold_rows(matrix);
    int64_t *slot = findings_create(device, 1);
    scalar *values = NULL;
    if (rows.pattern) {
        values = device_allocate(device, rows.pattern->entries, kr_type_size(matrix->type));
        run(scale_entries, device, matrix->type, over_pattern(rows.pattern), rows.pattern->rows,
            rows.values, by, values, slot);
    }
    matrix_drop_rows(matrix, &rows);
    int64_t row = NOT_FOUND;
    findings_collect(device, slot, 1, &row);
    if (row != NOT_FOUND)
        set_error(matrix->context, KR_ERROR_ARGUMENT,
                  "scaling would leave NaN or Inf in row %" PRId64
                  ", counting from 1, so the matrix is unchanged; check left and right",
                  layout_number(matrix->rows, row));
    return values;
}

static void scale_matrix(kr_matrix *matrix, kr_array left, kr_array right)
{
    struct staged by_row = stage(matrix->device, left, READ);
    struct staged by_column = stage(matrix->device, right, READ);
    if (matrix->halo && right.columns > 0) {
        halo_begin(matrix->halo, by_column.vectors.data);
        halo_end(matrix->halo);
    }
    scalar *values =
        scaled_values(matrix, (struct scalings){left.columns > 0, right.columns > 0,
                                                by_row.vectors.data, by_column.vectors.data,
                                                matrix->halo ? matrix->halo->ghosts : NULL,
                                                matrix->columns->local_size});
    unstage(&by_column);
    unstage(&by_row);
    matrix_set_rows(matrix, values);
    device_release(matrix->device, values);
}

kr_status kr_matrix_scale(kr_matrix *matrix, kr_array left, kr_array right)
{
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    kr_context *context = matrix->context;
    begin_call(context);
    require_own_values(matrix->local);
    if (matrix->dirichlet)
        set_error(context, KR_ERROR_ARGUMENT,
                  "the matrix has Dirichlet rows, which scaling would not keep; scale a copy from "
                  "kr_matrix_convert");
    if (left.columns != 0)
        check_vectors(context, left, "left", matrix->type, matrix->rows->local_size, 1,
                      "this rank's number of rows");
    if (right.columns != 0)
        check_vectors(context, right, "right", matrix->type, matrix->columns->local_size, 1,
                      "this rank's number of columns");
    if (!same_on_all_ranks(context, 2 * (left.columns != 0) + (right.columns != 0)) &&
        all_well(context))
        set_error(context, KR_ERROR_ARGUMENT, "left or right is given on some ranks only");
    if (all_well(context))
        scale_matrix(matrix, left, right);
    return end_call(context);
}
