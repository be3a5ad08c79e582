/* Kernels on values in the order of a pattern, whatever the format. */
#ifndef KR_BLOCK_KERNELS_H
#define KR_BLOCK_KERNELS_H

#include "base/formats/rows.h"

enum { NOT_SYMMETRIC, NOT_HERMITIAN, SYMMETRY_FINDINGS };

/* Compares each upper entry with its mirror image. sums[0] is the count of upper entries less that
 * of lower ones, which is zero if no lower entry was missed. */
struct compare_with_transpose {
    struct rows rows;
    const scalar *value;
    int64_t *found;
};
TYPED_KERNEL(compare_with_transpose);

struct conjugate_values {
    scalar *value;
};
TYPED_KERNEL(conjugate_values);

struct take_diagonal {
    struct rows rows;
    const scalar *value;
    scalar *diagonal;
};
TYPED_KERNEL(take_diagonal);

struct raise_row_maxima {
    struct rows rows;
    const scalar *value;
    const int32_t *place;
    real *largest;
};
TYPED_KERNEL(raise_row_maxima);

#ifdef TYPED_BODIES

BODY void compare_with_transpose(const struct compare_with_transpose *a, struct span *span)
{
    int64_t excess = 0;
    bool symmetric = true;
    bool hermitian = IS_COMPLEX;
    FOR_EACH (row, span) {
        FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team_in(span)) {
            int64_t column = a->rows.column[k];
            excess += (column > row) - (column < row);
            if (column < row + !IS_COMPLEX)
                continue;
            int64_t mirror = entry_at(a->rows, column, row);
            symmetric &= mirror != NO_ENTRY && a->value[mirror] == a->value[k];
            hermitian &= mirror != NO_ENTRY && a->value[mirror] == conjugate(a->value[k]);
        }
        if (!symmetric && !hermitian)
            break;
    }
    if (!symmetric)
        note_first(a->found + NOT_SYMMETRIC, 0);
    if (!hermitian)
        note_first(a->found + NOT_HERMITIAN, 0);
    contribute(span, 0, real_number((double)excess));
}
SPAN_SHAPE(compare_with_transpose);

BODY void conjugate_values(const struct conjugate_values *a, int64_t k)
{
    a->value[k] = conjugate(a->value[k]);
}
ITEM_SHAPE(conjugate_values);

BODY void take_diagonal(const struct take_diagonal *a, int64_t row)
{
    int64_t entry = entry_at(a->rows, row, row);
    a->diagonal[row] = entry == NO_ENTRY ? ZERO : a->value[entry];
}
ITEM_SHAPE(take_diagonal);

BODY void raise_row_maxima(const struct raise_row_maxima *a, int64_t row, struct team team)
{
    real *largest = a->largest + (a->place ? a->place[row] : row);
    real most = team.lane == 0 ? *largest : 0;
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team) {
        real size = magnitude(a->value[k]);
        most = size > most ? size : most;
    }
    most = team_max(team, most);
    if (team.lane == 0)
        *largest = most;
}
TEAM_SHAPE(raise_row_maxima);

#endif
#endif
