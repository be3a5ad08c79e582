/* Kernels that move rows of vectors into and out of messages. */
#ifndef KR_HALO_KERNELS_H
#define KR_HALO_KERNELS_H

#include "base/kernel.h"

/* Row i of `packed`, whose columns are adjacent, is row index[i] of x. An item is an element. */
struct pack_rows {
    const int32_t *index;
    int64_t columns;
    struct dense x;
    scalar *packed;
};
TYPED_KERNEL(pack_rows);

/* Adds row i of `packed` to row index[i] of z, for distinct indices. An item is an element. */
struct add_packed_rows {
    const int32_t *index;
    int64_t columns;
    const scalar *packed;
    struct dense z;
};
TYPED_KERNEL(add_packed_rows);

#ifdef TYPED_BODIES

BODY scalar *packed_element(struct dense vectors, const int32_t *index, int64_t columns, int64_t k)
{
    return columns == 1 ? element(vectors, index[k], 0)
                        : element(vectors, index[k / columns], k % columns);
}

BODY void pack_rows(const struct pack_rows *a, int64_t k)
{
    a->packed[k] = *packed_element(a->x, a->index, a->columns, k);
}
ITEM_SHAPE(pack_rows);

BODY void add_packed_rows(const struct add_packed_rows *a, int64_t k)
{
    *packed_element(a->z, a->index, a->columns, k) += a->packed[k];
}
ITEM_SHAPE(add_packed_rows);

#endif
#endif
