/* Kernels of the sparse sum. The entries of A and B, merged in the order of rows and columns, are
 * its terms. They are cut into runs of equal length, so that the lengths of the rows do not matter,
 * and a run is recorded in a few bits a term, so that new values move little but the values. */
#ifndef KR_SPARSE_SUM_KERNELS_H
#define KR_SPARSE_SUM_KERNELS_H

#include "base/algebra/sparse.h"

enum { RUN_TERMS = 32, RUN_TEAM = 8 };

/* Bit i is for entry i of C among those that begin in this run. An entry of both A and B is two
 * terms, and belongs to the run that has the one of A. */
struct merged_run {
    int64_t first_a, first_b;
    uint32_t in_a, in_b;
};

/* An item is a run. */
struct merge_runs {
    struct rows a, b;
    int64_t terms;
    struct merged_run *runs;
    int64_t *distinct;
};
INDEX_KERNEL(merge_runs);

/* An item is a row, or the end. */
struct start_summed_rows {
    struct sparse_sum sum;
    const int64_t *a_start, *b_start;
    int64_t *start;
};
INDEX_KERNEL(start_summed_rows);

struct fill_summed_columns {
    struct sparse_sum sum;
    const int32_t *a, *b;
    int32_t *c;
};
INDEX_KERNEL(fill_summed_columns);

struct add_entries {
    struct sparse_sum sum;
    kr_scalar alpha, beta;
    const scalar *a, *b;
    scalar *c;
};
TYPED_KERNEL(add_entries);

#if defined(INDEX_BODIES) || defined(TYPED_BODIES)

/* The entries of a run that a thread loads before it stores the first. */
enum { AT_ONCE = BATCH > 1 ? RUN_TERMS / RUN_TEAM : 1 };

BODY bool has_bit(uint32_t bits, int i)
{
    return bits >> i & 1;
}

BODY int bits_before(uint32_t bits, int i)
{
    return __builtin_popcount(bits & ((UINT32_C(1) << i) - 1));
}

#endif
#ifdef INDEX_BODIES

/* The row that has term number `term`, which is not before row `low`. */
BODY int64_t row_of_term(const struct merge_runs *a, int64_t term, int64_t low)
{
    int64_t high = a->a.count - 1;
    while (low < high) {
        int64_t middle = (low + high) >> 1;
        if (a->a.start[middle + 1] + a->b.start[middle + 1] <= term)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* How many of the terms before number `term`, which is in `row`, come from A. */
BODY int64_t terms_from_a(const struct merge_runs *a, int64_t row, int64_t term)
{
    int64_t low = larger(a->a.start[row], term - a->b.start[row + 1]);
    int64_t high = smaller(a->a.start[row + 1], term - a->b.start[row]);
    while (low < high) {
        int64_t middle = (low + high) >> 1;
        if (a->a.column[middle] <= a->b.column[term - middle - 1])
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

BODY void merge_runs(const struct merge_runs *a, int64_t item)
{
    int64_t term = item * RUN_TERMS;
    int64_t end = smaller(a->terms, term + RUN_TERMS);
    int64_t row = row_of_term(a, term, 0);
    int64_t i = terms_from_a(a, row, term);
    int64_t j = term - i;
    int64_t a_end = a->a.start[row + 1];
    int64_t b_end = a->b.start[row + 1];
    j += i > a->a.start[row] && j < b_end && a->a.column[i - 1] == a->b.column[j];
    struct merged_run run = {i, j, 0, 0};
    int distinct = 0;
    for (; i + j < end; distinct++) {
        if (i + j == a_end + b_end) {
            row++;
            if (a->a.start[row + 1] + a->b.start[row + 1] == i + j)
                row = row_of_term(a, i + j, row);
            a_end = a->a.start[row + 1];
            b_end = a->b.start[row + 1];
        }
        int32_t left = i < a_end ? a->a.column[i] : INT32_MAX;
        int32_t right = j < b_end ? a->b.column[j] : INT32_MAX;
        run.in_a |= (uint32_t)(left <= right) << distinct;
        run.in_b |= (uint32_t)(right <= left) << distinct;
        i += left <= right;
        j += right <= left;
    }
    a->runs[item] = run;
    a->distinct[item] = distinct;
}
ITEM_SHAPE(merge_runs);

BODY void start_summed_rows(const struct start_summed_rows *a, int64_t row)
{
    int64_t term = a->a_start[row] + a->b_start[row];
    if (term == a->sum.terms) {
        a->start[row] = a->sum.distinct_before[divide_up(term, RUN_TERMS)];
        return;
    }
    struct merged_run run = a->sum.runs[term / RUN_TERMS];
    int64_t terms_before = term - run.first_a - run.first_b;
    int entries = 0;
    for (int step = RUN_TERMS / 2; step > 0; step /= 2)
        if (has_bit(run.in_a | run.in_b, entries + step) &&
            bits_before(run.in_a, entries + step) + bits_before(run.in_b, entries + step) <=
                terms_before)
            entries += step;
    a->start[row] = a->sum.distinct_before[term / RUN_TERMS] + entries;
}
ITEM_SHAPE(start_summed_rows);

BODY void fill_summed_columns(const struct fill_summed_columns *a, struct span *span)
{
    struct team team = team_in(span);
    FOR_EACH (item, span) {
        struct merged_run run = a->sum.runs[item];
        int32_t *c = a->c + a->sum.distinct_before[item];
        int distinct = __builtin_popcount(run.in_a | run.in_b);
        for (int first = team.lane; first < distinct; first += AT_ONCE * team.size) {
            int32_t column[AT_ONCE] = {0};
            for (int n = 0, i = first; n < AT_ONCE; n++, i += team.size)
                if (i < distinct)
                    column[n] =
                        *(has_bit(run.in_a, i) ? a->a + run.first_a + bits_before(run.in_a, i)
                                               : a->b + run.first_b + bits_before(run.in_b, i));
            for (int n = 0, i = first; n < AT_ONCE; n++, i += team.size)
                if (i < distinct)
                    c[i] = column[n];
        }
    }
}
SPAN_SHAPE(fill_summed_columns);

#endif
#ifdef TYPED_BODIES

BODY scalar term_or_zero(const scalar *values, uint32_t present, int i)
{
    return has_bit(present, i) ? values[bits_before(present, i)] : ZERO;
}

BODY void add_entries(const struct add_entries *a, struct span *span)
{
    struct team team = team_in(span);
    scalar alpha = get_coefficient(a->alpha);
    scalar beta = get_coefficient(a->beta);
    FOR_EACH (item, span) {
        struct merged_run run = a->sum.runs[item];
        scalar *c = a->c + a->sum.distinct_before[item];
        int distinct = __builtin_popcount(run.in_a | run.in_b);
        for (int first = team.lane; first < distinct; first += AT_ONCE * team.size) {
            scalar sum[AT_ONCE];
            for (int n = 0, i = first; n < AT_ONCE; n++, i += team.size)
                sum[n] = alpha * term_or_zero(a->a + run.first_a, run.in_a, i) +
                         beta * term_or_zero(a->b + run.first_b, run.in_b, i);
            for (int n = 0, i = first; n < AT_ONCE; n++, i += team.size)
                if (i < distinct)
                    c[i] = sum[n];
        }
    }
}
SPAN_SHAPE(add_entries);

#endif
#endif
