/* The parts of the CSR import that BSR and lent arrays use too. */
#ifndef KR_IMPORT_H
#define KR_IMPORT_H

#include "base/dist/input.h"

/* A new array of the starts of `rows` rows, from 0. `room` is the length of the entry arrays. */
int64_t *checked_row_starts(const struct input *input, kr_array row_start, int64_t rows,
                            int64_t room);

/* From arrays whose sizes have been checked. Collective; NULL on all ranks after a failure. */
kr_matrix *import_csr(const struct input *input, kr_array row_start, kr_array column,
                      kr_array value);

/* Checks the shape of BSR arrays, and sets the input's block size. Returns the number of values
 * that they need. Collective. */
int64_t check_block_rows(struct input *input, int size, kr_order order, kr_array row_start,
                         kr_array column);

#endif
