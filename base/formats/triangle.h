/* One triangle of a square pattern, as kernels see it. */
#ifndef KR_TRIANGLE_H
#define KR_TRIANGLE_H

#include "base/formats/rows.h"

struct triangle {
    struct rows rows;
    bool upper, unit, conjugated;
};

/* The pattern's entry k has value[source[k]], or value[k] if there are no sources. */
struct triangle_values {
    const scalar *value;
    const int64_t *source;
};

/* The entries of a row strictly inside the triangle, the farthest from the diagonal first: those
 * are solved soonest. Entry j of them is first + j * step. */
struct dependencies {
    int64_t first;
    int count, step;
};

/* The row that the natural order solves at this step, and the step of a row. */
BODY int64_t in_sweep_order(struct triangle triangle, int64_t index)
{
    return triangle.upper ? triangle.rows.count - 1 - index : index;
}

BODY struct dependencies dependencies_of(struct triangle triangle, int64_t row)
{
    int64_t split = entry_from(triangle.rows, row, row + triangle.upper);
    int64_t begin = triangle.rows.start[row];
    int64_t end = triangle.rows.start[row + 1];
    struct dependencies lower = {begin, (int)(split - begin), 1};
    struct dependencies upper = {end - 1, (int)(end - split), -1};
    return triangle.upper ? upper : lower;
}

BODY int64_t dependency(struct dependencies dependencies, int64_t j)
{
    return dependencies.first + j * dependencies.step;
}

#ifdef TYPED_BODIES

BODY scalar triangle_value(struct triangle triangle, struct triangle_values values, int64_t k)
{
    return conjugate_if(triangle.conjugated, values.value[values.source ? values.source[k] : k]);
}

/* The reciprocal of a row's diagonal. Notes the row if there is none. */
BODY scalar inverse_pivot(struct triangle triangle, struct triangle_values values, int64_t row,
                          int64_t *zero_pivot)
{
    int64_t k = entry_at(triangle.rows, row, row);
    scalar pivot = k == NO_ENTRY ? ZERO : triangle_value(triangle, values, k);
    scalar inverse = narrow(safe_ratio(widen(ONE), widen(pivot)));
    if (is_zero(inverse))
        note_first(zero_pivot, row);
    return inverse;
}

#endif
#endif
