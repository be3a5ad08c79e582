/* The right-hand side of the model problems. */
#ifndef KR_RHS_KERNELS_H
#define KR_RHS_KERNELS_H

#include "base/kernel.h"

struct fill_model_rhs {
    scalar *rhs;
};
TYPED_KERNEL(fill_model_rhs);

#ifdef TYPED_BODIES

BODY void fill_model_rhs(const struct fill_model_rhs *a, int64_t row)
{
    a->rhs[row] = ONE;
}
ITEM_SHAPE(fill_model_rhs);

#endif
#endif
