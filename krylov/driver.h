/* The driver runs a method until the true residual says that the system is solved, or that it will
 * not be. It is the one place that decides "converged". */
#ifndef KR_DRIVER_H
#define KR_DRIVER_H

#include "krylov/method.h"
#include "krylov/scaling.h"

/* A method with its operators and the driver's workspace. */
struct driver {
    const struct scaling *scaling;
    struct matrix_operator A;
    struct linear_operator *M;
    struct weighted_operator weighted_A, weighted_M;
    struct krylov *krylov;
    scalar *trial; /* the iterate; the caller's x keeps the best one */
};

/* One right-hand side, over all the methods that are tried on it. */
struct task {
    const scalar *b;
    scalar *x; /* the guess, then the best x so far */
    bool x_is_zero;
    double rtol;
    int maxit;

    double b_scale;       /* brings b near one; all norms are of vectors scaled by it */
    struct norms b_norms; /* zero if b is */
    int iterations;
    struct norms residual; /* of x, relative to b's */
    bool x_exploded;       /* an iterate grew so large as to suggest a singular matrix */
};

/* Takes over M. The driver must then stay where it is. Local. */
void driver_create(struct driver *driver, const struct scaling *scaling,
                   const struct method *method, const void *settings, struct linear_operator *M);
void driver_destroy(struct driver *driver);

/* Improves task->x, for a nonzero b. Collective. Errors are left in the context. */
kr_status driver_solve(struct driver *driver, struct task *task);

#endif
