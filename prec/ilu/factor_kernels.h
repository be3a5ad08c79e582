/* Incomplete factorizations in place, on a fixed pattern. A team factors one row, and waits for the
 * rows that it needs. A row with a bad pivot is noted, and goes on with a pivot of one. */
#ifndef KR_FACTOR_KERNELS_H
#define KR_FACTOR_KERNELS_H

#include "base/formats/rows.h"

struct factorization {
    struct rows rows;
    const int32_t *order; /* an order of the rows that respects the lower triangle, or NULL */
    scalar *value;
    int64_t *pivot_entry; /* of each row that is done, or NO_ENTRY */
    int *done;            /* starts as zeros */
    int64_t *bad_pivot;
};

/* A = L U, with L's unit diagonal not stored. */
struct factor_lu {
    struct factorization f;
};
TYPED_KERNEL(factor_lu);

/* A = G G^H in the lower triangle. The upper one is not read. */
struct factor_cholesky {
    struct factorization f;
};
TYPED_KERNEL(factor_cholesky);

/* sums[0] = the sign of the real part of the first diagonal entry. One item. */
struct sign_of_first_pivot {
    struct rows rows;
    const scalar *value;
};
TYPED_KERNEL(sign_of_first_pivot);

#ifdef TYPED_BODIES

BODY void finish_row(const struct factorization *f, int64_t row, int64_t pivot_entry, bool usable,
                     scalar pivot)
{
    if (!usable)
        note_first(f->bad_pivot, row);
    if (pivot_entry != NO_ENTRY)
        f->value[pivot_entry] = usable ? pivot : ONE;
    f->pivot_entry[row] = pivot_entry;
    publish(f->done + row);
}

/* Subtracts `multiple` times the entries [from, from_end) from those of [to, to_end) that have the
 * same columns. The team goes through the shorter of the two and searches the longer. */
BODY void subtract_matching(const struct factorization *f, scalar multiple, int64_t from,
                            int64_t from_end, int64_t to, int64_t to_end, struct team team)
{
    const int32_t *column = f->rows.column;
    bool source_is_shorter = from_end - from <= to_end - to;
    int64_t match = source_is_shorter ? to : from;
    int64_t match_end = source_is_shorter ? to_end : from_end;
    FOR_TEAM (k, source_is_shorter ? from : to, source_is_shorter ? from_end : to_end, team) {
        match = search_onward(column, match, match_end, column[k]);
        if (match < match_end && column[match] == column[k])
            f->value[source_is_shorter ? match : k] -=
                multiple * f->value[source_is_shorter ? k : match];
    }
}

BODY void factor_lu(const struct factor_lu *a, int64_t item, struct team team)
{
    const struct factorization *f = &a->f;
    int64_t row = f->order ? f->order[item] : item;
    int64_t end = f->rows.start[row + 1];
    int64_t k = f->rows.start[row];
    bool finite = true;
    for (; k < end && f->rows.column[k] < row; k++) {
        int32_t earlier = f->rows.column[k];
        wait_for(f->done + earlier);
        int64_t pivot = f->pivot_entry[earlier];
        if (pivot == NO_ENTRY)
            continue;
        scalar multiple = f->value[k] / f->value[pivot];
        finite &= is_finite(multiple);
        subtract_matching(f, multiple, pivot + 1, f->rows.start[earlier + 1], k + 1, end, team);
        team_synchronize(team);
        if (team.lane == 0)
            f->value[k] = multiple;
    }
    if (team.lane != 0)
        return;
    bool stored = k < end && f->rows.column[k] == row;
    scalar pivot = stored ? f->value[k] : ZERO;
    finish_row(f, row, stored ? k : (int64_t)NO_ENTRY,
               finite && is_finite(pivot) && !is_zero(pivot), pivot);
}
ORDERED_SHAPE(factor_lu);

/* The sum of value[i] conj(value[j]) over the entries of two ranges that have the same columns. */
BODY scalar matching_product(const struct factorization *f, int64_t left, int64_t left_end,
                             int64_t right, int64_t right_end, struct team team)
{
    const int32_t *column = f->rows.column;
    bool left_is_shorter = left_end - left <= right_end - right;
    int64_t match = left_is_shorter ? right : left;
    int64_t match_end = left_is_shorter ? right_end : left_end;
    scalar sum = ZERO;
    FOR_TEAM (k, left_is_shorter ? left : right, left_is_shorter ? left_end : right_end, team) {
        match = search_onward(column, match, match_end, column[k]);
        if (match < match_end && column[match] == column[k])
            sum += f->value[left_is_shorter ? k : match] *
                   conjugate(f->value[left_is_shorter ? match : k]);
    }
    return team_sum(team, sum);
}

BODY void factor_cholesky(const struct factor_cholesky *a, int64_t item, struct team team)
{
    const struct factorization *f = &a->f;
    int64_t row = f->order ? f->order[item] : item;
    int64_t begin = f->rows.start[row];
    int64_t end = f->rows.start[row + 1];
    int64_t k = begin;
    double squares = 0;
    for (; k < end && f->rows.column[k] < row; k++) {
        int32_t earlier = f->rows.column[k];
        wait_for(f->done + earlier);
        int64_t pivot = f->pivot_entry[earlier];
        if (pivot == NO_ENTRY)
            continue;
        scalar known = matching_product(f, begin, k, f->rows.start[earlier], pivot, team);
        if (team.lane == 0) {
            f->value[k] = (f->value[k] - known) / real_part(f->value[pivot]);
            squares += square(f->value[k]);
        }
        team_synchronize(team);
    }
    if (team.lane != 0)
        return;
    bool stored = k < end && f->rows.column[k] == row;
    double remainder = stored ? real_part(f->value[k]) - squares : 0;
    bool usable = isfinite(remainder) && remainder > 0;
    finish_row(f, row, stored ? k : (int64_t)NO_ENTRY, usable,
               make_scalar(sqrt(usable ? remainder : 1), 0));
}
ORDERED_SHAPE(factor_cholesky);

BODY void sign_of_first_pivot(const struct sign_of_first_pivot *a, struct span *span)
{
    double sign = 0;
    FOR_EACH (row, span) {
        int64_t k = entry_at(a->rows, row, row);
        sign += k != NO_ENTRY && real_part(a->value[k]) < 0 ? -1 : 1;
    }
    contribute(span, 0, real_number(sign));
}
SPAN_SHAPE(sign_of_first_pivot);

#endif
#endif
