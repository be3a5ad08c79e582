/* Every allocation of assembly fails in turn on one rank; and new values allocate nothing. */
#include "tests/faults.h"

enum { SIZE = 11, ENTRIES = 4 * (SIZE - 1) };

/* ---- An application: a chain of two-node elements, dealt out to the ranks ---- */

struct application {
    const struct fixture *f;
    int own[SIZE], node[2 * SIZE];
    double stiffness[ENTRIES], load[2 * SIZE], x[SIZE], b[SIZE];
    int rows, elements;
    kr_layout *layout;
    kr_matrix *matrix;
    kr_halo *halo;
};

static struct application describe_chain(const struct fixture *f)
{
    struct application a = {f};
    for (int i = SIZE - 1; i >= 0; i--)
        if (i % f->ranks == f->rank) {
            a.x[a.rows] = 3;
            a.own[a.rows++] = i;
        }
    for (int e = 0; e < SIZE - 1; e++)
        if (e / 3 % f->ranks == f->rank) {
            for (int k = 0; k < 4; k++) {
                a.node[2 * a.elements + k % 2] = e + k % 2;
                a.stiffness[4 * a.elements + k] = k % 3 ? -1 : 1;
            }
            a.elements++;
        }
    return a;
}

enum { LAYOUT, MATRIX, DIRICHLET, VALUES, HALO, ADD, IMPOSE, STEPS };

static kr_status take_step(struct application *a, int step)
{
    int64_t nodes = 2L * a->elements;
    kr_array element = kr_view_columns(a->node, 2, a->elements, 2);
    kr_array stiffness = kr_view(a->stiffness, 2 * nodes);
    switch (step) {
    case LAYOUT:
        return kr_layout_from_indices(a->f->context, kr_view(a->own, a->rows), NULL, &a->layout);
    case MATRIX:
        return kr_matrix_from_elements(a->layout, a->layout, element, element, stiffness, NULL,
                                       &a->matrix);
    case DIRICHLET:
        return kr_matrix_set_dirichlet(a->matrix, kr_view(((int[]){0}), 1), NULL);
    case VALUES:
        return kr_matrix_set_values(a->matrix, stiffness);
    case HALO:
        return kr_halo_create(a->layout, kr_view(a->node, nodes), NULL, &a->halo);
    case ADD:
        return kr_halo_add(a->halo, kr_view(a->load, nodes), kr_view(a->b, a->rows));
    default:
        return kr_impose_dirichlet(a->matrix, kr_view(a->x, a->rows), kr_view(a->b, a->rows));
    }
}

/* With no load and the first node held at 3, x = 3 everywhere solves the system. */
static void check_and_end(struct application *a)
{
    kr_array b = kr_view(a->b, a->rows);
    for (int i = 0; i < a->rows; i++)
        assert_true(a->b[i] == (a->own[i] <= 1 ? 3 : 0));
    assert_ok(a->f, kr_multiply(a->matrix, KR_PLAIN, kr_real(-1), kr_view(a->x, a->rows),
                                kr_real(1), b, b));
    for (int i = 0; i < a->rows; i++)
        assert_true(a->b[i] == 0);
    kr_halo_destroy(a->halo);
    kr_matrix_destroy(a->matrix);
    kr_layout_destroy(a->layout);
}

/* Returns how many times the step failed. */
static int retry_until_done(struct application *a, int step)
{
    for (int failures = 0;; failures++) {
        set_case(text("step %d, allocation %d", step, failures));
        fail_allocation(a->f, failures);
        kr_status status = take_step(a, step);
        stop_failing(a->f);
        if (status == KR_OK)
            return failures;
        assert_refused(a->f, status, KR_ERROR_MEMORY, "out of");
    }
}

static void survives_each_failed_allocation(void **state)
{
    const struct fixture *f = use(state);
    size_t before = used_bytes(f);
    struct application a = describe_chain(f);
    int failures = 0;
    for (int step = 0; step < STEPS; step++)
        failures += retry_until_done(&a, step);
    assert_true(failures > 50);
    check_and_end(&a);
    assert_int_equal(used_bytes(f), before);
}

static void refills_without_allocating(void **state)
{
    const struct fixture *f = use(state);
    struct application a = describe_chain(f);
    for (int step = 0; step < STEPS; step++)
        assert_ok(f, take_step(&a, step));
    int64_t allocations = device_of(f)->allocations;
    assert_ok(f, take_step(&a, VALUES));
    assert_int_equal(device_of(f)->allocations, allocations);
    check_and_end(&a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(survives_each_failed_allocation),
                                       ON_BOTH_BACKENDS(refills_without_allocating)};
    return RUN_SUITE(tests, argc, argv);
}
