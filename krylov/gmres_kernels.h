#ifndef KR_GMRES_KERNELS_H
#define KR_GMRES_KERNELS_H

#include "krylov/progress.h"

/* The Arnoldi process. Its size lives on the device, so that every step enqueues the same work. */
struct arnoldi {
    int restart;
    int *size;     /* the basis vectors that have been multiplied by */
    scalar *basis; /* vector j is at j * pitch */
    int64_t pitch;
    /* From each pass of Gram-Schmidt: w'w, then the products of the basis with w. */
    struct number *first_pass, *second_pass;
    struct number *triangle; /* the rotated Hessenberg matrix, by columns of `restart` */
    struct number *cosine, *sine;
    struct number *right_side; /* rotated with it; then the solution */
};

/* Empties the basis, given r'r in the second pass's sums. One item. */
struct gmres_begin {
    struct arnoldi arnoldi;
};
TYPED_KERNEL(gmres_begin);

/* Subtracts the projections `known` from w, if there are any, and sums what a pass sums. */
struct gmres_project {
    struct arnoldi arnoldi;
    const struct number *known;
    scalar *w;
};
TYPED_KERNEL(gmres_project);

/* Subtracts the second pass's projections from w, and stores its direction both as the next basis
 * vector and in `newest`. For the first vector there is nothing to subtract. */
struct gmres_extend {
    struct arnoldi arnoldi;
    bool is_first;
    const scalar *w;
    scalar *newest;
};
TYPED_KERNEL(gmres_extend);

struct gmres_decide {
    struct arnoldi arnoldi;
    struct progress *progress;
};
TYPED_KERNEL(gmres_decide);

/* Solves the least-squares problem. One item. */
struct gmres_solve {
    struct arnoldi arnoldi;
};
TYPED_KERNEL(gmres_solve);

/* w = the basis times that solution. */
struct gmres_combine {
    struct arnoldi arnoldi;
    scalar *w;
};
TYPED_KERNEL(gmres_combine);

#ifdef TYPED_BODIES

BODY void gmres_begin(const struct gmres_begin *a, int64_t item)
{
    (void)item;
    *a->arnoldi.size = 0;
    a->arnoldi.right_side[0] = real_number(sqrt(a->arnoldi.second_pass[0].re));
}
ITEM_SHAPE(gmres_begin);

/* The sum of the first `count` basis vectors times their coefficients, on a group of rows. */
BODY void combination(const struct arnoldi *arnoldi, const struct number *coefficient, int count,
                      int64_t first, int rows, scalar *sum)
{
    FOR_LANES (lane)
        sum[lane] = ZERO;
    UNROLL_SOME
    for (int j = 0; j < count; j++) {
        scalar factor = narrow(get_number(coefficient + j));
        FOR_FIRST_LANES (lane, rows)
            sum[lane] += factor * arnoldi->basis[j * arnoldi->pitch + first + lane];
    }
}

BODY int rows_in_group(const struct span *span, int64_t first)
{
    return LANES == 1 ? 1 : (int)smaller(LANES, span->end - first);
}

