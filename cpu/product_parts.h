/* How the CPU divides a sparse product: into more ranges of rows than threads, which take them as
 * they come, since the cost of a row is not known beforehand. */
#ifndef KR_CPU_PRODUCT_PARTS_H
#define KR_CPU_PRODUCT_PARTS_H

#include "base/context.h"
#include "cpu/row_parts.h"

#include <omp.h>
#include <stdlib.h>

/* A loop over a short row of B ends in a mispredicted branch. So both phases first copy the rows
 * end to end in whole vectors, reading past them where B goes on, and then take one long loop. */
enum { PARTS_PER_THREAD = 4, VECTOR_BYTES = 64, CACHED_TERMS = 512 };

static inline int64_t mean_length(const struct pattern *pattern)
{
    return divide_up(pattern->entries, larger(1, pattern->rows.count));
}

/* Rows of an entry or two are not worth copying. */
static inline bool has_tiny_rows(const struct pattern *b)
{
    return 2 * b->entries <= 5 * (int64_t)b->rows.count;
}

/* Asks for the rows of B that A will need soon after its entry k, and returns where one starts. */
BODY int64_t fetch_rows_ahead(const struct pattern *a, const struct pattern *b, int64_t k)
{
    enum { AHEAD = 16, FURTHER = 2 * AHEAD };
    if (k + FURTHER >= a->entries)
        return 0;
    int64_t start = b->rows.start[a->rows.column[k + AHEAD]];
    fetch_ahead(b->rows.start + a->rows.column[k + FURTHER], 0);
    fetch_ahead(b->rows.column + start, 0);
    fetch_ahead(b->rows.column + start, VECTOR_BYTES - 1);
    return start;
}

static inline int product_threads(const struct sparse_product *product)
{
    return cpu_threads_for(product->a->device, product->a->entries * mean_length(product->b));
}

static inline int product_parts(int threads)
{
    return threads > 1 ? threads * PARTS_PER_THREAD : 1;
}

/* A zeroed dense row for each thread. A thread touches only the pages of the columns it meets. */
static inline void *dense_rows(const struct sparse_product *product, int threads, size_t size)
{
    return host_allocate(product->a->device->context,
                         (size_t)(threads * pitch_for(product->b->rows.columns)), size);
}

static inline int64_t own_dense_row(const struct sparse_product *product)
{
    return omp_get_thread_num() * pitch_for(product->b->rows.columns);
}

#endif
