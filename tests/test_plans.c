/* The distributed algebra as preconditioners use it: plans chained on local rows, and
 * the memory running out at any step of them. */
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

static void forms_a_galerkin_product(void **state)
{
    const struct fixture *f = use(state);
    const kr_type type = KR_COMPLEX_FLOAT;
    struct reference a = reference_random(90, 90, 0.04, type, 1);
    struct reference p = reference_random(90, 37, 0.05, type, 2);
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

    for (int i = 0; i < PLANS; i++)
        local_rows_release(matrices[0]->device, &rows[i]);
    matrix_drop_rows(matrices[1], &p_rows);
    matrix_drop_rows(matrices[0], &a_rows);
    kr_matrix_destroy(matrices[1]);
    kr_matrix_destroy(matrices[0]);
    struct reference *references[] = {&a, &p, &r, &ap, &rap};
    for (size_t i = 0; i < sizeof references / sizeof(struct reference *); i++)
        reference_destroy(references[i]);
}

/* A back end of which one allocation fails. */
static struct {
    struct backend backend;
    const struct backend *real;
    int countdown;
} faulty;

static void *allocate_but_once(struct device *device, size_t bytes)
{
    return faulty.countdown-- == 0 ? NULL : faulty.real->allocate(device, bytes);
}

/* A A' + A, its new values, a norm and a copy. */
static kr_status use_the_algebra(kr_matrix *a)
{
    kr_matrix *made[4] = {NULL};
    double norm = 0;
    kr_status status = kr_matrix_transpose(a, KR_TRANSPOSE, "format=csr", &made[0]);
    if (!status)
        status = kr_matrix_product(a, made[0], "format=csr", &made[1]);
    if (!status)
        status = kr_matrix_sum(kr_real(1), made[1], kr_real(1), a, "format=csr", &made[2]);
    if (!status)
        status = kr_matrix_update_product(a, made[0], made[1]);
    if (!status)
        status = kr_matrix_scale(made[1], (kr_array){0}, (kr_array){0});
    if (!status)
        status = kr_matrix_norm(made[2], KR_NORM_ONE, &norm);
    if (!status)
        status = kr_matrix_convert(made[2], "format=hll", &made[3]);
    for (int i = 0; i < 4; i++)
        kr_matrix_destroy(made[i]);
    return status;
}

static void survives_any_failed_allocation(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > (f->memory == KR_HOST ? 2 : 1))
        skip();
    struct reference a = reference_random(40, 40, 0.25, KR_DOUBLE, 1);
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, "format=hll");
    struct device *device = matrix->device;
    faulty.real = device->backend;
    faulty.backend = *faulty.real;
    faulty.backend.allocate = allocate_but_once;
    assert_ok(f, use_the_algebra(matrix));
    size_t used = faulty.real->used_bytes(device);
    int failures = 0;
    for (;; failures++) {
        faulty.countdown = f->rank == 0 ? failures : -1;
        device->backend = &faulty.backend;
        kr_status status = use_the_algebra(matrix);
        device->backend = faulty.real;
        if (status == KR_OK)
            break;
        set_case(text("allocation %d", failures));
        assert_refused(f, status, KR_ERROR_MEMORY, "memory");
        assert_int_equal(faulty.real->used_bytes(device), used);
    }
    assert_true(failures > 20);
    kr_matrix_destroy(matrix);
    reference_destroy(&a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(forms_a_galerkin_product),
                                       ON_BOTH_BACKENDS(survives_any_failed_allocation)};
    return RUN_SUITE(tests, argc, argv);
}
