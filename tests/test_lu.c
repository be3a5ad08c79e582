/* The direct solver: against dense inverses, and on problems with many supernodes. */
#include "tests/preconditioning.h"
#include "tests/systems.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct reference inverse_of(struct reference a)
{
    struct reference inverse = reference_op(a, KR_PLAIN);
    dense_invert(&inverse);
    return inverse;
}

static void check_inverts(const struct fixture *f, const struct subject *subject,
                          struct reference a, const char *words)
{
    struct reference inverse = inverse_of(a);
    assert_applies(f, subject, inverse, 100 * tolerance(subject->matrix->type));
    assert_true(subject_reports(subject, words));
    reference_destroy(&inverse);
}

/* Destroys the matrix too. */
static void check_factors(const struct fixture *f, struct reference a, kr_type type,
                          const char *words)
{
    struct subject subject;
    set_case(text("%s, %d rows, %s", kr_type_name(type), a.rows, words));
    assert_ok(f, subject_create(f, a, type, "prec=lu", &subject));
    check_inverts(f, &subject, a, words);
    subject_destroy(&subject);
    reference_destroy(&a);
}

/* Rotates the rows, so that the diagonal is mostly missing. */
static struct reference with_rows_rotated(struct reference a)
{
    struct reference rotated = reference_create(a.rows, a.rows);
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j < a.rows; j++)
            if (reference_has(a, i, j))
                reference_set(rotated, (i + 3) % a.rows, j, reference_at(a, i, j));
    reference_destroy(&a);
    return rotated;
}

/* The largest is two strips wide at the top of its tree. */
static void factors_give_the_inverse(void **state)
{
    const struct fixture *f = use(state);
    const int sizes[] = {1, 37, 210};
    for (int t = 0; t < 4; t++) {
        kr_type type = scalar_types[t];
        for (int s = 0; s < LENGTH(sizes) - !f->thorough && is_tried(f, type); s++) {
            check_factors(f, dominant_matrix(sizes[s], 0.08, type, true, 1), type, "Cholesky");
            if (s > 0)
                check_factors(f, with_rows_rotated(dominant_matrix(sizes[s], 0.05, type, false, 2)),
                              type, "LU after");
        }
    }
}

static void rows_are_exchanged_within_a_strip(void **state)
{
    const struct fixture *f = use(state);
    for (int t = 0; t < 4; t++) {
        kr_type type = scalar_types[t];
        if (!is_tried(f, type))
            continue;
        struct reference a = reference_random(150, 150, 1, type, 3);
        struct reference inverse = inverse_of(a);
        struct subject subject;
        assert_ok(f, subject_create(f, a, type, "prec=lu", &subject));
        assert_applies(f, &subject, inverse, 1000 * tolerance(type));
        subject_destroy(&subject);
        destroy_all(&a, &inverse);
    }
}

static void only_a_definite_matrix_takes_cholesky(void **state)
{
    const struct fixture *f = use(state);
    struct reference definite = grid_system(12, KR_DOUBLE, 0, 0);
    check_factors(f, scaled_copy(definite, -1), KR_DOUBLE, "Cholesky");
    check_factors(f, grid_system(12, KR_DOUBLE, 0, -2.125), KR_DOUBLE, "LU after");
    check_factors(f, grid_system(12, KR_DOUBLE, 0.25, 0), KR_DOUBLE, "LU after");
    reference_destroy(&definite);
}

/* The last values leave the old pivots at zero, and the old column scales far off. */
static void new_values_are_factored_whatever_they_are(void **state)
{
    const struct fixture *f = use(state);
    struct reference values[] = {grid_system(12, KR_DOUBLE, 0, 0), grid_system(12, KR_DOUBLE, 0, 1),
                                 grid_system(12, KR_DOUBLE, 0.25, 0),
                                 grid_system(12, KR_DOUBLE, 0.5, 0),
                                 grid_system(12, KR_DOUBLE, 0.5, 0)};
    struct reference last = values[LENGTH(values) - 1];
    for (int i = 0; i < last.rows; i++)
        for (int j = 0; j < last.rows; j++)
            last.value[i * last.rows + j] *= (j == (i ^ 1) ? 8 : i != j) * (j % 5 ? 1 : 0x1p-60);
    struct subject subject;
    assert_ok(f, subject_create(f, values[0], KR_DOUBLE, "prec=lu", &subject));
    for (int k = 1; k < LENGTH(values); k++) {
        assert_ok(f, subject_refresh(f, &subject, values[k]));
        check_inverts(f, &subject, values[k], k == 1 ? "Cholesky" : "LU after");
    }
    subject_destroy(&subject);
    for (int k = 0; k < LENGTH(values); k++)
        reference_destroy(&values[k]);
}

