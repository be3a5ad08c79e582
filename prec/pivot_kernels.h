/* What a factorization does with a pivot, and with a small dense block of them. */
#ifndef KR_PIVOT_KERNELS_H
#define KR_PIVOT_KERNELS_H

#include "base/kernel.h"

enum { LARGEST_BLOCK = 16 };

/* Each is the first row of its kind. The last three are for definite matrices only. */
enum { BAD_PIVOT, ZERO_DIAGONAL, POSITIVE_DIAGONAL, NEGATIVE_DIAGONAL, PIVOT_FINDINGS };

/* A pivot is tiny at or below `tiny` times its row's size. In a definite matrix that size is the
 * diagonal entry, whose sign the pivot must have too. */
struct pivot_rule {
    bool definite;
    double tiny;
    double substitute; /* for a tiny pivot, times the row's size; 0 makes it a bad one */
    int64_t *found;
    int64_t *substituted; /* a count */
};

#ifdef TYPED_BODIES

/* `row_size` is the row's largest magnitude, and `diagonal` its entry before elimination. A bad
 * pivot is noted and taken as one, so that the rows that wait for this one can go on. */
BODY scalar inverse_of_pivot(const struct pivot_rule *rule, int64_t row, scalar pivot,
                             real row_size, scalar diagonal)
{
    real size = magnitude(pivot);
    if (rule->definite) {
        real entry = real_part(diagonal);
        note_first(rule->found + (entry > 0   ? POSITIVE_DIAGONAL
                                  : entry < 0 ? NEGATIVE_DIAGONAL
                                              : ZERO_DIAGONAL),
                   row);
        pivot = make_scalar(real_part(pivot), 0);
        size = entry < 0 ? -real_part(pivot) : real_part(pivot);
        row_size = entry < 0 ? -entry : entry;
    }
    bool usable = size > (real)rule->tiny * row_size;
    if (!usable && rule->substitute > 0 && is_finite(pivot)) {
        real wanted = row_size > 0 ? (real)rule->substitute * row_size : 1;
        pivot = make_scalar(real_part(pivot) < 0 ? -wanted : wanted, 0);
        count_up(rule->substituted, 1);
        usable = true;
    }
    scalar inverse = usable ? ONE / pivot : ZERO;
    if (is_finite(inverse) && !is_zero(inverse))
        return inverse;
    note_first(rule->found + BAD_PIVOT, row);
    return ONE;
}

/* A node's rows before elimination. */
struct node_sizes {
    real row_size[LARGEST_BLOCK];
    scalar diagonal[LARGEST_BLOCK];
};

BODY void swap_scalars(scalar *first, scalar *second, int count, int stride)
{
    for (int i = 0; i < count * stride; i += stride) {
        scalar kept = first[i];
        first[i] = second[i];
        second[i] = kept;
    }
}

/* The row from `step` on whose entry in that column is largest beside the size of its row. */
BODY int best_pivot_row(const scalar *a, int size, int step, const real *row_size)
{
    int best = step;
    for (int i = step + 1; i < size; i++)
        if ((double)magnitude(a[i * size + step]) * row_size[best] >
            (double)magnitude(a[best * size + step]) * row_size[i])
            best = i;
    return best;
}

/* Inverts a block stored by rows, in place, by Gauss-Jordan elimination. One that is not definite
 * exchanges rows. */
BODY void invert_block(const struct pivot_rule *rule, int64_t first_row, scalar *a, int size,
                       struct node_sizes *sizes)
{
    int exchanged[LARGEST_BLOCK];
    for (int step = 0; step < size; step++) {
        int best = rule->definite ? step : best_pivot_row(a, size, step, sizes->row_size);
        real row_size = sizes->row_size[best];
        scalar *pivot_row = a + (int64_t)step * size;
        exchanged[step] = best;
        sizes->row_size[best] = sizes->row_size[step];
        swap_scalars(pivot_row, a + (int64_t)best * size, size, 1);
        scalar inverse = inverse_of_pivot(rule, first_row + step, pivot_row[step], row_size,
                                          sizes->diagonal[step]);
        pivot_row[step] = ONE;
        for (int j = 0; j < size; j++)
            pivot_row[j] *= inverse;
        for (int i = 0; i < size; i++) {
            if (i == step)
                continue;
            scalar multiple = a[i * size + step];
            a[i * size + step] = ZERO;
            for (int j = 0; j < size; j++)
                a[i * size + j] -= multiple * pivot_row[j];
        }
    }
    for (int step = size; step-- > 0;)
        swap_scalars(a + step, a + exchanged[step], size, size);
}

#endif
#endif
