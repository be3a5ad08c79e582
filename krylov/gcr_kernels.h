#ifndef KR_GCR_KERNELS_H
#define KR_GCR_KERNELS_H

#include "krylov/basis_kernels.h"

struct gcr_scalars {
    struct number alpha, norm; /* w'r for the newest basis vector, and then r'r */
};

/* r -= alpha w. Sums r'r. */
struct gcr_residual {
    const struct gcr_scalars *s;
    const scalar *w;
    scalar *r;
};
TYPED_KERNEL(gcr_residual);

/* Adds the step to the triangle. */
struct gcr_decide {
    struct basis basis;
    const struct gcr_scalars *s;
    struct progress *progress;
};
TYPED_KERNEL(gcr_decide);

#ifdef TYPED_BODIES

BODY void gcr_residual(const struct gcr_residual *a, struct span *span)
{
    scalar alpha = narrow(get_number(&a->s->alpha));
    double norm = 0;
    FOR_EACH_SUM (i, span, norm) {
        a->r[i] -= alpha * a->w[i];
        norm += square(a->r[i]);
    }
    contribute(span, 0, real_number(norm));
}
SPAN_SHAPE(gcr_residual);

BODY void gcr_decide(const struct gcr_decide *a, int64_t item)
{
    (void)item;
    const struct basis *basis = &a->basis;
    int j = *basis->size;
    double length = remaining_length(basis, j);
    if (!is_usable_pivot(basis, length)) {
        conclude_step(a->progress, a->progress->residual, STOP_BREAKDOWN);
        return;
    }
    struct number *column = basis->triangle + (int64_t)j * basis->restart;
    for (int i = 0; i < j; i++)
        column[i] = as_number(projection(basis, i));
    column[j] = real_number(length);
    basis->right_side[j] = a->s->alpha;
    *basis->size = j + 1;
    conclude_step(a->progress, sqrt(a->s->norm.re), j + 1 == basis->restart ? STOP_CYCLE : RUNNING);
}
ITEM_SHAPE(gcr_decide);

#endif
#endif
