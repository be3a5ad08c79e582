/* The sample plug-in, through the conformance suite. */
#include "samples/cusparse/format.h"
#include "tests/conformance.h"

static void cusparse_conforms(void **state)
{
    const struct fixture *f = use(state);
    assert_ok(f, kr_format_register(f->context, &cusparse_format));
    check_conformance(f, "cusparse");
    for (int t = 0; t < 4 && f->ranks == 1; t++) {
        struct reference a = banded(90, 90, UNRELATED, scalar_types[t]);
        kr_matrix *matrix = to_matrix(f, a, scalar_types[t], "format=cusparse block_size=3");
        check_products(f, a, matrix);
        check_solves(f, a, matrix);
        kr_matrix_destroy(matrix);
        reference_destroy(&a);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_GPU(cusparse_conforms)};
    return RUN_SUITE(tests, argc, argv);
}
