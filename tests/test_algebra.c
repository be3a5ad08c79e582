/* Sums, products, transposes, diagonals, scaling and norms against the dense reference. */
#include "tests/reference.h"

#include <math.h>
#include <stdio.h>

static const char *const formats[] = {"csr", "ell", "hll", "dia", "hdia", "bsr", "auto"};
enum { FORMATS = sizeof formats / sizeof *formats };
static const kr_array none = {0};

typedef void check(const struct fixture *f, kr_type type, const char *options, int size);

/* One rank takes every type in every format; several take each format in one type. */
static void in_every_form(const struct fixture *f, check *run)
{
    for (int i = 0; i < FORMATS; i++)
        for (int t = 0; t < (f->ranks == 1 ? 4 : 1); t++) {
            kr_type type = scalar_types[(i + t) % 4];
            char options[32];
            snprintf(options, sizeof options, "format=%s", formats[i]);
            set_case(text("%s %s", kr_type_name(type), options));
            run(f, type, options, 40 + 7 * i);
        }
}

static struct reference diagonal_matrix(struct reference vector)
{
    struct reference d = reference_create(vector.rows, vector.rows);
    for (int i = 0; i < vector.rows; i++)
        reference_set(d, i, i, reference_at(vector, i, 0));
    return d;
}

/* Scales the matrix and its reference by random vectors on the sides asked for. */
static void scale_both(const struct fixture *f, kr_matrix *matrix, struct reference *a,
                       bool on_left, bool on_right)
{
    kr_type type = kr_matrix_describe(matrix).type;
    kr_array vectors[2] = {none, none};
    for (int side = 0; side < 2; side++) {
        if (!(side ? on_right : on_left))
            continue;
        struct reference v = reference_random(side ? a->columns : a->rows, 1, 1, type, 7U + !side);
        struct reference d = diagonal_matrix(v);
        struct reference scaled = reference_multiply(1, side ? *a : d, side ? d : *a, 0, d);
        vectors[side] = to_vectors(f, v, type);
        reference_destroy(a);
        *a = scaled;
        reference_destroy(&d);
        reference_destroy(&v);
    }
    assert_ok(f, kr_matrix_scale(matrix, vectors[0], vectors[1]));
    kr_array_destroy(f->context, &vectors[0]);
    kr_array_destroy(f->context, &vectors[1]);
}

/* Checks the stored entries, and that they multiply. Destroys the reference. */
static void check_result(const struct fixture *f, kr_matrix *matrix, struct reference wanted)
{
    kr_type type = kr_matrix_describe(matrix).type;
    assert_matrix_equal(f, matrix, wanted, tolerance(type));
    struct reference x = reference_random(wanted.rows, 1, 1, type, 9);
    struct reference transposed = reference_op(wanted, KR_TRANSPOSE);
    struct reference z = reference_multiply(1, transposed, x, 0, x);
    kr_array xs = to_vectors(f, x, type);
    kr_array zs = to_vectors(f, z, type);
    assert_ok(f, kr_multiply(matrix, KR_TRANSPOSE, kr_real(2), xs, kr_real(-1), zs, zs));
    struct reference got = from_vectors(f, zs);
    assert_at_most(reference_distance(got, z), 4 * tolerance(type));
    kr_array_destroy(f->context, &zs);
    kr_array_destroy(f->context, &xs);
    reference_destroy(&got);
    reference_destroy(&z);
    reference_destroy(&transposed);
    reference_destroy(&x);
    reference_destroy(&wanted);
}

static struct reference reference_sum(double complex alpha, struct reference a, double beta,
                                      struct reference b)
{
    struct reference c = reference_create(a.rows, a.columns);
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j < a.columns; j++)
            if (reference_has(a, i, j) || reference_has(b, i, j))
                reference_set(c, i, j,
                              alpha * reference_at(a, i, j) + beta * reference_at(b, i, j));
    return c;
}

