/* When a solve stops, and what it then says. */
#include "tests/systems.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void restarts_when_the_recurrence_drifts(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = chain_system(100, 2, 2);
    struct reference b = constant_vector(100, 1);
    struct reference guess = reference_create(100, 1);
    for (int i = 0; i < 100; i++)
        reference_set(guess, i, 0, 1e10 * sin((i + 1.0) * (i + 1.0)));
    struct outcome outcome =
        solve_once(f, a, KR_DOUBLE, b, &guess, "method=cg prec=none rtol=1e-10");
    assert_at_most(true_residual(a, b, outcome.x), 1.01e-10);
    expect_solved(a, KR_DOUBLE, b, outcome);
    destroy_all(&a, &b, &guess);
}

/* The plain residual of such a system says nothing about its interior, or nothing else. */
static void solve_with_penalty_rows(const struct fixture *f, kr_type type, double boundary_value,
                                    const char *options)
{
    enum { SIDE = 7 };
    struct reference a = grid_system(SIDE, type, 0, 0);
    struct reference b = constant_vector(a.rows, 1);
    for (int i = 0; i < a.rows; i++)
        if (i < SIDE || i % SIDE == 0) {
            double value = boundary_value * (1 + i % 3 / 3.0);
            reference_set(a, i, i, is_single(type) ? (float)1e30 : 1e30);
            reference_set(b, i, 0, is_single(type) ? (float)(1e30 * value) : 1e30 * value);
        }
    set_case(text("%s, boundary value %g, %s", kr_type_name(type), boundary_value, options));
    assert_at_most(expect_solved(a, type, b, solve_once(f, a, type, b, NULL, options)).iterations,
                   150);
    destroy_all(&a, &b);
}

static void solves_the_interior_under_penalty_rows(void **state)
{
    const struct fixture *f = use(state);
    int count = 0;
    for (int t = 0; t < 4; t++)
        for (int value = 0; value < 2; value++) {
            solve_with_penalty_rows(f, scalar_types[t], 0.7 * value, "");
            for (int m = 0; m < 2 * METHODS; m++) {
                const char *factors = m / 2 < HERMITIAN_METHODS ? "ic" : "ilu";
                if (f->thorough || count++ % 7 == 0)
                    solve_with_penalty_rows(
                        f, scalar_types[t], 0.7 * value,
                        text("method=%s prec=%s", method_names[m / 2], m % 2 ? factors : "jacobi"));
            }
        }
}

static void leaves_an_exact_guess_alone(void **state)
{
    const struct fixture *f = use(state);
    const double x[] = {1, 2, 3};
    struct reference a = chain_system(3, 4, 4);
    struct reference b = vector_of(3, (double[]){2, 4, 10});
    struct reference zero = constant_vector(3, 0);
    struct reference guess = vector_of(3, x);
    static const char *const options[] = {"", "stop=first_residual", "stop=backward_error",
                                          "maxit=0"};
    for (int i = 0; i < LENGTH(options); i++) {
        set_case(options[i]);
        struct outcome outcome = solve_once(f, a, KR_DOUBLE, b, &guess, options[i]);
        assert_int_equal(expect_solution(outcome, x, 0).iterations, 0);
        outcome = solve_once(f, a, KR_DOUBLE, zero, i % 2 ? NULL : &guess, options[i]);
        assert_true(expect_solution(outcome, (double[]){0, 0, 0}, 0).residual == 0);
    }
    destroy_all(&a, &b, &zero, &guess);
}

static void check_scaled(const struct fixture *f, struct reference a, struct reference b,
                         const char *options)
{
    static const int exponents[][2] = {{600, 0},  {-600, 0},  {0, 600},
                                       {0, -600}, {600, 600}, {-600, -600}};
    struct outcome plain = solve_once(f, a, KR_DOUBLE, b, NULL, options);
    for (int i = 0; i < LENGTH(exponents); i++) {
        set_case(text("%s, A by 2^%d and b by 2^%d", options, exponents[i][0], exponents[i][1]));
        struct reference scaled_a = scaled_copy(a, ldexp(1, exponents[i][0]));
        struct reference scaled_b = scaled_copy(b, ldexp(1, exponents[i][1]));
        struct reference wanted = scaled_copy(plain.x, ldexp(1, exponents[i][1] - exponents[i][0]));
        struct outcome outcome = solve_once(f, scaled_a, KR_DOUBLE, scaled_b, NULL, options);
        assert_at_most(reference_distance(outcome.x, wanted), 0);
        assert_int_equal(expect_solved(scaled_a, KR_DOUBLE, scaled_b, outcome).iterations,
                         plain.result.iterations);
        destroy_all(&scaled_a, &scaled_b, &wanted);
    }
    reference_destroy(&plain.x);
}