/* With ones on the diagonal, the leading minors of many subdomains are exactly singular. */
static void weak_pivots_are_delayed(void **state)
{
    const struct fixture *f = use(state);
    if (!f->thorough)
        skip();
    struct reference a = grid_system(22, KR_DOUBLE, 0, 0);
    for (int i = 0; i < a.rows; i++)
        reference_set(a, i, i, 1);
    check_factors(f, a, KR_DOUBLE, "delayed weak pivots");
}

/* Chains of `length` rows, each coupled at one end to row 0. */
static struct reference star_of_chains(int chains, int length)
{
    struct reference a = reference_create(1 + chains * length, 1 + chains * length);
    for (int i = 0; i < a.rows; i++) {
        int before = i > 0 && (i - 1) % length > 0 ? i - 1 : 0;
        reference_set(a, i, before, 0.25);
        reference_set(a, before, i, -0.5);
        reference_set(a, i, i, 1 + i % 3);
    }
    return a;
}

/* All their supernodes share a row. In the first it is a hub; in the second it is too short for
 * one, so there are more batches than colours. */
static void an_arrow_is_factored(void **state)
{
    const struct fixture *f = use(state);
    check_factors(f, star_of_chains(199, 1), KR_DOUBLE, "LU after");
    check_factors(f, star_of_chains(98, 2), KR_DOUBLE, "LU after");
}

/* With a zero in their corner, the dense rows are constraints. */
static void dense_rows_and_columns_are_factored(void **state)
{
    enum { CHAINED = 220, HUBS = 2 };
    const struct fixture *f = use(state);
    for (int t = 0; t < 4; t++) {
        kr_type type = scalar_types[t];
        bool definite = t % 3 == 0;
        if (!is_tried(f, type))
            continue;
        uint64_t seed = 7;
        struct reference a = reference_create(CHAINED + HUBS, CHAINED + HUBS);
        for (int i = 0; i < a.rows; i++) {
            if (i < CHAINED || definite)
                reference_set(a, i, i, 4);
            for (int j = 0; j < i && j < CHAINED; j++) {
                if (i < CHAINED && (j != i - 1 || i % 5 == 0))
                    continue;
                double complex value = random_value(type, &seed) / 8;
                reference_set(a, i, j, value);
                reference_set(a, j, i, conj(value));
            }
        }
        check_factors(f, a, type, definite ? "Cholesky" : "LU after");
    }
}

static void singular_matrices_are_solved_where_they_can_be(void **state)
{
    const struct fixture *f = use(state);
    struct reference path = chain_system(90, 2, 1);
    struct reference x = reference_random(90, 1, 1, KR_DOUBLE, 4);
    struct reference b = product_of(path, x);
    struct reference ones = constant_vector(90, 1);
    const char *const options[] = {"prec=lu", "prec=lu nullspace=constant",
                                   "prec=lu method=cg nullspace=constant"};
    for (int k = 0; k < LENGTH(options); k++) {
        set_case(options[k]);
        kr_result result =
            expect_solved(path, KR_DOUBLE, b, solve_once(f, path, KR_DOUBLE, b, NULL, options[k]));
        assert_in_range(result.iterations, 1, 3);
    }
    struct outcome inconsistent = solve_once(f, path, KR_DOUBLE, ones, NULL, "prec=lu");
    assert_true(inconsistent.status > KR_OK);
    expect_unsolved(inconsistent, inconsistent.status, "null");
    destroy_all(&path, &x, &b, &ones);
}

static void invert_block(struct reference *block, const void *how)
{
    (void)how;
    dense_invert(block);
}

static void it_is_the_exact_solver_of_subdomains(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = dominant_matrix(60, 0.1, KR_DOUBLE, false, 5);
    check_preconditioner(f, a, KR_DOUBLE, "prec=bjacobi prec.local=lu",
                         on_each_block(f, a, invert_block, NULL));
    check_preconditioner(f, a, KR_DOUBLE, "prec=lu prec.precision=single", inverse_of(a));
    reference_destroy(&a);
}

/* ---- Model problems ---- */

struct model {
    kr_problem problem;
    kr_matrix *matrix;
    kr_solver *solver;
};

