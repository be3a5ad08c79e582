/* The orthonormal basis of a restarted minimal-residual method. Classical Gram-Schmidt, done twice,
 * keeps it orthogonal with two reductions a step. */
#ifndef KR_BASIS_H
#define KR_BASIS_H

#include "krylov/basis_kernels.h"
#include "krylov/method.h"

struct basis_settings {
    int restart;
};

extern const struct option basis_options[];

/* The first member of such a method's struct. */
struct basis_method {
    struct krylov base;
    struct basis basis;
    scalar *w;
    int steps; /* since the start; only right where the host follows each step, which alone uses it
                */
};

/* A flexible method keeps the vectors that A multiplied. `lead` is as in struct basis. */
void basis_prepare(struct krylov *krylov, const void *settings, int lead, bool flexible);

/* Empties the basis. */
void basis_start(struct krylov *krylov);

/* w = A M r, and both passes' sums for it. Returns M r, which may be in x. */
const scalar *basis_multiply(struct krylov *krylov);

/* Solves the triangle for the right side, and makes x of that. */
void basis_finish(struct krylov *krylov);

#endif
