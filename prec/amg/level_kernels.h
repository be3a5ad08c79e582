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

/* Damps the roots into the two scalings: right[i]^2 = |root[i]|^2 min(1, bound / l, radius / s),
 * where l is the 1-norm of row i of the matrix with a unit diagonal, and s is the spectral radius
 * that the row suggests. The scaled matrix then has no eigenvalue above `bound`, and its largest is
 * near `radius`. `skew_weight` times the row's 1-norm in A - A^H joins l, since convection puts
 * eigenvalues far from the real axis. Brings the modes into the frame too. */
struct damp_roots {
    struct rows rows;
    const scalar *value, *root;
    double bound, radius, skew_weight;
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

/* Of a row: its diagonal entry, the others, and their squares. */
struct row_sizes {
    real diagonal, sum, squares;
};

BODY void include_size(struct row_sizes *sizes, real size, bool is_diagonal)
{
    real other = (real)!is_diagonal * size;
    sizes->diagonal += size - other;
    sizes->sum += other;
    sizes->squares += other * other;
}

/* An estimate of the spectral radius of a matrix whose rows are all like this one. The 1-norm is a
 * bound, and is reached with few neighbours. With many, the rest of the row counts about twice
 * its 2-norm, as it does in a tree. */
BODY real spectral_radius(struct row_sizes sizes, struct team team)
{
    real sum = team_sum(team, sizes.sum);
    real tree = 2 * (real)sqrt((double)team_sum(team, sizes.squares));
    return team_sum(team, sizes.diagonal) + (tree < sum ? tree : sum);
}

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
    struct row_sizes sizes = {0, 0, 0};
    real skew = 0;
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team) {
        int32_t column = a->rows.column[k];
        include_size(&sizes, magnitude(a->value[k]) * magnitude(a->root[column]) * root,
                     column == row);
        if (a->skew_weight > 0)
            skew += skew_size(a, row, k);
    }
    real excess =
        team_sum(team, sizes.diagonal + sizes.sum + (real)a->skew_weight * skew) / (real)a->bound;
    real likely = spectral_radius(sizes, team) / (real)a->radius;
    if (team.lane != 0)
        return;
    excess = likely > excess ? likely : excess;
    real damping = excess > 1 ? 1 / (real)sqrt((double)excess) : 1;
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
    scalar left = a->left[row];
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team)
        a->value[k] *= left * real_part(a->right[a->rows.column[k]]);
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
