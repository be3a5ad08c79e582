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
    FOR_FIRST_LANES (lane, (int)count) {
        terms->column[place + lane] = column[lane];
        terms->value[place + lane] = factor * value[lane];
    }
}

/* A copy of the operands, which the compiler knows that no store changes. */
struct factors {
    struct pattern a, b;
    const scalar *a_value, *b_value;
};

BODY void add_row_by_terms(const struct factors *f, int64_t row, scalar *restrict dense)
{
    const struct rows a = f->a.rows;
    const struct rows b = f->b.rows;
    struct terms terms;
    int64_t count = 0;
    for (int64_t k = a.start[row], row_end = a.start[row + 1]; k < row_end; k++) {
        const scalar *later = f->b_value + fetch_rows_ahead(&f->a, &f->b, k);
        fetch_ahead(later, 0);
        fetch_ahead(later, VECTOR_BYTES - 1);
        for (int64_t j = b.start[a.column[k]], to = b.start[a.column[k] + 1]; j < to;
             j += VECTOR_TERMS) {
            if (count > CACHED_TERMS) {
                add_terms(&terms, count, dense);
                count = 0;
            }
            if (j + VECTOR_TERMS <= f->b.entries)
                write_terms(&terms, count, f->a_value[k], b.column + j, f->b_value + j,
                            VECTOR_TERMS);
            else
                write_terms(&terms, count, f->a_value[k], b.column + j, f->b_value + j, to - j);
            count += smaller(VECTOR_TERMS, to - j);
        }
    }
    add_terms(&terms, count, dense);
}

BODY void add_row_directly(const struct factors *f, int64_t row, scalar *restrict dense)
{
    const struct rows a = f->a.rows;
    const struct rows b = f->b.rows;
    for (int64_t k = a.start[row], row_end = a.start[row + 1]; k < row_end; k++) {
        scalar factor = f->a_value[k];
        for (int64_t j = b.start[a.column[k]], to = b.start[a.column[k] + 1]; j < to; j++)
            dense[b.column[j]] += factor * f->b_value[j];
    }
}

/* `dense` is zero before and after. */
FOR_EVERY_SIMD_WIDTH static void LAUNCHER(multiply_range)(const struct multiply_rows *operands,
                                                          int64_t first, int64_t end,
                                                          scalar *restrict dense)
{
    const struct sparse_product *product = operands->product;
    const struct factors factors = {*product->a, *product->b, operands->a, operands->b};
    const struct rows c = product->result->rows;
    scalar *value = operands->c;
    for (int64_t row = first; row < end; row++) {
        if (has_tiny_rows(&factors.b))
            add_row_directly(&factors, row, dense);
        else
            add_row_by_terms(&factors, row, dense);
        for (int64_t k = c.start[row], row_end = c.start[row + 1]; k < row_end; k++) {
            value[k] = dense[c.column[k]];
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
    for (int part = 0; part < parts; part++) {
        int64_t begin = part_of_rows(a, part, parts);
        int64_t end = part_of_rows(a, part + 1, parts);
        LAUNCHER(multiply_range)(values, begin, end, dense + own_dense_row(values->product));
    }
    free(dense);
}
