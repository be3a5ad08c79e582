/* The operator of a request, or its adjoint, scaled and looked at. */
#ifndef KR_SYSTEM_H
#define KR_SYSTEM_H

#include "krylov/callback.h"
#include "krylov/request.h"
#include "krylov/scaling.h"

struct system {
    const struct request *request;
    bool adjoint;
    kr_matrix *matrix;                 /* NULL if A is a callback */
    kr_matrix *prec_matrix;            /* NULL if there is nothing to build a preconditioner from */
    const struct nullspace *nullspace; /* NULL if there is none */
    struct scaling scaling;
    struct linear_operator *A; /* one of the next two, times the scale */
    struct matrix_operator stored;
    struct callback called;
    scalar *projected_b; /* with a null space */
};

/* Follows the request's matrices. The adjoint keeps copies, so that it runs at full speed with any
 * preconditioner. All of these but the last two are collective. */
void system_take_matrices(struct system *system);

/* Scales the present values; by the old scale, if that is preferred and will do. */
void system_scale(struct system *system, bool prefers_old_scale);

/* Refuses a declared null space that A does not have. */
void system_check_nullspace(const struct system *system);

/* Whether the constant vector is in A's null space, up to rounding. Needs two vectors. */
bool system_annihilates_constants(const struct system *system, scalar *room, scalar *more_room);

/* r = b - A x, with no scale or projection. */
void system_residual(const struct system *system, const scalar *b, const scalar *x, scalar *r);

/* The same with no rounding error but the result's, at the cost of several products. It needs a
 * stored matrix. */
void system_accurate_residual(const struct system *system, const scalar *b, const scalar *x,
                              scalar *r);

void system_destroy(struct system *system);

/* Room for `count` vectors, pitch_for(rows) apart. */
scalar *system_vectors(const struct system *system, int count);

#endif