static void check_sum(const struct fixture *f, kr_type type, const char *options, int size)
{
    struct reference a = reference_random(size, size * 3 / 4, 0.06, type, 1);
    struct reference b = reference_random(size, size * 3 / 4, 0.1, type, 2);
    kr_matrix *left = to_matrix(f, a, type, options);
    kr_matrix *right = to_matrix(f, b, type, options);
    kr_matrix *sum = NULL;
    assert_ok(f, kr_matrix_sum(kr_real(0), left, kr_real(-3), right, options, &sum));
    check_result(f, sum, reference_sum(0, a, -3, b));

    uint64_t seed = 3;
    double complex alpha = random_value(type, &seed);
    kr_array coefficient = host_array(f, type, 1, 1);
    array_set(coefficient, 0, 0, alpha);
    coefficient = move_to(f, f->memory, coefficient);
    scale_both(f, right, &b, true, false);
    assert_ok(f,
              kr_matrix_update_sum(kr_scalar_at(coefficient.data), left, kr_real(2), right, sum));
    kr_matrix_destroy(right);
    kr_matrix_destroy(left);
    check_result(f, sum, reference_sum(alpha, a, 2, b));
    kr_array_destroy(f->context, &coefficient);
    kr_matrix_destroy(sum);
    reference_destroy(&b);
    reference_destroy(&a);
}

static void check_product(const struct fixture *f, kr_type type, const char *options, int size)
{
    struct reference a = reference_random(size, size * 5 / 4, 0.06, type, 1);
    struct reference b = reference_random(size * 5 / 4, size / 2, 0.1, type, 2);
    kr_matrix *left = to_matrix(f, a, type, options);
    kr_matrix *right = to_matrix(f, b, type, options);
    kr_matrix *product = NULL;
    assert_ok(f, kr_matrix_product(left, right, options, &product));
    check_result(f, product, reference_multiply(1, a, b, 0, a));

    /* Another matrix with the same pattern does as well as the first. */
    kr_matrix_destroy(left);
    left = to_matrix(f, a, type, "");
    scale_both(f, left, &a, false, true);
    scale_both(f, right, &b, true, true);
    assert_ok(f, kr_matrix_update_product(left, right, product));
    check_result(f, product, reference_multiply(1, a, b, 0, a));
    kr_matrix_destroy(product);
    kr_matrix_destroy(right);
    kr_matrix_destroy(left);
    reference_destroy(&b);
    reference_destroy(&a);
}

static void check_transpose(const struct fixture *f, kr_type type, const char *options, int size)
{
    struct reference a = reference_random(size, size * 3 / 4, 0.08, type, 1);
    kr_matrix *matrix = to_matrix(f, a, type, options);
    for (kr_operation op = KR_TRANSPOSE; op <= KR_CONJUGATE_TRANSPOSE; op++) {
        kr_matrix *transposed = NULL;
        assert_ok(f, kr_matrix_transpose(matrix, op, options, &transposed));
        assert_matrix_equal(f, matrix, a, tolerance(type));
        check_result(f, transposed, reference_op(a, op));
        scale_both(f, matrix, &a, true, false);
        assert_ok(f, kr_matrix_update_transpose(matrix, transposed));
        check_result(f, transposed, reference_op(a, op));
        kr_matrix_destroy(transposed);
    }
    kr_matrix_destroy(matrix);
    reference_destroy(&a);
}

static void check_norms(const struct fixture *f, kr_matrix *matrix, struct reference a)
{
    double wanted[] = {0, 0, 0, 0};
    for (kr_norm by = KR_NORM_ONE; by <= KR_NORM_INFINITY; by++)
        for (int i = 0; i < (by == KR_NORM_ONE ? a.columns : a.rows); i++) {
            double sum = 0;
            for (int j = 0; j < (by == KR_NORM_ONE ? a.rows : a.columns); j++) {
                double size =
                    cabs(by == KR_NORM_ONE ? reference_at(a, j, i) : reference_at(a, i, j));
                sum += size;
                wanted[KR_NORM_LARGEST] = fmax(wanted[KR_NORM_LARGEST], size);
                if (by == KR_NORM_ONE)
                    wanted[KR_NORM_FROBENIUS] = hypot(wanted[KR_NORM_FROBENIUS], size);
            }
            wanted[by] = fmax(wanted[by], sum);
        }
    for (kr_norm which = KR_NORM_ONE; which <= KR_NORM_LARGEST; which++) {
        double norm = NAN;
        assert_ok(f, kr_matrix_norm(matrix, which, &norm));
        assert_at_most(fabs(norm - wanted[which]), 1e-13 * wanted[which]);
    }
}

