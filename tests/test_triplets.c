/* Matrices from triplets and elements, and new values on their patterns. */
#include "tests/entries.h"

#include <math.h>
#include <string.h>

enum { ROWS = 43, COLUMNS = 31, MOST = 3000 };

struct list {
    int row[MOST], column[MOST];
    double complex value[MOST];
    int count;
};

/* Every rank draws all the triplets, adds them up and keeps some, of anybody's rows. Two rows are
 * long enough for the radix sort. New values come from another `value_seed`. */
static struct reference draw(const struct fixture *f, struct list *own, kr_type type,
                             uint64_t value_seed)
{
    struct reference a = reference_create(ROWS, COLUMNS);
    uint64_t seed = 1;
    own->count = 0;
    for (int k = 0; k < MOST; k++) {
        int row = k % 2 ? random_below(ROWS - 2, &seed) : (k % 4 ? 3 : ROWS - 1);
        int column = random_below(COLUMNS, &seed);
        double complex value = random_value(type, &value_seed);
        reference_set(a, row, column, reference_at(a, row, column) + value);
        if (random_below(f->ranks, &seed) != f->rank)
            continue;
        own->row[own->count] = row;
        own->column[own->count] = column;
        own->value[own->count++] = value;
    }
    return a;
}

static void set_values(const struct fixture *f, kr_matrix *matrix, const struct list *list)
{
    kr_array value = scalar_array(f, kr_matrix_describe(matrix).type, list->value, list->count);
    assert_ok(f, kr_matrix_set_values(matrix, value));
    kr_array_destroy(f->context, &value);
}

static kr_matrix *assemble(const struct fixture *f, const struct list *list, int rows, int columns,
                           kr_type type, struct numbering numbering, const char *options)
{
    kr_problem p = {.rows = numbered_layout(f, numbering, rows)};
    p.columns = numbered_layout(f, numbering, columns);
    kr_array row = label_array(f, numbering, rows, list->row, list->count);
    p.column = label_array(f, numbering, columns, list->column, list->count);
    p.value = scalar_array(f, type, list->value, list->count);
    kr_matrix *matrix = NULL;
    assert_ok(f, kr_matrix_from_triplets(p.rows, p.columns, row, p.column, p.value,
                                         text("%s %s", base_option(numbering), options), &matrix));
    kr_array_destroy(f->context, &row);
    kr_problem_destroy(&p);
    return matrix;
}

static void sums_triplets_from_all_ranks(void **state)
{
    const struct fixture *f = use(state);
    static struct list list;
    for (int i = 0; i < (f->ranks == 1 ? 16 : 4); i++) {
        kr_type type = scalar_types[(i + i / 4) % 4];
        set_case(text("%s, numbering %d", kr_type_name(type), i % 4));
        struct reference a = draw(f, &list, type, 2);
        kr_matrix *matrix = assemble(f, &list, ROWS, COLUMNS, type, numberings[i % 4], "");
        assert_matrix_is(f, matrix, a);
        int64_t stored = 0;
        for (int k = 0; k < ROWS * COLUMNS; k++)
            stored += a.stored[k];
        assert_int_equal(kr_matrix_describe(matrix).nonzeros, stored);
        reference_destroy(&a);
        a = draw(f, &list, type, 3);
        set_values(f, matrix, &list);
        assert_matrix_is(f, matrix, a);
        reference_destroy(&a);
        kr_matrix_destroy(matrix);
    }
}

static void add(struct list *list, int row, int column, double complex value)
{
    list->row[list->count] = row;
    list->column[list->count] = column;
    list->value[list->count++] = value;
}

/* The owner's 1e16 and 1 round to 1e16, and then cancel; cancelling first would keep the 1. */
static void sums_own_triplets_first_and_in_order(void **state)
{
    const struct fixture *f = use(state);
    static struct list list;
    list.count = 0;
    if (is_last_rank(f)) {
        add(&list, 1, 1, 1e16);
        add(&list, 0, 0, 7);
        add(&list, 1, 1, 1);
    }
    if (f->rank == 0)
        add(&list, 1, 1, -1e16);
    kr_matrix *matrix = assemble(f, &list, 2, 2, KR_DOUBLE, numberings[0], "");
    struct reference wanted = reference_from(2, 2, (double[]){7, 0, 0, 0});
    assert_matrix_is(f, matrix, wanted);
    reference_destroy(&wanted);
    kr_matrix_destroy(matrix);
}

