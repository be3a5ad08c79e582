/* Kernels that bring a level into its frame. */
#ifndef KR_AMG_LEVEL_KERNELS_H
#define KR_AMG_LEVEL_KERNELS_H

#include "base/formats/rows.h"

/* root[i] = |A(i, i)|^1/2 / A(i, i); or zero, with a note. */
struct take_diagonal_roots {
    struct rows rows;
    const scalar *value;
    scalar *root;
    int64_t *zero_pivot;
};
TYPED_KERNEL(take_diagonal_roots);

/* Damps the roots into the two scalings: right[i]^2 = |root[i]|^2 min(1, omega / l), where l is the
 * 1-norm of row i of the matrix with a unit diagonal. The scaled matrix then has no eigenvalue
 * above omega. `skew_weight` times the row's 1-norm in A - A^H joins l, since convection puts
 * eigenvalues far from the real axis. Brings the modes into the frame too. */
struct damp_roots {
    struct rows rows;
    const scalar *value, *root;
    double omega, skew_weight;
    scalar *left, *right;
    scalar *modes;
    int mode_count;
    int64_t pitch;
};
TYPED_KERNEL(damp_roots);

struct scale_both_sides {
    struct rows rows;
    const scalar *left, *right;
    scalar *value;
};
TYPED_KERNEL(scale_both_sides);

/* value -= I */
struct subtract_identity {
    struct rows rows;
    scalar *value;
};
TYPED_KERNEL(subtract_identity);

#ifdef TYPED_BODIES

BODY void take_diagonal_roots(const struct take_diagonal_roots *a, int64_t row)
{
    int64_t k = entry_at(a->rows, row, row);
    scalar pivot = k == NO_ENTRY ? ZERO : a->value[k];
    real size = magnitude(pivot);
    bool usable = size > 1 / REAL_MAX && isfinite(size);
    a->root[row] = usable ? conjugate(pivot) / size / (real)sqrt((double)size) : ZERO;
    if (!usable)
        note_first(a->zero_pivot, row);
}
ITEM_SHAPE(take_diagonal_roots);

/* Entry k of A - A^H, on the unit diagonal. Where the mirror image is not stored, it stands for
 * that too; where it is on another rank, for nothing. */
BODY real skew_size(const struct damp_roots *a, int64_t row, int64_t k)
{
    int32_t column = a->rows.column[k];
    if (column >= a->rows.count)
        return 0;
    int64_t mirror = entry_at(a->rows, column, row);
    scalar entry = a->value[k] * a->root[row] * magnitude(a->root[column]);
    if (mirror == NO_ENTRY)
        return 2 * magnitude(entry);
    return magnitude(entry -
                     conjugate(a->value[mirror] * a->root[column]) * magnitude(a->root[row]));
}

BODY void damp_roots(const struct damp_roots *a, int64_t row, struct team team)
{
    real root = magnitude(a->root[row]);
    real sum = 0;
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team) {
        sum += magnitude(a->value[k]) * magnitude(a->root[a->rows.column[k]]) * root;
        if (a->skew_weight > 0)
            sum += (real)a->skew_weight * skew_size(a, row, k);
    }
    double norm = team_sum(team, sum);
    if (team.lane != 0)
        return;
    real damping = norm > a->omega ? (real)sqrt(a->omega / norm) : 1;
    real right = root * damping;
    a->right[row] = make_scalar(right, 0);
    a->left[row] = a->root[row] * damping;
    for (int mode = 0; mode < a->mode_count; mode++)
        a->modes[mode * a->pitch + row] *= right > 0 ? 1 / right : 0;
}
TEAM_SHAPE(damp_roots);

/* The two scalings are multiplied first, so that a symmetric matrix stays exactly symmetric. */
BODY void scale_both_sides(const struct scale_both_sides *a, int64_t row, struct team team)
{
    wide left = widen(a->left[row]);
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team) {
        double right = real_part(a->right[a->rows.column[k]]);
        a->value[k] = narrow((left * right) * widen(a->value[k]));
    }
}
TEAM_SHAPE(scale_both_sides);

BODY void subtract_identity(const struct subtract_identity *a, int64_t row)
{
    int64_t k = entry_at(a->rows, row, row);
    if (k != NO_ENTRY)
        a->value[k] -= ONE;
}
ITEM_SHAPE(subtract_identity);

#endif
#endif