static void check_measures(const struct fixture *f, kr_type type, const char *options, int size)
{
    const int widths[] = {size / 2, size, 2 * size};
    for (int w = 0; w < 3; w++) {
        int columns = widths[w];
        struct reference a = reference_random(size, columns, 0.4, type, 4);
        struct reference wanted = reference_create(size, 1);
        for (int i = 0; i < size && i < columns; i++)
            reference_set(wanted, i, 0, reference_at(a, i, i));
        kr_matrix *matrix = to_matrix(f, a, type, options);
        struct reference got = reference_random(size, 1, 1, type, 5);
        kr_array diagonal = to_vectors(f, got, type);
        reference_destroy(&got);
        assert_ok(f, kr_matrix_get_diagonal(matrix, diagonal));
        got = from_vectors(f, diagonal);
        assert_at_most(reference_distance(got, wanted), 0);
        check_norms(f, matrix, a);
        kr_array_destroy(f->context, &diagonal);
        kr_matrix_destroy(matrix);
        reference_destroy(&got);
        reference_destroy(&wanted);
        reference_destroy(&a);
    }
}

static void adds(void **state)
{
    in_every_form(use(state), check_sum);
}

static void multiplies(void **state)
{
    in_every_form(use(state), check_product);
}

static void transposes(void **state)
{
    in_every_form(use(state), check_transpose);
}

static void takes_diagonals_and_norms(void **state)
{
    in_every_form(use(state), check_measures);
}

static void takes_empty_matrices(void **state)
{
    const struct fixture *f = use(state);
    check *const checks[] = {check_sum, check_product, check_transpose, check_measures};
    for (int i = 0; i < 4; i++)
        for (int size = 0; size < 3; size++) {
            set_case(text("check %d, size %d", i, size));
            checks[i](f, scalar_types[i], "", size);
        }
}

static void takes_norms_at_the_ends_of_the_range(void **state)
{
    const struct fixture *f = use(state);
    const struct {
        kr_type type;
        double scale;
    } cases[] = {{KR_FLOAT, 0x1p127},
                 {KR_COMPLEX_FLOAT, 0x1p-100},
                 {KR_DOUBLE, 0x1p-1000},
                 {KR_COMPLEX_DOUBLE, 0x1p1000}};
    for (int i = 0; i < 4; i++) {
        set_case(kr_type_name(cases[i].type));
        struct reference a = reference_random(9, 8, 0.7, cases[i].type, 1);
        for (int k = 0; k < a.rows * a.columns; k++)
            a.value[k] *= cases[i].scale;
        kr_matrix *matrix = to_matrix(f, a, cases[i].type, "");
        check_norms(f, matrix, a);
        kr_matrix_destroy(matrix);
        reference_destroy(&a);
    }
}

/* A symmetric matrix may be stored by half, which its new values must not rely on. */
static void loses_symmetry_and_updates_in_place(void **state)
{
    const struct fixture *f = use(state);
    enum { N = 70 };
    struct reference a = reference_create(N, N);
    for (int i = 0; i < N; i++)
        for (int j = i > 0 ? i - 1 : 0; j <= i + 1 && j < N; j++)
            reference_set(a, i, j, i == j ? 4 : -1);
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, "format=dia");
    kr_matrix *sum = NULL;
    assert_ok(f, kr_matrix_sum(kr_real(1), matrix, kr_real(1), matrix, "format=dia", &sum));
    struct reference doubled = reference_sum(1, a, 1, a);
    scale_both(f, matrix, &a, true, false);
    assert_ok(f, kr_matrix_update_sum(kr_real(1), sum, kr_real(5), matrix, sum));
    check_result(f, sum, reference_sum(1, doubled, 5, a));
    check_result(f, matrix, a);
    kr_matrix_destroy(sum);
    kr_matrix_destroy(matrix);
    reference_destroy(&doubled);
}

