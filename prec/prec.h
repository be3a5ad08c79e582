/* Preconditioners: operators that approximate the inverse of a matrix. */
#ifndef KR_PREC_H
#define KR_PREC_H

#include "base/dist/matrix.h"

#include <stddef.h>

/* Room for the settings of any one component. */
union settings {
    max_align_t alignment;
    char bytes[256];
};

/* What to approximate the inverse of: scale * matrix, which is square. */
struct prec_input {
    kr_matrix *matrix;
    double scale;
};

struct preconditioner {
    const char *name;
    const struct option *options; /* may be NULL */
    /* Collective. NULL on all ranks after a failure, and for no preconditioner at all. */
    struct linear_operator *(*create)(struct prec_input input, const void *settings);
};

extern const struct preconditioner no_preconditioner, jacobi_preconditioner, ilu_preconditioner,
    ic_preconditioner;

/* Preconditioner number `index` and its name, or NULL past the last. */
const struct preconditioner *preconditioner_at(int index);
const char *preconditioner_name(const kr_context *context, int index);

/* Refuses a matrix on which preconditioner `name` met `what` in a local row, if any rank's did.
 * Collective; returns whether no rank has failed. */
bool accept_pivots(kr_matrix *matrix, const char *name, int64_t row, const char *what,
                   const char *advice);

#endif
