/* New values on an old pattern. They are checked on all ranks before any is stored. */
#include "base/dist/values.h"

#include "base/array.h"
#include "base/dist/dirichlet.h"
#include "base/types.h"
#include "base/vector_kernels.h"

#include <inttypes.h>

int64_t first_not_finite(struct device *device, kr_type type, const scalar *values, int64_t count)
{
    int64_t first = NOT_FOUND;
    int64_t *slot = findings_create(device, 1);
    run(find_not_finite, device, type, over(count), values, slot);
    findings_collect(device, slot, 1, &first);
    return first;
}

static int64_t *clear_findings(kr_matrix *matrix)
{
    struct device *device = matrix->device;
    if (!matrix->refill.found)
        matrix->refill.found = device_allocate(device, VALUE_FINDINGS, sizeof(int64_t));
    device_set_bytes(device, matrix->refill.found, NOT_FOUND & 0xff, VALUE_FINDINGS,
                     sizeof(int64_t));
    return matrix->refill.found;
}

/* Values that are the own block's entries as they stand are inspected and stored from where they
 * lie. Any others are written to the drafts, with the Dirichlet rows imposed. */
static void propose(kr_matrix *matrix, const scalar *given, bool as_given, int64_t *found)
{
    struct drafts drafts = {0};
    if (!as_given)
        drafts = (struct drafts){block_draft(matrix->local), block_draft(matrix->ghost)};
    feed_values(&matrix->feed, matrix->device, matrix->type, given, drafts,
                found + VALUE_NOT_FINITE);
    dirichlet_cut(matrix, matrix->dirichlet, drafts);
    if (as_given)
        block_inspect_values(matrix->local, given, found);
    else
        block_inspect_draft(matrix->local, found);
}

static void raise_version(kr_matrix *matrix)
{
    matrix->version++;
    dirichlet_commit(matrix);
}

void matrix_store_values(kr_matrix *matrix, const scalar *values)
{
    block_set_values(matrix->local, values);
    if (matrix->ghost)
        block_set_values(matrix->ghost,
                         offset_by(values, matrix->type, matrix->local->pattern->entries));
    raise_version(matrix);
}

static void accept(kr_matrix *matrix, const scalar *given, bool as_given, bool symmetry_lost)
{
    if (as_given)
        block_store_values(matrix->local, given, symmetry_lost);
    else
        block_accept_draft(matrix->local, symmetry_lost);
    if (matrix->ghost && !as_given)
        block_accept_draft(matrix->ghost, false);
    raise_version(matrix);
}

/* Returns the number of the first row with a value that is not finite, or NOT_FOUND. In that case,
 * or after a failure on any rank, nothing is stored. */
static int64_t take_values(kr_matrix *matrix, const scalar *given)
{
    enum { FAILED = -1 };
    kr_context *context = matrix->context;
    bool as_given = feed_is_direct(&matrix->feed) && !matrix->dirichlet;
    int64_t *slots = clear_findings(matrix);
    propose(matrix, given, as_given, slots);
    int64_t found[VALUE_FINDINGS];
    device_download(matrix->device, found, slots, VALUE_FINDINGS, sizeof *found);
    int64_t row = failed(context) ? FAILED : NOT_FOUND;
    if (!failed(context) && found[VALUE_NOT_FINITE] != NOT_FOUND)
        row = layout_number(matrix->rows, matrix_row_of_entry(matrix, found[VALUE_NOT_FINITE]));
    reduce_integers(context, &row, 1, MPI_MIN);
    if (row == NOT_FOUND)
        accept(matrix, given, as_given, found[SYMMETRY_LOST] != NOT_FOUND);
    return row == NOT_FOUND || !all_well(context) ? NOT_FOUND : row;
}

void matrix_set_values(kr_matrix *matrix, const scalar *given)
{
    int64_t row = take_values(matrix, given);
    if (row != NOT_FOUND)
        set_error(matrix->context, KR_ERROR_ARGUMENT,
                  "a new value in row %" PRId64
                  ", counting from 1, is NaN or infinite; the matrix keeps its old values",
                  row);
    all_well(matrix->context);
}

/* ---- The public call ---- */

static void refuse_values(kr_matrix *matrix, const scalar *given, int64_t row)
{
    kr_context *context = matrix->context;
    int64_t k = first_not_finite(matrix->device, matrix->type, given, matrix->feed.given);
    if (k != NOT_FOUND)
        set_error(context, KR_ERROR_ARGUMENT,
                  "value[%" PRId64 "] is NaN or infinite, and row %" PRId64
                  ", counting from 1, has such an entry; the matrix keeps its old values",
                  k, row);
    if (all_well(context))
        set_error(context, KR_ERROR_ARGUMENT,
                  "the sum of the duplicate entries in row %" PRId64
                  ", counting from 1, overflows; the matrix keeps its old values",
                  row);
}

/* Values that lie in other memory go through a buffer that the matrix keeps. */
static kr_array in_matrix_memory(kr_matrix *matrix, kr_array value)
{
    struct device *device = matrix->device;
    if (failed(matrix->context) || array_is_on_gpu(matrix->context, value) == is_queued(device))
        return value;
    if (!matrix->refill.given)
        matrix->refill.given = device_allocate(device, value.rows, kr_type_size(value.type));
    kr_array copy = kr_view_as(value.type, matrix->refill.given, value.rows, 1, 1, value.rows);
    array_copy(matrix->context, value, copy);
    return copy;
}

void matrix_take_array(kr_matrix *matrix, kr_array value)
{
    check_vectors(matrix->context, value, "value", matrix->type,
                  matrix->feed.given + matrix->feed.unused, 1,
                  "the number of values that the matrix was made from");
    value.rows = matrix->feed.given;
    struct staged staged = stage(matrix->device, in_matrix_memory(matrix, value), READ);
    int64_t row = take_values(matrix, staged.vectors.data);
    if (row != NOT_FOUND)
        refuse_values(matrix, staged.vectors.data, row);
    unstage(&staged);
}

kr_status kr_matrix_set_values(kr_matrix *matrix, kr_array value)
{
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    begin_call(matrix->context);
    require_own_values(matrix->local);
    matrix_take_array(matrix, value);
    return end_call(matrix->context);
}
