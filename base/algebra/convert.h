#ifndef KR_CONVERT_H
#define KR_CONVERT_H

#include "base/options.h"

extern const struct option export_options[];

/* kr_matrix_get_csr for row_start, column and value of exactly the right sizes. Collective. */
void matrix_export_csr(kr_matrix *matrix, const kr_array arrays[3], int base);

#endif
