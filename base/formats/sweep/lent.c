/* The analysis of a sweep on lent arrays. It lists the triangle only to put the rows in order. */
#include "base/formats/sweep.h"
#include "base/formats/sweep/lent_kernels.h"

#include "krait.h"

/* A grid's diagonals have zeros at its edges, which would chain every row to the one before. */
bool analysis_needs_values(const struct storage *lent)
{
    return lent->layout == IN_DIAGONALS;
}

/* The entries strictly inside the triangle. *term, if asked for, is a new array of their terms. */
static struct pattern *list_triangle(const struct sweep *sweep, int32_t **term)
{
    struct device *device = sweep->device;
    int32_t rows = sweep->lent.matrix.rows;
    struct launch launch = row_by_row(sweep->pattern, rows);
    bool without_zeros = analysis_needs_values(&sweep->lent.matrix);
    int64_t *start = device_allocate(device, rows + 1, sizeof *start);
    run(list_lent_triangle, device, sweep->type, launch, sweep->lent, without_zeros,
        {.start = start});
    int64_t entries = device_scan(device, start, rows);
    struct pattern *pattern = pattern_create(device, rows, rows, start, entries);
    if (term)
        *term = device_allocate(device, entries, sizeof **term);
    if (pattern)
        run(list_lent_triangle, device, sweep->type, launch, sweep->lent, without_zeros,
            pattern->rows, term ? *term : NULL);
    return pattern;
}

/* The same by columns, which the sweep keeps. */
static struct pattern *list_transposed(struct sweep *sweep)
{
    struct device *device = sweep->device;
    int32_t *term = NULL;
    struct entry_map map = {0};
    struct pattern *by_rows = list_triangle(sweep, &term);
    sweep->transposed = by_rows ? pattern_transpose(by_rows, &map) : NULL;
    pattern_release(by_rows);
    sweep->lent.term = sweep_allocate(sweep, map.entries, sizeof *term);
    run_index(gather_terms, device, over(map.entries), map.source, term, sweep->lent.term);
    entry_map_release(device, &map);
    device_release(device, term);
    if (!sweep->transposed)
        return NULL;
    sweep->lent.transposed = sweep->transposed->rows;
    sweep->bytes += pattern_bytes(sweep->transposed);
    return pattern_retain(sweep->transposed);
}

struct pattern *prepare_lent_triangle(struct sweep *sweep, const struct storage *lent)
{
    struct triangle_choice choice = sweep->choice;
    sweep->lent =
        (struct lent_triangle){*lent, sweep_allocate(sweep, lent->rows, sizeof *sweep->lent.range),
                               choice.upper, choice.unit, choice.op == KR_CONJUGATE_TRANSPOSE};
    return choice.op == KR_PLAIN ? list_triangle(sweep, NULL) : list_transposed(sweep);
}
