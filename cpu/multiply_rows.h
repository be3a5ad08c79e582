/* The values of a product on the CPU: each row is summed in a dense row, and gathered from it. */
#include "cpu/product_parts.h"

/* `dense` is zero before and after. */
static void multiply_range(const struct multiply_rows *values, int64_t first, int64_t end,
                           scalar *restrict dense)
{
    const struct rows a = values->product->a->rows;
    const struct rows b = values->product->b->rows;
    const struct rows c = values->product->result->rows;
    const scalar *a_value = values->a;
    const scalar *b_value = values->b;
    scalar *c_value = values->c;
    for (int64_t row = first; row < end; row++) {
        for (int64_t k = a.start[row]; k < a.start[row + 1]; k++) {
            scalar factor = a_value[k];
            for (int64_t j = b.start[a.column[k]]; j < b.start[a.column[k] + 1]; j++)
                dense[b.column[j]] += factor * b_value[j];
        }
        for (int64_t k = c.start[row]; k < c.start[row + 1]; k++) {
            c_value[k] = dense[c.column[k]];
            dense[c.column[k]] = ZERO;
        }
    }
}

void LAUNCHER(multiply_rows)(struct device *device, struct launch launch, const void *arguments)
{
    (void)device;
    (void)launch;
    const struct multiply_rows *values = arguments;
    struct rows a = values->product->a->rows;
    int threads = product_threads(values->product);
    int parts = product_parts(threads);
    scalar *dense = dense_rows(values->product, threads, sizeof *dense);
    if (!dense)
        return;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int part = 0; part < parts; part++)
        multiply_range(values, part_of_rows(a, part, parts), part_of_rows(a, part + 1, parts),
                       dense + own_dense_row(values->product));
    free(dense);
}
