/* Dirichlet rows. They belong to the matrix, which imposes them on every set of new values before
 * it stores them, so that storage that relies on symmetry never has to be rebuilt for them. */
#ifndef KR_DIRICHLET_H
#define KR_DIRICHLET_H

#include "base/dist/matrix.h"

extern const struct option dirichlet_options[];

/* Imposes the rows on drafted values. Nothing happens if `dirichlet` is NULL. */
void dirichlet_cut(const kr_matrix *matrix, struct dirichlet *dirichlet, struct drafts drafts);

/* Says that the matrix has stored the values that were cut last. */
void dirichlet_commit(kr_matrix *matrix);

int64_t dirichlet_bytes(const kr_matrix *matrix);
void dirichlet_destroy(struct device *device, struct dirichlet *dirichlet);

#endif
