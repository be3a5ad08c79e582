/* Transposes, several columns, new values and null spaces. */
#include "tests/systems.h"

#include <math.h>
#include <string.h>

/* ---- Transposes and columns ---- */

static void solves_with_the_transpose(void **state)
{
    const struct fixture *f = use(state);
    for (int t = 0; t < 4; t++) {
        kr_type type = scalar_types[t];
        struct reference a = grid_system(5, type, 0.75, 0);
        struct reference b = reference_random(a.rows, 1, 1, type, 1);
        struct reference guess = reference_random(a.rows, 1, 1, type, 2);
        kr_matrix *matrix = to_matrix(f, a, type, NULL);
        kr_solver *solver = NULL;
        assert_ok(f, kr_solver_create(matrix, "guess=given", &solver));
        for (kr_operation op = KR_PLAIN; op <= KR_CONJUGATE_TRANSPOSE; op++) {
            set_case(text("%s, op %d", kr_type_name(type), op));
            struct reference op_a = reference_op(a, op);
            struct outcome outcome = solve_by(f, solver, type, op, b, &guess);
            assert_int_equal(
                expect_solved(op_a, type, b, solve_by(f, solver, type, op, b, &outcome.x))
                    .iterations,
                0);
            expect_solved(op_a, type, b, outcome);
            reference_destroy(&op_a);
        }
        reference_set(b, 0, 0, NAN);
        struct outcome refused = solve_by(f, solver, type, KR_TRANSPOSE, b, &guess);
        assert_at_most(reference_distance(refused.x, guess), 0);
        expect_unsolved(refused, KR_ERROR_ARGUMENT, "b is NaN or infinite in row 1");
        kr_solver_destroy(solver);
        kr_matrix_destroy(matrix);
        destroy_all(&a, &b, &guess);
    }
}

/* The columns need 0, 1, 3 and 1 iterations, and lie by rows on the host. */
static void gives_each_column_its_result(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = reference_from(3, 3, (double[]){1, 0, 0, 0, 2, 0, 0, 0, 4});
    const double b[3][4] = {{0, 1, 1, 0}, {0, 0, 1, 0}, {0, 0, 1, 8}};
    double x[3][4];
    kr_layout *layout = test_layout(f, 3);
    kr_layout_info rows = kr_layout_describe(layout);
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, NULL);
    kr_solver *solver = NULL;
    kr_result results[4];
    assert_ok(f, kr_solver_create(matrix, "method=cg prec=none maxit=2", &solver));
    assert_refused(f,
                   kr_solve(solver, kr_view_rows(b[0] + 4 * rows.first, rows.local_size, 4, 4),
                            kr_view_rows(x[0], rows.local_size, 4, 4), results),
                   KR_ITERATION_LIMIT, "column 3 not converged");
    for (int j = 0; j < 4; j++) {
        assert_int_equal(results[j].status, j == 2 ? KR_ITERATION_LIMIT : KR_OK);
        assert_int_equal(results[j].iterations, j == 3 ? 1 : j);
        for (int i = 0; i < rows.local_size && j != 2; i++)
            assert_true(x[i][j] == b[rows.first + i][j] / (1 << (rows.first + i)));
    }
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    kr_layout_destroy(layout);
    reference_destroy(&a);
}

/* ---- New values ---- */

static void set_values(const struct fixture *f, kr_matrix *matrix, struct reference a)
{
    kr_problem problem = to_problem(f, a, KR_DOUBLE);
    assert_ok(f, kr_matrix_set_values(matrix, problem.value));
    kr_problem_destroy(&problem);
}

static void refreshes_by_itself(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = chain_system(3, 4, 4);
    struct reference heavier = chain_system(3, 8, 8);
    struct reference b = vector_of(3, (double[]){6, 12, 22});
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, NULL);
    kr_solver *solver = NULL;
    assert_ok(f, kr_solver_create(matrix, "method=bicgstab prec=ilu", &solver));
    expect_solved(a, KR_DOUBLE, b, solve_by(f, solver, KR_DOUBLE, KR_PLAIN, b, NULL));
    set_values(f, matrix, heavier);
    kr_result result = expect_solution(solve_by(f, solver, KR_DOUBLE, KR_PLAIN, b, NULL),
                                       (double[]){1, 2, 3}, 1e-8);
    assert_at_most(result.iterations, f->ranks == 1 ? 1 : 3);
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    destroy_all(&a, &heavier, &b);
}

