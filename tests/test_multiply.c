/* Products against the dense reference. */
#include "tests/reference.h"

#include <math.h>
#include <string.h>

static const char *const formats[] = {"csr", "ell", "hll", "dia", "hdia", "auto"};
enum { FORMATS = sizeof formats / sizeof *formats };

/* ---- Matrices ---- */

enum mirror { UNRELATED, EQUAL, CONJUGATE };

/* The part of diagonal `offset` that lies in the rows from `begin` up to `end`, and its mirror. */
static void add_band(struct reference a, int offset, int begin, int end, enum mirror mirror,
                     kr_type type)
{
    uint64_t seed = (uint64_t)offset + 1;
    for (int i = begin; i < end && i < a.rows && i + offset < a.columns; i++) {
        double complex value = random_value(type, &seed);
        double complex image = mirror == CONJUGATE ? conj(value) : value;
        if (i + offset < a.rows && i < a.columns)
            reference_set(a, i + offset, i,
                          mirror == UNRELATED ? random_value(type, &seed) : image);
        reference_set(a, i, i + offset, mirror == CONJUGATE && !offset ? creal(value) : value);
    }
}

/* Whole diagonals near the main one, a far one, and two that start and stop inside slices. */
static struct reference banded(int rows, int columns, enum mirror mirror, kr_type type)
{
    struct reference a = reference_create(rows, columns);
    add_band(a, 0, 0, rows, mirror, type);
    add_band(a, 1, 0, rows, mirror, type);
    add_band(a, 7, 0, rows, mirror, type);
    add_band(a, 32, 40, 75, mirror, type);
    add_band(a, 45, 3, 4, mirror, type);
    add_band(a, columns - 5, 0, rows, mirror, type);
    return a;
}

/* ---- Checks ---- */

static void assert_vectors(const struct fixture *f, kr_array vectors, struct reference wanted)
{
    struct reference got = from_vectors(f, vectors);
    assert_at_most(reference_distance(got, wanted), tolerance(vectors.type));
    reference_destroy(&got);
    reference_destroy(&wanted);
}

static struct reference all_nan(int rows, int columns)
{
    struct reference a = reference_create(rows, columns);
    for (int i = 0; i < rows * columns; i++)
        a.value[i] = NAN;
    return a;
}

/* Into a separate z, into y itself, and with beta = 0 over NaN. */
static void check_product(const struct fixture *f, struct reference a, kr_matrix *matrix,
                          kr_operation op, kr_memory memory)
{
    kr_type type = kr_matrix_describe(matrix).type;
    double complex alpha = random_value(type, &(uint64_t){4});
    kr_scalar alphas = kr_complex(creal(alpha), cimag(alpha));
    struct reference op_a = reference_op(a, op);
    struct reference x = reference_random(op_a.columns, 1, 1, type, 2);
    struct reference y = reference_random(op_a.rows, 1, 1, type, 3);
    struct reference nan = all_nan(op_a.rows, 1);
    kr_array xs = move_to(f, memory, to_vectors(f, x, type));
    kr_array ys = move_to(f, memory, to_vectors(f, y, type));
    kr_array zs = move_to(f, memory, to_vectors(f, nan, type));
    assert_ok(f, kr_multiply(matrix, op, alphas, xs, kr_real(0), zs, zs));
    assert_vectors(f, zs, reference_multiply(alpha, op_a, x, 0, y));
    assert_ok(f, kr_multiply(matrix, op, alphas, xs, kr_real(3), ys, zs));
    assert_vectors(f, zs, reference_multiply(alpha, op_a, x, 3, y));
    assert_ok(f, kr_multiply(matrix, op, kr_real(1), xs, kr_real(-2), ys, ys));
    assert_vectors(f, ys, reference_multiply(1, op_a, x, -2, y));
    kr_array_destroy(f->context, &xs);
    kr_array_destroy(f->context, &ys);
    kr_array_destroy(f->context, &zs);
    reference_destroy(&nan);
    reference_destroy(&y);
    reference_destroy(&x);
    reference_destroy(&op_a);
}