static void reads_lent_arrays_and_does_not_change_them(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    struct reference a = reference_random(30, 30, 0.2, KR_DOUBLE, 1);
    kr_problem p = to_problem(f, a, KR_DOUBLE);
    kr_matrix *lent = NULL;
    kr_matrix *square = NULL;
    assert_ok(f, kr_matrix_lend_csr(p.rows, p.columns, p.row_start, p.column, p.value, "", &lent));
    assert_ok(f, kr_matrix_product(lent, lent, "", &square));
    check_result(f, square, reference_multiply(1, a, a, 0, a));
    assert_refused(f, kr_matrix_scale(lent, none, none), KR_ERROR_ARGUMENT, "lent");
    kr_matrix_destroy(square);
    kr_matrix_destroy(lent);
    kr_problem_destroy(&p);
    reference_destroy(&a);
}

static void does_not_solve_with_a_product_that_overflowed(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = reference_from(3, 3, (double[]){1e200, 1, 0, 1, 4, 1, 0, 1, 4});
    struct reference b = reference_from(3, 1, (double[]){1, 1, 1});
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, "");
    kr_matrix *square = NULL;
    double norm = 0;
    assert_ok(f, kr_matrix_product(matrix, matrix, "", &square));
    assert_ok(f, kr_matrix_norm(square, KR_NORM_FROBENIUS, &norm));
    assert_true(isinf(norm));
    kr_array vectors[] = {to_vectors(f, b, KR_DOUBLE), to_vectors(f, b, KR_DOUBLE)};
    kr_solver *solver = NULL;
    kr_status status = kr_solver_create(square, "", &solver);
    assert_int_not_equal(status ? status : kr_solve(solver, vectors[0], vectors[1], NULL), KR_OK);
    kr_solver_destroy(solver);
    kr_array_destroy(f->context, &vectors[1]);
    kr_array_destroy(f->context, &vectors[0]);
    kr_matrix_destroy(square);
    kr_matrix_destroy(matrix);
    reference_destroy(&b);
    reference_destroy(&a);
}

static kr_matrix *random_matrix(const struct fixture *f, int rows, int columns, kr_type type,
                                uint64_t seed)
{
    struct reference a = reference_random(rows, columns, 0.3, type, seed);
    kr_matrix *matrix = to_matrix(f, a, type, "");
    reference_destroy(&a);
    return matrix;
}