/* The values lose their symmetry, regain it, and change in size; the solver must do as a new one.
 */
static void follows_values_that_change_the_plan(void **state)
{
    const struct fixture *f = use(state);
    static const double winds[] = {0, 0.5, 0.25, 0, 0};
    struct reference b = constant_vector(25, 1);
    kr_matrix *matrix = NULL;
    kr_solver *solver = NULL;
    for (int i = 0; i < LENGTH(winds); i++) {
        set_case(text("step %d", i));
        struct reference grid = grid_system(5, KR_DOUBLE, winds[i], i);
        struct reference a = scaled_copy(grid, ldexp(1, 200 * (i - 2)));
        struct reference transposed = reference_op(a, KR_TRANSPOSE);
        if (matrix) {
            set_values(f, matrix, a);
        } else {
            matrix = to_matrix(f, a, KR_DOUBLE, "format=dia");
            assert_ok(f, kr_solver_create(matrix, NULL, &solver));
        }
        kr_result old =
            expect_solved(a, KR_DOUBLE, b, solve_by(f, solver, KR_DOUBLE, KR_PLAIN, b, NULL));
        kr_result fresh = expect_solved(a, KR_DOUBLE, b, solve_once(f, a, KR_DOUBLE, b, NULL, ""));
        assert_string_equal(old.method, fresh.method);
        assert_int_equal(old.iterations, fresh.iterations);
        expect_solved(transposed, KR_DOUBLE, b,
                      solve_by(f, solver, KR_DOUBLE, KR_TRANSPOSE, b, NULL));
        destroy_all(&grid, &a, &transposed);
    }
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    reference_destroy(&b);
}

static struct reference diagonal_system(double step)
{
    struct reference a = reference_create(4, 4);
    for (int i = 0; i < 4; i++)
        reference_set(a, i, i, 1 + step * i);
    return a;
}

/* Jacobi solves a diagonal system in one iteration only if it is up to date. */
static void keeps_the_old_preconditioner_when_asked(void **state)
{
    const struct fixture *f = use(state);
    struct reference first = diagonal_system(0);
    struct reference second = diagonal_system(5);
    struct reference b = constant_vector(4, 1);
    for (int separate = 0; separate < 2; separate++) {
        kr_system system = {to_matrix(f, first, KR_DOUBLE, NULL),
                            .prec_matrix = separate ? to_matrix(f, first, KR_DOUBLE, NULL) : NULL};
        kr_solver *solver = NULL;
        assert_ok(f, kr_solver_create_for(&system,
                                          separate ? "prec=jacobi" : "prec=jacobi refresh=manual",
                                          &solver));
        for (int phase = 0; phase < 3; phase++) {
            if (phase == 1)
                set_values(f, system.matrix, second);
            if (phase == 2 && separate)
                set_values(f, system.prec_matrix, second);
            if (phase == 2 && !separate)
                assert_ok(f, kr_solver_refresh(solver));
            for (kr_operation op = KR_PLAIN; op <= KR_TRANSPOSE; op++) {
                struct outcome outcome = solve_by(f, solver, KR_DOUBLE, op, b, NULL);
                assert_int_equal(
                    expect_solved(phase ? second : first, KR_DOUBLE, b, outcome).iterations,
                    phase == 1 ? 4 : 1);
            }
        }
        kr_solver_destroy(solver);
        kr_matrix_destroy(system.prec_matrix);
        kr_matrix_destroy(system.matrix);
    }
    destroy_all(&first, &second, &b);
}

/* Losing its symmetry moves a half-stored matrix to new arrays. The inner solver is nearly exact,
 * but only if it multiplies by those. */
