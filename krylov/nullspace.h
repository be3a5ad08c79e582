/* A declared null space, and the orthogonal projection P that takes it out of a vector. */
#ifndef KR_NULLSPACE_H
#define KR_NULLSPACE_H

#include "base/dist/layout.h"
#include "krylov/nullspace_kernels.h"

struct nullspace {
    struct device *device;
    kr_type type;
    int64_t rows;
    struct null_basis basis;     /* has a count of 0 if none is declared */
    struct number *coefficients; /* of the part that the last projection removed */
};

struct null_basis basis_of_constants(const kr_layout *rows);

/* The constants, or the span of checked vectors. Collective; to be destroyed after a failure too.
 */
struct nullspace nullspace_of_constants(struct device *device, kr_type type, const kr_layout *rows);
struct nullspace nullspace_of_vectors(struct device *device, kr_array vectors);
void nullspace_destroy(struct nullspace *nullspace);

/* z = P x. z may be x. Collective. */
void nullspace_project(const struct nullspace *nullspace, const scalar *x, scalar *z);

/* Adds the last projection's coefficients to `total`, on the host. */
void nullspace_add_removed(const struct nullspace *nullspace, struct number *total);

#endif
