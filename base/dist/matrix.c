/* The life of a matrix. */
#include "base/dist/matrix.h"

#include "base/dist/dirichlet.h"
#include "base/dist/indices.h"
#include "base/dist/merge.h"
#include "base/dist/split_kernels.h"
#include "base/types.h"

#include <inttypes.h>
#include <stdlib.h>

const struct option matrix_options[] = {
    {"format", OPTION_CHOICE, offsetof(struct matrix_settings, format), "auto",
     .name_of = format_name, .help = "how each rank stores its diagonal block"},
    {"index_base", OPTION_INTEGER, offsetof(struct matrix_settings, index_base), "0", 0, 1,
     .help = "the first index in the arrays passed", .describes_input = true},
    {"block_size", OPTION_INTEGER, offsetof(struct matrix_settings, block_size), "auto", 1,
     LARGEST_BLOCK_SIZE,
     .help = "the side of the matrix's dense blocks; above 1 it makes format=auto choose bsr"},
    {0}};

struct patterns {
    struct pattern *own, *ghost;
};

static struct patterns split_pattern(kr_matrix *matrix, const struct pattern *whole, int64_t ghosts)
{
    struct device *device = matrix->device;
    int64_t rows = matrix->rows->local_size;
    int64_t columns = matrix->columns->local_size;
    struct foreign ghost_entries = matrix->feed.ghost_entries =
        foreign_list(device, whole->rows.column, whole->entries, columns);
    int64_t *own_start = device_allocate(device, rows + 1, sizeof *own_start);
    int64_t *boundary_before = device_allocate(device, rows + 1, sizeof *boundary_before);
    run_index(start_own_rows, device, over(rows + 1), whole->rows, ghost_entries, own_start,
              boundary_before);
    int64_t boundary_rows = device_scan(device, boundary_before, rows);
    int64_t *ghost_start = device_zeros(device, boundary_rows + 1, sizeof *ghost_start);
    matrix->boundary_row = device_allocate(device, boundary_rows, sizeof *matrix->boundary_row);
    matrix->boundary_vector = device_allocate(device, boundary_rows, kr_type_size(matrix->type));
    run_index(start_boundary_rows, device, over(rows), whole->rows.start, own_start,
              boundary_before, matrix->boundary_row, ghost_start);
    device_release(device, boundary_before);

    struct patterns parts = {
        pattern_create(device, rows, columns, own_start, whole->entries - ghost_entries.count),
        pattern_create(device, boundary_rows, ghosts, ghost_start, ghost_entries.count)};
    if (parts.own && parts.ghost)
        run_index(split_columns, device, over_chunks(device, whole->entries), whole->rows.column,
                  whole->entries, ghost_entries, parts.own->rows, parts.ghost->rows);
    return parts;
}

static void create_blocks(kr_matrix *matrix, struct patterns parts, struct local_rows input,
                          int format)
{
    struct device *device = matrix->device;
    const struct feed *feed = &matrix->feed;
    kr_type type = matrix->type;
    scalar *placed =
        feed_is_direct(feed) ? NULL : device_allocate(device, feed->entries, kr_type_size(type));
    int64_t *slot = feed->map.group.data ? findings_create(device, 1) : NULL;
    int64_t own_entries = feed->entries - feed->ghost_entries.count;
    feed_values(feed, device, type, input.values, drafts_in(placed, type, own_entries), slot);
    int64_t overflow = NOT_FOUND;
    if (slot)
        findings_collect(device, slot, 1, &overflow);

    const scalar *values = placed ? placed : input.values;
    matrix->local = block_create_sized(parts.own, type, values, format, input.block_size);
    matrix->ghost =
        block_create(parts.ghost, type, offset_by(values, type, own_entries), FORMAT_CSR);
    device_release(device, placed);
    if (overflow != NOT_FOUND && !failed(matrix->context))
        set_error(matrix->context, KR_ERROR_ARGUMENT,
                  "the sum of the duplicate entries in row %" PRId64 ", counting from 1, overflows",
                  layout_number(matrix->rows, matrix_row_of_entry(matrix, overflow)));
}