static void does_not_depend_on_scale(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = grid_system(5, KR_DOUBLE, 0, 0);
    struct reference b = reference_random(a.rows, 1, 1, KR_DOUBLE, 4);
    check_scaled(f, a, b, "");
    for (int m = 0; m < METHODS && f->thorough; m++) {
        char options[64];
        snprintf(options, sizeof options, "method=%s prec=%s", method_names[m],
                 m % 2 ? "jacobi" : "none");
        check_scaled(f, a, b, options);
    }
    destroy_all(&a, &b);
}

static void drops_a_guess_whose_residual_overflows(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = chain_system(3, 4, 4);
    struct reference b = vector_of(3, (double[]){2, 4, 10});
    struct reference guess = constant_vector(3, 1e308);
    expect_solution(solve_once(f, a, KR_DOUBLE, b, &guess, ""), (double[]){1, 2, 3}, 1e-8);
    destroy_all(&a, &b, &guess);
}

/* Scaled so that b is near one, its first element underflows. */
static void sees_a_row_far_below_the_others(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = reference_from(2, 2, (double[]){0x1p-600, 0, 0, 0x1p600});
    struct reference b = vector_of(2, (double[]){0x1p-600, 0x1p600});
    expect_solution(solve_once(f, a, KR_DOUBLE, b, NULL, ""), (double[]){1, 1}, 1e-8);
    destroy_all(&a, &b);
}

/* Its rounding errors dwarf b, so no x passes; but a good one must not lose to x = 0. */
static void keeps_a_good_x_beside_a_huge_row(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = grid_system(5, KR_DOUBLE, 0.5, 0);
    struct reference b = reference_random(a.rows, 1, 1, KR_DOUBLE, 1);
    reference_set(b, 7, 0, 0);
    for (int j = 6; j <= 8; j++)
        reference_set(a, 7, j, reference_at(a, 7, j) + 0.1 * sin(j));
    struct outcome plain = solve_once(f, a, KR_DOUBLE, b, NULL, "");
    for (int j = 0; j < a.rows; j++)
        if (reference_has(a, 7, j))
            reference_set(a, 7, j, 0x1p80 * reference_at(a, 7, j));
    struct outcome scaled = solve_once(f, a, KR_DOUBLE, b, NULL, "");
    assert_at_most(reference_distance(scaled.x, plain.x), 1e-6);
    expect_unsolved(scaled, KR_PRECISION_LIMIT, "precision limit");
    destroy_all(&a, &b, &plain.x);
}

static void stops_at_the_precision_limit(void **state)
{
    const struct fixture *f = use(state);
    for (int m = 0; m <= METHODS; m += f->thorough ? 1 : 4) {
        kr_type type = scalar_types[(m + m / 4) % 4];
        const char *options =
            m == METHODS ? "rtol=1e-20" : text("method=%s prec=jacobi rtol=1e-20", method_names[m]);
        set_case(options);
        struct reference a = grid_system(7, type, 0, 0);
        struct reference b = reference_random(a.rows, 1, 1, type, 2);
        struct outcome outcome = solve_once(f, a, type, b, NULL, options);
        assert_at_most(true_residual(a, b, outcome.x), tolerance(type) / 10);
        kr_result result = expect_unsolved(outcome, KR_PRECISION_LIMIT, "precision limit");
        assert_at_most(result.iterations, m == METHODS - 1 ? 250 : 100);
        assert_string_equal(result.tried, "");
        destroy_all(&a, &b);
    }
}

/* x is 30,000 times b, as on any fine grid, and the matrix is not singular. */
static void finds_the_limit_of_single_precision_on_a_fine_grid(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = chain_system(500, 2, 2);
    struct reference b = constant_vector(a.rows, 0.7);
    struct outcome outcome = solve_once(f, a, KR_FLOAT, b, NULL, "");
    assert_null(strstr(outcome.message, "null space"));
    assert_string_equal(expect_unsolved(outcome, KR_PRECISION_LIMIT, "raise rtol").tried, "");
    destroy_all(&a, &b);
}

