/* A rank's rows as one pattern, with its own columns first and its ghosts after them. */
#ifndef KR_LOCAL_ROWS_H
#define KR_LOCAL_ROWS_H

#include "base/dist/matrix.h"

/* A matrix's rows, to read until the matching drop. Nothing is copied that need not be. Local. */
struct local_rows matrix_hold_rows(kr_matrix *matrix);
void matrix_drop_rows(kr_matrix *matrix, struct local_rows *rows);

/* The same rows without values. The caller releases the pattern; the ghosts stay the matrix's. */
struct local_rows matrix_shape(kr_matrix *matrix);

/* Their values, as from block_scaled_values. */
scalar *matrix_scaled_values(kr_matrix *matrix, struct local_rows shape, double scale,
                             kr_type type);

/* Takes new values in the order of those rows, unless a rank has failed. Collective. */
void matrix_set_rows(kr_matrix *matrix, const scalar *values);

/* A new array of the ghosts, or NULL if there are none. */
int64_t *copy_ghosts(struct device *device, const int64_t *ghost_index, int64_t ghosts);

/* The same pattern and ghosts, without values, for another owner to release. */
struct local_rows local_rows_share(struct device *device, struct local_rows rows);

/* Whether two rows on one device have the same pattern and ghosts. Local. */
bool same_pattern(struct local_rows a, struct local_rows b);

/* Releases the pattern, the values and the ghosts. */
void local_rows_release(struct device *device, struct local_rows *rows);

/* matrix_create, for rows that stay the caller's. */
kr_matrix *matrix_from_rows(kr_layout *rows, kr_layout *columns, struct device *device,
                            kr_type type, struct local_rows input, int format);

#endif
