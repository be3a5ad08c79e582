/* The two phases of a sparse product. The back ends share nothing here: a core has room for a
 * dense row, and a warp has not. Each allocates its own workspace. */
#ifndef KR_SPARSE_PRODUCT_KERNELS_H
#define KR_SPARSE_PRODUCT_KERNELS_H

#include "base/algebra/sparse.h"

/* Sets the product's result and schedule. */
struct find_product {
    struct sparse_product *product;
};
INDEX_KERNEL(find_product);

struct multiply_rows {
    const struct sparse_product *product;
    const scalar *a, *b;
    scalar *c;
};
TYPED_KERNEL(multiply_rows);

#ifdef INDEX_BODIES
#include OWN_VERSION(find_product)
#endif
#ifdef TYPED_BODIES
#include OWN_VERSION(multiply_rows)
#endif

#endif