static void keeps_an_inner_solver_on_new_storage(void **state)
{
    const struct fixture *f = use(state);
    struct reference first = grid_system(5, KR_DOUBLE, 0, 0);
    struct reference second = grid_system(5, KR_DOUBLE, 0.5, 0);
    struct reference b = reference_random(first.rows, 1, 1, KR_DOUBLE, 1);
    kr_matrix *matrix = to_matrix(f, first, KR_DOUBLE, "format=dia");
    kr_solver *solver = NULL;
    assert_ok(f, kr_solver_create(matrix,
                                  "refresh=manual method=fgmres prec=solver prec.method=gmres "
                                  "prec.rtol=1e-11 prec.maxit=30",
                                  &solver));
    expect_solved(first, KR_DOUBLE, b, solve_by(f, solver, KR_DOUBLE, KR_PLAIN, b, NULL));
    set_values(f, matrix, second);
    struct outcome outcome = solve_by(f, solver, KR_DOUBLE, KR_PLAIN, b, NULL);
    assert_int_equal(expect_solved(second, KR_DOUBLE, b, outcome).iterations, 1);
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    destroy_all(&first, &second, &b);
}

static void recovers_from_a_failed_refresh(void **state)
{
    const struct fixture *f = use(state);
    struct reference good = diagonal_system(1);
    struct reference bad = diagonal_system(-0.5);
    struct reference b = constant_vector(4, 1);
    kr_matrix *matrix = to_matrix(f, good, KR_DOUBLE, NULL);
    kr_solver *solver = NULL;
    assert_ok(f, kr_solver_create(matrix, "prec=jacobi", &solver));
    set_values(f, matrix, bad);
    assert_refused(f, kr_solver_refresh(solver), KR_ERROR_PIVOT, "in row 3");
    assert_non_null(strstr(kr_solver_describe(solver), "jacobi"));
    expect_unsolved(solve_by(f, solver, KR_DOUBLE, KR_PLAIN, b, &b), KR_ERROR_PIVOT, "in row 3");
    set_values(f, matrix, good);
    expect_solved(good, KR_DOUBLE, b, solve_by(f, solver, KR_DOUBLE, KR_PLAIN, b, NULL));
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    destroy_all(&good, &bad, &b);
}

/* ---- Null spaces ---- */

static void solves_a_pure_neumann_problem(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = chain_system(4, 2, 1);
    struct reference balanced = vector_of(4, (double[]){1, 0, 0, -1});
    struct reference source = vector_of(4, (double[]){1, 0, 0, 0});
    struct reference constant = constant_vector(4, 0.3);
    for (int m = 0; m < METHODS; m += f->thorough ? 1 : 6) {
        const char *options = m == METHODS - 1 ? "nullspace=constant"
                                               : text("nullspace=constant method=%s prec=%s",
                                                      method_names[m], m % 2 ? "auto" : "jacobi");
        set_case(options);
        kr_result result = expect_solution(solve_once(f, a, KR_DOUBLE, balanced, NULL, options),
                                           (double[]){1.5, 0.5, -0.5, -1.5}, 1e-7);
        assert_at_most(result.inconsistency, 1e-14);
        result = expect_solution(solve_once(f, a, KR_DOUBLE, source, &constant, options),
                                 (double[]){0.875, 0.125, -0.375, -0.625}, 1e-7);
        assert_at_most(fabs(result.inconsistency - 0.5), 1e-14);
        assert_string_equal(result.tried, "");
    }
    kr_result result =
        expect_solution(solve_once(f, a, KR_DOUBLE, constant, NULL, "nullspace=constant"),
                        (double[]){0, 0, 0, 0}, 1e-15);
    assert_at_most(fabs(result.inconsistency - 1), 1e-14);
    destroy_all(&a, &balanced, &source, &constant);
}

static void points_at_an_undeclared_null_space(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = chain_system(4, 2, 1);
    struct reference source = vector_of(4, (double[]){1, 0, 0, 0});
    for (int m = 0; m <= METHODS; m += f->thorough ? 1 : METHODS) {
        const char *options = m == METHODS ? "maxit=100"
                                           : text("maxit=100 method=%s prec=%s", method_names[m],
                                                  m % 2 ? "auto" : "none");
        set_case(options);
        struct outcome outcome = solve_once(f, a, KR_DOUBLE, source, NULL, options);
        assert_true(outcome.status > KR_OK);
        assert_string_equal(expect_unsolved(outcome, outcome.status, "nullspace=constant").tried,
                            "");
    }
    destroy_all(&a, &source);
}

