/* Pivots in pairs: two rows that each pivot on the other's column, as a constraint does with one of
 * its unknowns. While pairs stay together, each subdomain is a principal submatrix and inherits the
 * matrix's nature. A long cycle of pivots is cut by every separator, and leaves many all but
 * singular. These calls are local, and work on the host. */
#ifndef KR_LU_PAIRS_H
#define KR_LU_PAIRS_H

#include "prec/matching.h"

/* If the matching is mirrored, breaks its cycles into pairs, and finds mates for the rows that are
 * left with a small diagonal. */
void pair_pivots(kr_context *context, struct rows rows, const double *magnitude,
                 struct matching *matching);

/* Replaces a symmetric_graph by one in which the two rows of a pair have the same neighbours. */
void tie_pairs(kr_context *context, struct rows *graph, const int32_t *pivot_column);

#endif
