/* Kernels for products with many vectors that are stored by columns. */
#ifndef KR_MULTIPLY_COLUMNS_KERNELS_H
#define KR_MULTIPLY_COLUMNS_KERNELS_H

#include "base/formats/multiply/hdia_kernels.h"
#include "base/formats/multiply/hll_kernels.h"

/* For a sliced layout, whose rows are a CPU's SIMD lanes: the product with one vector, for each
 * column in turn on a few slices, which stay in the cache. An item is a row. */
struct multiply_columns {
    struct panel_product panel;
    struct storage matrix;
    int64_t rows_at_once; /* whole slices */
};
TYPED_HOST_KERNEL(multiply_columns);

enum { SECTOR_BYTES = 32 };

/* Copies vectors to storage by rows, with no gaps. A team has a row, and fills a sector. */
struct copy_to_rows {
    struct dense from;
    int64_t columns;
    scalar *to;
};
TYPED_KERNEL(copy_to_rows);

#ifdef TYPED_BODIES

BODY void copy_to_rows(const struct copy_to_rows *a, int64_t row, struct team team)
{
    for (int64_t first = team.lane; first < a->columns; first += (int64_t)BATCH * team.size) {
        scalar value[BATCH];
        UNROLL
        for (int64_t b = 0; b < BATCH; b++)
            value[b] = first + b * team.size < a->columns
                           ? *element(a->from, row, first + b * team.size)
                           : ZERO;
        UNROLL
        for (int64_t b = 0; b < BATCH; b++)
            if (first + b * team.size < a->columns)
                a->to[row * a->columns + first + b * team.size] = value[b];
    }
}
TEAM_SHAPE(copy_to_rows);

#ifdef HOST_BODIES

BODY void multiply_columns(const struct multiply_columns *a, struct span *span)
{
    const struct panel_product *panel = &a->panel;
    struct span part = *span;
    for (; part.begin < span->end; part.begin = part.end) {
        part.end = smaller(span->end, part.begin + a->rows_at_once);
        for (int64_t j = 0; j < panel->columns; j++) {
            struct product one = {panel->alpha, panel->beta, element(panel->x, 0, j),
                                  panel->y.data ? element(panel->y, 0, j) : NULL,
                                  element(panel->z, 0, j)};
            if (a->matrix.layout == IN_SLICES)
                hll_multiply(&(struct hll_multiply){one, a->matrix}, &part);
            else
                hdia_multiply(&(struct hdia_multiply){one, a->matrix}, &part);
        }
    }
}
SPAN_SHAPE(multiply_columns);

#endif
#endif
#endif
