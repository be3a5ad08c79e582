#include "prec/blocks.h"

#include "prec/graph.h"
#include "prec/pivot_kernels.h"

#include <inttypes.h>

void block_load(struct block **block, struct pattern *pattern, kr_type type, const scalar *values,
                int format, int size)
{
    if (*block)
        block_set_values(*block, values);
    else
        *block = block_create_sized(pattern, type, values, format, size);
}

void block_diagonal_load(struct block **block, struct device *device, kr_type type, int64_t rows,
                         int size, const scalar *values)
{
    struct pattern *pattern = *block ? NULL : graph_identity(device, rows / size);
    graph_replace(&pattern, graph_of_blocks(pattern, size));
    block_load(block, pattern, type, values, AUTOMATIC, size);
    pattern_release(pattern);
}

int known_block_size(const kr_matrix *matrix)
{
    int known = matrix->node_size > 1 ? matrix->node_size : matrix->local->block_size;
    return known <= LARGEST_BLOCK ? known : 1;
}

int choose_block_size(const kr_matrix *matrix, const char *name, int option)
{
    int size = option != AUTOMATIC ? option : known_block_size(matrix);
    if (matrix->rows->local_size % size != 0)
        set_error(matrix->context, KR_ERROR_OPTION,
                  "%s: block=%d does not divide the %" PRId64 " rows of rank %d; give each rank "
                  "whole blocks",
                  name, size, matrix->rows->local_size, matrix->context->rank);
    return size;
}
