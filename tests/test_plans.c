/* The distributed algebra as preconditioners use it: plans chained on local rows. */
#include "base/algebra/distributed.h"
#include "tests/reference.h"

static void check_rows(const struct fixture *f, kr_layout *rows, kr_layout *columns, kr_type type,
                       struct local_rows got, struct reference wanted)
{
    kr_matrix *matrix = matrix_from_rows(rows, columns, got.pattern->device, type, got, FORMAT_CSR);
    assert_non_null(matrix);
    assert_matrix_equal(f, matrix, wanted, tolerance(type));
    kr_matrix_destroy(matrix);
}

/* Returns this rank's number of ghosts in R A P. */
static int64_t check_galerkin_product(const struct fixture *f, int coarse_size, double density)
{
    const kr_type type = KR_COMPLEX_FLOAT;
    struct reference a = reference_random(90, 90, 0.04, type, 1);
    struct reference p = reference_random(90, coarse_size, density, type, 2);
    struct reference r = reference_op(p, KR_CONJUGATE_TRANSPOSE);
    struct reference ap = reference_multiply(1, a, p, 0, a);
    struct reference rap = reference_multiply(1, r, ap, 0, a);
    kr_matrix *matrices[] = {to_matrix(f, a, type, ""), to_matrix(f, p, type, "")};
    kr_layout *fine = matrices[1]->rows;
    kr_layout *coarse = matrices[1]->columns;
    struct local_rows a_rows = matrix_hold_rows(matrices[0]);
    struct local_rows p_rows = matrix_hold_rows(matrices[1]);

    enum { R, AP, RAP, PLANS };
    struct rows_plan *plans[PLANS] = {plan_transpose(p_rows, fine, coarse)};
    plans[AP] = plan_product(a_rows, p_rows, fine, coarse);
    plans[RAP] = plan_product(plan_result(plans[R]), plan_result(plans[AP]), fine, coarse);
    struct local_rows rows[PLANS];
    for (int i = 0; i < PLANS; i++)
        rows[i] = plan_new_rows(plans[i], type);
    transpose_values(plans[R], type, true, p_rows.values, (scalar *)rows[R].values);
    product_values(plans[AP], type, a_rows.values, p_rows.values, (scalar *)rows[AP].values);
    product_values(plans[RAP], type, rows[R].values, rows[AP].values, (scalar *)rows[RAP].values);
    for (int i = 0; i < PLANS; i++)
        plan_destroy(plans[i]);
    assert_string_equal(kr_error(f->context), "");
    check_rows(f, coarse, fine, type, rows[R], r);
    check_rows(f, fine, coarse, type, rows[AP], ap);
    check_rows(f, coarse, coarse, type, rows[RAP], rap);
    int64_t ghosts = rows[RAP].ghosts;

    for (int i = 0; i < PLANS; i++)
        local_rows_release(matrices[0]->device, &rows[i]);
    matrix_drop_rows(matrices[1], &p_rows);
    matrix_drop_rows(matrices[0], &a_rows);
    kr_matrix_destroy(matrices[1]);
    kr_matrix_destroy(matrices[0]);
    struct reference *references[] = {&a, &p, &r, &ap, &rap};
    for (size_t i = 0; i < sizeof references / sizeof(struct reference *); i++)
        reference_destroy(references[i]);
    return ghosts;
}

static void forms_a_galerkin_product(void **state)
{
    check_galerkin_product(use(state), 37, 0.05);
}

static void gathers_a_product_without_ghosts(void **state)
{
    assert_int_equal(check_galerkin_product(use(state), 1, 1), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(forms_a_galerkin_product),
                                       ON_BOTH_BACKENDS(gathers_a_product_without_ghosts)};
    return RUN_SUITE(tests, argc, argv);
}
