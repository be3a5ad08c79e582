/* A triangle that is solved on lent arrays. Its values and columns are read where they lie. */
#ifndef KR_SWEEP_LENT_H
#define KR_SWEEP_LENT_H

#include "base/formats/sweep/triangle.h"
#include "base/formats/walk.h"

/* Terms of a stored row, numbered as a walk meets them. */
struct term_range {
    int32_t first, count; /* those strictly inside the triangle, and any padding between them */
    int32_t pivot;        /* or NO_ENTRY */
};

struct lent_triangle {
    struct storage matrix;
    struct term_range *range; /* of each row; NULL if the sweep is not on lent arrays */
    bool upper;               /* as it is stored */
    bool unit, conjugated;
    /* Only for a transposed solve: the triangle by columns, and each entry's term in its row. */
    struct rows transposed;
    int32_t *term;
};

#ifdef TYPED_BODIES

BODY struct row_term stored_term(const struct storage *m, int64_t row, int number)
{
    return later_term(m, m->layout, begin_walk(m, m->layout, row), number);
}

BODY int lent_dependencies(const struct lent_triangle *t, int64_t row)
{
    return t->term ? (int)row_length(t->transposed, row) : t->range[row].count;
}

/* Dependency j of a row, the farthest first. A zero is none, and has the column NO_ENTRY. */
BODY struct row_term lent_dependency(const struct lent_triangle *t, int64_t row, int j)
{
    struct row_term term;
    if (t->term) {
        const int64_t *start = t->transposed.start + row;
        int64_t k = t->upper ? start[0] + j : start[1] - 1 - j;
        term = stored_term(&t->matrix, t->transposed.column[k], t->term[k]);
        term.column = t->transposed.column[k];
    } else {
        struct term_range range = t->range[row];
        term = stored_term(&t->matrix, row, range.first + (t->upper ? range.count - 1 - j : j));
    }
    struct row_term none = {ZERO, NO_ENTRY};
    term.value = conjugate_if(t->conjugated, term.value);
    return is_zero(term.value) || !has_column(&t->matrix, term.column) ? none : term;
}

/* The reciprocal of a row's diagonal, or zero if there is none. */
BODY scalar lent_inverse_pivot(const struct lent_triangle *t, int64_t row)
{
    if (t->unit)
        return ONE;
    int32_t pivot = t->range[row].pivot;
    scalar value = pivot == NO_ENTRY ? ZERO : stored_term(&t->matrix, row, pivot).value;
    return narrow(safe_ratio(widen(ONE), widen(conjugate_if(t->conjugated, value))));
}

/* One element of the solution, when all that it needs is in x. */
BODY void solve_lent_row(const struct lent_triangle *t, const struct right_sides *sides,
                         int64_t row, int64_t column)
{
    scalar sum = get_coefficient(sides->alpha) *
                 conjugate_if(sides->conjugated, *element(sides->b, row, column));
    for (int j = 0, count = lent_dependencies(t, row); j < count; j++) {
        struct row_term term = lent_dependency(t, row, j);
        if (term.column != NO_ENTRY)
            sum -= term.value * *element(sides->x, term.column, column);
    }
    *element(sides->x, row, column) = t->unit ? sum : sum * lent_inverse_pivot(t, row);
}

#endif
#endif