static void stops_at_the_iteration_limit(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = grid_system(7, KR_DOUBLE, 0, 0);
    struct reference b = constant_vector(a.rows, 1);
    for (int m = 0; m < METHODS; m++) {
        int maxit = m % 2 ? 3 : 5 * (m > 0);
        set_case(method_names[m]);
        struct outcome outcome =
            solve_once(f, a, KR_DOUBLE, b, NULL,
                       text("method=%s prec=jacobi maxit=%d", method_names[m], maxit));
        double residual = true_residual(a, b, outcome.x);
        kr_result result = expect_unsolved(outcome, KR_ITERATION_LIMIT, "Raise maxit");
        assert_int_equal(result.iterations, maxit);
        assert_at_most(fabs(fmax(result.residual, result.weighted_residual) - residual), 1e-12);
    }
    destroy_all(&a, &b);
}

static void returns_the_guess_if_all_else_is_worse(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = chain_system(3, 4, 4);
    struct reference b = vector_of(3, (double[]){2, 4, 10});
    struct reference guess = vector_of(3, (double[]){1, 2, 2});
    struct reference zero = constant_vector(3, 0);
    for (int given = 0; given < 2; given++) {
        struct outcome outcome =
            solve_once(f, a, KR_DOUBLE, b, given ? &guess : NULL, "method=richardson prec=none");
        assert_at_most(reference_distance(outcome.x, given ? guess : zero), 0);
        expect_unsolved(outcome, KR_DIVERGED, "diverged");
    }
    destroy_all(&a, &b, &guess, &zero);
}

static double norm_of(struct reference x)
{
    double norm = 0;
    for (int i = 0; i < x.rows; i++)
        norm = hypot(norm, cabs(reference_at(x, i, 0)));
    return norm;
}

static void stops_on_the_backward_error_or_the_first_residual(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = grid_system(12, KR_DOUBLE, 0, -0.875);
    struct reference b = constant_vector(a.rows, 1);
    struct outcome exact = solve_once(f, a, KR_DOUBLE, b, NULL, "method=cg prec=jacobi rtol=1e-6");
    double first = true_residual(a, b, exact.x);
    for (int m = 0; m < METHODS - 1; m += 4) {
        set_case(method_names[m]);
        struct outcome outcome = solve_once(
            f, a, KR_DOUBLE, b, NULL,
            text("method=%s prec=jacobi stop=backward_error rtol=1e-6", method_names[m]));
        struct reference r = reference_multiply(-1, a, outcome.x, 1, b);
        assert_int_equal(outcome.status, KR_OK);
        assert_at_most(norm_of(r) / (5.375 * norm_of(outcome.x) + norm_of(b)),
                       outcome.result.backward_error * 1.001);
        assert_at_most(outcome.result.backward_error, 1e-6);
        assert_true(outcome.result.residual > 1e-6);
        destroy_all(&r, &outcome.x);

        outcome = solve_once(
            f, a, KR_DOUBLE, b, &exact.x,
            text("method=%s prec=jacobi stop=first_residual rtol=1e-3", method_names[m]));
        assert_at_most(true_residual(a, b, outcome.x), 1.001e-3 * first);
        assert_true(outcome.result.residual > 1e-6 * first);
        expect_solved(a, KR_DOUBLE, b, outcome);
    }
    destroy_all(&a, &b, &exact.x);
}

/* A huge null vector has a tiny backward error, whatever b is. */
static void takes_no_null_vector_for_a_solution(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = chain_system(4, 2, 1);
    struct reference b = vector_of(4, (double[]){1, 0, 0, 0});
    struct outcome outcome = solve_once(f, a, KR_DOUBLE, b, NULL, "stop=backward_error");
    assert_true(outcome.status > KR_OK);
    expect_unsolved(outcome, outcome.status, "nullspace=constant");
    destroy_all(&a, &b);
}

static double small_integer(uint64_t *seed)
{
    return round(4.4 * creal(random_value(KR_DOUBLE, seed)));
}

/* The second row is a multiple of the first, and b is outside the range. x reaches 1e16, and then
 * b - A x is now and then rounded to zero. */
