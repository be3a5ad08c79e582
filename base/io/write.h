/* Matrix Market output. */
#ifndef KR_IO_WRITE_H
#define KR_IO_WRITE_H

#include "base/dist/layout.h"

/* kr_vector_write, for a checked vector, and kr_matrix_write inside another call. Collective. */
void vector_write(kr_layout *rows, const char *path, kr_array vector);
void matrix_write(kr_matrix *matrix, const char *path);

#endif