/* Two separate grids whose rows sum to zero. With wind, their left null space is another. */
static struct reference two_islands(kr_type type, double wind)
{
    struct reference grid = grid_system(4, type, wind, 0);
    struct reference a = reference_create(2 * grid.rows, 2 * grid.rows);
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j < a.rows; j++)
            if (i != j && i / grid.rows == j / grid.rows &&
                reference_has(grid, i % grid.rows, j % grid.rows)) {
                double complex value = reference_at(grid, i % grid.rows, j % grid.rows);
                reference_set(a, i, j, value);
                reference_set(a, i, i, reference_at(a, i, i) - value);
            }
    reference_destroy(&grid);
    return a;
}

static void takes_given_null_vectors(void **state)
{
    const struct fixture *f = use(state);
    for (int t = 0; t < 4; t++) {
        kr_type type = scalar_types[t];
        struct reference a = two_islands(type, t == 0 ? 0 : 0.5);
        struct reference null = reference_create(a.rows, 2);
        struct reference wanted = reference_create(a.rows, 1);
        for (int i = 0; i < a.rows; i++) {
            reference_set(null, i, 0, t < 2 ? 3 : 3 * I);
            reference_set(null, i, 1, 2 * i < a.rows);
            reference_set(wanted, i, 0, i % 16 - 7.5);
        }
        struct reference b = product_of(a, wanted);
        kr_system system = {to_matrix(f, a, type, NULL), .nullspace = to_vectors(f, null, type)};
        struct outcome outcome =
            solve_system(f, system, type, KR_PLAIN, b, t == 3 ? "method=bicg" : "");
        assert_string_equal(outcome.message, "");
        assert_at_most(reference_distance(outcome.x, wanted), 100 * accepted_residual(type));
        assert_at_most(outcome.result.inconsistency, 10 * accepted_residual(type));
        kr_array_destroy(f->context, &system.nullspace);
        kr_matrix_destroy(system.matrix);
        destroy_all(&a, &null, &wanted, &b, &outcome.x);
    }
}

static void refuses_a_false_null_space(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = chain_system(4, 2, 2);
    struct reference null = reference_from(4, 2, (double[]){1, 2, 1, 2, 1, 2, 1, 2});
    kr_system system = {to_matrix(f, a, KR_DOUBLE, NULL),
                        .nullspace = to_vectors(f, null, KR_DOUBLE)};
    kr_solver *solver = NULL;
    assert_refused(f, kr_solver_create(system.matrix, "nullspace=constant", &solver),
                   KR_ERROR_ARGUMENT, "is not a null vector");
    assert_refused(f, kr_solver_create_for(&system, "", &solver), KR_ERROR_ARGUMENT,
                   "column 2 of nullspace, counting from 1, is zero or depends");
    assert_refused(f, kr_solver_create_for(&system, "nullspace=constant", &solver), KR_ERROR_OPTION,
                   "has null vectors");
    system.nullspace.type = KR_FLOAT;
    assert_refused(f, kr_solver_create_for(&system, "", &solver), KR_ERROR_ARGUMENT,
                   "nullspace is of type float");
    kr_array_destroy(f->context, &system.nullspace);
    kr_matrix_destroy(system.matrix);
    destroy_all(&a, &null);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(solves_with_the_transpose),
        ON_BOTH_BACKENDS(gives_each_column_its_result),
        ON_BOTH_BACKENDS(refreshes_by_itself),
        ON_BOTH_BACKENDS(follows_values_that_change_the_plan),
        ON_BOTH_BACKENDS(keeps_the_old_preconditioner_when_asked),
        ON_BOTH_BACKENDS(keeps_an_inner_solver_on_new_storage),
        ON_BOTH_BACKENDS(recovers_from_a_failed_refresh),
        ON_BOTH_BACKENDS(solves_a_pure_neumann_problem),
        ON_BOTH_BACKENDS(points_at_an_undeclared_null_space),
        ON_BOTH_BACKENDS(takes_given_null_vectors),
        ON_BOTH_BACKENDS(refuses_a_false_null_space),
    };
    return RUN_SUITE(tests, argc, argv);
}
