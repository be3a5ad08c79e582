/* Matrix Market output. */
#ifndef KR_WRITE_H
#define KR_WRITE_H

#include "base/dist/layout.h"

/* Checks the argument `vector` of a call that reads or writes a file. Collective. */
void check_file_vectors(const kr_layout *rows, kr_array vector);

/* kr_vector_write, for a checked vector, and kr_matrix_write inside another call. Collective. */
void vector_write(const kr_layout *rows, const char *path, kr_array vector);
void matrix_write(kr_matrix *matrix, const char *path);

#endif
