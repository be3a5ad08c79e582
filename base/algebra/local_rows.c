#include "base/algebra/local_rows.h"

#include "base/algebra/local_rows_kernels.h"
#include "base/dist/values.h"

static int64_t count_ghosts(const kr_matrix *matrix)
{
    return matrix->ghost ? matrix->ghost->pattern->rows.columns : 0;
}

static struct pattern *join_patterns(const kr_matrix *matrix)
{
    struct device *device = matrix->device;
    const struct pattern *own = matrix->local->pattern;
    const struct pattern *ghost = matrix->ghost->pattern;
    int64_t *start = device_allocate(device, own->rows.count + 1, sizeof *start);
    run_index(start_joined_rows, device, over(own->rows.count + 1), own->rows, ghost->rows,
              matrix->boundary_row, start);
    struct pattern *joined =
        pattern_create(device, own->rows.count, own->rows.columns + ghost->rows.columns, start,
                       own->entries + ghost->entries);
    if (joined)
        run_index(join_columns, device, over_pattern(joined), own->rows, ghost->rows, joined->rows);
    return joined;
}

static scalar *joined_values(const kr_matrix *matrix, const struct pattern *joined, kr_type type,
                             const scalar *own, const scalar *ghost)
{
    if (!joined)
        return NULL;
    scalar *values = device_allocate(matrix->device, joined->entries, kr_type_size(type));
    run(join_values, matrix->device, type, over_pattern(joined), matrix->local->pattern->rows.start,
        joined->rows.start, own, ghost, values);
    return values;
}

struct local_rows matrix_shape(kr_matrix *matrix)
{
    struct local_rows rows = {.ghosts = count_ghosts(matrix)};
    block_need_pattern(matrix->local);
    rows.ghost_index = rows.ghosts > 0 ? matrix->halo->ghost_index : NULL;
    rows.pattern = rows.ghosts > 0 ? join_patterns(matrix) : pattern_retain(matrix->local->pattern);
    return rows;
}

scalar *matrix_scaled_values(kr_matrix *matrix, struct local_rows shape, double scale, kr_type type)
{
    scalar *own = block_scaled_values(matrix->local, scale, type);
    if (shape.ghosts == 0)
        return own;
    scalar *ghost = block_scaled_values(matrix->ghost, scale, type);
    scalar *values = joined_values(matrix, shape.pattern, type, own, ghost);
    device_release(matrix->device, ghost);
    device_release(matrix->device, own);
    return values;
}

struct local_rows matrix_hold_rows(kr_matrix *matrix)
{
    struct local_rows rows = matrix_shape(matrix);
    rows.values = block_hold_values(matrix->local);
    if (rows.ghosts > 0) {
        rows.values = joined_values(matrix, rows.pattern, matrix->type, rows.values,
                                    block_hold_values(matrix->ghost));
        block_drop_values(matrix->ghost);
        block_drop_values(matrix->local);
    }
    return rows;
}

void matrix_drop_rows(kr_matrix *matrix, struct local_rows *rows)
{
    if (count_ghosts(matrix) > 0)
        device_release(matrix->device, rows->values);
    else
        block_drop_values(matrix->local);
    pattern_release(rows->pattern);
    *rows = (struct local_rows){0};
}

void matrix_set_rows(kr_matrix *matrix, const scalar *values)
{
    struct device *device = matrix->device;
    const struct pattern *own = matrix->local->pattern;
    scalar *split = NULL;
    if (count_ghosts(matrix) > 0) {
        const struct pattern *ghost = matrix->ghost->pattern;
        split = device_allocate(device, own->entries + ghost->entries, kr_type_size(matrix->type));
        run(separate_values, device, matrix->type, over_pattern(own), own->rows, ghost->rows,
            matrix->boundary_row, values, split);
    }
    if (all_well(matrix->context))
        matrix_store_values(matrix, split ? split : values);
    device_release(device, split);
}

int64_t *copy_ghosts(struct device *device, const int64_t *ghost_index, int64_t ghosts)
{
    int64_t *copy = ghosts > 0 ? device_allocate(device, ghosts, sizeof *copy) : NULL;
    device_copy(device, copy, ghost_index, ghosts, sizeof *copy);
    return copy;
}

struct local_rows local_rows_share(struct device *device, struct local_rows rows)
{
    return (struct local_rows){.pattern = rows.pattern ? pattern_retain(rows.pattern) : NULL,
                               .ghost_index = copy_ghosts(device, rows.ghost_index, rows.ghosts),
                               .ghosts = rows.ghosts};
}

static void compare(struct device *device, const void *a, const void *b, int64_t count, size_t size,
                    int64_t *first_difference)
{
    run_index(find_difference, device, over(count * (int64_t)(size / sizeof(int32_t))), a, b,
              first_difference);
}

bool same_pattern(struct local_rows a, struct local_rows b)
{
    if (!a.pattern || !b.pattern || a.ghosts != b.ghosts)
        return false;
    if (a.pattern == b.pattern && a.ghosts == 0)
        return true;
    struct rows left = a.pattern->rows;
    struct rows right = b.pattern->rows;
    if (left.count != right.count || left.columns != right.columns ||
        a.pattern->entries != b.pattern->entries)
        return false;
    struct device *device = a.pattern->device;
    int64_t difference = NOT_FOUND;
    int64_t *slot = findings_create(device, 1);
    compare(device, left.start, right.start, left.count, sizeof *left.start, slot);
    compare(device, left.column, right.column, a.pattern->entries, sizeof *left.column, slot);
    compare(device, a.ghost_index, b.ghost_index, a.ghosts, sizeof *a.ghost_index, slot);
    findings_collect(device, slot, 1, &difference);
    return difference == NOT_FOUND;
}

void local_rows_release(struct device *device, struct local_rows *rows)
{
    pattern_release(rows->pattern);
    device_release(device, rows->values);
    device_release(device, rows->ghost_index);
    *rows = (struct local_rows){0};
}

kr_matrix *matrix_from_rows(kr_layout *rows, kr_layout *columns, struct device *device,
                            kr_type type, struct local_rows input, int format)
{
    input.ghost_index = copy_ghosts(device, input.ghost_index, input.ghosts);
    return matrix_create(rows, columns, device, type, input, format);
}
