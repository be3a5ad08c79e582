/* One triangle of a square pattern, as kernels see it. A node is one row or, in a sweep by blocks,
 * the rows of one block. */
#ifndef KR_TRIANGLE_H
#define KR_TRIANGLE_H

#include "base/formats/rows.h"

enum { LARGEST_SWEPT_BLOCK = 8 };

/* Which nodes each node needs. */
struct triangle {
    struct rows rows;
    bool upper;
};

/* The values that a sweep is given, on the pattern that it was given. */
struct triangle_values {
    struct rows rows;
    const scalar *value;
    bool upper; /* after any transposition */
    bool unit, transposed, conjugated;
    int block;
    int64_t *zero_pivot; /* takes the first row that cannot be divided by */
};

/* X = alpha T^-1 B, with B conjugated if that is asked for. x may be b. */
struct right_sides {
    kr_scalar alpha;
    struct dense b, x;
    int64_t columns;
    bool conjugated;
};

/* The entries of a node strictly inside the triangle, the farthest from the diagonal first: those
 * are solved soonest. Entry j of them is first + j * step. */
struct dependencies {
    int64_t first;
    int count, step;
};

/* The node that the natural order solves at this step, and the step of a node. */
BODY int64_t in_sweep_order(struct triangle triangle, int64_t index)
{
    return triangle.upper ? triangle.rows.count - 1 - index : index;
}

/* The row of a node that is solved after `earlier` others of it. */
BODY int64_t row_of_node(int64_t node, int block, bool upper, int earlier)
{
    return node * block + (upper ? block - 1 - earlier : earlier);
}

/* Those of a node that is known to have `count`. */
BODY struct dependencies counted_dependencies(struct triangle triangle, int64_t node, int64_t count)
{
    struct dependencies needs = {triangle.rows.start[node + triangle.upper] - triangle.upper,
                                 (int)count, triangle.upper ? -1 : 1};
    return needs;
}

BODY struct dependencies dependencies_of(struct triangle triangle, int64_t node)
{
    int64_t split = entry_from(triangle.rows, node, node + triangle.upper);
    const int64_t *start = triangle.rows.start + node;
    return counted_dependencies(triangle, node,
                                triangle.upper ? start[1] - split : split - start[0]);
}

BODY int32_t needed_node(struct triangle triangle, struct dependencies needs, int64_t j)
{
    return triangle.rows.column[needs.first + j * needs.step];
}

#ifdef TYPED_BODIES

/* T(row, column), or zero if that is not stored. */
BODY scalar value_at(const struct triangle_values *values, int64_t row, int64_t column)
{
    int64_t k = values->transposed ? entry_at(values->rows, column, row)
                                   : entry_at(values->rows, row, column);
    return k == NO_ENTRY ? ZERO : conjugate_if(values->conjugated, values->value[k]);
}

/* Whether dependency_value needs its column. */
BODY bool is_searched(const struct triangle_values *values)
{
    return values->transposed || values->block > 1;
}

/* T(row, column), where the column is in dependency j of the row's node. */
BODY scalar dependency_value(const struct triangle_values *values, int64_t row, int64_t j,
                             int64_t column)
{
    if (is_searched(values))
        return value_at(values, row, column);
    const int64_t *start = values->rows.start + row;
    return values->value[values->upper ? start[1] - 1 - j : start[0] + j];
}

/* The reciprocal of a row's diagonal. Notes the row if there is none. */
BODY scalar inverse_pivot(const struct triangle_values *values, int64_t row)
{
    if (values->unit)
        return ONE;
    scalar inverse = narrow(safe_ratio(widen(ONE), widen(value_at(values, row, row))));
    if (is_zero(inverse))
        note_first(values->zero_pivot, row);
    return inverse;
}

/* A row of its node's diagonal block, in the order of solving, with the pivot inverted. The row is
 * solved after `earlier` others of the node. */
BODY void load_diagonal(const struct triangle_values *values, int64_t row, int earlier, scalar *to)
{
    for (int c = 0; c < values->block; c++) {
        int64_t column = values->upper ? row + (earlier - c) : row - (earlier - c);
        to[c] = c < earlier ? value_at(values, row, column) : ZERO;
    }
    to[earlier] = inverse_pivot(values, row);
}

#endif
#endif
