#ifndef KR_FSAI_KERNELS_H
#define KR_FSAI_KERNELS_H

#include "base/formats/rows.h"

/* Let J be the columns of a row of the lower pattern, which end with the row itself, and A(J, J) =
 * L U. The row of `lower` is the last row of L's inverse, and that of `upper` the last column of
 * U's. Item i is row first + i, and has width * width of the workspace. */
struct fsai_rows {
    struct rows matrix, pattern;
    const scalar *entry;
    double scale;
    int64_t first, width;
    scalar *workspace, *lower, *upper;
    int64_t *zero_pivot;
};
TYPED_KERNEL(fsai_rows);

struct find_longest_row {
    struct rows rows;
    int64_t *longest;
};
INDEX_KERNEL(find_longest_row);

#ifdef INDEX_BODIES

BODY void find_longest_row(const struct find_longest_row *a, int64_t row)
{
    note_largest(a->longest, row_length(a->rows, row));
}
ITEM_SHAPE(find_longest_row);

#endif
#ifdef TYPED_BODIES

BODY void gather_submatrix(const struct fsai_rows *a, const int32_t *index, int64_t size,
                           scalar *dense, struct team team)
{
    for (int64_t i = 0; i < size; i++) {
        int64_t k = a->matrix.start[index[i]];
        int64_t end = a->matrix.start[index[i] + 1];
        FOR_TEAM (j, 0, size, team) {
            k = search_onward(a->matrix.column, k, end, index[j]);
            bool stored = k < end && a->matrix.column[k] == index[j];
            dense[i * size + j] = stored ? narrow(a->scale * widen(a->entry[k])) : ZERO;
        }
    }
    team_synchronize(team);
}

/* Leaves the inverse of each pivot on the diagonal, and the columns below it undivided. A zero
 * pivot gets zero, which takes its index out of J. */
BODY void factor_submatrix(scalar *dense, int64_t size, struct team team)
{
    for (int64_t p = 0; p < size; p++) {
        scalar inverse = narrow(safe_ratio(widen(ONE), widen(dense[p * size + p])));
        FOR_TEAM (j, p + 1, size, team) {
            scalar ratio = dense[p * size + j] * inverse;
            for (int64_t i = p + 1; i < size; i++)
                dense[i * size + j] -= dense[i * size + p] * ratio;
        }
        team_synchronize(team);
        if (team.lane == 0)
            dense[p * size + p] = inverse;
    }
    team_synchronize(team);
}

/* Back substitution from x's last element, along rows or, with the strides exchanged, columns. */
BODY bool substitute_back(const scalar *dense, int64_t size, int64_t row_stride,
                          int64_t column_stride, scalar last, scalar *x)
{
    bool finite = true;
    x[size - 1] = last;
    for (int64_t i = size - 1; i-- > 0;) {
        scalar sum = ZERO;
        for (int64_t j = i + 1; j < size; j++)
            sum -= dense[i * row_stride + j * column_stride] * x[j];
        x[i] = sum * dense[i * size + i];
        finite &= is_finite(x[i]);
    }
    return finite;
}

BODY void fsai_rows(const struct fsai_rows *a, int64_t item, struct team team)
{
    int64_t row = a->first + item;
    int64_t begin = a->pattern.start[row];
    int64_t size = row_length(a->pattern, row);
    scalar *dense = a->workspace + item * a->width * a->width;
    gather_submatrix(a, a->pattern.column + begin, size, dense, team);
    factor_submatrix(dense, size, team);
    scalar inverse = dense[size * size - 1];
    FOR_TEAM (side, 0, 2, team)
        if (!substitute_back(dense, size, side ? size : 1, side ? 1 : size, side ? inverse : ONE,
                             (side ? a->upper : a->lower) + begin) ||
            is_zero(inverse))
            note_first(a->zero_pivot, row);
}
TEAM_SHAPE(fsai_rows);

#endif
#endif
