/* Matrix Market output. */
#ifndef KR_WRITE_H
#define KR_WRITE_H

#include "base/dist/layout.h"

/* Checks the argument `vector` of a call that reads or writes a file. Collective. */
void check_file_vectors(const kr_layout *rows, kr_array vector);

#endif
