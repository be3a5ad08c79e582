/* Every method against the dense reference, and the cases in which methods break down. */
#include "tests/systems.h"

#include <math.h>
#include <string.h>

static const char *const formats[] = {"csr", "ell", "hll", "dia", "hdia"};

static const char *method_options(int m, const char *prec)
{
    bool needs_damping = strcmp(method_names[m], "richardson") == 0 && strcmp(prec, "none") == 0;
    return text("method=%s prec=%s%s", method_names[m], prec,
                needs_damping ? " method.damping=0.15" : "");
}

/* One rank takes every combination. More ranks, and a GPU, take a share that varies every part. */
static void solve_with_every_method(const struct fixture *f, int t, int format, bool hermitian)
{
    const char *precs[] = {"none", "jacobi", hermitian ? "ic" : "ilu"};
    kr_type type = scalar_types[t];
    struct reference a = grid_system(9, type, hermitian ? 0 : 0.5, 0);
    struct reference b = reference_random(a.rows, 1, 1, type, 7);
    kr_matrix *matrix = to_matrix(f, a, type, text("format=%s", formats[format]));
    int share = f->thorough ? 1 : 20;
    for (int m = hermitian ? 0 : HERMITIAN_METHODS; m < METHODS; m++)
        for (int p = 0; p < LENGTH(precs); p++) {
            if ((t * LENGTH(formats) + format + 7 * p + 3 * m) % share != 0)
                continue;
            kr_solver *solver = NULL;
            set_case(
                text("%s %s %s", kr_type_name(type), formats[format], method_options(m, precs[p])));
            assert_ok(f, kr_solver_create(matrix, method_options(m, precs[p]), &solver));
            kr_result result =
                expect_solved(a, type, b, solve_by(f, solver, type, KR_PLAIN, b, NULL));
            assert_string_equal(result.method, method_names[m]);
            assert_string_equal(result.prec, precs[p]);
            /* A method with a wrong recurrence would still get there, by restarts. */
            assert_at_most(result.iterations, m == METHODS - 1 ? 120 : 36);
            kr_solver_destroy(solver);
        }
    kr_matrix_destroy(matrix);
    destroy_all(&a, &b);
}

static void solves_in_every_type_and_format(void **state)
{
    const struct fixture *f = use(state);
    for (int t = 0; t < 4; t++)
        for (int format = 0; format < LENGTH(formats); format++) {
            solve_with_every_method(f, t, format, true);
            solve_with_every_method(f, t, format, false);
        }
}

/* In exact arithmetic a Krylov method ends after as many steps as there are distinct eigenvalues.
 */
static void ends_after_as_many_steps_as_there_are_eigenvalues(void **state)
{
    const struct fixture *f = use(state);
    enum { SIZE = 24, DISTINCT = 6 };
    struct reference b = reference_random(SIZE, 1, 1, KR_COMPLEX_DOUBLE, 3);
    for (int m = 0; m < METHODS - 1; m++) {
        struct reference a = reference_create(SIZE, SIZE);
        for (int i = 0; i < SIZE; i++) {
            int k = 1 + i % DISTINCT;
            reference_set(a, i, i, m < HERMITIAN_METHODS ? k * k : k * cexp(I * k));
        }
        set_case(method_names[m]);
        int wanted = DISTINCT + (strcmp(method_names[m], "pipecg") == 0);
        wanted = strcmp(method_names[m], "bicgstabl") == 0 ? DISTINCT / 2 : wanted;
        struct outcome outcome =
            solve_once(f, a, KR_COMPLEX_DOUBLE, b, NULL, method_options(m, "none"));
        assert_int_equal(expect_solved(a, KR_COMPLEX_DOUBLE, b, outcome).iterations, wanted);
        reference_destroy(&a);
    }
    reference_destroy(&b);
}

static void takes_each_methods_options(void **state)
{
    const struct fixture *f = use(state);
    static const char *const options[] = {
        "method=gmres method.restart=1",    "method=fgmres method.restart=3",
        "method=gcr method.restart=2",      "method=gmres method.restart=70",
        "method=bicgstabl method.degree=1", "method=bicgstabl method.degree=4",
        "method=bicgstabl method.degree=6"};
    struct reference a = grid_system(8, KR_COMPLEX_DOUBLE, 0.5, 0);
    struct reference b = reference_random(a.rows, 1, 1, KR_COMPLEX_DOUBLE, 1);
    for (int i = 0; i < LENGTH(options); i++) {
        set_case(options[i]);
        expect_solved(
            a, KR_COMPLEX_DOUBLE, b,
            solve_once(f, a, KR_COMPLEX_DOUBLE, b, NULL, text("prec=jacobi %s", options[i])));
    }
    destroy_all(&a, &b);
}

