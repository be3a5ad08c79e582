#ifndef KR_GMRES_KERNELS_H
#define KR_GMRES_KERNELS_H

#include "krylov/basis_kernels.h"

struct rotation {
    struct number cosine;
    double sine;
};

/* Starts the right side, given r'r in the second pass's sums. One item. */
struct gmres_begin {
    struct basis basis;
};
TYPED_KERNEL(gmres_begin);

/* Rotates the new column of the Hessenberg matrix into the triangle. */
struct gmres_decide {
    struct basis basis;
    struct rotation *rotations;
    struct progress *progress;
};
TYPED_KERNEL(gmres_decide);

#ifdef TYPED_BODIES

BODY void gmres_begin(const struct gmres_begin *a, int64_t item)
{
    (void)item;
    a->basis.right_side[0] = real_number(sqrt(a->basis.second_pass[0].re));
}
ITEM_SHAPE(gmres_begin);

BODY void gmres_decide(const struct gmres_decide *a, int64_t item)
{
    (void)item;
    const struct basis *basis = &a->basis;
    int j = *basis->size;
    struct number *column = basis->triangle + (int64_t)j * basis->restart;
    wide pivot = projection(basis, 0);
    for (int i = 0; i < j; i++) {
        wide below = projection(basis, i + 1);
        wide cosine = get_number(&a->rotations[i].cosine);
        double sine = a->rotations[i].sine;
        column[i] = as_number(wide_conjugate(cosine) * pivot + sine * below);
        pivot = cosine * below - sine * pivot;
    }
    double length = remaining_length(basis, j + 1);
    double radius = hypot(wide_magnitude(pivot), length);
    wide residual = get_number(basis->right_side + j);
    if (!is_usable_pivot(basis, radius)) {
        conclude_step(a->progress, wide_magnitude(residual), STOP_BREAKDOWN);
        return;
    }
    column[j] = real_number(radius);
    a->rotations[j].cosine = as_number(pivot / radius);
    a->rotations[j].sine = length / radius;
    basis->right_side[j] = as_number(wide_conjugate(pivot / radius) * residual);
    residual = -length / radius * residual;
    basis->right_side[j + 1] = as_number(residual);
    *basis->size = j + 1;
    conclude_step(a->progress, wide_magnitude(residual),
                  j + 1 == basis->restart ? STOP_CYCLE : RUNNING);
}
ITEM_SHAPE(gmres_decide);

#endif
#endif
