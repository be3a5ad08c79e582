#include "prec/graph.h"

#include "base/algebra/sparse.h"
#include "base/formats/block.h"
#include "krait.h"

/* Up to this length, ranking a row's columns is quicker than a sort of all the entries. */
enum { LONGEST_RANKED = 256 };

/* A square pattern whose starts and columns are both still to be filled. */
static struct pattern *blank(struct device *device, int64_t rows, int64_t entries)
{
    return pattern_create(device, rows, rows, device_allocate(device, rows + 1, sizeof(int64_t)),
                          entries);
}

void graph_replace(struct pattern **pattern, struct pattern *replacement)
{
    pattern_release(*pattern);
    *pattern = replacement;
}

struct pattern *graph_identity(struct device *device, int64_t rows)
{
    struct pattern *identity = blank(device, rows, rows);
    if (identity)
        run_index(fill_identity, device, over(rows + 1), identity->rows);
    return identity;
}

int64_t graph_missing_diagonal(const struct pattern *pattern)
{
    int64_t first = NOT_FOUND;
    if (pattern) {
        int64_t *slot = findings_create(pattern->device, 1);
        run_index(find_missing_diagonal, pattern->device, row_by_row(pattern, pattern->rows.count),
                  pattern->rows, slot);
        findings_collect(pattern->device, slot, 1, &first);
    }
    return first;
}

static bool is_symmetric(const struct pattern *pattern)
{
    struct device *device = pattern->device;
    int64_t *slot = findings_create(device, 1);
    struct number *sum = device_allocate(device, 1, sizeof *sum);
    run_index(find_missing_mirror, device, summing(over_pattern(pattern), sum), pattern->rows,
              slot);
    int64_t first = NOT_FOUND;
    struct number excess;
    findings_collect(device, slot, 1, &first);
    device_download(device, &excess, sum, 1, sizeof excess);
    device_release(device, sum);
    return first == NOT_FOUND && excess.re == 0;
}

/* Releases `addition`. */
static struct pattern *joined(struct pattern *pattern, struct pattern *addition)
{
    graph_replace(&addition, addition ? pattern_sum(pattern, addition) : NULL);
    return addition;
}

struct pattern *graph_with_diagonal(struct pattern *pattern)
{
    if (!pattern)
        return NULL;
    if (graph_missing_diagonal(pattern) == NOT_FOUND)
        return pattern_retain(pattern);
    return joined(pattern, graph_identity(pattern->device, pattern->rows.count));
}

struct pattern *graph_symmetrized(struct pattern *pattern)
{
    if (!pattern)
        return NULL;
    if (is_symmetric(pattern))
        return pattern_retain(pattern);
    return joined(pattern, pattern_transpose(pattern, NULL));
}

struct pattern *graph_relabel(const struct pattern *pattern, const int32_t *row_position,
                              const int32_t *column_position)
{
    struct pattern *moved =
        pattern ? blank(pattern->device, pattern->rows.count, pattern->entries) : NULL;
    if (!moved)
        return NULL;
    struct device *device = pattern->device;
    int64_t *slot = device_zeros(device, 1, sizeof *slot);
    run_index(move_lengths, device, over(pattern->rows.count), pattern->rows, row_position,
              moved->rows.start, slot);
    int64_t longest = device_read_int64(device, slot, 0);
    device_release(device, slot);
    device_scan(device, moved->rows.start, pattern->rows.count);
    run_index(move_columns, device, over_pattern(pattern), pattern->rows, moved->rows, row_position,
              column_position);
    if (!column_position)
        return moved;
    if (longest > LONGEST_RANKED) {
        struct entry_map map;
        graph_replace(&moved, pattern_sort(moved, &map));
        entry_map_release(device, &map);
        return moved;
    }
    int32_t *column = device_allocate(device, moved->entries, sizeof *column);
    run_index(rank_columns, device, over_pattern(moved), moved->rows, column);
    device_release(device, moved->rows.column);
    moved->rows.column = column;
    return moved;
}

struct pattern *graph_of_nodes(struct pattern *pattern, int size)
{
    if (!pattern)
        return NULL;
    return size == 1 ? pattern_retain(pattern) : pattern_of_blocks(pattern, size);
}

struct pattern *graph_of_blocks(struct pattern *nodes, int size)
{
    if (!nodes || size == 1)
        return nodes ? pattern_retain(nodes) : NULL;
    struct pattern *pattern =
        blank(nodes->device, (int64_t)nodes->rows.count * size, nodes->entries * size * size);
    if (!pattern)
        return NULL;
    struct launch launch = over_pattern(pattern);
    launch.items++;
    run_index(spread_nodes, nodes->device, launch, nodes->rows, pattern->rows, size);
    return pattern;
}

struct pattern *graph_part(const struct pattern *pattern, struct part part)
{
    if (!pattern)
        return NULL;
    struct device *device = pattern->device;
    int64_t *start = device_allocate(device, part.rows + INT64_C(1), sizeof *start);
    run_index(measure_part, device, over(part.rows), pattern->rows, part, start);
    int64_t entries = device_scan(device, start, part.rows);
    struct pattern *result = pattern_create(device, part.rows, part.columns, start, entries);
    if (result)
        run_index(copy_part_columns, device, over_pattern(result), pattern->rows, result->rows,
                  part);
    return result;
}

scalar *graph_part_values(const struct pattern *pattern, kr_type type, const scalar *values,
                          struct part part, const struct pattern *part_pattern)
{
    scalar *copy = device_allocate(pattern->device, part_pattern->entries, kr_type_size(type));
    run(copy_part_values, pattern->device, type, over_pattern(part_pattern), pattern->rows,
        part_pattern->rows, part, values, copy);
    return copy;
}

struct pattern *graph_triangle(const struct pattern *pattern, bool upper)
{
    int32_t rows = pattern ? pattern->rows.count : 0;
    return graph_part(pattern, (struct part){.rows = rows, .columns = rows, .upper = upper});
}
