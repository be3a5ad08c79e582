/* The life of a matrix. */
#include "base/dist/matrix.h"

#include "base/dist/split_kernels.h"
#include "base/types.h"

#include <inttypes.h>
#include <stdlib.h>

const struct option matrix_options[] = {
    {"format", OPTION_CHOICE, offsetof(struct matrix_settings, format), "auto",
     .name_of = format_name, .help = "how each rank stores its diagonal block"},
    {"index_base", OPTION_INTEGER, offsetof(struct matrix_settings, index_base), "0", 0, 1,
     .help = "the first index in the arrays passed", .describes_input = true},
    {0}};

static void split_blocks(kr_matrix *matrix, struct local_rows input, int format)
{
    struct device *device = matrix->device;
    size_t size = kr_type_size(matrix->type);
    int64_t rows = matrix->rows->local_size;
    int64_t *own_start = device_allocate(device, rows + 1, sizeof *own_start);
    int64_t *boundary_before = device_allocate(device, rows + 1, sizeof *boundary_before);
    run_index(count_own_entries, device, over(rows), input.pattern->rows,
              (int32_t)matrix->columns->local_size, own_start, boundary_before);
    int64_t own_entries = device_scan(device, own_start, rows);
    int64_t ghost_entries = input.pattern->entries - own_entries;
    int64_t boundary_rows = device_scan(device, boundary_before, rows);

    struct pattern *own =
        pattern_create(device, rows, matrix->columns->local_size, own_start, own_entries);
    struct pattern *ghost =
        pattern_create(device, boundary_rows, input.ghosts,
                       device_zeros(device, boundary_rows + 1, sizeof(int64_t)), ghost_entries);
    scalar *own_values = device_allocate(device, own_entries, size);
    scalar *ghost_values = device_allocate(device, ghost_entries, size);
    matrix->boundary_row = device_allocate(device, boundary_rows, sizeof *matrix->boundary_row);
    matrix->boundary_vector = device_allocate(device, boundary_rows, size);
    if (own && ghost)
        run(split_entries, device, matrix->type, over_pattern(input.pattern), input.pattern->rows,
            own->rows, ghost->rows, boundary_before, matrix->boundary_row, input.values, own_values,
            ghost_values);
    device_release(device, boundary_before);
    matrix->local = block_create(own, matrix->type, own_values, format);
    matrix->ghost = block_create(ghost, matrix->type, ghost_values, FORMAT_CSR);
    device_release(device, ghost_values);
    device_release(device, own_values);
    pattern_release(ghost);
    pattern_release(own);
}

kr_matrix *matrix_create(kr_layout *rows, kr_layout *columns, struct device *device, kr_type type,
                         struct local_rows input, int format)
{
    kr_context *context = rows->context;
    kr_matrix *matrix = host_allocate(context, 1, sizeof *matrix);
    if (!all_well(context) || !matrix) {
        device_release(device, input.ghost_index);
        free(matrix);
        return NULL;
    }
    enum { ENTRIES, GHOSTS, TOTALS };
    int64_t totals[TOTALS] = {input.pattern->entries, input.ghosts};
    reduce_integers(context, totals, TOTALS, MPI_SUM);
    *matrix = (kr_matrix){.references = 1,
                          .context = context,
                          .device = device,
                          .type = type,
                          .rows = layout_retain(rows),
                          .columns = layout_retain(columns),
                          .nonzeros = totals[ENTRIES]};
    if (totals[GHOSTS] > 0) {
        split_blocks(matrix, input, format);
        matrix->halo = halo_create(columns, device, type, input.ghost_index, input.ghosts);
    } else {
        matrix->local = block_create(input.pattern, type, input.values, format);
        device_release(device, input.ghost_index);
    }
    if (all_well(context))
        return matrix;
    kr_matrix_destroy(matrix);
    return NULL;
}

kr_matrix *matrix_retain(kr_matrix *matrix)
{
    matrix->references++;
    return matrix;
}

void kr_matrix_destroy(kr_matrix *matrix)
{
    if (!matrix || --matrix->references > 0)
        return;
    halo_destroy(matrix->halo);
    device_release(matrix->device, matrix->boundary_vector);
    device_release(matrix->device, matrix->boundary_row);
    block_destroy(matrix->ghost);
    block_destroy(matrix->local);
    kr_layout_destroy(matrix->columns);
    kr_layout_destroy(matrix->rows);
    free(matrix);
}

kr_matrix_info kr_matrix_describe(const kr_matrix *matrix)
{
    if (!matrix)
        return (kr_matrix_info){.backend = "", .format = ""};
    const struct block *ghost = matrix->ghost;
    int64_t boundary_size = (int64_t)(sizeof(int32_t) + kr_type_size(matrix->type));
    return (kr_matrix_info){
        .rows = matrix->rows->global_size,
        .columns = matrix->columns->global_size,
        .nonzeros = matrix->nonzeros,
        .local_rows = matrix->rows->local_size,
        .local_columns = matrix->columns->local_size,
        .local_nonzeros = matrix->local->pattern->entries + (ghost ? ghost->pattern->entries : 0),
        .bytes = block_bytes(matrix->local) + block_bytes(ghost) + halo_bytes(matrix->halo) +
                 (ghost ? ghost->pattern->rows.count * boundary_size : 0),
        .type = matrix->type,
        .memory = matrix->device->backend->memory,
        .backend = matrix->device->backend->name,
        .format = matrix->local->format->name,
        .half_stored = matrix->local->half_stored};
}

bool require_square(const kr_matrix *matrix, const char *user)
{
    if (matrix->rows->global_size != matrix->columns->global_size)
        set_error(matrix->context, KR_ERROR_ARGUMENT,
                  "%s needs a square matrix, and this one is %" PRId64 " x %" PRId64, user,
                  matrix->rows->global_size, matrix->columns->global_size);
    else if (!layouts_match(matrix->rows, matrix->columns))
        set_error(matrix->context, KR_ERROR_ARGUMENT,
                  "%s needs the matrix's rows and columns to have the same layout", user);
    return !failed(matrix->context);
}

real *matrix_row_maxima(kr_matrix *matrix)
{
    real *largest = device_zeros(matrix->device, matrix->rows->local_size,
                                 kr_type_size(real_type(matrix->type)));
    block_row_maxima(matrix->local, NULL, largest);
    if (matrix->ghost)
        block_row_maxima(matrix->ghost, matrix->boundary_row, largest);
    return largest;
}
