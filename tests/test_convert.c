/* Matrices read back as CSR arrays, and converted between formats and back ends. */
#include "tests/entries.h"

static const char *const formats[] = {"csr", "ell", "hll", "dia", "hdia", "bsr", "auto"};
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

static void keeps_the_block_size(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    struct reference a = reference_random(24, 24, 0.2, KR_DOUBLE, 6);
    kr_matrix *matrices[3] = {to_matrix(f, a, KR_DOUBLE, "format=csr")};
    assert_refused(f, kr_matrix_convert(matrices[0], "block_size=5", &matrices[1]),
                   KR_ERROR_ARGUMENT, "does not divide");
    assert_ok(f, kr_matrix_convert(matrices[0], "format=hll block_size=3", &matrices[1]));
    assert_ok(f, kr_matrix_convert(matrices[1], "format=bsr", &matrices[2]));
    assert_int_equal(kr_matrix_describe(matrices[2]).block_size, 3);
    assert_matrix_equal(f, matrices[2], a, 0);
    for (int i = 0; i < 3; i++)
        kr_matrix_destroy(matrices[i]);
    reference_destroy(&a);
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

static void gives_the_indices_of_a_listed_layout(void **state)
{
    enum { SIZE = 29 };
    const struct fixture *f = use(state);
    const struct numbering numbering = {KR_INT32, 0, true};
    struct reference a = reference_random(SIZE, SIZE, 0.3, KR_DOUBLE, 5);
    kr_problem p = to_problem(f, a, KR_DOUBLE);
    p.column = move_to(f, KR_HOST, p.column);
    for (int64_t k = 0; k < p.column.rows; k++)
        array_set(p.column, k, 0, (double)label(numbering, SIZE, ((int32_t *)p.column.data)[k]));
    kr_layout *layout = numbered_layout(f, numbering, SIZE);
    for (int round = 0; round < 2; round++) {
        kr_matrix *matrix = NULL;
        assert_ok(f,
                  kr_matrix_from_csr(layout, layout, p.row_start, p.column, p.value, "", &matrix));
        assert_matrix_is(f, matrix, a);
        assert_ok(f, kr_matrix_get_csr(matrix, p.row_start, p.column, p.value, ""));
        kr_matrix_destroy(matrix);
    }
    p.row_start = move_to(f, KR_HOST, p.row_start);
    const int32_t *start = p.row_start.data;
    const int32_t *column = p.column.data;
    for (int64_t row = 0; row + 1 < p.row_start.rows; row++)
        for (int32_t k = start[row] + 1; k < start[row + 1]; k++)
            assert_true(column[k - 1] < column[k]);
    kr_layout_destroy(layout);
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
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(converts_between_all_formats),
                                       ON_GPU(moves_between_back_ends),
                                       ON_BOTH_BACKENDS(fills_narrow_indices_from_one),
                                       ON_BOTH_BACKENDS(gives_the_indices_of_a_listed_layout),
                                       ON_BOTH_BACKENDS(keeps_the_block_size),
                                       ON_BOTH_BACKENDS(refuses_bad_arguments)};
    return RUN_SUITE(tests, argc, argv);
}
