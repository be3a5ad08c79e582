/* Kernels on arrays of any type. */
#ifndef KR_ARRAY_KERNELS_H
#define KR_ARRAY_KERNELS_H

#include "base/kernel.h"

/* An item is a row. An element is `words` 32-bit words. */
struct copy_strided {
    kr_array from, to;
    int words;
};
INDEX_KERNEL(copy_strided);

#ifdef INDEX_BODIES

BODY void copy_strided(const struct copy_strided *a, int64_t row)
{
    for (int64_t column = 0; column < a->from.columns; column++) {
        int64_t from = row * a->from.row_stride + column * a->from.column_stride;
        int64_t to = row * a->to.row_stride + column * a->to.column_stride;
        for (int word = 0; word < a->words; word++)
            ((uint32_t *)a->to.data)[to * a->words + word] =
                ((const uint32_t *)a->from.data)[from * a->words + word];
    }
}
ITEM_SHAPE(copy_strided);

#endif
#endif
