/* Batches of dense products, by which a supernodal factorization updates its panels. An item is a
 * tile, and no two updates of a batch may write the same element. */
#ifndef KR_LU_UPDATE_KERNELS_H
#define KR_LU_UPDATE_KERNELS_H

#include "prec/lu/tile.h"

/* C = alpha op(A) op(B) + beta C. The coefficients are not given by address, and C is not read if
 * beta is zero. */
struct operands {
    const scalar *a, *b;
    scalar *c;
    kr_operation op_a, op_b;
    kr_scalar alpha, beta;
};

/* One product, whose matrices lie by columns at these offsets from the operands'. */
struct update {
    int64_t a, b, c;
    int32_t a_pitch, b_pitch, c_pitch;
    int32_t rows, columns, depth;
    bool lower_only; /* what lies above the product's diagonal may be left out */

    /* Where C is a whole panel: row i of the product, and its column i too, belong to the row of
     * the matrix that has place `first_place` + i in the source panel. */
    int32_t first_place;
    struct block_table source, target;
};

struct multiply_batch {
    struct operands operands;
    const struct update *update;
    const struct tile *tile;
};
TYPED_KERNEL(multiply_batch);

/* Scatters each product over its target panel. Elements that it misses are not scaled by beta. */
struct multiply_into_panels {
    struct operands operands;
    const struct update *update;
    const struct tile *tile;
    struct block_tables tables;
    scalar *workspace; /* if tiles are not shared, room for one on each thread */
};
TYPED_KERNEL(multiply_into_panels);

/* One large product, by the back end's BLAS. */
struct multiply_large {
    struct operands operands;
    struct update update;
};
TYPED_KERNEL(multiply_large);

/* place[i] = where row i of the update's product lies in the target panel. */
struct find_places {
    struct update update;
    struct block_tables tables;
    int32_t *place;
};
INDEX_KERNEL(find_places);

/* Adds a product of `rows` rows to a panel. An item is an element. */
struct add_at_places {
    const scalar *product;
    int32_t rows;
    const int32_t *place;
    scalar *panel;
    int64_t pitch;
};
TYPED_KERNEL(add_at_places);

/* Adds to a panel of `values` elements the copies that follow it. An item is an element. */
struct add_copies {
    scalar *panel;
    int64_t values;
    int32_t copies; /* the panel included */
};
TYPED_KERNEL(add_copies);

BODY int32_t target_place(const struct update *update, struct block_tables tables, int32_t i)
{
    return place_of_row(tables, update->target,
                        row_at_place(tables, update->source, update->first_place + i));
}

#ifdef INDEX_BODIES

BODY void find_places(const struct find_places *a, int64_t i)
{
    a->place[i] = target_place(&a->update, a->tables, (int32_t)i);
}
ITEM_SHAPE(find_places);

#endif
#ifdef TYPED_BODIES

BODY void add_at_places(const struct add_at_places *a, int64_t i)
{
    a->panel[a->place[i / a->rows] * a->pitch + a->place[i % a->rows]] += a->product[i];
}
ITEM_SHAPE(add_at_places);

BODY void add_copies(const struct add_copies *a, int64_t i)
{
    scalar sum = ZERO;
    UNROLL_SOME
    for (int32_t copy = 0; copy < a->copies; copy++)
        sum += a->panel[copy * a->values + i];
    a->panel[i] = sum;
}
ITEM_SHAPE(add_copies);

#include OWN_VERSION(update_panels)

#endif
#endif
