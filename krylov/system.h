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

/* A reference to the matrix, or a new matrix op(matrix). Collective; NULL after a failure. */
kr_matrix *matrix_with_op(kr_matrix *matrix, kr_operation op);

/* Follow the request's matrices. The adjoint makes copies, so that it runs at full speed with any
 * preconditioner. All of these but system_destroy are collective. */
void system_take_matrix(struct system *system);
void system_take_prec_matrix(struct system *system);

/* Scales the present values; by the old scale, if that is preferred and will do. */
void system_scale(struct system *system, bool prefers_old_scale);

/* Refuses a declared null space that A does not have. */
void system_check_nullspace(const struct system *system);

void system_destroy(struct system *system);

/* r = b - A x, with no scale or projection. */
void system_residual(const struct system *system, const scalar *b, const scalar *x, scalar *r);

/* Room for `count` vectors, pitch_for(rows) apart. */
scalar *system_vectors(const struct system *system, int count);

#endif
