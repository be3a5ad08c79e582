/* The distributed matrix: this rank's rows, split by whether it owns an entry's column too. */
#ifndef KR_MATRIX_H
#define KR_MATRIX_H

#include "base/dist/halo.h"
#include "base/formats/block.h"
#include "base/operator.h"

struct kr_matrix {
    int references;
    kr_context *context;
    struct device *device;
    kr_type type;
    kr_layout *rows, *columns;
    int64_t nonzeros;    /* over all ranks */
    int64_t version;     /* rises, on all ranks, whenever the values change */
    struct block *local; /* own rows by own columns: the diagonal block */

    /* The rest is NULL if no rank has a ghost column. */
    struct block *ghost;     /* boundary rows, those with a ghost column, by ghosts */
    int32_t *boundary_row;   /* the own row of each boundary row */
    scalar *boundary_vector; /* workspace */
    struct halo *halo;
};

struct matrix_settings {
    int format, index_base;
};

extern const struct option matrix_options[];

/* A rank's rows, ready to become a matrix. Column c is the own column c if it is below the number
 * of those, and otherwise the next ghost. */
struct local_rows {
    struct pattern *pattern;
    const scalar *values;
    int64_t *ghost_index; /* global and rising */
    int64_t ghosts;
};

/* Copies the values, and takes over `ghost_index`. Collective; NULL on all ranks after a failure.
 */
kr_matrix *matrix_create(kr_layout *rows, kr_layout *columns, struct device *device, kr_type type,
                         struct local_rows input, int format);

kr_matrix *matrix_retain(kr_matrix *matrix);

/* Refuses a matrix whose rows and columns are not laid out alike. `user` names who needs that. */
bool require_square(const kr_matrix *matrix, const char *user);

/* The product with op(A). Returns whether it has made the product's sums. Collective. */
bool matrix_multiply(kr_matrix *matrix, kr_operation op, const struct product *product);

/* A new array of each row's largest magnitude. */
real *matrix_row_maxima(kr_matrix *matrix);

/* The operator scale * A. It does not hold a reference. */
struct matrix_operator {
    struct linear_operator base;
    kr_matrix *matrix;
    double scale;
};

struct matrix_operator matrix_as_operator(kr_matrix *matrix, double scale);

#endif