kr_matrix *matrix_create_fed(kr_layout *rows, kr_layout *columns, struct device *device,
                             kr_type type, struct local_rows input, struct feed feed, int format)
{
    kr_context *context = rows->context;
    kr_matrix *matrix = host_allocate(context, 1, sizeof *matrix);
    if (!all_well(context) || !matrix) {
        device_release(device, input.ghost_index);
        feed_release(device, &feed);
        free(matrix);
        return NULL;
    }
    feed.entries = input.pattern->entries;
    enum { ENTRIES, GHOSTS, TOTALS };
    int64_t totals[TOTALS] = {feed.entries, input.ghosts};
    reduce_integers(context, totals, TOTALS, MPI_SUM);
    *matrix = (kr_matrix){.references = 1,
                          .context = context,
                          .device = device,
                          .type = type,
                          .rows = layout_retain(rows),
                          .columns = layout_retain(columns),
                          .nonzeros = totals[ENTRIES],
                          .feed = feed};
    struct patterns parts = totals[GHOSTS] > 0
                                ? split_pattern(matrix, input.pattern, input.ghosts)
                                : (struct patterns){pattern_retain(input.pattern), NULL};
    create_blocks(matrix, parts, input, format);
    pattern_release(parts.ghost);
    pattern_release(parts.own);
    if (totals[GHOSTS] > 0)
        matrix->halo = halo_create(columns, device, type, input.ghost_index, input.ghosts);
    else
        device_release(device, input.ghost_index);
    if (all_well(context))
        return matrix;
    kr_matrix_destroy(matrix);
    return NULL;
}

kr_matrix *matrix_create(kr_layout *rows, kr_layout *columns, struct device *device, kr_type type,
                         struct local_rows input, int format)
{
    struct feed feed = {.given = input.pattern ? input.pattern->entries : 0};
    return matrix_create_fed(rows, columns, device, type, input, feed, format);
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
    device_release(matrix->device, matrix->modes);
    dirichlet_destroy(matrix->device, matrix->dirichlet);
    device_release(matrix->device, matrix->refill.found);
    device_release(matrix->device, matrix->refill.given);
    feed_release(matrix->device, &matrix->feed);
    if (matrix->origin)
        matrix->origin_class->destroy(matrix->origin);
    halo_destroy(matrix->halo);
    device_release(matrix->device, matrix->boundary_vector);
    device_release(matrix->device, matrix->boundary_row);
    block_destroy(matrix->ghost);
    block_destroy(matrix->local);
    kr_layout_destroy(matrix->columns);
    kr_layout_destroy(matrix->rows);
    free(matrix);
}

static int64_t bytes_for_new_values(const kr_matrix *matrix)
{
    const struct feed *feed = &matrix->feed;
    int64_t values = matrix->refill.given ? feed->given : 0;
    return feed_bytes(feed) + values * (int64_t)kr_type_size(matrix->type) +
           dirichlet_bytes(matrix) +
           (matrix->origin ? matrix->origin_class->bytes(matrix->origin) : 0);
}

kr_matrix_info kr_matrix_describe(const kr_matrix *matrix)
{
    if (!matrix)
        return (kr_matrix_info){.backend = "", .format = "", .messages = ""};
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
                 bytes_for_new_values(matrix) +
                 (ghost ? ghost->pattern->rows.count * boundary_size : 0),
        .type = matrix->type,
        .memory = matrix->device->backend->memory,
        .backend = matrix->device->backend->name,
        .format = matrix->local->format->name,
        .half_stored = matrix->local->half_stored,
        .messages = halo_message_path(matrix->halo),
        .block_size = matrix->local->block_size,
        .product_bytes = block_product_bytes(matrix->local) + block_product_bytes(ghost)};
}

bool check_square(const kr_matrix *matrix, const char *user)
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

bool require_square(const kr_matrix *matrix, const char *user)
{
    check_square(matrix, user);
    block_need_pattern(matrix->local);
    return !failed(matrix->context);
}

int64_t matrix_row_of_entry(const kr_matrix *matrix, int64_t entry)
{
    int64_t own_entries = matrix->local->pattern->entries;
    if (entry < own_entries)
        return row_of_entry(matrix->local->pattern, entry);
    return given_index(matrix->device, (struct indices){matrix->boundary_row, false, 0},
                       row_of_entry(matrix->ghost->pattern, entry - own_entries));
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
