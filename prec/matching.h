/* The weighted matching of Duff and Koster: the permutation that maximises the product of the
 * diagonal's magnitudes, and scalings under which those are one and no other entry is larger.
 * Both hold to a part in 10^9 for each row on the paths that found them. A large matrix whose
 * large entries lie symmetrically may be left with a few small ones on its diagonal. */
#ifndef KR_MATCHING_H
#define KR_MATCHING_H

#include "base/context.h"
#include "base/formats/rows.h"

/* In host memory. Row i belongs in position column_of_row[i], which is always a permutation. */
struct matching {
    int32_t *column_of_row;
    double *row_scale, *column_scale;
    int64_t unmatched; /* rows shown to have no entry left: the matrix is structurally singular */
    bool mirrored;     /* it takes entries off the diagonal, and those lie symmetrically */
};

/* Matches a square matrix in host memory, given its entries' magnitudes. Sequential and local. The
 * arrays are NULL after a failure. */
struct matching matching_find(kr_context *context, struct rows rows, const double *magnitude);
void matching_release(struct matching *matching);

#endif
