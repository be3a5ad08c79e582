#ifndef KR_BASIS_KERNELS_H
#define KR_BASIS_KERNELS_H

#include "krylov/progress.h"

/* Its size lives on the device, so that every step enqueues the same work. */
struct basis {
    int restart;
    int lead;        /* the vectors that it holds before the first product: 1 or 0 */
    int *size;       /* the products so far */
    scalar *vectors; /* vector j is at j * pitch */
    scalar *sources; /* likewise, what A multiplied; or NULL if that is M times the vectors */
    int64_t pitch;
    /* From each pass of Gram-Schmidt: w'w, then the products of the basis with w. */
    struct number *first_pass, *second_pass;
    struct number *triangle;   /* by columns of `restart`, with a real diagonal */
    struct number *right_side; /* of the triangle; then the solution */
};

/* Subtracts the projections `known` from w, if there are any, and sums what a pass sums. */
struct basis_project {
    struct basis basis;
    const struct number *known;
    scalar *w;
};
TYPED_KERNEL(basis_project);

/* Subtracts the second pass's projections from w, and stores its direction both as the next basis
 * vector and in `newest`, which may be w. With no `source`, w is the first vector. */
struct basis_extend {
    struct basis basis;
    const scalar *source, *w;
    scalar *newest;
};
TYPED_KERNEL(basis_extend);

/* One item. */
struct basis_solve {
    struct basis basis;
};
TYPED_KERNEL(basis_solve);

/* w = the sources, or else the basis, times that solution. */
struct basis_combine {
    struct basis basis;
    scalar *w;
};
TYPED_KERNEL(basis_combine);

#ifdef TYPED_BODIES

BODY int vectors_in(const struct basis *basis)
{
    return *basis->size + basis->lead;
}

/* The sum of the first `count` vectors times their coefficients, on a group of rows. */
BODY void combination(const scalar *vectors, int64_t pitch, const struct number *coefficient,
                      int count, int rows, scalar *sum)
{
    FOR_LANES (lane)
        sum[lane] = ZERO;
    UNROLL_SOME
    for (int j = 0; j < count; j++) {
        scalar factor = narrow(get_number(coefficient + j));
        FOR_FIRST_LANES (lane, rows)
            sum[lane] += factor * vectors[j * pitch + lane];
    }
}

BODY int rows_in_group(const struct span *span, int64_t first)
{
    return LANES == 1 ? 1 : (int)smaller(LANES, span->end - first);
}

/* Sums the products of w with four basis vectors from `j` on, of which `count` may be wanted. */
BODY void project_on_four(const struct basis_project *a, struct span *span, int j, int count)
{
    int64_t pitch = a->basis.pitch;
    const scalar *v0 = count > 0 ? a->basis.vectors + j * pitch : a->w;
    const scalar *v1 = count > 1 ? v0 + pitch : v0;
    const scalar *v2 = count > 2 ? v1 + pitch : v1;
    const scalar *v3 = count > 3 ? v2 + pitch : v2;
    wide s0 = WIDE_ZERO;
    wide s1 = WIDE_ZERO;
    wide s2 = WIDE_ZERO;
    wide s3 = WIDE_ZERO;
    double norm = 0;
    FOR_EACH_SUM (i, span, s0, s1, s2, s3, norm) {
        scalar w = a->w[i];
        s0 += inner(v0[i], w);
        s1 += inner(v1[i], w);
        s2 += inner(v2[i], w);
        s3 += inner(v3[i], w);
        norm += square(w);
    }
    if (j == 0)
        contribute(span, 0, real_number(norm));
    wide sums[] = {s0, s1, s2, s3};
    UNROLL
    for (int b = 0; b < 4; b++)
        if (b < count)
            contribute(span, 1 + j + b, as_number(sums[b]));
}

BODY void basis_project(const struct basis_project *a, struct span *span)
{
    const struct basis *basis = &a->basis;
    int count = vectors_in(basis);
    if (a->known) {
        FOR_EACH_GROUP (first, span) {
            scalar sum[LANES];
            int rows = rows_in_group(span, first);
            combination(basis->vectors + first, basis->pitch, a->known + 1, count, rows, sum);
            FOR_FIRST_LANES (lane, rows)
                a->w[first + lane] -= sum[lane];
        }
    }
    for (int j = 0; j == 0 || j < count; j += 4)
        project_on_four(a, span, j, count - j);
}
MANY_SUMS_SHAPE(basis_project);

/* The product of basis vector j with w, as it was before either pass. */
BODY wide projection(const struct basis *basis, int j)
{
    return get_number(basis->first_pass + j + 1) + get_number(basis->second_pass + j + 1);
}

/* The length of w after the second pass. That pass takes little off, so Pythagoras is accurate. */
BODY double remaining_length(const struct basis *basis, int count)
{
    double length = basis->second_pass[0].re;
    for (int j = 1; j <= count; j++)
        length -= wide_square(get_number(basis->second_pass + j));
    return length < 0 ? 0 : sqrt(length);
}

/* A pivot that is only rounding error would put a huge vector of the null space into x. */
BODY bool is_usable_pivot(const struct basis *basis, double pivot)
{
    return isfinite(pivot) && pivot > REAL_EPSILON * sqrt(basis->first_pass[0].re);
}

BODY void basis_extend(const struct basis_extend *a, struct span *span)
{
    const struct basis *basis = &a->basis;
    if (a->source && basis->sources) {
        scalar *kept = basis->sources + *basis->size * basis->pitch;
        FOR_EACH_SIMD (i, span)
            kept[i] = a->source[i];
    }
    int count = a->source ? vectors_in(basis) : 0;
    if (count == basis->restart)
        return;
    real factor = real_ratio(1, remaining_length(basis, count));
    FOR_EACH_GROUP (first, span) {
        scalar sum[LANES];
        int rows = rows_in_group(span, first);
        combination(basis->vectors + first, basis->pitch, basis->second_pass + 1, count, rows, sum);
        FOR_FIRST_LANES (lane, rows)
            a->newest[first + lane] = basis->vectors[count * basis->pitch + first + lane] =
                factor * (a->w[first + lane] - sum[lane]);
    }
}
SPAN_SHAPE(basis_extend);

BODY void basis_solve(const struct basis_solve *a, int64_t item, struct team team)
{
    (void)item;
    struct number *y = a->basis.right_side;
    for (int j = *a->basis.size - 1; j >= 0; j--) {
        const struct number *column = a->basis.triangle + (int64_t)j * a->basis.restart;
        wide solved = get_number(y + j) / column[j].re;
        team_synchronize(team);
        FOR_TEAM (i, 0, j + 1, team)
            y[i] = as_number(i == j ? solved : get_number(y + i) - get_number(column + i) * solved);
        team_synchronize(team);
    }
}
TEAM_SHAPE(basis_solve);

BODY void basis_combine(const struct basis_combine *a, struct span *span)
{
    const struct basis *basis = &a->basis;
    const scalar *vectors = basis->sources ? basis->sources : basis->vectors;
    FOR_EACH_GROUP (first, span) {
        scalar sum[LANES];
        int rows = rows_in_group(span, first);
        combination(vectors + first, basis->pitch, basis->right_side, *basis->size, rows, sum);
        FOR_FIRST_LANES (lane, rows)
            a->w[first + lane] = sum[lane];
    }
}
SPAN_SHAPE(basis_combine);

#endif
#endif
