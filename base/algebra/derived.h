/* Matrices made from others: sums, products and transposes. */
#ifndef KR_DERIVED_H
#define KR_DERIVED_H

#include "base/dist/matrix.h"

/* op(A), which is not KR_PLAIN, with format=auto. Collective; NULL on all ranks after a failure. */
kr_matrix *matrix_transpose(kr_matrix *a, kr_operation op);

/* Brings such a transpose up to date with the values of A. Collective. */
void matrix_update_transpose(kr_matrix *a, kr_matrix *transposed);

#endif