static void refuses_bad_operands(void **state)
{
    const struct fixture *f = use(state);
    const kr_status bad = KR_ERROR_ARGUMENT;
    const kr_scalar one = kr_real(1);
    kr_matrix *a = random_matrix(f, 12, 12, KR_DOUBLE, 1);
    kr_matrix *other = random_matrix(f, 12, 12, KR_DOUBLE, 2);
    kr_matrix *tall = random_matrix(f, 15, 12, KR_DOUBLE, 1);
    kr_matrix *narrow = random_matrix(f, 12, 12, KR_FLOAT, 1);
    kr_matrix *c = a;
    assert_refused(f, kr_matrix_sum(one, a, one, tall, "", &c), bad, "12 rows, but b has 15");
    assert_null(c);
    assert_refused(f, kr_matrix_product(a, tall, "", &c), bad, "12 columns, but b has 15 rows");
    assert_refused(f, kr_matrix_product(a, narrow, "", &c), bad, "type");
    assert_refused(f, kr_matrix_product(a, NULL, "", &c), bad, "b is NULL");
    assert_refused(f, kr_matrix_product(a, a, "", NULL), bad, "result is NULL");
    assert_refused(f, kr_matrix_product(a, a, "formt=csr", &c), KR_ERROR_OPTION, "format");
    assert_refused(f, kr_matrix_sum(kr_complex(0, 1), a, one, a, "", &c), bad, "imaginary");
    assert_refused(f, kr_matrix_sum(one, a, kr_real(NAN), a, "", &c), bad, "beta is NaN");
    assert_refused(f, kr_matrix_transpose(a, KR_PLAIN, "", &c), bad, "op must be");
    assert_int_equal(kr_matrix_product(NULL, a, "", &c), bad);

    assert_ok(f, kr_matrix_product(a, a, "", &c));
    assert_refused(f, kr_matrix_update_product(a, other, c), bad, "b does not have the pattern");
    assert_refused(f, kr_matrix_update_product(tall, a, c), bad, "a does not have the pattern");
    assert_refused(f, kr_matrix_update_sum(one, a, one, a, c), bad, "not made by kr_matrix_sum");
    assert_refused(f, kr_matrix_update_transpose(a, other), bad, "not made by");
    assert_refused(f, kr_matrix_update_product(a, a, NULL), bad, "result is NULL");
    assert_ok(f, kr_matrix_update_product(a, a, c));
    kr_matrix *matrices[] = {a, other, tall, narrow, c};
    for (int i = 0; i < 5; i++)
        kr_matrix_destroy(matrices[i]);
}

static void refuses_bad_vectors(void **state)
{
    const struct fixture *f = use(state);
    const kr_status bad = KR_ERROR_ARGUMENT;
    struct reference a = reference_random(12, 12, 1, KR_DOUBLE, 1);
    struct reference v = reference_random(12, 1, 1, KR_DOUBLE, 2);
    reference_set(v, 9, 0, INFINITY);
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, "");
    kr_array infinite = to_vectors(f, v, KR_DOUBLE);
    double too_long[13] = {0};
    assert_refused(f, kr_matrix_scale(matrix, infinite, none), bad, "row 10");
    assert_refused(f, kr_matrix_scale(matrix, none, kr_view(too_long, 13)), bad, "right has 13");
    assert_refused(f, kr_matrix_get_diagonal(matrix, kr_view(too_long, 13)), bad, "13 rows");
    assert_refused(f, kr_matrix_norm(matrix, (kr_norm)9, too_long), bad, "kr_norm");
    assert_refused(f, kr_matrix_norm(matrix, KR_NORM_ONE, NULL), bad, "norm is NULL");
    if (f->ranks > 1) {
        kr_norm which = f->rank ? KR_NORM_ONE : KR_NORM_LARGEST;
        assert_refused(f, kr_matrix_norm(matrix, which, too_long), bad, "differs between ranks");
        assert_refused(f, kr_matrix_scale(matrix, none, f->rank ? infinite : none), bad, "only");
    }
    assert_matrix_equal(f, matrix, a, 0);
    kr_array_destroy(f->context, &infinite);
    kr_matrix_destroy(matrix);
    reference_destroy(&v);
    reference_destroy(&a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(adds),
        ON_BOTH_BACKENDS(multiplies),
        ON_BOTH_BACKENDS(transposes),
        ON_BOTH_BACKENDS(takes_diagonals_and_norms),
        ON_BOTH_BACKENDS(takes_empty_matrices),
        ON_BOTH_BACKENDS(takes_norms_at_the_ends_of_the_range),
        ON_BOTH_BACKENDS(loses_symmetry_and_updates_in_place),
        ON_BOTH_BACKENDS(reads_lent_arrays_and_does_not_change_them),
        ON_BOTH_BACKENDS(does_not_solve_with_a_product_that_overflowed),
        ON_BOTH_BACKENDS(refuses_bad_operands),
        ON_BOTH_BACKENDS(refuses_bad_vectors)};
    return RUN_SUITE(tests, argc, argv);
}