/* Sums the products of w with four basis vectors from `j` on, of which `count` may be wanted. */
BODY void project_on_four(const struct gmres_project *a, struct span *span, int j, int count)
{
    const struct arnoldi *arnoldi = &a->arnoldi;
    const scalar *v0 = arnoldi->basis + j * arnoldi->pitch;
    const scalar *v1 = count > 1 ? v0 + arnoldi->pitch : v0;
    const scalar *v2 = count > 2 ? v1 + arnoldi->pitch : v1;
    const scalar *v3 = count > 3 ? v2 + arnoldi->pitch : v2;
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

BODY void gmres_project(const struct gmres_project *a, struct span *span)
{
    int count = *a->arnoldi.size + 1;
    if (a->known) {
        FOR_EACH_GROUP (first, span) {
            scalar sum[LANES];
            combination(&a->arnoldi, a->known + 1, count, first, rows_in_group(span, first), sum);
            FOR_FIRST_LANES (lane, rows_in_group(span, first))
                a->w[first + lane] -= sum[lane];
        }
    }
    for (int j = 0; j < count; j += 4)
        project_on_four(a, span, j, count - j);
}
MANY_SUMS_SHAPE(gmres_project);

/* The length of w after the second pass. That pass takes little off, so Pythagoras is accurate. */
BODY double remaining_length(const struct arnoldi *arnoldi, int count)
{
    double length = arnoldi->second_pass[0].re;
    for (int j = 1; j <= count; j++)
        length -= wide_square(get_number(arnoldi->second_pass + j));
    return length < 0 ? 0 : sqrt(length);
}

BODY void gmres_extend(const struct gmres_extend *a, struct span *span)
{
    const struct arnoldi *arnoldi = &a->arnoldi;
    int count = a->is_first ? 0 : *arnoldi->size + 1;
    if (count == arnoldi->restart)
        return;
    double length = remaining_length(arnoldi, count);
    scalar factor = narrow(safe_ratio(widen(ONE), make_wide(length, 0)));
    FOR_EACH_GROUP (first, span) {
        scalar sum[LANES];
        combination(arnoldi, arnoldi->second_pass + 1, count, first, rows_in_group(span, first),
                    sum);
        FOR_FIRST_LANES (lane, rows_in_group(span, first))
            a->newest[first + lane] = arnoldi->basis[count * arnoldi->pitch + first + lane] =
                factor * (a->w[first + lane] - sum[lane]);
    }
}
SPAN_SHAPE(gmres_extend);

/* Rotates the new column of the Hessenberg matrix into the triangle. */
BODY void gmres_decide(const struct gmres_decide *a, int64_t item)
{
    (void)item;
    const struct arnoldi *arnoldi = &a->arnoldi;
    int j = *arnoldi->size;
    struct number *column = arnoldi->triangle + (int64_t)j * arnoldi->restart;
    wide pivot = get_number(arnoldi->first_pass + 1) + get_number(arnoldi->second_pass + 1);
    for (int i = 0; i < j; i++) {
        wide below =
            get_number(arnoldi->first_pass + i + 2) + get_number(arnoldi->second_pass + i + 2);
        wide cosine = get_number(arnoldi->cosine + i);
        double sine = arnoldi->sine[i].re;
        column[i] = as_number(wide_conjugate(cosine) * pivot + sine * below);
        pivot = cosine * below - sine * pivot;
    }
    double length = remaining_length(arnoldi, j + 1);
    double radius = hypot(wide_magnitude(pivot), length);
    wide residual = get_number(arnoldi->right_side + j);
    /* A column that is only rounding error would put a huge vector of the null space into x. */
    double column_length = sqrt(arnoldi->first_pass[0].re);
    if (!isfinite(radius) || radius <= REAL_EPSILON * column_length) {
        conclude_step(a->progress, wide_magnitude(residual), STOP_BREAKDOWN);
        return;
    }
    column[j] = real_number(radius);
    arnoldi->cosine[j] = as_number(pivot / radius);
    arnoldi->sine[j] = real_number(length / radius);
    arnoldi->right_side[j] = as_number(wide_conjugate(pivot / radius) * residual);
    residual = -length / radius * residual;
    arnoldi->right_side[j + 1] = as_number(residual);
    *arnoldi->size = j + 1;
    conclude_step(a->progress, wide_magnitude(residual),
                  j + 1 == arnoldi->restart ? STOP_CYCLE : RUNNING);
}
ITEM_SHAPE(gmres_decide);

BODY void gmres_solve(const struct gmres_solve *a, int64_t item, struct team team)
{
    (void)item;
    struct number *y = a->arnoldi.right_side;
    for (int j = *a->arnoldi.size - 1; j >= 0; j--) {
        const struct number *column = a->arnoldi.triangle + (int64_t)j * a->arnoldi.restart;
        wide solved = get_number(y + j) / column[j].re;
        team_synchronize(team);
        FOR_TEAM (i, 0, j + 1, team)
            y[i] = as_number(i == j ? solved : get_number(y + i) - get_number(column + i) * solved);
        team_synchronize(team);
    }
}
TEAM_SHAPE(gmres_solve);

BODY void gmres_combine(const struct gmres_combine *a, struct span *span)
{
    FOR_EACH_GROUP (first, span) {
        scalar sum[LANES];
        combination(&a->arnoldi, a->arnoldi.right_side, *a->arnoldi.size, first,
                    rows_in_group(span, first), sum);
        FOR_FIRST_LANES (lane, rows_in_group(span, first))
            a->w[first + lane] = sum[lane];
    }
}
SPAN_SHAPE(gmres_combine);

#endif
#endif
