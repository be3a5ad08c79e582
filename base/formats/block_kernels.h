/* Kernels on a block's values, whatever the format. */
#ifndef KR_BLOCK_KERNELS_H
#define KR_BLOCK_KERNELS_H

#include "base/formats/product.h"
#include "base/formats/rows.h"
#include "base/formats/walk.h"

struct asymmetry {
    struct number excess; /* the lower entries less the upper ones: zero if none was missed */
    int64_t not_symmetric, not_hermitian;
};

/* Compares each lower entry with its mirror image. The launch's sum is the excess. */
struct compare_with_transpose {
    struct rows rows;
    const scalar *value;
    struct asymmetry *found;
};
TYPED_KERNEL(compare_with_transpose);

/* Finds the first value that is not finite and, if the pattern is `mirrored`, the first that
 * differs from its mirror image. */
struct inspect_values {
    struct rows rows;
    const scalar *value;
    bool mirrored, hermitian;
    int64_t *not_finite, *not_mirrored;
};
TYPED_KERNEL(inspect_values);

struct conjugate_values {
    scalar *value;
};
TYPED_KERNEL(conjugate_values);

/* z = factor x, rounded. */
struct narrow_reals {
    double factor;
    const double *x;
    float *z;
};
INDEX_KERNEL(narrow_reals);

/* Sets each row's diagonal entry or, for a block's rest, adds to it. */
struct take_diagonal {
    struct storage matrix;
    bool adds;
    scalar *diagonal;
};
TYPED_KERNEL(take_diagonal);

/* Only the rows of CSR have teams. */
struct raise_row_maxima {
    struct storage matrix;
    const int32_t *place;
    real *largest;
};
TYPED_KERNEL(raise_row_maxima);

#ifdef INDEX_BODIES

BODY void narrow_reals(const struct narrow_reals *a, struct span *span)
{
    FOR_EACH_SIMD (i, span)
        a->z[i] = (float)(a->factor * a->x[i]);
}
SPAN_SHAPE(narrow_reals);

#endif
#ifdef TYPED_BODIES

/* The mirror image of entry k of a row, or NO_ENTRY. In a stencil it is as far from the end of its
 * row as this is from the start, and in a stencil of blocks it is in the block that lies there. */
BODY int64_t mirror_of(struct rows rows, const scalar *value, int64_t row, int64_t k)
{
    enum { ROWS_AHEAD = 16 };
    int64_t other = rows.column[k];
    int64_t begin = rows.start[other];
    int64_t end = rows.start[other + 1];
    int64_t guess = end - 1 - (k - rows.start[row]);
    int ahead = (int)smaller(end - begin, INT16_MAX) * ROWS_AHEAD;
    fetch_ahead(rows.column + guess, ahead * (int)sizeof(int32_t));
    fetch_ahead(value + guess, ahead * (int)sizeof(scalar));
    for (int tries = 0; tries < 2 && guess >= begin && guess < end; tries++) {
        if (rows.column[guess] == row)
            return guess;
        guess += row - rows.column[guess];
    }
    return entry_at(rows, other, row);
}

BODY void compare_with_transpose(const struct compare_with_transpose *a, struct span *span)
{
    int64_t excess = 0;
    bool symmetric = !peek(&a->found->not_symmetric);
    bool hermitian = IS_COMPLEX && !peek(&a->found->not_hermitian);
    FOR_EACH (row, span) {
        if (!symmetric && !hermitian)
            break;
        FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team_in(span)) {
            int64_t column = a->rows.column[k];
            excess += (column < row) - (column > row);
            if (column >= row + IS_COMPLEX)
                continue;
            scalar value = a->value[k];
            int64_t mirror = mirror_of(a->rows, a->value, row, k);
            symmetric &= mirror != NO_ENTRY && a->value[mirror] == value;
            hermitian &= mirror != NO_ENTRY && a->value[mirror] == conjugate(value);
        }
    }
    if (!symmetric && !peek(&a->found->not_symmetric))
        poke(&a->found->not_symmetric, 1);
    if (!hermitian && !peek(&a->found->not_hermitian))
        poke(&a->found->not_hermitian, 1);
    contribute(span, 0, real_number((double)excess));
}
SPAN_SHAPE(compare_with_transpose);