static void estimates_the_condition_number(void **state)
{
    const struct fixture *f = use(state);
    enum { SIZE = 40 };
    struct reference a = chain_system(SIZE, 2, 2);
    struct reference negative = scaled_copy(a, -1);
    struct reference b = reference_random(SIZE, 1, 1, KR_DOUBLE, 5);
    double wanted = pow(tan(acos(-1) / (2 * (SIZE + 1))), -2);
    for (int sign = 0; sign < 2; sign++) {
        struct reference m = sign ? negative : a;
        struct outcome outcome =
            solve_once(f, m, KR_DOUBLE, b, NULL, "method=cg prec=none method.condition=on");
        assert_at_most(fabs(expect_solved(m, KR_DOUBLE, b, outcome).condition / wanted - 1), 1e-4);
    }
    assert_true(
        expect_solved(a, KR_DOUBLE, b, solve_once(f, a, KR_DOUBLE, b, NULL, "")).condition == 0);
    destroy_all(&a, &negative, &b);
}

static void preconditions_with_another_solver(void **state)
{
    const struct fixture *f = use(state);
    static const struct {
        double wind;
        const char *options, *method;
    } cases[] = {
        {0, "prec=solver", "fcg"},
        {0.5, "prec=solver", "fgmres"},
        {0.5, "method=gcr prec=solver prec.method=bicgstab prec.prec=ilu prec.maxit=2", "gcr"},
        {0.5, "prec=solver prec.prec=solver prec.prec.maxit=2 prec.maxit=3", "fgmres"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        set_case(cases[i].options);
        kr_type type = scalar_types[i];
        struct reference a = grid_system(8, type, cases[i].wind, 0);
        struct reference b = reference_random(a.rows, 1, 1, type, 1);
        kr_result result =
            expect_solved(a, type, b, solve_once(f, a, type, b, NULL, cases[i].options));
        assert_string_equal(result.method, cases[i].method);
        assert_at_most(result.iterations, 9);
        destroy_all(&a, &b);
    }
}

/* ---- Breakdown ---- */

static struct outcome solve_small(const struct fixture *f, int size, const double *matrix,
                                  const double *rhs, const char *options)
{
    set_case(options);
    struct reference a = reference_from(size, size, matrix);
    struct reference b = vector_of(size, rhs);
    struct outcome outcome = solve_once(f, a, KR_DOUBLE, b, NULL, options);
    destroy_all(&a, &b);
    return outcome;
}

static void survives_an_early_solution(void **state)
{
    const struct fixture *f = use(state);
    const double x[] = {1, 2, 3};
    for (int m = 0; m < METHODS - 1; m++) {
        kr_result result =
            expect_solution(solve_small(f, 3, (double[]){4, 0, 0, 0, 4, 0, 0, 0, 4},
                                        (double[]){4, 8, 12}, method_options(m, "none")),
                            x, 1e-14);
        assert_int_equal(result.iterations, 1 + (strcmp(method_names[m], "pipecg") == 0));
    }
    kr_result result =
        expect_solution(solve_small(f, 3, (double[]){4, -1, 0, -1, 4, -1, 0, -1, 4},
                                    (double[]){2, 4, 10}, "method=bicgstab prec=ilu"),
                        x, 1e-8);
    assert_at_most(result.iterations, f->ranks == 1 ? 1 : 3);
    result = expect_solution(solve_small(f, 4,
                                         (double[]){2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 5, 0, 0, 0, 0, 5},
                                         (double[]){2, 2, 5, 5}, "method=gmres prec=none"),
                             (double[]){1, 1, 1, 1}, 1e-14);
    assert_int_equal(result.iterations, 2);
}

static void restarts_after_a_zero_divisor(void **state)
{
    const struct fixture *f = use(state);
    for (int m = HERMITIAN_METHODS; m < METHODS - 1; m++)
        expect_solution(solve_small(f, 3, (double[]){2, 0, 0, 1, 3, 0, 0, 1, 4},
                                    (double[]){2, 0, 0}, method_options(m, "none")),
                        (double[]){1, -1.0 / 3, 1.0 / 12}, 1e-7);
}

static void names_a_breakdown_that_defaults_get_round(void **state)
{
    const struct fixture *f = use(state);
    const double skew[] = {0, 2, -2, 0};
    const double b[] = {2, 4};
    expect_unsolved(solve_small(f, 2, skew, b, "method=bicgstab prec=none"), KR_BREAKDOWN,
                    "breakdown");
    expect_solution(solve_small(f, 2, skew, b, ""), (double[]){-2, 1}, 1e-8);
    kr_result result =
        expect_solution(solve_small(f, 2, skew, b, "prec=none"), (double[]){-2, 1}, 1e-8);
    assert_non_null(strstr(result.method, "gmres"));
    assert_non_null(strstr(result.tried, "bicgstab with none: breakdown after"));
}

static void tells_an_indefinite_matrix(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = grid_system(7, KR_DOUBLE, 0, -3);
    struct reference b = constant_vector(a.rows, 1);
    for (int m = 0; m < DEFINITE_METHODS; m++) {
        set_case(method_names[m]);
        struct outcome outcome = solve_once(f, a, KR_DOUBLE, b, NULL, method_options(m, "none"));
        assert_at_most(
            expect_unsolved(outcome, KR_INDEFINITE, "indefinite; try method=").iterations, 30);
    }
    set_case("minres");
    expect_solved(a, KR_DOUBLE, b,
                  solve_once(f, a, KR_DOUBLE, b, NULL, "method=minres prec=jacobi"));
    set_case("defaults");
    expect_solved(a, KR_DOUBLE, b, solve_once(f, a, KR_DOUBLE, b, NULL, ""));
    destroy_all(&a, &b);
}

static void tells_a_matrix_that_is_not_hermitian(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = grid_system(8, KR_DOUBLE, 3, 0);
    struct reference b = constant_vector(a.rows, 1);
    for (int m = 0; m < HERMITIAN_METHODS; m++) {
        set_case(method_names[m]);
        struct outcome outcome = solve_once(f, a, KR_DOUBLE, b, NULL, method_options(m, "jacobi"));
        assert_null(strstr(outcome.message, "null"));
        assert_at_most(expect_unsolved(outcome, KR_NOT_HERMITIAN, "try method=auto").iterations,
                       300);
    }
    destroy_all(&a, &b);
}

/* BiCGStab wanders on a cyclic shift, where GMRES needs one step a row. A heavily damped iteration
 * gains at every step, but too little. */
static void gives_way_long_before_maxit(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    struct reference a = reference_create(90, 90);
    struct reference b = reference_random(a.rows, 1, 1, KR_DOUBLE, 1);
    for (int i = 0; i < a.rows; i++)
        reference_set(a, i, (i + 1) % a.rows, 1);
    kr_result result =
        expect_solved(a, KR_DOUBLE, b, solve_once(f, a, KR_DOUBLE, b, NULL, "prec=none"));
    assert_string_equal(result.method, "gmres");
    assert_non_null(strstr(result.tried, "bicgstab with none: "));
    assert_at_most(result.iterations, 1100);
    struct outcome outcome =
        solve_once(f, a, KR_DOUBLE, b, NULL, "method=richardson method.damping=1e-4 maxit=600");
    assert_non_null(strstr(expect_unsolved(outcome, KR_ITERATION_LIMIT, "Also tried").tried,
                           "richardson with ilu: stagnated after 30 iterations"));
    destroy_all(&a, &b);
}

static void solves_a_negative_definite_matrix_as_quickly(void **state)
{
    const struct fixture *f = use(state);
    static const char *const options[] = {"", "method=cg prec=none", "method=pipecg prec=jacobi",
                                          "method=minres prec=jacobi", "method=fcg prec=ic"};
    struct reference a = grid_system(7, KR_DOUBLE, 0, 0);
    struct reference negative = scaled_copy(a, -1);
    struct reference b = constant_vector(a.rows, 1);
    for (int i = 0; i < LENGTH(options); i++) {
        set_case(options[i]);
        kr_result first =
            expect_solved(a, KR_DOUBLE, b, solve_once(f, a, KR_DOUBLE, b, NULL, options[i]));
        kr_result second = expect_solved(negative, KR_DOUBLE, b,
                                         solve_once(f, negative, KR_DOUBLE, b, NULL, options[i]));
        assert_int_equal(first.iterations, second.iterations);
        assert_string_equal(first.method, second.method);
    }
    destroy_all(&a, &negative, &b);
}

static void repeats_bit_for_bit(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = grid_system(7, KR_DOUBLE, 0, 0);
    struct reference b = reference_random(a.rows, 1, 1, KR_DOUBLE, 9);
    for (int m = 0; m <= METHODS; m += f->thorough ? 1 : 4) {
        struct outcome first = {0};
        for (int repeat = 0; repeat < (m == METHODS ? 10 : 2); repeat++) {
            struct outcome next = solve_once(f, a, KR_DOUBLE, b, NULL,
                                             m == METHODS ? "" : method_options(m, "jacobi"));
            if (repeat > 0)
                assert_memory_equal(first.x.value, next.x.value, (size_t)a.rows * sizeof *a.value);
            reference_destroy(&first.x);
            first = next;
        }
        expect_solved(a, KR_DOUBLE, b, first);
    }
    destroy_all(&a, &b);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(solves_in_every_type_and_format),
        ON_BOTH_BACKENDS(ends_after_as_many_steps_as_there_are_eigenvalues),
        ON_BOTH_BACKENDS(takes_each_methods_options),
        ON_BOTH_BACKENDS(estimates_the_condition_number),
        ON_BOTH_BACKENDS(preconditions_with_another_solver),
        ON_BOTH_BACKENDS(survives_an_early_solution),
        ON_BOTH_BACKENDS(restarts_after_a_zero_divisor),
        ON_BOTH_BACKENDS(names_a_breakdown_that_defaults_get_round),
        ON_BOTH_BACKENDS(tells_an_indefinite_matrix),
        ON_BOTH_BACKENDS(tells_a_matrix_that_is_not_hermitian),
        ON_BOTH_BACKENDS(gives_way_long_before_maxit),
        ON_BOTH_BACKENDS(solves_a_negative_definite_matrix_as_quickly),
        ON_BOTH_BACKENDS(repeats_bit_for_bit),
    };
    return RUN_SUITE(tests, argc, argv);
}
