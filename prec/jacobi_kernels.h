#ifndef KR_JACOBI_KERNELS_H
#define KR_JACOBI_KERNELS_H

#include "base/formats/rows.h"

/* Lengthens each row's diagonal entry by the magnitudes of its other entries, keeping its sign.
 * With places, row i belongs to diagonal[place[i]] and has only other entries. */
struct grow_diagonal {
    struct rows rows;
    const scalar *value;
    const int32_t *place;
    scalar *diagonal;
};
TYPED_KERNEL(grow_diagonal);

/* diagonal[i] = 1 / (scale diagonal[i]). Notes the first that has no inverse. */
struct invert_diagonal {
    scalar *diagonal;
    double scale;
    int64_t *zero_pivot;
};
TYPED_KERNEL(invert_diagonal);

#ifdef TYPED_BODIES

BODY void grow_diagonal(const struct grow_diagonal *a, int64_t row, struct team team)
{
    real others = 0;
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team)
        others += a->place || a->rows.column[k] != row ? magnitude(a->value[k]) : 0;
    others = team_sum(team, others);
    scalar *diagonal = a->diagonal + (a->place ? a->place[row] : row);
    if (team.lane == 0)
        *diagonal += others * (is_zero(*diagonal) ? ONE : *diagonal / magnitude(*diagonal));
}
TEAM_SHAPE(grow_diagonal);

BODY void invert_diagonal(const struct invert_diagonal *a, int64_t i)
{
    a->diagonal[i] = narrow(safe_ratio(widen(ONE), a->scale * widen(a->diagonal[i])));
    if (is_zero(a->diagonal[i]))
        note_first(a->zero_pivot, i);
}
ITEM_SHAPE(invert_diagonal);

#endif
#endif
