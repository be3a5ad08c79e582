/* An operator with a Hermitian filter before or after it, for one column. With the weights W, a
 * method on W A and M W^-1 minimises the weighted residual. With a null space, one on P A and P M
 * stays out of it. */
#ifndef KR_FILTER_H
#define KR_FILTER_H

#include "base/operator.h"
#include "krylov/nullspace.h"

enum filter_kind { WEIGH_AFTER, UNWEIGH_BEFORE, PROJECT_AFTER };

struct filter {
    struct linear_operator base;
    enum filter_kind kind;
    struct linear_operator *inner; /* NULL for the identity */
    const real *weight;
    const struct nullspace *nullspace;
    scalar *workspace; /* to filter before, which an adjoint does too; filters may share it */
};

/* Completes a filter whose other fields are set, on vectors like those of `like`. */
struct linear_operator *filter_operator(struct filter *filter, const struct linear_operator *like);

#endif
