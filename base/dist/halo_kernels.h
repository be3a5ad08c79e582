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

/* Row k of `listed` is row local[k] of `owned` followed by `ghosts`. */
struct pick_rows {
    const int32_t *local;
    int64_t own, columns;
    struct dense owned, ghosts, listed;
};
TYPED_KERNEL(pick_rows);

/* The reverse: sums the rows of `listed` that have one local index, and adds that to its row of
 * `owned` or makes it its row of `ghosts`. Item j is row position[j], in the order of `local`. */
struct sum_listed_rows {
    const uint64_t *local;
    const int64_t *position;
    int64_t count, own, columns;
    struct dense owned, ghosts, listed;
};
TYPED_KERNEL(sum_listed_rows);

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

BODY void pick_rows(const struct pick_rows *a, int64_t k)
{
    int64_t local = a->local[k];
    for (int64_t column = 0; column < a->columns; column++)
        *element(a->listed, k, column) = local < a->own
                                             ? *element(a->owned, local, column)
                                             : *element(a->ghosts, local - a->own, column);
}
ITEM_SHAPE(pick_rows);

BODY void sum_listed_rows(const struct sum_listed_rows *a, int64_t first)
{
    if (first > 0 && a->local[first - 1] == a->local[first])
        return;
    int64_t local = (int64_t)a->local[first];
    for (int64_t column = 0; column < a->columns; column++) {
        scalar *target = local < a->own ? element(a->owned, local, column)
                                        : element(a->ghosts, local - a->own, column);
        scalar sum = local < a->own ? *target : ZERO;
        for (int64_t j = first; j < a->count && a->local[j] == a->local[first]; j++)
            sum += *element(a->listed, a->position[j], column);
        *target = sum;
    }
}
ITEM_SHAPE(sum_listed_rows);

#endif
#endif
