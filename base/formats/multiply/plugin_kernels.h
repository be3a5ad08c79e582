#ifndef KR_MULTIPLY_PLUGIN_KERNELS_H
#define KR_MULTIPLY_PLUGIN_KERNELS_H

#include "base/formats/product.h"

/* Completes a product, given A x. */
struct finish_product {
    struct product product;
    const scalar *ax;
};
TYPED_KERNEL(finish_product);

#ifdef TYPED_BODIES

BODY void finish_product(const struct finish_product *a, struct span *span)
{
    struct finisher finisher;
    begin_product(&a->product, &finisher);
    FOR_EACH_GROUP (first, span) {
        scalar sum[LANES];
        FOR_LANES (lane)
            sum[lane] = a->ax[smaller(first + lane, span->end - 1)];
        finish_group(&a->product, &finisher, NULL, first, span->end, sum);
    }
    end_product(&a->product, &finisher, span);
}
SPAN_SHAPE(finish_product);

#endif
#endif