/* The tridiagonal matrix (lower, 4, -1), row by row, on the last rank alone. */
static struct reference tridiagonal(const struct fixture *f, struct list *list, int n, double lower)
{
    struct reference a = reference_create(n, n);
    list->count = 0;
    for (int i = 0; i < n; i++)
        for (int j = i - (i > 0); j <= i + (i < n - 1); j++) {
            reference_set(a, i, j, (double[]){lower, 4, -1}[j - i + 1]);
            if (is_last_rank(f))
                add(list, i, j, reference_at(a, i, j));
        }
    return a;
}

static void takes_part_of_an_entry_from_another_rank(void **state)
{
    const struct fixture *f = use(state);
    static struct list list;
    struct reference t = tridiagonal(f, &list, 3, -1);
    list.value[3] = 1.5;
    if (f->rank == 0)
        add(&list, 1, 1, 2.5);
    kr_matrix *matrix = assemble(f, &list, 3, 3, KR_DOUBLE, numberings[0], "");
    assert_matrix_is(f, matrix, t);
    kr_matrix_destroy(matrix);
    reference_destroy(&t);
}

enum { BAND_ROWS = 172 };

/* A Hermitian band, edge by edge and all from the last rank, with `flaw` added to its last triplet,
 * which is on the diagonal or below it. */
static struct reference band(const struct fixture *f, struct list *own, kr_type type, uint64_t seed,
                             double complex flaw, bool on_diagonal)
{
    struct reference a = reference_create(BAND_ROWS, BAND_ROWS);
    own->count = 0;
    for (int i = 0; i < BAND_ROWS; i++)
        for (int j = i + 1; j < BAND_ROWS && j <= i + 9; j += 4) {
            double complex value = random_value(type, &seed);
            add(own, i, i, creal(value));
            add(own, j, j, 1);
            add(own, i, j, value);
            add(own, j, i, conj(value));
        }
    own->value[own->count - (on_diagonal ? 3 : 1)] += flaw;
    for (int k = 0; k < own->count; k++)
        reference_set(a, own->row[k], own->column[k],
                      reference_at(a, own->row[k], own->column[k]) + own->value[k]);
    own->count *= is_last_rank(f);
    return a;
}

static void check_refills(const struct fixture *f, kr_type type, const char *format,
                          double complex flaw, bool on_diagonal)
{
    static struct list list;
    struct reference a = band(f, &list, type, 1, 0, false);
    kr_matrix *matrix = assemble(f, &list, BAND_ROWS, BAND_ROWS, type, numberings[0], format);
    bool is_halved = strstr(format, "dia") && is_last_rank(f);
    for (uint64_t seed = 2; seed <= 6; seed++) {
        reference_destroy(&a);
        a = band(f, &list, type, seed, seed == 5 ? flaw : 0, on_diagonal);
        set_values(f, matrix, &list);
        list.value[list.count / 2] = NAN;
        kr_array refused = scalar_array(f, type, list.value, list.count);
        assert_refused(f, kr_matrix_set_values(matrix, refused), KR_ERROR_ARGUMENT, "old values");
        kr_array_destroy(f->context, &refused);
        assert_matrix_is(f, matrix, a);
        if (is_halved && seed <= 5)
            assert_int_equal(kr_matrix_describe(matrix).half_stored, seed < 5);
    }
    kr_matrix_destroy(matrix);
    reference_destroy(&a);
}

static void refills_each_format_and_follows_its_symmetry(void **state)
{
    static const char *const formats[] = {"format=dia", "format=hdia", "format=hll",
                                          "format=ell", "format=bsr",  "format=csr"};
    const struct fixture *f = use(state);
    for (int i = 0; i < 6; i++)
        for (int t = 0; t < 4; t++)
            if (f->thorough || t == i % 4) {
                set_case(text("%s, %s", formats[i], kr_type_name(scalar_types[t])));
                check_refills(f, scalar_types[t], formats[i], 1, false);
            }
    check_refills(f, KR_COMPLEX_DOUBLE, "format=hdia", I, true);
}

