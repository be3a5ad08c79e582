/* Products against the dense reference. */
#include "tests/reference.h"

static const char *const formats[] = {"csr", "ell", "hll", "dia", "hdia", "auto"};

static void check_product(const struct fixture *f, struct reference a, kr_matrix *matrix,
                          kr_operation op, kr_type type)
{
    struct reference op_a = reference_op(a, op);
    struct reference x = reference_random(op_a.columns, 2, 1, type, 2);
    struct reference y = reference_random(op_a.rows, 2, 1, type, 3);
    struct reference wanted = reference_multiply(0.5, op_a, x, -2, y);
    kr_array xs = to_vectors(f, x, type);
    kr_array ys = to_vectors(f, y, type);
    assert_ok(f, kr_multiply(matrix, op, kr_real(0.5), xs, kr_real(-2), ys, ys));
    struct reference got = from_vectors(f, ys);
    assert_at_most(reference_distance(got, wanted), tolerance(type));
    kr_array_destroy(f->context, &xs);
    kr_array_destroy(f->context, &ys);
    reference_destroy(&got);
    reference_destroy(&wanted);
    reference_destroy(&y);
    reference_destroy(&x);
    reference_destroy(&op_a);
}

static void multiplies_in_every_format(void **state)
{
    const struct fixture *f = use(state);
    for (int t = 0; t < 4; t++) {
        struct reference a = reference_random(131, 97, 0.1, scalar_types[t], 1);
        for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
            set_case(text("%s %s", kr_type_name(scalar_types[t]), formats[i]));
            kr_matrix *matrix = to_matrix(f, a, scalar_types[t], text("format=%s", formats[i]));
            for (kr_operation op = KR_PLAIN; op <= KR_CONJUGATE_TRANSPOSE; op++)
                check_product(f, a, matrix, op, scalar_types[t]);
            kr_matrix_destroy(matrix);
        }
        reference_destroy(&a);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(multiplies_in_every_format)};
    return RUN_SUITE(tests, argc, argv);
}
