/* Matrices read back as CSR arrays, and converted between formats and back ends. */
#include "tests/reference.h"

static const char *const formats[] = {"csr", "ell", "hll", "dia", "hdia", "auto"};
enum { FORMATS = sizeof formats / sizeof *formats };

static void converts_between_all_formats(void **state)
{
    const struct fixture *f = use(state);
    for (int i = 0; i < FORMATS; i++) {
        kr_type type = scalar_types[i % 4];
        struct reference a = reference_random(71, 53, 0.1, type, 1);
        reference_set(a, 40, 2, 0); /* a stored zero is part of the pattern */
        kr_matrix *matrix = to_matrix(f, a, type, text("format=%s", formats[i]));
        for (int j = 0; j < FORMATS; j += f->ranks) {
            set_case(text("%s to %s", formats[i], formats[j]));
            kr_matrix *converted = NULL;
            assert_ok(f, kr_matrix_convert(matrix, text("format=%s", formats[j]), &converted));
            if (j < FORMATS - 1)
                assert_string_equal(kr_matrix_describe(converted).format, formats[j]);
            assert_matrix_equal(f, converted, a, 0);
            kr_matrix_destroy(converted);
        }
        kr_matrix_destroy(matrix);
        reference_destroy(&a);
    }
}

static void moves_between_back_ends(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = reference_random(40, 40, 0.2, KR_COMPLEX_DOUBLE, 2);
    kr_matrix *on_gpu = to_matrix(f, a, KR_COMPLEX_DOUBLE, "");
    kr_matrix *on_cpu = NULL;
    kr_matrix *back = NULL;
    assert_ok(f, kr_matrix_convert(on_gpu, "backend=cpu", &on_cpu));
    kr_matrix_destroy(on_gpu);
    assert_ok(f, kr_matrix_convert(on_cpu, "backend=cuda format=hll", &back));
    assert_string_equal(kr_matrix_describe(on_cpu).backend, "cpu");
    assert_string_equal(kr_matrix_describe(back).backend, "cuda");
    assert_matrix_equal(f, on_cpu, a, 0);
    assert_matrix_equal(f, back, a, 0);
    kr_matrix_destroy(back);
    kr_matrix_destroy(on_cpu);
    reference_destroy(&a);
}

static void fills_narrow_indices_from_one(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = reference_random(23, 31, 0.3, KR_FLOAT, 3);
    kr_problem p = to_problem(f, a, KR_FLOAT);
    kr_matrix *matrix = to_matrix(f, a, KR_FLOAT, "");
    const kr_array skip = {0};
    assert_ok(f, kr_matrix_get_csr(matrix, p.row_start, p.column, skip, "index_base=1"));
    assert_ok(f, kr_matrix_get_csr(matrix, skip, skip, p.value, NULL));
    kr_matrix_destroy(matrix);
    assert_ok(f, kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value,
                                    "index_base=1", &matrix));
    assert_matrix_equal(f, matrix, a, 0);
    kr_matrix_destroy(matrix);
    kr_problem_destroy(&p);
    reference_destroy(&a);
}

static void refuses_bad_arguments(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = reference_random(12, 12, 1, KR_DOUBLE, 4);
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, "");
    const kr_array skip = {0};
    int64_t index[144];
    float narrow[144];
    kr_array indices = kr_view(index, 144);
    const kr_status bad = KR_ERROR_ARGUMENT;
    assert_refused(f, kr_matrix_get_csr(matrix, skip, kr_view(index, 1), skip, ""), bad, "least");
    assert_refused(f, kr_matrix_get_csr(matrix, kr_view(narrow, 144), skip, skip, ""), bad, "int");
    assert_refused(f, kr_matrix_get_csr(matrix, skip, skip, kr_view(narrow, 144), ""), bad, "type");
    assert_refused(f, kr_matrix_get_csr(matrix, indices, indices, skip, ""), bad, "overlap");
    assert_refused(f, kr_matrix_get_csr(matrix, skip, skip, skip, "index_base=2"), KR_ERROR_OPTION,
                   "index_base");
    assert_int_equal(kr_matrix_get_csr(NULL, skip, skip, skip, ""), bad);

    kr_matrix *converted = matrix;
    assert_refused(f, kr_matrix_convert(matrix, "format=cs", &converted), KR_ERROR_OPTION, "csr");
    assert_null(converted);
    assert_refused(f, kr_matrix_convert(matrix, "", NULL), bad, "converted");
    assert_int_equal(kr_matrix_convert(NULL, "", &converted), bad);
    kr_matrix_destroy(matrix);
    reference_destroy(&a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(converts_between_all_formats), ON_GPU(moves_between_back_ends),
        ON_BOTH_BACKENDS(fills_narrow_indices_from_one), ON_BOTH_BACKENDS(refuses_bad_arguments)};
    return RUN_SUITE(tests, argc, argv);
}
