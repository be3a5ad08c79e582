/* One right-hand side, over all the methods that are tried on it, and the test of its solution. */
#ifndef KR_TASK_H
#define KR_TASK_H

#include "krylov/system.h"

/* How good an x is. */
struct quality {
    struct norms residual; /* relative to b's */
    double x_size;         /* on the same footing as the weighted residual */
    double inconsistency;  /* the part of b - A x in the null space, relative to the given b */
};

struct task {
    const struct system *system;
    const scalar *b; /* projected, if there is a null space */
    scalar *x;       /* the guess, then the best x so far */
    bool x_is_zero;  /* and x has not been written */
    double rtol;
    int maxit;

    double b_scale;       /* brings b near one; all norms are of vectors scaled by it */
    struct norms b_norms; /* zero if b is */
    double given_norm;    /* of b before its projection */
    struct number b_removed[MOST_NULL_VECTORS];
    struct norms first_residual; /* set by the first driver to see the task */

    int iterations;
    struct quality best;
    bool x_exploded;  /* an iterate grew so large as to suggest a singular matrix */
    double condition; /* the largest estimate, or 0 */
};

/* Checks and measures b and the guess. Collective; returns whether there is anything to solve. */
bool task_begin(struct task *task, const struct system *system, const scalar *b, scalar *x);

/* The quality of x = 0. */
struct quality task_at_zero(const struct task *task);

/* The quality of the task's x, from its true residual, which is left in r. Collective. */
struct quality task_judge(const struct task *task, scalar *r);

/* The norms of x / scale, relative to b's. Collective. */
struct norms task_relative_norms(const struct task *task, const scalar *x, double scale);

/* The larger of the two norms; infinite if either is not finite. */
double worse_of(struct norms norms);

/* The normwise backward error: the larger of the plain and the weighted one. */
double backward_error(const struct task *task, struct quality quality);

/* The relative residuals that meet the tolerance, for an x of this quality. */
struct norms task_goal(const struct task *task, struct quality quality);

/* How many times its goal the residual is. At most 1 is what "converged" means. */
double task_miss(const struct task *task, struct quality quality);

#endif