static void keeps_its_values_when_new_ones_are_refused(void **state)
{
    const struct fixture *f = use(state);
    static struct list list;
    struct reference t = tridiagonal(f, &list, 3, -1);
    kr_matrix *matrix = assemble(f, &list, 3, 3, KR_DOUBLE, numberings[1], "");
    double value[8] = {9, 9, 9, NAN, 9, 9, 9, 9};
    assert_refused(f, kr_matrix_set_values(matrix, kr_view(value, list.count)), KR_ERROR_ARGUMENT,
                   "value[3] is NaN or infinite, and row 2, counting from 1,");
    value[3] = 9;
    assert_refused(f, kr_matrix_set_values(matrix, kr_view(value, is_last_rank(f) ? 8 : 0)),
                   KR_ERROR_ARGUMENT, "value has 8 rows, but the number of values");
    float narrow[7] = {0};
    assert_refused(f, kr_matrix_set_values(matrix, kr_view(narrow, list.count)), KR_ERROR_ARGUMENT,
                   "of type float");
    assert_matrix_is(f, matrix, t);
    kr_matrix_destroy(matrix);
    reference_destroy(&t);

    list.count = 0;
    add(&list, 1, 0, 1);
    add(&list, 1, 0, 1);
    matrix = assemble(f, &list, 3, 3, KR_DOUBLE, numberings[0], "");
    value[0] = value[1] = 1e308;
    assert_refused(f, kr_matrix_set_values(matrix, kr_view(value, 2)), KR_ERROR_ARGUMENT,
                   "duplicate entries in row 2, counting from 1, overflows");
    set_values(f, matrix, &list);
    kr_matrix_destroy(matrix);
}

static void refuses_bad_triplets_on_one_rank(void **state)
{
    const struct fixture *f = use(state);
    bool last = is_last_rank(f);
    kr_layout *rows = test_layout(f, 9);
    kr_matrix *matrix = NULL;
    int good[] = {0, 8};
    int bad[] = {last ? 9 : 0, 8};
    kr_array goods = kr_view(good, 2);
    kr_array ones = kr_view(((double[]){1, 1}), 2);
    kr_array nan = kr_view(((double[]){last ? NAN : 1, 1}), 2);
    assert_refused(f,
                   kr_matrix_from_triplets(rows, rows, kr_view(bad, 2), goods, ones, "", &matrix),
                   KR_ERROR_ARGUMENT, "row[0] is 9; with index_base=0 it must be in 0..8");
    assert_refused(f,
                   kr_matrix_from_triplets(rows, rows, goods, kr_view(bad, 2), ones, "", &matrix),
                   KR_ERROR_ARGUMENT, "column[0] is 9");
    assert_refused(f, kr_matrix_from_triplets(rows, rows, goods, goods, nan, "", &matrix),
                   KR_ERROR_ARGUMENT, "value[0], in row 1 and column 1");
    assert_refused(
        f, kr_matrix_from_triplets(rows, rows, goods, kr_view(good, 2 - last), ones, "", &matrix),
        KR_ERROR_ARGUMENT, "column has 1 rows, but the length of row is 2");
    assert_refused(f,
                   kr_matrix_from_elements(rows, rows, kr_view_columns(good, 1, 2, 1),
                                           kr_view_columns(bad, 1, 2, 1), ones, "", &matrix),
                   KR_ERROR_ARGUMENT, "column[0] of element 0 is 9");
    assert_refused(f, kr_matrix_from_elements(rows, rows, goods, goods, ones, "", &matrix),
                   KR_ERROR_ARGUMENT, "the number of entries in the elements is 4");
    assert_null(matrix);
    assert_ok(f, kr_matrix_from_triplets(rows, rows, goods, goods, ones, "", &matrix));
    kr_matrix_destroy(matrix);
    kr_layout_destroy(rows);
}

