/* Kernels that prepare a sweep on lent arrays, and its solve by runs. */
#ifndef KR_SWEEP_LENT_KERNELS_H
#define KR_SWEEP_LENT_KERNELS_H

#include "base/formats/sweep/lent.h"
#include "base/formats/sweep/runs_kernels.h"

/* Sets each row's range, and counts its entries strictly inside the triangle or, once there is room
 * for them, lists their columns and, unless `term` is NULL, their terms. */
struct list_lent_triangle {
    struct lent_triangle triangle;
    bool without_zeros;
    struct rows rows;
    int32_t *term;
};
TYPED_KERNEL(list_lent_triangle);

/* to[k] = from[source[k]] */
struct gather_terms {
    const int64_t *source;
    const int32_t *from;
    int32_t *to;
};
INDEX_KERNEL(gather_terms);

struct check_lent_pivots {
    struct lent_triangle triangle;
    int64_t *zero_pivot;
};
TYPED_KERNEL(check_lent_pivots);

/* An item is a run, in the order of levels. */
struct solve_lent_runs {
    struct run_pack pack;
    struct lent_triangle triangle;
    struct right_sides sides;
};
TYPED_HOST_KERNEL(solve_lent_runs);

#ifdef INDEX_BODIES

BODY void gather_terms(const struct gather_terms *a, int64_t k)
{
    a->to[k] = a->from[a->source[k]];
}
ITEM_SHAPE(gather_terms);

#endif
#ifdef TYPED_BODIES

BODY void list_lent_triangle(const struct list_lent_triangle *a, int64_t row)
{
    const struct storage *m = &a->triangle.matrix;
    struct walk walk = begin_walk(m, m->layout, row);
    struct term_range range = {0, 0, NO_ENTRY};
    int64_t k = a->rows.column ? a->rows.start[row] : 0;
    for (int32_t number = 0, previous = INT32_MIN; walk.left > 0; number++) {
        struct row_term term = next_term(m, m->layout, &walk);
        if (!is_entry(m, term, &previous) || !has_column(m, term.column))
            continue;
        range.pivot = term.column == row ? number : range.pivot;
        if ((a->triangle.upper ? term.column <= row : term.column >= row) ||
            (a->without_zeros && is_zero(term.value)))
            continue;
        range.first = range.count == 0 ? number : range.first;
        range.count = number + 1 - range.first;
        if (a->rows.column)
            a->rows.column[k] = term.column;
        if (a->term)
            a->term[k] = number;
        k++;
    }
    if (!a->rows.column) {
        a->rows.start[row] = k;
        a->triangle.range[row] = range;
    }
}
ITEM_SHAPE(list_lent_triangle);

BODY void check_lent_pivots(const struct check_lent_pivots *a, int64_t row)
{
    if (is_zero(lent_inverse_pivot(&a->triangle, row)))
        note_first(a->zero_pivot, row);
}
ITEM_SHAPE(check_lent_pivots);

#ifdef HOST_BODIES

BODY void solve_lent_runs(const struct solve_lent_runs *a, int64_t item)
{
    const struct node_run *run = a->pack.run + a->pack.by_level[item];
    for (int64_t column = 0; column < a->sides.columns; column++)
        for (int64_t step = run[0].step; step < run[1].step; step++)
            solve_lent_row(&a->triangle, &a->sides, node_of_step(&a->pack, step), column);
}
STAGED_SHAPE(solve_lent_runs);

#endif
#endif
#endif
