/* The two phases of a sparse product. The back ends share neither: a core has room for a
 * dense row, and a warp has not. Each allocates its own workspace. */
#ifndef KR_SPARSE_PRODUCT_KERNELS_H
#define KR_SPARSE_PRODUCT_KERNELS_H

#include "base/algebra/sparse.h"

/* Sets the product's result and schedule. */
struct find_product {
    struct sparse_product *product;
};
INDEX_KERNEL(find_product);

struct multiply_rows {
    const struct sparse_product *product;
    const scalar *a, *b;
    scalar *c;
};
TYPED_KERNEL(multiply_rows);

/* Counts each row's terms and notes the longest row or, once there is room, records their places.
 */
struct record_terms {
    struct rows a, b, c;
    struct term_record record;
    int64_t *longest_row;
};
INDEX_KERNEL(record_terms);

#ifdef INDEX_BODIES

BODY void count_terms(const struct record_terms *r, int64_t row, struct team team)
{
    int64_t terms = 0;
    FOR_TEAM (k, r->a.start[row], r->a.start[row + 1], team)
        terms += row_length(r->b, r->a.column[k]);
    terms = team_sum(team, terms);
    if (team.lane == 0) {
        r->record.start[row] = terms;
        note_largest(r->longest_row, larger(row_length(r->a, row), row_length(r->c, row)));
    }
}

BODY void record_terms(const struct record_terms *r, int64_t row, struct team team)
{
    if (!r->record.place) {
        count_terms(r, row, team);
        return;
    }
    uint16_t *place = r->record.place + r->record.start[row];
    for (int64_t k = r->a.start[row]; k < r->a.start[row + 1]; k++) {
        const int64_t *start = r->b.start + r->a.column[k];
        FOR_TEAM (j, start[0], start[1], team)
            place[j - start[0]] =
                (uint16_t)(entry_from(r->c, row, r->b.column[j]) - r->c.start[row]);
        place += start[1] - start[0];
    }
}
TEAM_SHAPE(record_terms);

#include OWN_VERSION(find_product)
#endif
#ifdef TYPED_BODIES
#include OWN_VERSION(multiply_rows)
#endif

#endif