/* Elements of 3 x 2, whose row indices are the first three of each four in their array. */
static void sums_elements(void **state)
{
    enum { ELEMENTS = 60 };
    const struct fixture *f = use(state);
    struct numbering numbering = numberings[f->ranks % NUMBERINGS];
    struct reference a = reference_create(ROWS, COLUMNS);
    static struct list list;
    uint64_t seed = 5;
    int own = 0;
    for (int e = 0; e < ELEMENTS; e++) {
        int *row = list.row + 4L * own;
        int *column = list.column + 2L * own;
        for (int i = 0; i < 3; i++)
            row[i] = random_below(ROWS, &seed);
        for (int j = 0; j < 2; j++)
            column[j] = random_below(COLUMNS, &seed);
        for (int k = 0; k < 6; k++) {
            double complex value = list.value[6 * own + k] = random_value(KR_DOUBLE, &seed);
            reference_set(a, row[k / 2], column[k % 2],
                          reference_at(a, row[k / 2], column[k % 2]) + value);
        }
        own += e % f->ranks == f->rank;
    }
    kr_problem p = {.rows = numbered_layout(f, numbering, ROWS)};
    p.columns = numbered_layout(f, numbering, COLUMNS);
    kr_array row = label_array(f, numbering, ROWS, list.row, 4 * own);
    p.column = label_array(f, numbering, COLUMNS, list.column, 2 * own);
    p.value = scalar_array(f, KR_DOUBLE, list.value, 6L * own);
    kr_matrix *matrix = NULL;
    assert_ok(f, kr_matrix_from_elements(p.rows, p.columns,
                                         kr_view_as(row.type, row.data, 3, own, 1, 4),
                                         kr_view_as(row.type, p.column.data, 2, own, 1, 2), p.value,
                                         base_option(numbering), &matrix));
    assert_ok(f, kr_matrix_set_values(matrix, p.value));
    assert_matrix_is(f, matrix, a);
    kr_matrix_destroy(matrix);
    kr_array_destroy(f->context, &row);
    kr_problem_destroy(&p);
    reference_destroy(&a);
}

/* An arrow matrix in scrambled order. Quadratic work on its full row would take minutes. */
static void assembles_a_scrambled_arrow(void **state)
{
    enum { N = 100000, ENTRIES = 3 * N, STEP = 77773 };
    const struct fixture *f = use(state);
    static int row[ENTRIES];
    static int column[ENTRIES];
    static double value[ENTRIES];
    int count = 0;
    for (int64_t k = f->rank; k < ENTRIES; k += f->ranks) {
        int entry = (int)(k * STEP % ENTRIES);
        int i = entry / 3;
        row[count] = entry % 3 == 0 ? 0 : i;
        column[count] = entry % 3 == 1 ? 0 : i;
        value[count++] = entry % 3 == 0 ? i % 5 : 2;
    }
    kr_layout *rows = test_layout(f, N);
    kr_layout_info own = kr_layout_describe(rows);
    kr_matrix *matrix = NULL;
    assert_ok(f, kr_matrix_from_triplets(rows, rows, kr_view(row, count), kr_view(column, count),
                                         kr_view(value, count), NULL, &matrix));
    assert_int_equal(kr_matrix_describe(matrix).nonzeros, ENTRIES - 2);
    double *x = value;
    double *y = value + N;
    for (int i = 0; i < own.local_size; i++)
        x[i] = (double)(own.first + i);
    kr_array ys = kr_view(y, own.local_size);
    assert_ok(f, kr_multiply(matrix, KR_PLAIN, kr_real(1), kr_view(x, own.local_size), kr_real(0),
                             ys, ys));
    double first_row = 0;
    for (int i = 0; i < N; i++)
        first_row += (double)(i % 5) * i;
    for (int i = 0; i < own.local_size; i++)
        assert_true(y[i] == (x[i] == 0 ? first_row : 2 * x[i]));
    kr_matrix_destroy(matrix);
    kr_layout_destroy(rows);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(sums_triplets_from_all_ranks),
        ON_BOTH_BACKENDS(sums_own_triplets_first_and_in_order),
        ON_BOTH_BACKENDS(takes_part_of_an_entry_from_another_rank),
        ON_BOTH_BACKENDS(refills_each_format_and_follows_its_symmetry),
        ON_BOTH_BACKENDS(keeps_its_values_when_new_ones_are_refused),
        ON_BOTH_BACKENDS(refuses_bad_triplets_on_one_rank),
        ON_BOTH_BACKENDS(sums_elements),
        ON_BOTH_BACKENDS(assembles_a_scrambled_arrow)};
    return RUN_SUITE(tests, argc, argv);
}
