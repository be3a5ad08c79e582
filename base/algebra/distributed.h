/* Sums, products and transposes across ranks, on local rows.
 *
 * Making a plan is the symbolic phase. It reads no values, is collective, and gives NULL on all
 * ranks after a failure on any. The numeric phase writes values in the order of the result's
 * pattern, as often as needed and in any type. It is collective too, and does nothing for NULL. */
#ifndef KR_DISTRIBUTED_H
#define KR_DISTRIBUTED_H

#include "base/algebra/local_rows.h"

struct rows_plan;

/* The result's pattern and ghosts, which stay the plan's; all zero for NULL. A product may have
 * ghosts that none of its entries uses. */
struct local_rows plan_result(const struct rows_plan *plan);

/* The same for the caller to keep and to give to local_rows_release, with room for values. */
struct local_rows plan_new_rows(const struct rows_plan *plan, kr_type type);

/* Says that the numeric phase will run many times; see sparse_product_expect_repeats. Local. */
void plan_expect_repeats(const struct rows_plan *plan);

int64_t plan_bytes(const struct rows_plan *plan);
void plan_destroy(struct rows_plan *plan);

/* A's own rows, followed by the `count` rows of other ranks that `wanted` lists: global and rising,
 * on the device. The result's ghosts are those of A and those that the fetched rows bring. */
struct rows_plan *plan_extension(struct local_rows a, kr_layout *rows, kr_layout *columns,
                                 const int64_t *wanted, int64_t count);
void extension_values(const struct rows_plan *plan, kr_type type, const scalar *a, scalar *result);

/* A B, where `inner` lays out the columns of A and the rows of B, and `columns` those of B. */
struct rows_plan *plan_product(struct local_rows a, struct local_rows b, kr_layout *inner,
                               kr_layout *columns);
void product_values(const struct rows_plan *plan, kr_type type, const scalar *a, const scalar *b,
                    scalar *result);

/* alpha A + beta B. The numeric phase is local. */
struct rows_plan *plan_sum(struct local_rows a, struct local_rows b, kr_layout *columns);
void sum_values(const struct rows_plan *plan, kr_type type, kr_scalar alpha, const scalar *a,
                kr_scalar beta, const scalar *b, scalar *result);

/* The transpose of A, which has these layouts. */
struct rows_plan *plan_transpose(struct local_rows a, kr_layout *rows, kr_layout *columns);
void transpose_values(const struct rows_plan *plan, kr_type type, bool conjugated, const scalar *a,
                      scalar *result);

#endif
