/* A file holds the rows of vectors in the order of their indices, which a listed layout does not.
 */
#ifndef KR_IO_FILE_ORDER_H
#define KR_IO_FILE_ORDER_H

#include "base/dist/layout.h"

/* Checks the argument `vector` of a call that reads or writes a file. Collective. */
void check_file_vectors(const kr_layout *rows, kr_array vector);

/* Refuses a listed layout with gaps, since a file would have rows that it has not. */
void refuse_gaps(const kr_layout *layout);

/* A contiguous layout of the same indices, to be destroyed: a contiguous one itself. Collective;
 * NULL on all ranks after a failure. */
kr_layout *file_layout(kr_layout *layout);

/* A new host array of the user's index of each own row. Local. */
kr_array layout_indices(const kr_layout *layout);

/* A new host array on `to` of vectors on `from`, which has the same indices. Collective. */
kr_array move_vectors(kr_layout *from, kr_array vectors, const kr_layout *to);

#endif
