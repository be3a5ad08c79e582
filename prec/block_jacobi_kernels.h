#ifndef KR_BLOCK_JACOBI_KERNELS_H
#define KR_BLOCK_JACOBI_KERNELS_H

#include "base/formats/rows.h"
#include "prec/pivot_kernels.h"

/* The inverses of the diagonal blocks of scale A, each by rows. An item is a block. */
struct invert_diagonal_blocks {
    struct rows rows;
    const scalar *value;
    double scale;
    int size;
    scalar *inverse;
    struct pivot_rule rule;
};
TYPED_KERNEL(invert_diagonal_blocks);

#ifdef TYPED_BODIES

BODY void invert_diagonal_blocks(const struct invert_diagonal_blocks *a, int64_t node)
{
    int size = a->size;
    int64_t first = node * size;
    scalar *block = a->inverse + first * size;
    struct node_sizes sizes;
    for (int i = 0; i < size; i++) {
        sizes.row_size[i] = 0;
        sizes.diagonal[i] = ZERO;
        for (int j = 0; j < size; j++) {
            int64_t k = entry_at(a->rows, first + i, first + j);
            block[i * size + j] = k == NO_ENTRY ? ZERO : narrow(a->scale * widen(a->value[k]));
            sizes.row_size[i] += magnitude(block[i * size + j]);
        }
    }
    invert_block(&a->rule, first, block, size, &sizes);
}
ITEM_SHAPE(invert_diagonal_blocks);

#endif
#endif
