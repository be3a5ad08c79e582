/* The sparse matrices that preconditioners keep. These calls are local. */
#ifndef KR_BLOCKS_H
#define KR_BLOCKS_H

#include "base/dist/matrix.h"

/* Creates *block as block_create_sized does or, if it exists, gives it new values. */
void block_load(struct block **block, struct pattern *pattern, kr_type type, const scalar *values,
                int format, int size);

/* The same for dense blocks on the diagonal, given one after another and each by rows. */
void block_diagonal_load(struct block **block, struct device *device, kr_type type, int64_t rows,
                         int size, const scalar *values);

/* The size of the matrix's dense blocks, given or noticed, if preconditioners can use them; or 1.
 */
int known_block_size(const kr_matrix *matrix);

/* The size of the dense blocks for preconditioner `name`, whose option may be AUTOMATIC. Refuses
 * one that does not divide this rank's rows. */
int choose_block_size(const kr_matrix *matrix, const char *name, int option);

#endif
