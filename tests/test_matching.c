/* The weighted matching, and its scalings. */
#include "prec/matching.h"
#include "tests/entries.h"

#include <math.h>
#include <stdlib.h>

enum { ORDER = 7 };

static double best_product(struct reference a, int row, unsigned taken)
{
    double best = row == ORDER;
    for (int j = 0; j < ORDER && row < ORDER; j++)
        if (!(taken >> j & 1) && reference_has(a, row, j))
            best = fmax(best,
                        cabs(reference_at(a, row, j)) * best_product(a, row + 1, taken | 1U << j));
    return best;
}

static struct matching matching_of(const struct fixture *f, struct reference a)
{
    int64_t start[ORDER + 1] = {0};
    int32_t column[ORDER * ORDER];
    double magnitude[ORDER * ORDER];
    for (int k = 0, entries = 0; k < ORDER * ORDER; k++) {
        column[entries] = k % ORDER;
        magnitude[entries] = cabs(a.value[k]);
        start[k / ORDER + 1] = entries += a.stored[k];
    }
    begin_call(f->context);
    struct matching matching =
        matching_find(f->context, (struct rows){ORDER, ORDER, start, column}, magnitude);
    assert_ok(f, end_local_call(f->context));
    return matching;
}

static void agrees_with_a_search_of_all_permutations(void **state)
{
    const struct fixture *f = use(state);
    int singular = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct reference a = reference_random(ORDER, ORDER, 0.4, KR_DOUBLE, seed);
        struct matching m = matching_of(f, a);
        double best = best_product(a, 0, 0);
        double product = 1;
        unsigned taken = 0;
        for (int i = 0; i < ORDER; i++) {
            product *= cabs(reference_at(a, i, m.column_of_row[i]));
            taken |= 1U << m.column_of_row[i];
            for (int j = 0; j < ORDER && best > 0; j++) {
                double scaled = m.row_scale[i] * cabs(reference_at(a, i, j)) * m.column_scale[j];
                assert_at_most(j == m.column_of_row[i] ? fabs(scaled - 1) : scaled - 1, 1e-7);
            }
        }
        assert_int_equal(taken, (1U << ORDER) - 1);
        assert_int_equal(m.unmatched > 0, best == 0);
        assert_at_most(fabs(product - best), 1e-12 * best);
        singular += best == 0;
        matching_release(&m);
        reference_destroy(&a);
    }
    assert_in_range(singular, 10, 190);
}

/* Three entries a row, one in each third of the columns; among them is a permutation. */
static struct rows random_rows(int32_t size, uint64_t *seed)
{
    struct rows rows = {size, size, calloc((size_t)size + 1, sizeof(int64_t)),
                        calloc(3 * (size_t)size, sizeof(int32_t))};
    int64_t k = 0;
    for (int32_t i = 0; i < size; rows.start[++i] = k)
        for (int32_t part = 0, third = size / 3; part < 3; part++)
            rows.column[k++] = part * third + (part == i % 3 ? i / 3 : random_below(third, seed));
    return rows;
}

/* The last free rows have far to search, and do so together. Scalings under which the matched
 * entries are the largest prove that no matching is better. */
static void finds_long_paths_with_and_without_ties(void **state)
{
    enum { SIZE = 9000 };
    const struct fixture *f = use(state);
    uint64_t seed = 1;
    struct rows rows = random_rows(SIZE, &seed);
    static double magnitude[3 * SIZE];
    for (int sizes = 3; sizes <= 3000; sizes *= 1000) {
        for (int k = 0; k < 3 * SIZE; k++)
            magnitude[k] = 1 + random_below(sizes, &seed);
        begin_call(f->context);
        struct matching m = matching_find(f->context, rows, magnitude);
        assert_ok(f, end_local_call(f->context));
        assert_int_equal(m.unmatched, 0);
        int uses[SIZE] = {0};
        for (int k = 0; k < 3 * SIZE; k++) {
            int j = rows.column[k];
            bool matched = j == m.column_of_row[k / 3];
            double scaled = m.row_scale[k / 3] * magnitude[k] * m.column_scale[j];
            assert_at_most(matched ? fabs(scaled - 1) : scaled - 1, 1e-6);
            uses[j] += matched;
        }
        for (int j = 0; j < SIZE; j++)
            assert_int_equal(uses[j], 1);
        matching_release(&m);
    }
    free(rows.column);
    free(rows.start);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_CPU(agrees_with_a_search_of_all_permutations),
                                       ON_CPU(finds_long_paths_with_and_without_ties)};
    return RUN_SUITE(tests, argc, argv);
}
