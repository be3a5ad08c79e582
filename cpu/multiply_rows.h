/* The values of a product on the CPU: each row is summed in a dense row, and gathered from it. */
#include "cpu/product_parts.h"

enum { VECTOR_TERMS = VECTOR_BYTES / sizeof(scalar) };

struct terms {
    int32_t column[CACHED_TERMS + VECTOR_TERMS];
    scalar value[CACHED_TERMS + VECTOR_TERMS];
};

BODY void add_terms(const struct terms *terms, int64_t count, scalar *restrict dense)
{
    for (int64_t j = 0; j < count; j++)
        dense[terms->column[j]] += terms->value[j];
}

/* Writes factor times `count` entries of B as the terms from `place`. */
BODY void write_terms(struct terms *restrict terms, int64_t place, scalar factor,
                      const int32_t *column, const scalar *value, int64_t count)
{
    FOR_FIRST_LANES (lane, count) {
        terms->column[place + lane] = column[lane];
        terms->value[place + lane] = factor * value[lane];
    }
}

/* `dense` is zero before and after. */
FOR_EVERY_SIMD_WIDTH static void multiply_range(const struct multiply_rows *operands, int64_t first,
                                                int64_t end, scalar *restrict dense)
{
    const struct multiply_rows values = *operands;
    const struct rows a = values.product->a->rows;
    const struct rows b = values.product->b->rows;
    const struct rows c = values.product->result->rows;
    int64_t b_entries = values.product->b->entries;
    struct terms terms;
    for (int64_t row = first; row < end; row++) {
        int64_t count = 0;
        for (int64_t k = a.start[row], row_end = a.start[row + 1]; k < row_end; k++)
            for (int64_t j = b.start[a.column[k]], to = b.start[a.column[k] + 1]; j < to;
                 j += VECTOR_TERMS) {
                if (count > CACHED_TERMS) {
                    add_terms(&terms, count, dense);
                    count = 0;
                }
                if (j + VECTOR_TERMS <= b_entries)
                    write_terms(&terms, count, values.a[k], b.column + j, values.b + j,
                                VECTOR_TERMS);
                else
                    write_terms(&terms, count, values.a[k], b.column + j, values.b + j, to - j);
                count += smaller(VECTOR_TERMS, to - j);
            }
        add_terms(&terms, count, dense);
        for (int64_t k = c.start[row], row_end = c.start[row + 1]; k < row_end; k++) {
            values.c[k] = dense[c.column[k]];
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
