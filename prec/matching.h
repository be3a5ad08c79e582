/* The weighted matching of Duff and Koster: the permutation that maximises the product of the
 * diagonal's magnitudes, and scalings under which those are one and no other entry is larger. */
#ifndef KR_MATCHING_H
#define KR_MATCHING_H

#include "base/context.h"
#include "base/formats/rows.h"

/* In host memory. Row i belongs in position column_of_row[i], which is always a permutation. */
struct matching {
    int32_t *column_of_row;
    double *row_scale, *column_scale;
    int64_t unmatched; /* rows left with a zero: the matrix is then structurally singular */
};

/* Matches a square matrix in host memory, given its entries' magnitudes. Sequential and local. The
 * arrays are NULL after a failure. */
struct matching matching_find(kr_context *context, struct rows rows, const double *magnitude);
void matching_release(struct matching *matching);

#endif