static void is_not_fooled_by_a_residual_that_rounds_to_zero(void **state)
{
    static const char *const options[] = {"", "method=bicgstab prec=ilu", "prec=lu"};
    const struct fixture *f = use(state);
    uint64_t seed = 1;
    for (int i = 0; i < (f->thorough ? 600 : 8); i++) {
        double row[] = {small_integer(&seed), small_integer(&seed), small_integer(&seed)};
        double multiple = small_integer(&seed);
        struct reference a =
            reference_from(2, 2, (double[]){row[0], row[1], multiple * row[0], multiple * row[1]});
        struct reference b = vector_of(2, (double[]){row[2], multiple * row[2] + 1 + i % 2});
        set_case(text("system %d", i));
        if (row[0] != 0 && row[1] != 0 && multiple != 0) {
            struct outcome outcome = solve_once(f, a, scalar_types[i / 6 % 4], b, NULL,
                                                text("maxit=60 %s", options[i % 3]));
            assert_at_most(outcome.status <= KR_OK, 0);
            reference_destroy(&outcome.x);
        }
        destroy_all(&a, &b);
    }
}

/* Rounding errors of 0.1% are possible here, but x is exact. */
static void accepts_an_exact_solution_however_large(void **state)
{
    const struct fixture *f = use(state);
    const double x[] = {1 - 0x1p42, 0x1p42};
    struct reference a = reference_from(2, 2, (double[]){1, 1, 1, 1 + 0x1p-42});
    struct reference b = vector_of(2, (double[]){1, 2});
    struct reference guess = vector_of(2, x);
    assert_int_equal(expect_solution(solve_once(f, a, KR_DOUBLE, b, &guess, ""), x, 0).iterations,
                     0);
    destroy_all(&a, &b, &guess);
}

/* A Neumann chain whose null vector is the powers of `sign`, and a b with a small part along it. */
static void solve_inconsistent(const struct fixture *f, int sign, double part, const char *options)
{
    enum { SIZE = 40 };
    struct reference a = chain_system(SIZE, 2, 1);
    for (int i = 1; i < SIZE; i++) {
        reference_set(a, i, i - 1, -sign);
        reference_set(a, i - 1, i, -sign);
    }
    struct reference x = reference_random(SIZE, 1, 1, KR_DOUBLE, 3);
    struct reference b = product_of(a, x);
    for (int i = 0; i < SIZE; i++)
        reference_set(b, i, 0, reference_at(b, i, 0) + part * (i % 2 ? sign : 1));
    set_case(text("sign %d, part %g, %s", sign, part, options));
    struct outcome outcome =
        solve_once(f, a, KR_DOUBLE, b, NULL, text("stop=backward_error maxit=200 %s", options));
    assert_at_most(outcome.status <= KR_OK, 0);
    destroy_all(&a, &b, &x, &outcome.x);
}

/* The constants are probed for, and so are caught whatever the method does to x. */
static void passes_no_slightly_inconsistent_system(void **state)
{
    static const char *const usual[] = {"", "method=cg prec=ic", "method=minres prec=jacobi",
                                        "method=gmres prec=ilu", "method=bicgstab prec=ilu"};
    const struct fixture *f = use(state);
    for (int i = 0; i < 4 * METHODS; i += f->thorough ? 1 : 19)
        solve_inconsistent(f, 1, i % 2 ? 3e-2 : 1e-5,
                           text("method=%s prec=%s", method_names[i / 4], i & 2 ? "ilu" : "none"));
    for (int i = 0; i < 2 * LENGTH(usual); i += f->thorough ? 1 : 9)
        solve_inconsistent(f, -1, i % 2 ? 3e-2 : 1e-3, usual[i / 2]);
}

/* With the rows rotated, a block lacks some of its pivots however much it overlaps its neighbours,
 * until it is the whole matrix. */
static void solves_a_small_rotated_system_on_any_ranks(void **state)
{
    const struct fixture *f = use(state);
    struct reference chain = chain_system(400, 2, 2);
    struct reference a = reference_create(chain.rows, chain.rows);
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j < a.rows; j++)
            if (reference_has(chain, i, j))
                reference_set(a, (i + 23) % a.rows, j, reference_at(chain, i, j));
    struct reference b = reference_random(a.rows, 1, 1, KR_DOUBLE, 1);
    expect_solved(a, KR_DOUBLE, b, solve_once(f, a, KR_DOUBLE, b, NULL, ""));
    destroy_all(&chain, &a, &b);
}

