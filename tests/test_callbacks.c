/* Operators, preconditioners and monitors that are the user's functions. */
#include "tests/systems.h"

#include <math.h>

/* The callbacks multiply by Krait's own matrices, on the solver's context. */
struct user {
    const struct fixture *f;
    kr_matrix *A, *inverse;
    kr_solver *inner;
    int calls, failing_call; /* on the last rank */
    int stop_at, monitored;
    double last_residual;
};

static int counted(struct user *user, kr_status status)
{
    bool fails = ++user->calls == user->failing_call && user->f->rank == user->f->ranks - 1;
    return fails ? 42 : status;
}

static int multiply(void *user, kr_operation op, kr_array x, kr_array z)
{
    return counted(user,
                   kr_multiply(((struct user *)user)->A, op, kr_real(1), x, kr_real(0), z, z));
}

static int precondition(void *user, kr_operation op, kr_array x, kr_array z)
{
    return counted(
        user, kr_multiply(((struct user *)user)->inverse, op, kr_real(1), x, kr_real(0), z, z));
}

static int solve_inside(void *user, kr_operation op, kr_array x, kr_array z)
{
    return kr_solve_transposed(((struct user *)user)->inner, op, x, z, NULL) < KR_OK;
}

static int monitor(void *argument, int iteration, double residual)
{
    struct user *user = argument;
    assert_int_equal(iteration, ++user->monitored);
    user->last_residual = residual;
    return iteration == user->stop_at;
}

static struct user user_for(const struct fixture *f, struct reference a, kr_type type)
{
    struct reference inverse = reference_create(a.rows, a.rows);
    for (int i = 0; i < a.rows; i++)
        reference_set(inverse, i, i, 1 / reference_at(a, i, i));
    struct user user = {f, to_matrix(f, a, type, NULL),
                        .inverse = to_matrix(f, inverse, type, NULL)};
    reference_destroy(&inverse);
    return user;
}

static void user_destroy(struct user *user)
{
    kr_solver_destroy(user->inner);
    kr_matrix_destroy(user->inverse);
    kr_matrix_destroy(user->A);
}

/* With no entries to weigh rows by, only the plain residual is promised. */
static kr_result expect_plainly_solved(struct reference a, kr_type type, struct reference b,
                                       struct outcome outcome)
{
    struct reference product = product_of(a, outcome.x);
    assert_string_equal(outcome.message, "");
    assert_at_most(reference_distance(product, b), accepted_residual(type));
    destroy_all(&product, &outcome.x);
    return outcome.result;
}

static void solves_with_callbacks(void **state)
{
    const struct fixture *f = use(state);
    for (int t = 0; t < 4; t++) {
        kr_type type = scalar_types[t];
        bool hermitian = t == 1 || t == 2;
        struct reference grid = grid_system(5, type, hermitian ? 0 : 0.5, 0);
        struct reference a = scaled_copy(grid, type == KR_DOUBLE ? 0x1p600 : 64);
        struct reference b = reference_random(a.rows, 1, 1, type, 1);
        struct user user = user_for(f, a, type);
        kr_layout *rows = test_layout(f, a.rows);
        kr_system bare = {.multiply = multiply, rows, type, .user = &user};
        kr_system with_matrix = {.multiply = multiply, .prec_matrix = user.A, .user = &user};
        kr_system with_callback = {user.A, .precondition = precondition, .user = &user};

        kr_result result =
            expect_plainly_solved(a, type, b, solve_system(f, bare, type, KR_PLAIN, b, ""));
        assert_string_equal(result.method, hermitian ? "cg" : "bicgstab");
        assert_string_equal(result.prec, "none");
        result =
            expect_plainly_solved(a, type, b, solve_system(f, with_matrix, type, KR_PLAIN, b, ""));
        assert_string_equal(result.prec, hermitian ? "ic" : "ilu");
        result = expect_solved(a, type, b, solve_system(f, with_callback, type, KR_PLAIN, b, ""));
        assert_string_equal(result.method, hermitian ? "fcg" : "fgmres");
        assert_string_equal(result.prec, "callback");

        struct reference transposed = reference_op(a, KR_TRANSPOSE);
        bare.precondition = precondition;
        expect_plainly_solved(transposed, type, b,
                              solve_system(f, bare, type, KR_TRANSPOSE, b,
                                           t % 2 ? "method=bicg" : "method=richardson"));
        kr_layout_destroy(rows);
        user_destroy(&user);
        destroy_all(&grid, &a, &b, &transposed);
    }
}

