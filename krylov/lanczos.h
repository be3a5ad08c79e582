/* The tridiagonal matrix that CG builds on its way, whose eigenvalues approach those of M A. */
#ifndef KR_LANCZOS_H
#define KR_LANCZOS_H

#include "krylov/cg_kernels.h"

/* The ratio of its extreme eigenvalues, after at least one step. */
double lanczos_condition(const struct cg_record *records, int steps);

#endif
