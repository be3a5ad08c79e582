/* Dirichlet rows, against the same edits of the dense reference. */
#include "tests/entries.h"

#include <math.h>

enum { SIZE = 47, VECTORS = 2 };

struct choice {
    int period; /* the fixed rows are its multiples */
    bool symmetric, unit;
};

/* Symmetric, with a stored zero for the first diagonal entry. */
static struct reference draw(kr_type type, uint64_t seed)
{
    struct reference a = reference_random(SIZE, SIZE, 0.2, type, 1);
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j <= i; j++)
            if (i == j || reference_has(a, i, j) || reference_has(a, j, i)) {
                reference_set(a, i, j, i == 0 ? 0 : random_value(type, &seed));
                reference_set(a, j, i, reference_at(a, i, j));
            }
    return a;
}

/* Edits b, and returns the edited matrix. */
static struct reference impose(struct reference a, struct choice choice, struct reference x,
                               struct reference b)
{
    struct reference edited = reference_op(a, KR_PLAIN);
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++) {
            double complex entry = reference_at(a, i, j);
            bool fixed = i % choice.period == 0;
            if (!fixed && !(choice.symmetric && j % choice.period == 0))
                continue;
            double complex diagonal = choice.unit || entry == 0 ? 1 : entry;
            reference_set(edited, i, j, i == j ? diagonal : 0);
            for (int v = 0; v < VECTORS; v++)
                if (i == j)
                    reference_set(b, i, v, diagonal * reference_at(x, i, v));
                else if (!fixed)
                    reference_set(b, i, v, reference_at(b, i, v) - entry * reference_at(x, j, v));
        }
    return edited;
}

static void check_system(const struct fixture *f, kr_matrix *matrix, struct reference a,
                         struct choice choice, bool has_x)
{
    kr_type type = kr_matrix_describe(matrix).type;
    struct reference x = reference_random(SIZE, VECTORS, has_x, type, 8);
    struct reference b = reference_random(SIZE, VECTORS, 1, type, 9);
    kr_array xs = has_x ? to_vectors(f, x, type) : (kr_array){0};
    kr_array bs = to_vectors(f, b, type);
    struct reference edited = impose(a, choice, x, b);
    assert_matrix_is(f, matrix, edited);
    assert_ok(f, kr_impose_dirichlet(matrix, xs, bs));
    assert_vectors_are(f, bs, b);
    kr_array_destroy(f->context, &bs);
    kr_array_destroy(f->context, &xs);
    reference_destroy(&edited);
    reference_destroy(&b);
    reference_destroy(&x);
}

/* The ranks list the rows in turn, whoever owns them, and all list the first. */
static void fix_rows(const struct fixture *f, kr_matrix *matrix, struct choice choice)
{
    int rows[SIZE + 1] = {0};
    int count = 1;
    for (int i = f->rank * choice.period; i < SIZE; i += f->ranks * choice.period)
        rows[count++] = i;
    kr_array index = label_array(f, numberings[1], SIZE, rows, count);
    assert_ok(f, kr_matrix_set_dirichlet(matrix, index,
                                         text("index_base=1 symmetric=%s diagonal=%s",
                                              choice.symmetric ? "on" : "off",
                                              choice.unit ? "unit" : "stored")));
    kr_array_destroy(f->context, &index);
}

static void set_values(const struct fixture *f, kr_matrix *matrix, struct reference a)
{
    kr_problem p = to_problem(f, a, kr_matrix_describe(matrix).type);
    assert_ok(f, kr_matrix_set_values(matrix, p.value));
    kr_problem_destroy(&p);
}

static void lasts_through_new_values_until_replaced(void **state)
{
    const struct fixture *f = use(state);
    for (int t = 0; t<4; t += f->ranks> 1 ? 3 : 1) {
        set_case(kr_type_name(scalar_types[t]));
        struct reference a = draw(scalar_types[t], 2);
        struct reference later = draw(scalar_types[t], 3);
        kr_matrix *matrix = to_matrix(f, a, scalar_types[t], t ? "format=hdia" : "format=csr");
        int half_stored = kr_matrix_describe(matrix).half_stored;
        struct choice choice = {5, true, t % 2};
        fix_rows(f, matrix, choice);
        check_system(f, matrix, a, choice, true);
        set_values(f, matrix, later);
        check_system(f, matrix, later, choice, true);
        check_system(f, matrix, later, choice, false);
        assert_int_equal(kr_matrix_describe(matrix).half_stored, half_stored);

        choice = (struct choice){3, false, t % 2 == 0};
        fix_rows(f, matrix, choice);
        check_system(f, matrix, later, choice, true);
        assert_ok(f, kr_matrix_set_dirichlet(matrix, kr_view((int *)NULL, 0), NULL));
        assert_matrix_is(f, matrix, later);
        kr_matrix_destroy(matrix);
        reference_destroy(&later);
        reference_destroy(&a);
    }
}

static void stays_as_it_was_after_a_refusal(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = draw(KR_DOUBLE, 2);
    a.stored[8 * SIZE + 8] = false;
    a.value[8 * SIZE + 8] = 0;
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, NULL);
    double b[SIZE] = {0};
    kr_array bs = kr_view(b, kr_matrix_describe(matrix).local_rows);
    assert_refused(f, kr_impose_dirichlet(matrix, (kr_array){0}, bs), KR_ERROR_ARGUMENT,
                   "call kr_matrix_set_dirichlet first");
    struct choice choice = {5, true, false};
    fix_rows(f, matrix, choice);

    int index[] = {8, SIZE};
    assert_refused(f, kr_matrix_set_dirichlet(matrix, kr_view(index, is_last_rank(f)), NULL),
                   KR_ERROR_ARGUMENT, "Dirichlet row 9, counting from 1, has no diagonal entry");
    assert_refused(f, kr_matrix_set_dirichlet(matrix, kr_view(index + 1, is_last_rank(f)), NULL),
                   KR_ERROR_ARGUMENT, "index[0] is 47");
    assert_refused(f, kr_impose_dirichlet(matrix, bs, bs), KR_ERROR_ARGUMENT, "x and b overlap");
    struct reference bad = reference_op(a, KR_PLAIN);
    for (int k = 0; k < SIZE * SIZE; k++)
        bad.value[k] = k == 0 ? NAN : 1;
    kr_problem p = to_problem(f, bad, KR_DOUBLE);
    assert_refused(f, kr_matrix_set_values(matrix, p.value), KR_ERROR_ARGUMENT, "value[0] is NaN");
    check_system(f, matrix, a, choice, true);
    kr_problem_destroy(&p);
    kr_matrix_destroy(matrix);
    reference_destroy(&bad);
    reference_destroy(&a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(lasts_through_new_values_until_replaced),
                                       ON_BOTH_BACKENDS(stays_as_it_was_after_a_refusal)};
    return RUN_SUITE(tests, argc, argv);
}
