#ifndef KR_JACOBI_KERNELS_H
#define KR_JACOBI_KERNELS_H

#include "base/kernel.h"

/* diagonal[i] = 1 / (scale diagonal[i]). Notes the first that has no inverse. */
struct invert_diagonal {
    scalar *diagonal;
    double scale;
    int64_t *zero_pivot;
};
TYPED_KERNEL(invert_diagonal);

#ifdef TYPED_BODIES

BODY void invert_diagonal(const struct invert_diagonal *a, int64_t i)
{
    a->diagonal[i] = narrow(safe_ratio(widen(ONE), a->scale * widen(a->diagonal[i])));
    if (is_zero(a->diagonal[i]))
        note_first(a->zero_pivot, i);
}
ITEM_SHAPE(invert_diagonal);

#endif
#endif
