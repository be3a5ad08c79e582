/* Sums and products of sparse matrices on one device, each a pattern and values in its order.
 *
 * Creating one is the symbolic phase, which gives NULL after any failure or for a NULL operand. The
 * result has every position that the operands' patterns can fill, whatever the values are. The
 * numeric phase only enqueues work on a GPU, does nothing for NULL, and repeats bit for bit. */
#ifndef KR_SPARSE_H
#define KR_SPARSE_H

#include "base/formats/pattern.h"

/* ---- C = A B ---- */

/* A stretch of a long row of C. */
struct piece {
    int32_t row, index;
};

/* How a GPU divides the rows; see cuda/product_terms.cuh. */
struct product_schedule {
    int merge_width;   /* the most entries of A in a merged row; zero if none is merged */
    int32_t *unmerged; /* the other rows, or NULL for all */
    int64_t unmerged_rows;
    int longest;          /* of those */
    struct piece *pieces; /* those that take a block each, then those that take a warp */
    int64_t block_pieces, warp_pieces;
};

/* Where each term a(i, k) b(k, j) goes, in the order of A's entries and then of B's. */
struct term_record {
    int64_t terms, longest_row; /* the latter of C or A; 0 until the terms have been counted */
    int64_t *start;             /* each row's first term */
    uint16_t *place;            /* in the row of C; NULL if there is no record */
};

struct sparse_product {
    struct pattern *a, *b, *result;
    struct product_schedule schedule;
    struct term_record record;
};

struct sparse_product *sparse_product_create(struct pattern *a, struct pattern *b);
void sparse_product_values(const struct sparse_product *product, kr_type type, const scalar *a,
                           const scalar *b, scalar *result);

/* For a product whose values will be wanted many times. On a GPU the first call waits for the
 * device and, if the rows are short, spends two bytes a term on making later ones quicker. */
void sparse_product_expect_repeats(struct sparse_product *product);

void sparse_product_destroy(struct sparse_product *product);
int64_t sparse_product_bytes(const struct sparse_product *product);

/* The pattern alone. */
struct pattern *pattern_product(struct pattern *a, struct pattern *b);

/* ---- C = alpha A + beta B ---- */

struct sparse_sum {
    struct pattern *result;
    int64_t terms;            /* the entries of A and of B together */
    struct merged_run *runs;  /* their order */
    int64_t *distinct_before; /* the entries of C before each run */
};

struct sparse_sum *sparse_sum_create(struct pattern *a, struct pattern *b);
void sparse_sum_values(const struct sparse_sum *sum, kr_type type, kr_scalar alpha, const scalar *a,
                       kr_scalar beta, const scalar *b, scalar *result);
void sparse_sum_destroy(struct sparse_sum *sum);
int64_t sparse_sum_bytes(const struct sparse_sum *sum);

/* The pattern alone. */
struct pattern *pattern_sum(struct pattern *a, struct pattern *b);

#endif
