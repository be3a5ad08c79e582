/* Products against the dense reference. */
#include "tests/conformance.h"

static void every_format_conforms(void **state)
{
    static const char *const formats[] = {"csr", "ell", "hll", "dia", "hdia", "bsr", "auto"};
    const struct fixture *f = use(state);
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        check_conformance(f, formats[i]);
}

/* Takes over `a`. */
static void check_half_storage(const struct fixture *f, struct reference a, kr_type type, bool half)
{
    for (int sliced = 0; sliced < 2; sliced++) {
        kr_matrix *matrix = to_matrix(f, a, type, sliced ? "format=hdia" : "format=dia");
        if (kr_matrix_describe(matrix).local_rows > 0)
            assert_int_equal(kr_matrix_describe(matrix).half_stored, half);
        check_product(f, a, matrix, KR_PLAIN, f->memory);
        kr_matrix_destroy(matrix);
    }
    reference_destroy(&a);
}

static void keeps_half_of_symmetric_matrices(void **state)
{
    const struct fixture *f = use(state);
    check_half_storage(f, banded(203, 203, EQUAL, KR_FLOAT), KR_FLOAT, true);
    check_half_storage(f, banded(203, 203, EQUAL, KR_COMPLEX_FLOAT), KR_COMPLEX_FLOAT, true);
    check_half_storage(f, banded(160, 160, CONJUGATE, KR_COMPLEX_DOUBLE), KR_COMPLEX_DOUBLE, true);
}

static void keeps_all_of_nearly_symmetric_matrices(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    struct reference value = banded(100, 100, EQUAL, KR_DOUBLE);
    reference_set(value, 99, 92, 5);
    check_half_storage(f, value, KR_DOUBLE, false);
    struct reference lone_lower = banded(100, 100, EQUAL, KR_DOUBLE);
    reference_set(lone_lower, 90, 58, 5);
    check_half_storage(f, lone_lower, KR_DOUBLE, false);
    struct reference lone_upper = banded(100, 100, EQUAL, KR_DOUBLE);
    reference_set(lone_upper, 10, 42, 5);
    check_half_storage(f, lone_upper, KR_DOUBLE, false);
    struct reference diagonal = banded(100, 100, CONJUGATE, KR_COMPLEX_DOUBLE);
    reference_set(diagonal, 50, 50, I);
    check_half_storage(f, diagonal, KR_COMPLEX_DOUBLE, false);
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
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(every_format_conforms),
                                       ON_BOTH_BACKENDS(keeps_half_of_symmetric_matrices),
                                       ON_BOTH_BACKENDS(keeps_all_of_nearly_symmetric_matrices),
                                       ON_GPU(takes_host_vectors),
                                       ON_BOTH_BACKENDS(refuses_padding_that_cannot_fit),
                                       ON_BOTH_BACKENDS(refuses_bad_operands)};
    return RUN_SUITE(tests, argc, argv);
}
