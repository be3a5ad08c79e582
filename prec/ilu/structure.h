/* The symbolic half of a factorization: where each row and column goes, and the factors' pattern.
 */
#ifndef KR_STRUCTURE_H
#define KR_STRUCTURE_H

#include "base/formats/block.h"
#include "prec/ilu/colouring.h"
#include "prec/ilu/settings.h"

/* Entry (i, j) of the matrix, times row_weight[i] column_weight[j], belongs at (row_position[i],
 * column_position[j]) of the pattern. NULL arrays change nothing. */
struct structure {
    struct device *device;
    int32_t *row_position, *column_position; /* may be one array */
    scalar *row_weight, *column_weight;      /* in the matrix's type */
    int block;                               /* the rows of one node */
    struct pattern *nodes, *pattern;         /* of L + U, with all of the diagonal */
    enum row_order ordering;
    struct colours colours; /* of the nodes, if the factors leave them independent */
    int64_t first_missing;  /* a row whose diagonal entry was inserted, or NOT_FOUND */
    int64_t inserted;
};

/* For scale * matrix. The settings' block is a number. Local. */
struct structure structure_create(struct block *matrix, double scale,
                                  const struct ilu_settings *settings, bool matched);
void structure_destroy(struct structure *structure);

/* A new array of the matrix's values on the pattern, in its type or that in single precision. */
scalar *structure_load(const struct structure *structure, struct block *matrix, double scale,
                       kr_type type);

/* The matrix's row at a position. NOT_FOUND stays so. */
int64_t structure_row_at(const struct structure *structure, int64_t position);

/* Whether some diagonal entry is missing, zero, or tiny beside the rest of its row. */
bool has_weak_diagonal(struct block *matrix);

#endif