static void names_an_element_that_is_not_finite(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = chain_system(3, 4, 4);
    struct reference good = vector_of(3, (double[]){2, 4, 10});
    for (int t = 0; t < 4; t++) {
        kr_type type = scalar_types[t];
        struct reference bad = vector_of(3, (double[]){1, 1, t % 2 ? NAN : -INFINITY});
        kr_matrix *matrix = to_matrix(f, a, type, NULL);
        kr_solver *solver = NULL;
        assert_ok(f, kr_solver_create(matrix, "guess=given", &solver));
        expect_unsolved(solve_by(f, solver, type, KR_PLAIN, bad, &good), KR_ERROR_ARGUMENT,
                        "b is NaN or infinite in row 3");
        struct outcome outcome = solve_by(f, solver, type, KR_PLAIN, good, &bad);
        assert_int_equal(outcome.status, KR_ERROR_ARGUMENT);
        assert_non_null(strstr(outcome.message, "the guess is NaN or infinite in row 3"));
        expect_solved(a, type, good, solve_by(f, solver, type, KR_PLAIN, good, &good));
        kr_solver_destroy(solver);
        kr_matrix_destroy(matrix);
        destroy_all(&bad, &outcome.x);
    }
    destroy_all(&a, &good);
}

/* ---- Matrices from applications ---- */

static void solves_aft01_beyond_its_penalty_rows(void **state)
{
    const struct fixture *f = use(state);
    static const char *const options[] = {"", "method=cg prec=jacobi", "method=bicgstab prec=ilu",
                                          "method=gmres prec=ilu"};
    for (int i = 0; i < (f->thorough ? LENGTH(options) : 1); i++) {
        double error = 1;
        assert_int_equal(
            solve_source(f, data_path("matrices/aft01.mtx.gz"), options[i], &error).status, KR_OK);
        assert_at_most(error, i < 3 ? 1e-5 : 1e-4);
    }
}

static void finds_the_precision_limit_of_msc01050(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    kr_result result = solve_source(f, data_path("matrices/msc01050.mtx.gz"), "", NULL);
    assert_int_equal(result.status, KR_PRECISION_LIMIT);
    assert_at_most(result.backward_error, 1e-14);
    assert_at_most(result.residual, 1e-2);
}

static void takes_flowmeter0_as_definite(void **state)
{
    const struct fixture *f = use(state);
    double error = 1;
    kr_result result = solve_source(f, data_path("matrices/flowmeter0.mtx.gz"), "", &error);
    assert_int_equal(result.status, KR_OK);
    assert_string_equal(result.method, "cg");
    assert_at_most(error, 1e-4);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(restarts_when_the_recurrence_drifts),
        ON_BOTH_BACKENDS(solves_the_interior_under_penalty_rows),
        ON_BOTH_BACKENDS(leaves_an_exact_guess_alone),
        ON_BOTH_BACKENDS(does_not_depend_on_scale),
        ON_BOTH_BACKENDS(drops_a_guess_whose_residual_overflows),
        ON_BOTH_BACKENDS(sees_a_row_far_below_the_others),
        ON_BOTH_BACKENDS(keeps_a_good_x_beside_a_huge_row),
        ON_BOTH_BACKENDS(stops_at_the_precision_limit),
        ON_BOTH_BACKENDS(finds_the_limit_of_single_precision_on_a_fine_grid),
        ON_BOTH_BACKENDS(stops_at_the_iteration_limit),
        ON_BOTH_BACKENDS(returns_the_guess_if_all_else_is_worse),
        ON_BOTH_BACKENDS(stops_on_the_backward_error_or_the_first_residual),
        ON_BOTH_BACKENDS(takes_no_null_vector_for_a_solution),
        ON_BOTH_BACKENDS(is_not_fooled_by_a_residual_that_rounds_to_zero),
        ON_BOTH_BACKENDS(accepts_an_exact_solution_however_large),
        ON_BOTH_BACKENDS(passes_no_slightly_inconsistent_system),
        ON_BOTH_BACKENDS(solves_a_small_rotated_system_on_any_ranks),
        ON_BOTH_BACKENDS(names_an_element_that_is_not_finite),
        ON_BOTH_BACKENDS(solves_aft01_beyond_its_penalty_rows),
        ON_BOTH_BACKENDS(finds_the_precision_limit_of_msc01050),
        ON_BOTH_BACKENDS(takes_flowmeter0_as_definite),
    };
    return RUN_SUITE(tests, argc, argv);
}