BODY void inspect_values(const struct inspect_values *a, int64_t row, struct team team)
{
    int64_t not_finite = NOT_FOUND;
    int64_t not_mirrored = NOT_FOUND;
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team) {
        scalar value = a->value[k];
        if (a->mirrored && a->rows.column[k] < row + a->hermitian &&
            a->value[mirror_of(a->rows, a->value, row, k)] != conjugate_if(a->hermitian, value))
            not_mirrored = smaller(not_mirrored, k);
        if (!is_finite(value))
            not_finite = smaller(not_finite, k);
    }
    if (not_finite != NOT_FOUND)
        note_first(a->not_finite, not_finite);
    if (not_mirrored != NOT_FOUND)
        note_first(a->not_mirrored, not_mirrored);
}
TEAM_SHAPE(inspect_values);

BODY void conjugate_values(const struct conjugate_values *a, int64_t k)
{
    a->value[k] = conjugate(a->value[k]);
}
ITEM_SHAPE(conjugate_values);

/* Columns rise along a row, so a long one in CSR is bisected before it is walked. */
BODY void take_diagonal(const struct take_diagonal *a, int64_t stored)
{
    enum { SHORT_ROW = 8 };
    const struct storage *m = &a->matrix;
    int64_t row = placed(m->place, stored);
    struct walk walk = begin_walk(m, m->layout, stored);
    while (m->layout == IN_ROWS && walk.left > SHORT_ROW) {
        int half = walk.left / 2;
        bool beyond = column_at(m->column, walk.next + half) <= row;
        walk.next += beyond ? half : 0;
        walk.left = beyond ? walk.left - half : half;
    }
    scalar found = ZERO;
    while (walk.left > 0 && is_zero(found)) {
        struct row_term term = next_term(m, m->layout, &walk);
        found = term.column == row ? term.value : ZERO;
    }
    a->diagonal[row] = a->adds ? a->diagonal[row] + found : found;
}
ITEM_SHAPE(take_diagonal);

BODY real larger_size(real most, scalar value)
{
    real size = magnitude(value);
    return size > most ? size : most;
}

BODY real largest_in_row(const struct storage *m, int64_t stored, struct team team)
{
    real most = 0;
    if (m->layout == IN_ROWS) {
        FOR_TEAM (k, m->csr.start[stored], m->csr.start[stored + 1], team)
            most = larger_size(most, m->value[k]);
        return team_max(team, most);
    }
    for (struct walk walk = begin_walk(m, m->layout, stored); walk.left > 0;) {
        struct row_term term = next_term(m, m->layout, &walk);
        most = larger_size(most, has_column(m, term.column) ? term.value : ZERO);
    }
    return most;
}

/* The same for a whole group side by side, in the layouts that allow it. Returns whether it has. */
BODY bool largest_in_group(const struct storage *m, int64_t first, real *most)
{
    if (LANES == 1 || m->lent || first + LANES > m->rows)
        return false;
    if (m->layout == IN_SLICES) {
        const scalar *value = m->value + first_slot(&m->hll, first);
        for (int left = slots_of(&m->hll, first); left > 0; left--, value += m->hll.pitch)
            FOR_LANES (lane)
                most[lane] = larger_size(most[lane], value[lane]);
    } else if (m->layout == IN_DIAGONALS) {
        const struct diagonal *diagonal = first_diagonal(&m->hdia, first);
        for (int left = diagonals_of(&m->hdia, first); left > 0; left--, diagonal++) {
            const scalar *value = m->value + diagonal->base + first;
            fetch_group_ahead(value);
            int64_t begin = larger(0, -diagonal->offset - first);
            int count = (int)(smaller(LANES, m->columns - diagonal->offset - first) - begin);
            FOR_FIRST_LANES (lane, count)
                most[begin + lane] = larger_size(most[begin + lane], value[begin + lane]);
        }
    }
    return m->layout == IN_SLICES || m->layout == IN_DIAGONALS;
}

BODY void raise_row_maxima(const struct raise_row_maxima *a, struct span *span)
{
    const struct storage *m = &a->matrix;
    FOR_EACH_GROUP (first, span) {
        real most[LANES] = {0};
        bool is_found = largest_in_group(m, first, most);
        for (int lane = 0; lane < LANES && first + lane < span->end; lane++) {
            real size = is_found ? most[lane] : largest_in_row(m, first + lane, team_in(span));
            real *largest = a->largest + placed(a->place, placed(m->place, first + lane));
            if (team_in(span).lane == 0)
                *largest = size > *largest ? size : *largest;
        }
    }
}
SPAN_SHAPE(raise_row_maxima);

#endif
#endif
