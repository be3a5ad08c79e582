/* The steps by which a matrix takes new values. */
#ifndef KR_VALUES_H
#define KR_VALUES_H

#include "base/dist/matrix.h"

/* The first value that is NaN or infinite, or NOT_FOUND. */
int64_t first_not_finite(struct device *device, kr_type type, const scalar *values, int64_t count);

/* The work of kr_matrix_set_values. Collective. */
void matrix_take_array(kr_matrix *matrix, kr_array value);

/* Stores values, the diagonal block's and then the ghost block's, and raises the version. */
void matrix_store_values(kr_matrix *matrix, const scalar *values);

#endif