static kr_status model_create(const struct fixture *f, const char *name, const char *type,
                              const char *options, struct model *m)
{
    set_case(text("%s %s %s", name, type, options));
    kr_problem *p = &m->problem;
    assert_ok(f, kr_problem_load(f->context, name, text("type=%s", type), p));
    assert_ok(f, kr_matrix_from_csr(p->rows, p->columns, p->row_start, p->column, p->value, "",
                                    &m->matrix));
    return kr_solver_create(m->matrix, options, &m->solver);
}

static void model_destroy(struct model *m)
{
    kr_solver_destroy(m->solver);
    kr_matrix_destroy(m->matrix);
    kr_problem_destroy(&m->problem);
}

/* Solves for random columns, of which the second is zero. The residuals are the driver's own, which
 * other suites check. */
static void solve_model(const struct fixture *f, const char *name, const char *type,
                        const char *options, int columns, int most_iterations, const char *words)
{
    enum { MOST_COLUMNS = 20 };
    struct model m;
    kr_result results[MOST_COLUMNS];
    assert_ok(f, model_create(f, name, type, options, &m));
    int64_t rows = m.problem.row_start.rows - 1;
    kr_array b = host_array(f, m.problem.value.type, rows, columns);
    kr_array x = host_array(f, m.problem.value.type, rows, columns);
    uint64_t seed = 6;
    for (int64_t k = 0; k < rows * columns; k++)
        array_set(b, k % rows, k / rows, k / rows == 1 ? 0 : random_value(b.type, &seed));
    assert_ok(f, kr_solve(m.solver, b, x, results));
    for (int j = 0; j < columns; j++)
        assert_in_range(results[j].iterations, 0, most_iterations);
    assert_true(f->rank > 0 || strstr(kr_solver_describe(m.solver), words));
    kr_array_destroy(f->context, &x);
    kr_array_destroy(f->context, &b);
    model_destroy(&m);
}

static void model_problems_take_an_iteration_or_two(void **state)
{
    const struct fixture *f = use(state);
    solve_model(f, "diffusion7:16", "double", "prec=lu", 19, 1, "Cholesky");
    solve_model(f, "convdiff7:16", "double", "prec=lu prec.precision=single", 19, 3, "LU after");
    solve_model(f, "helmholtz:12", "complex_double", "prec=lu", 3, 1, "LU after");
    solve_model(f, "powerlaw:14", "float", "prec=lu", 1, 1, "supernodes");
    solve_model(f, "diffusion7:24", "double", "prec=amg prec.coarsest_rows=5000", 1, 16,
                "Cholesky");
}

/* Their top separators are cut into panels, and on a GPU some updates go to cuBLAS. */
static void wide_supernodes_are_cut(void **state)
{
    const struct fixture *f = use(state);
    if (!f->thorough)
        skip();
    solve_model(f, "elasticity:22", "double", "prec=lu", 1, 3, "single precision");
    solve_model(f, "convdiff7:36", "double", "prec=lu prec.precision=double", 1, 1, "LU after");
}

/* Gives a grid's entries new values, solves, and returns whether pivots were delayed. */
static bool delays_on_grid(const struct fixture *f, const char *name,
                           double (*new_value)(bool on_diagonal, double draw))
{
    struct model m;
    kr_problem host;
    uint64_t seed = 8 + (uint64_t)f->rank;
    assert_ok(f, model_create(f, name, "double", "prec=lu", &m));
    assert_ok(f, kr_problem_load(f->context, name, "backend=cpu", &host));
    for (int64_t k = 0; k < host.value.rows; k++)
        array_set(host.value, k, 0,
                  new_value(creal(array_at(host.value, k, 0)) > 0,
                            creal(random_value(KR_DOUBLE, &seed))));
    assert_ok(f, kr_matrix_set_values(m.matrix, host.value));
    kr_array x = host_array(f, KR_DOUBLE, host.rhs.rows, 1);
    kr_result result;
    assert_ok(f, kr_solve(m.solver, host.rhs, x, &result));
    assert_in_range(result.iterations, 1, 2);
    bool delays = strstr(kr_solver_describe(m.solver), "delayed weak pivots");
    kr_array_destroy(f->context, &x);
    kr_problem_destroy(&host);
    model_destroy(&m);
    return delays;
}

static double tiny_diagonal(bool on_diagonal, double draw)
{
    (void)draw;
    return on_diagonal ? 0.001 : -1;
}