static void shares_a_callbacks_failure(void **state)
{
    const struct fixture *f = use(state);
    static const char *const options[] = {"method=cg rtol=0.1", "method=pipecg rtol=0.1",
                                          "method=gmres rtol=0.1"};
    struct reference a = grid_system(3, KR_DOUBLE, 0, 0);
    struct reference b = constant_vector(a.rows, 1);
    struct user user = user_for(f, a, KR_DOUBLE);
    kr_layout *rows = test_layout(f, a.rows);
    kr_system system = {
        .multiply = multiply, rows, KR_DOUBLE, .precondition = precondition, .user = &user};
    for (int i = 0; i < LENGTH(options); i++) {
        kr_solver *solver = NULL;
        user.failing_call = user.calls + 1;
        assert_refused(f, kr_solver_create_for(&system, options[i], &solver), KR_ERROR_CALLBACK,
                       "the multiply callback returned 42");
        assert_null(solver);
        assert_ok(f, kr_solver_create_for(&system, options[i], &solver));
        struct outcome outcome;
        for (int call = 1;; call++) {
            set_case(text("%s, call %d", options[i], call));
            user.calls = 0;
            user.failing_call = call;
            outcome = solve_by(f, solver, KR_DOUBLE, KR_PLAIN, b, NULL);
            if (user.calls < call)
                break;
            expect_unsolved(outcome, KR_ERROR_CALLBACK, "callback returned 42");
        }
        assert_int_equal(outcome.status, KR_OK);
        assert_at_most(true_residual(a, b, outcome.x), 0.12);
        reference_destroy(&outcome.x);
        kr_solver_destroy(solver);
    }
    kr_layout_destroy(rows);
    user_destroy(&user);
    destroy_all(&a, &b);
}

static void lets_a_callback_use_any_solver_but_its_own(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = grid_system(5, KR_DOUBLE, 0.5, 0);
    struct reference b = constant_vector(a.rows, 1);
    struct user user = user_for(f, a, KR_DOUBLE);
    kr_system system = {user.A, .precondition = solve_inside, .user = &user};
    assert_ok(f, kr_solver_create(user.A, "maxit=2", &user.inner));
    assert_at_most(
        expect_solved(a, KR_DOUBLE, b, solve_system(f, system, KR_DOUBLE, KR_PLAIN, b, ""))
            .iterations,
        7);
    kr_solver_destroy(user.inner);
    assert_ok(f, kr_solver_create_for(&system, "", &user.inner));
    expect_unsolved(solve_by(f, user.inner, KR_DOUBLE, KR_PLAIN, b, NULL), KR_ERROR_CALLBACK,
                    "after this: a callback cannot use the solver that calls it");
    user_destroy(&user);
    destroy_all(&a, &b);
}

static void lets_one_ranks_monitor_stop_the_solve(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = grid_system(6, KR_DOUBLE, 0, 0);
    struct reference b = constant_vector(a.rows, 1e5);
    struct user user = user_for(f, a, KR_DOUBLE);
    kr_system system = {user.A, .monitor = f->rank == 0 ? monitor : NULL, .user = &user};
    for (int stops = 0; stops < 2; stops++) {
        user.monitored = 0;
        user.stop_at = 4 * stops;
        struct outcome outcome =
            solve_system(f, system, KR_DOUBLE, KR_PLAIN, b,
                         stops ? "prec=jacobi" : "method=gmres method.restart=4 prec=jacobi");
        kr_result result = stops
                               ? expect_unsolved(outcome, KR_STOPPED, "stopped after 4 iterations")
                               : expect_solved(a, KR_DOUBLE, b, outcome);
        assert_int_equal(user.monitored, f->rank == 0 ? result.iterations : 0);
        if (f->rank == 0)
            assert_at_most(fabs(user.last_residual / result.residual - 1), 1e-4);
    }
    user_destroy(&user);
    destroy_all(&a, &b);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(solves_with_callbacks),
        ON_BOTH_BACKENDS(shares_a_callbacks_failure),
        ON_BOTH_BACKENDS(lets_a_callback_use_any_solver_but_its_own),
        ON_BOTH_BACKENDS(lets_one_ranks_monitor_stop_the_solve),
    };
    return RUN_SUITE(tests, argc, argv);
}
