#include "base/algebra/sparse.h"
#include "base/algebra/sparse_sum_kernels.h"
#include "base/context.h"

#include <stdlib.h>

static int64_t count_runs(const struct sparse_sum *sum)
{
    return divide_up(sum->terms, RUN_TERMS);
}

static struct launch over_runs(const struct device *device, const struct sparse_sum *sum)
{
    return (struct launch){count_runs(sum), sum->terms,
                           .team = (int)smaller(device->backend->largest_team, RUN_TEAM)};
}

struct sparse_sum *sparse_sum_create(struct pattern *a, struct pattern *b)
{
    struct sparse_sum *sum = a && b ? host_allocate(a->device->context, 1, sizeof *sum) : NULL;
    if (!sum)
        return NULL;
    struct device *device = a->device;
    int64_t rows = a->rows.count;
    sum->terms = a->entries + b->entries;
    int64_t runs = count_runs(sum);
    sum->runs = device_allocate(device, runs, sizeof *sum->runs);
    sum->distinct_before = device_allocate(device, runs + 1, sizeof *sum->distinct_before);
    struct launch each_run = {.items = runs, .work = sum->terms};
    run_index(merge_runs, device, each_run, a->rows, b->rows, sum->terms, sum->runs,
              sum->distinct_before);
    int64_t entries = device_scan(device, sum->distinct_before, runs);
    sum->result = pattern_create(device, rows, a->rows.columns,
                                 device_allocate(device, rows + 1, sizeof(int64_t)), entries);
    if (!sum->result) {
        device_release(device, sum->distinct_before);
        device_release(device, sum->runs);
        free(sum);
        return NULL;
    }
    if (a->row_limit > 0 && b->row_limit > 0)
        sum->result->row_limit = a->row_limit + b->row_limit;
    run_index(start_summed_rows, device, over(rows + 1), *sum, a->rows.start, b->rows.start,
              sum->result->rows.start);
    run_index(fill_summed_columns, device, over_runs(device, sum), *sum, a->rows.column,
              b->rows.column, sum->result->rows.column);
    return sum;
}

void sparse_sum_values(const struct sparse_sum *sum, kr_type type, kr_scalar alpha, const scalar *a,
                       kr_scalar beta, const scalar *b, scalar *result)
{
    if (sum)
        run(add_entries, sum->result->device, type, over_runs(sum->result->device, sum), *sum,
            alpha, beta, a, b, result);
}

void sparse_sum_destroy(struct sparse_sum *sum)
{
    if (!sum)
        return;
    device_release(sum->result->device, sum->distinct_before);
    device_release(sum->result->device, sum->runs);
    pattern_release(sum->result);
    free(sum);
}

int64_t sparse_sum_bytes(const struct sparse_sum *sum)
{
    return sum ? count_runs(sum) * (int64_t)(sizeof *sum->runs + sizeof *sum->distinct_before) : 0;
}

struct pattern *pattern_sum(struct pattern *a, struct pattern *b)
{
    struct sparse_sum *sum = sparse_sum_create(a, b);
    struct pattern *result = sum ? pattern_retain(sum->result) : NULL;
    sparse_sum_destroy(sum);
    return result;
}
