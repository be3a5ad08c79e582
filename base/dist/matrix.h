/* The distributed matrix: this rank's rows, split by whether it owns an entry's column too. */
#ifndef KR_MATRIX_H
#define KR_MATRIX_H

#include "base/dist/feed.h"
#include "base/formats/block.h"
#include "base/operator.h"

/* What a sum, product or transpose keeps in order to take new values. base/algebra defines it. */
struct origin;

struct origin_class {
    int64_t (*bytes)(const struct origin *origin);
    void (*destroy)(struct origin *origin);
};

struct kr_matrix {
    int references;
    struct origin *origin;
    const struct origin_class *origin_class;
    kr_context *context;
    struct device *device;
    kr_type type;
    kr_layout *rows, *columns;
    int64_t nonzeros;    /* over all ranks */
    int64_t version;     /* rises, on all ranks, whenever the values change */
    struct block *local; /* own rows by own columns: the diagonal block */

    struct feed feed;
    struct {
        scalar *given; /* a copy of values that lie in other memory */
        int64_t *found;
    } refill; /* workspace for new values, each part kept from its first use */
    struct dirichlet *dirichlet;

    scalar *modes; /* near-null-space vectors: mode_count contiguous columns, or NULL */
    int mode_count;
    int node_size; /* the unknowns of one mesh node, or 0 */

    /* The rest is NULL if no rank has a ghost column. */
    struct block *ghost;     /* boundary rows, those with a ghost column, by ghosts */
    int32_t *boundary_row;   /* the own row of each boundary row */
    scalar *boundary_vector; /* workspace */
    struct halo *halo;
};

struct matrix_settings {
    int format, index_base, block_size;
};

extern const struct option matrix_options[];

/* A rank's rows, ready to become a matrix. Column c is the own column c if it is below the number
 * of those, and otherwise the next ghost. */
struct local_rows {
    struct pattern *pattern;
    const scalar *values;
    int64_t *ghost_index; /* global and rising */
    int64_t ghosts;
    int block_size; /* if it is known; else 0 */
};

/* Copies the values, and takes over `ghost_index`. Collective; NULL on all ranks after a failure.
 */
kr_matrix *matrix_create(kr_layout *rows, kr_layout *columns, struct device *device, kr_type type,
                         struct local_rows input, int format);

/* The same where input.values reach the pattern through a feed, which it takes over. A row's ghost
 * columns may then lie anywhere among its own ones. */
kr_matrix *matrix_create_fed(kr_layout *rows, kr_layout *columns, struct device *device,
                             kr_type type, struct local_rows input, struct feed feed, int format);

kr_matrix *matrix_retain(kr_matrix *matrix);

/* Takes new values on the device, in the order of those that the matrix was made from, and raises
 * its version. Refuses NaN and infinity, and then keeps the old ones. Collective, with a vote. */
void matrix_set_values(kr_matrix *matrix, const scalar *given);

/* The own row of an entry, counting the diagonal block's first and then the ghost block's. */
int64_t matrix_row_of_entry(const kr_matrix *matrix, int64_t entry);

/* Refuses a matrix whose rows and columns are not laid out alike. `user` names who needs that. */
bool check_square(const kr_matrix *matrix, const char *user);

/* The same for a user that needs the pattern too, which a lent matrix then lists. */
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