/* Cycles of pivots from beside the diagonal would leave most subdomains all but singular. */
static void pivots_are_taken_in_pairs(void **state)
{
    assert_false(delays_on_grid(use(state), "poisson5:70", tiny_diagonal));
}

static double random_sign(bool on_diagonal, double draw)
{
    return on_diagonal ? 1e-9 : copysign(1, draw);
}

/* Here they are even so, as are the leading strips of the wide supernodes. */
static void pivots_are_sought_in_whole_supernodes(void **state)
{
    const struct fixture *f = use(state);
    assert_true(delays_on_grid(f, "poisson5:100", random_sign) || f->rank > 0);
}

static int shifted(int row, int rows)
{
    return (row + 1) % rows;
}

static int exchanged(int row, int rows)
{
    int opposite = rows - 1 - row;
    return row % 7 == 3 || opposite % 7 == 3 ? opposite : row;
}

static int unmoved(int row, int rows)
{
    (void)rows;
    return row;
}

/* Of the factors of a grid with a wide stencil, whose rows are moved. */
static double entries_with_rows(const struct fixture *f, int (*moved)(int row, int rows))
{
    struct reference grid = grid_system(24, KR_DOUBLE, 0.25, 0);
    struct reference a = reference_create(grid.rows, grid.rows);
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j < a.rows; j++)
            if (reference_has(grid, i, j) || abs(i - j) == 2)
                reference_set(a, moved(i, a.rows), j,
                              abs(i - j) == 2 ? 0.25 : reference_at(grid, i, j));
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, "");
    kr_solver *solver = NULL;
    assert_ok(f, kr_solver_create(matrix, "prec=lu", &solver));
    const char *words = strstr(kr_solver_describe(solver), "supernodes, ");
    assert_non_null(words);
    double entries = strtod(words + strlen("supernodes, "), NULL);
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    destroy_all(&grid, &a);
    return entries;
}

/* Their matched entries have mirror images, but by chance. */
static void rows_out_of_order_are_not_paired(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    double entries = entries_with_rows(f, unmoved);
    assert_at_most(entries_with_rows(f, shifted), 1.1 * entries);
    assert_at_most(entries_with_rows(f, exchanged), 1.1 * entries);
}

static size_t a_hundred_megabytes(struct device *device)
{
    (void)device;
    return 100000000;
}

static void expect_no_room(const struct fixture *f, const char *name, const char *type,
                           const char *words)
{
    struct model m;
    assert_ok(f, model_create(f, "poisson7:4", "double", "", &m));
    struct device *device = m.matrix->device;
    const struct backend *real_backend = device->backend;
    struct backend small = *real_backend;
    small.available_bytes = a_hundred_megabytes;
    model_destroy(&m);
    device->backend = &small;
    kr_status status = model_create(f, name, type, "prec=lu", &m);
    device->backend = real_backend;
    assert_refused(f, status, KR_ERROR_MEMORY, words);
    model_destroy(&m);
}

static void factors_that_do_not_fit_are_refused(void **state)
{
    const struct fixture *f = use(state);
    expect_no_room(f, "convdiff7:36", "complex_double", "GB, and 0.1 GB is free");
    if (f->thorough)
        expect_no_room(f, "poisson7:80", "double", "lu: factors of an estimated");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(factors_give_the_inverse),
        ON_BOTH_BACKENDS(rows_are_exchanged_within_a_strip),
        ON_BOTH_BACKENDS(only_a_definite_matrix_takes_cholesky),
        ON_BOTH_BACKENDS(new_values_are_factored_whatever_they_are),
        ON_BOTH_BACKENDS(weak_pivots_are_delayed),
        ON_BOTH_BACKENDS(an_arrow_is_factored),
        ON_BOTH_BACKENDS(dense_rows_and_columns_are_factored),
        ON_BOTH_BACKENDS(singular_matrices_are_solved_where_they_can_be),
        ON_BOTH_BACKENDS(it_is_the_exact_solver_of_subdomains),
        ON_BOTH_BACKENDS(model_problems_take_an_iteration_or_two),
        ON_BOTH_BACKENDS(wide_supernodes_are_cut),
        ON_BOTH_BACKENDS(pivots_are_taken_in_pairs),
        ON_CPU(rows_out_of_order_are_not_paired),
        ON_BOTH_BACKENDS(pivots_are_sought_in_whole_supernodes),
        ON_BOTH_BACKENDS(factors_that_do_not_fit_are_refused),
    };
    return RUN_SUITE(tests, argc, argv);
}