/* Takes over `a`. On several ranks each format gets one of the operations, in turn. */
static void check_formats(const struct fixture *f, struct reference a, kr_type type, bool symmetric)
{
    for (int i = 0; i < FORMATS; i++) {
        set_case(text("%d x %d %s %s", a.rows, a.columns, kr_type_name(type), formats[i]));
        kr_matrix *matrix = to_matrix(f, a, type, text("format=%s", formats[i]));
        kr_matrix_info info = kr_matrix_describe(matrix);
        if (strcmp(formats[i], "auto") != 0)
            assert_string_equal(info.format, formats[i]);
        if (info.local_nonzeros > 0)
            assert_int_equal(info.half_stored, symmetric && strstr(info.format, "dia"));
        for (kr_operation op = KR_PLAIN; op <= KR_CONJUGATE_TRANSPOSE; op++)
            if (f->ranks == 1 || (i + type) % 3 == op)
                check_product(f, a, matrix, op, f->memory);
        kr_matrix_destroy(matrix);
    }
    reference_destroy(&a);
}

/* ---- Tests ---- */

static void multiplies_general_matrices(void **state)
{
    const struct fixture *f = use(state);
    for (int t = 0; t < 4; t++) {
        kr_type type = scalar_types[t];
        check_formats(f, reference_random(131, 97, 0.1, type, 1), type, false);
        check_formats(f, banded(200, 200, UNRELATED, type), type, false);
        check_formats(f, banded(t % 2 ? 70 : 190, t % 2 ? 190 : 70, UNRELATED, type), type, false);
    }
}

static void keeps_half_of_symmetric_matrices(void **state)
{
    const struct fixture *f = use(state);
    for (int t = 0; t < 4; t++) {
        kr_type type = scalar_types[t];
        check_formats(f, banded(203, 203, EQUAL, type), type, true);
        check_formats(f, banded(160, 160, CONJUGATE, type), type, true);
    }
}

static void keeps_all_of_nearly_symmetric_matrices(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        return;
    struct reference value = banded(100, 100, EQUAL, KR_DOUBLE);
    reference_set(value, 99, 92, 5);
    check_formats(f, value, KR_DOUBLE, false);
    struct reference lone_lower = banded(100, 100, EQUAL, KR_DOUBLE);
    reference_set(lone_lower, 90, 58, 5);
    check_formats(f, lone_lower, KR_DOUBLE, false);
    struct reference lone_upper = banded(100, 100, EQUAL, KR_DOUBLE);
    reference_set(lone_upper, 10, 42, 5);
    check_formats(f, lone_upper, KR_DOUBLE, false);
    struct reference diagonal = banded(100, 100, CONJUGATE, KR_COMPLEX_DOUBLE);
    reference_set(diagonal, 50, 50, I);
    check_formats(f, diagonal, KR_COMPLEX_DOUBLE, false);
}

static void multiplies_empty_matrices(void **state)
{
    const struct fixture *f = use(state);
    check_formats(f, reference_create(0, 0), KR_DOUBLE, true);
    check_formats(f, reference_create(40, 0), KR_FLOAT, false);
    check_formats(f, reference_create(40, 33), KR_COMPLEX_DOUBLE, false);
}

static void takes_host_vectors(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = reference_random(50, 60, 0.2, KR_COMPLEX_FLOAT, 1);
    kr_matrix *matrix = to_matrix(f, a, KR_COMPLEX_FLOAT, NULL);
    assert_string_equal(kr_matrix_describe(matrix).backend, f->backend);
    check_product(f, a, matrix, KR_PLAIN, KR_HOST);
    kr_matrix_destroy(matrix);
    reference_destroy(&a);
}

static void padding_does_not_spread_infinity(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = reference_from(3, 3, (double[]){1, 0, 0, 0, 2, 0, 0, 1, 3});
    struct reference x = reference_from(3, 1, (double[]){INFINITY, 1, 1});
    kr_array xs = to_vectors(f, x, KR_DOUBLE);
    kr_array zs = to_vectors(f, x, KR_DOUBLE);
    for (int i = 0; i < FORMATS; i++) {
        kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, text("format=%s", formats[i]));
        assert_ok(f, kr_multiply(matrix, KR_PLAIN, kr_real(1), xs, kr_real(0), zs, zs));
        struct reference z = from_vectors(f, zs);
        assert_true(isinf(creal(z.value[0])) && z.value[1] == 2 && z.value[2] == 4);
        reference_destroy(&z);
        kr_matrix_destroy(matrix);
    }
    kr_array_destroy(f->context, &xs);
    kr_array_destroy(f->context, &zs);
    reference_destroy(&x);
    reference_destroy(&a);
}

