/* The driver runs a method until the true residual says that the system is solved, or that it will
 * not be. */
#ifndef KR_DRIVER_H
#define KR_DRIVER_H

#include "krylov/filter.h"
#include "krylov/method.h"
#include "krylov/pace.h"
#include "krylov/task.h"

/* A method with its operators and the driver's workspace. It must stay where it is. */
struct driver {
    struct krylov *krylov;
    const struct system *system;
    struct linear_operator *A, *M; /* projected, if there is a null space */
    struct filter projected_A, projected_M, weighted_A, weighted_M;
    /* Most solves need neither of these, so they are made on first use. */
    scalar *filter_room;
    scalar *best;        /* the best x, while a worse one is the iterate */
    bool known_singular; /* with no null space declared, so that no huge x is confirmed */
};

/* These three are local. */
void driver_create(struct driver *driver, const struct system *system, const struct method *method,
                   const void *settings);
void driver_destroy(struct driver *driver);

/* Must follow the creation, and every change to the system or to M. */
void driver_bind(struct driver *driver, struct linear_operator *M);

/* Improves task->x. Collective. Errors are left in the context. */
kr_status driver_solve(struct driver *driver, struct task *task, struct patience patience);

#endif