/* On each rank, a diagonal whose first row is full. */
static kr_status create_arrow(const struct fixture *f, const char *options, kr_matrix **matrix)
{
    const int n = 300000;
    kr_layout *rows = NULL;
    assert_ok(f, kr_layout_contiguous(f->context, n, &rows));
    kr_array start = host_array(f, KR_INT32, n + 1, 1);
    kr_array column = host_array(f, KR_INT64, 2 * n - 1, 1);
    kr_array value = host_array(f, KR_DOUBLE, 2 * n - 1, 1);
    for (int i = 1; i <= n; i++)
        array_set(start, i, 0, n + i - 1);
    for (int k = 0; k < 2 * n - 1; k++)
        array_set(column, k, 0, f->rank * n + (k < n ? k : k - n + 1));
    kr_status status = kr_matrix_from_csr(rows, rows, start, column, value, options, matrix);
    kr_problem_destroy(&(kr_problem){rows, NULL, start, column, value});
    return status;
}

static void refuses_padding_that_cannot_fit(void **state)
{
    const struct fixture *f = use(state);
    kr_matrix *matrix = NULL;
    assert_refused(f, create_arrow(f, "format=ell", &matrix), KR_ERROR_MEMORY, "format=ell");
    assert_refused(f, create_arrow(f, "format=dia", &matrix), KR_ERROR_MEMORY, "720 GB");
    assert_ok(f, create_arrow(f, NULL, &matrix));
    kr_matrix_info info = kr_matrix_describe(matrix);
    assert_at_most((double)info.bytes, 50.0 * (double)info.local_nonzeros);
    kr_matrix_destroy(matrix);
}

static void refuses_bad_operands(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = reference_random(40, 40, 0.2, KR_DOUBLE, 1);
    struct reference v = reference_random(40, 2, 1, KR_DOUBLE, 2);
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, NULL);
    kr_array x = to_vectors(f, v, KR_DOUBLE);
    kr_array z = to_vectors(f, v, KR_DOUBLE);
    kr_scalar one = kr_real(1);
    const struct {
        kr_array x;
        const char *words;
    } cases[] = {{kr_view_as(KR_FLOAT, x.data, x.rows, 2, 1, x.rows), "x is of type float"},
                 {kr_view_as(KR_DOUBLE, x.data, x.rows + 1, 1, 1, 0), "local column count"},
                 {kr_view_as(KR_DOUBLE, x.data, x.rows, 1, 1, 0), "z has 2 columns"},
                 {kr_view_as(KR_DOUBLE, NULL, x.rows, 2, 1, x.rows), "x is NULL"},
                 {kr_view_as(KR_DOUBLE, x.data, x.rows, 2, 1, 1), "leading dimension of x"},
                 {z, "x and z overlap"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(f, kr_multiply(matrix, KR_PLAIN, one, f->rank ? x : cases[i].x, one, z, z),
                       KR_ERROR_ARGUMENT, cases[i].words);
    assert_refused(f, kr_multiply(matrix, (kr_operation)3, one, x, one, z, z), KR_ERROR_ARGUMENT,
                   "op is not");
    assert_refused(f, kr_multiply(matrix, KR_PLAIN, kr_complex(0, 1), x, one, z, z),
                   KR_ERROR_ARGUMENT, "alpha has an imaginary part");
    if (f->ranks > 1)
        assert_refused(f, kr_multiply(matrix, f->rank ? KR_PLAIN : KR_TRANSPOSE, one, x, one, z, z),
                       KR_ERROR_ARGUMENT, "differs between ranks");
    assert_int_equal(kr_multiply(NULL, KR_PLAIN, one, x, one, z, z), KR_ERROR_ARGUMENT);
    check_product(f, a, matrix, KR_PLAIN, f->memory);
    kr_array_destroy(f->context, &x);
    kr_array_destroy(f->context, &z);
    kr_matrix_destroy(matrix);
    reference_destroy(&v);
    reference_destroy(&a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(multiplies_general_matrices),
                                       ON_BOTH_BACKENDS(keeps_half_of_symmetric_matrices),
                                       ON_BOTH_BACKENDS(keeps_all_of_nearly_symmetric_matrices),
                                       ON_BOTH_BACKENDS(multiplies_empty_matrices),
                                       ON_GPU(takes_host_vectors),
                                       ON_BOTH_BACKENDS(padding_does_not_spread_infinity),
                                       ON_BOTH_BACKENDS(refuses_padding_that_cannot_fit),
                                       ON_BOTH_BACKENDS(refuses_bad_operands)};
    return RUN_SUITE(tests, argc, argv);
}
