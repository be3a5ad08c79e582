#include "tests/systems.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const char *const method_names[METHODS] = {"cg",       "fcg",       "pipecg", "minres",
                                           "bicgstab", "bicgstabl", "bicg",   "cgs",
                                           "gmres",    "fgmres",    "gcr",    "richardson"};

struct reference grid_system(int side, kr_type type, double wind, double shift)
{
    double twist = type == KR_FLOAT || type == KR_DOUBLE ? 0 : 0.25;
    struct reference a = reference_create(side * side, side * side);
    for (int i = 0; i < a.rows; i++) {
        reference_set(a, i, i, 4.25 + 0.5 * (i % 5) + shift + I * twist * wind);
        if (i % side > 0) {
            reference_set(a, i, i - 1, -1 - wind + I * twist);
            reference_set(a, i - 1, i, -1 + wind - I * twist);
        }
        if (i >= side) {
            reference_set(a, i, i - side, -1);
            reference_set(a, i - side, i, -1);
        }
    }
    return a;
}

struct reference chain_system(int size, double diagonal, double ends)
{
    struct reference a = reference_create(size, size);
    for (int i = 0; i < size; i++) {
        reference_set(a, i, i, i == 0 || i == size - 1 ? ends : diagonal);
        if (i > 0) {
            reference_set(a, i, i - 1, -1);
            reference_set(a, i - 1, i, -1);
        }
    }
    return a;
}

struct reference vector_of(int size, const double *values)
{
    struct reference x = reference_create(size, 1);
    for (int i = 0; i < size; i++)
        reference_set(x, i, 0, values[i]);
    return x;
}

struct reference constant_vector(int size, double value)
{
    struct reference x = reference_create(size, 1);
    for (int i = 0; i < size; i++)
        reference_set(x, i, 0, value);
    return x;
}

struct reference scaled_copy(struct reference a, double factor)
{
    struct reference copy = reference_op(a, KR_PLAIN);
    for (int k = 0; k < a.rows * a.columns; k++)
        copy.value[k] *= factor;
    return copy;
}

struct reference product_of(struct reference a, struct reference x)
{
    return reference_multiply(1, a, x, 0, x);
}

double true_residual(struct reference a, struct reference b, struct reference x)
{
    struct reference r = reference_multiply(-1, a, x, 1, b);
    double norms[2][2] = {{0}};
    for (int i = 0; i < a.rows; i++) {
        double d = 0;
        for (int j = 0; j < a.columns; j++)
            d = reference_has(a, i, j) ? fmax(d, cabs(reference_at(a, i, j))) : d;
        double divisors[2] = {1, d > 0 ? d : 1};
        for (int k = 0; k < 2; k++) {
            norms[k][0] = hypot(norms[k][0], cabs(reference_at(r, i, 0)) / divisors[k]);
            norms[k][1] = hypot(norms[k][1], cabs(reference_at(b, i, 0)) / divisors[k]);
        }
    }
    reference_destroy(&r);
    double plain = norms[0][0] / norms[0][1];
    return isnan(plain) ? plain : fmax(plain, norms[1][0] / norms[1][1]);
}

bool is_single(kr_type type)
{
    return type == KR_FLOAT || type == KR_COMPLEX_FLOAT;
}

double accepted_residual(kr_type type)
{
    return is_single(type) ? 1.1e-4 : 1.0001e-8;
}

struct outcome solve_by(const struct fixture *f, kr_solver *solver, kr_type type, kr_operation op,
                        struct reference b, const struct reference *guess)
{
    static char message[1024];
    static char tried[1024];
    struct reference unset = constant_vector(b.rows, NAN);
    kr_array bs = to_vectors(f, b, type);
    kr_array xs = to_vectors(f, guess ? *guess : unset, type);
    struct outcome outcome = {.message = message};
    outcome.status = op == KR_PLAIN ? kr_solve(solver, bs, xs, &outcome.result)
                                    : kr_solve_transposed(solver, op, bs, xs, &outcome.result);
    assert_int_equal(outcome.result.status, outcome.status);
    check_status(f, outcome.status, outcome.status, "", __FILE__, __LINE__);
    snprintf(message, sizeof message, "%s", kr_error(f->context));
    snprintf(tried, sizeof tried, "%s", outcome.result.tried);
    outcome.result.tried = tried;
    outcome.x = from_vectors(f, xs);
    kr_array_destroy(f->context, &xs);
    kr_array_destroy(f->context, &bs);
    reference_destroy(&unset);
    return outcome;
}

struct outcome solve_once(const struct fixture *f, struct reference a, kr_type type,
                          struct reference b, const struct reference *guess, const char *options)
{
    kr_matrix *matrix = to_matrix(f, a, type, NULL);
    kr_solver *solver = NULL;
    assert_ok(
        f, kr_solver_create(matrix, text("%s%s", options, guess ? " guess=given" : ""), &solver));
    kr_matrix_destroy(matrix);
    struct outcome outcome = solve_by(f, solver, type, KR_PLAIN, b, guess);
    kr_solver_destroy(solver);
    return outcome;
}

struct outcome solve_system(const struct fixture *f, kr_system system, kr_type type,
                            kr_operation op, struct reference b, const char *options)
{
    kr_solver *solver = NULL;
    set_case(options);
    assert_ok(f, kr_solver_create_for(&system, options, &solver));
    struct outcome outcome = solve_by(f, solver, type, op, b, NULL);
    kr_solver_destroy(solver);
    return outcome;
}

static void expect_status(struct outcome outcome, kr_status status, const char *words)
{
    bool wrong = outcome.status != status || !strstr(outcome.message, words);
    if (wrong)
        print_error("wanted '%s' with \"%s\", got '%s': %s\n", kr_status_name(status), words,
                    kr_status_name(outcome.status), outcome.message);
    assert_at_most(wrong, 0);
}

kr_result expect_solved(struct reference a, kr_type type, struct reference b,
                        struct outcome outcome)
{
    expect_status(outcome, KR_OK, "");
    double residual = true_residual(a, b, outcome.x);
    double reported = fmax(outcome.result.residual, outcome.result.weighted_residual);
    assert_at_most(residual, accepted_residual(type));
    assert_at_most(fabs(reported - residual), 0.1 * accepted_residual(type));
    reference_destroy(&outcome.x);
    return outcome.result;
}

kr_result expect_solution(struct outcome outcome, const double *wanted, double error)
{
    expect_status(outcome, KR_OK, "");
    struct reference x = vector_of(outcome.x.rows, wanted);
    assert_at_most(reference_distance(outcome.x, x), error);
    reference_destroy(&x);
    reference_destroy(&outcome.x);
    return outcome.result;
}

kr_result expect_unsolved(struct outcome outcome, kr_status status, const char *words)
{
    expect_status(outcome, status, words);
    assert_int_not_equal(status, KR_OK);
    for (int i = 0; i < outcome.x.rows; i++)
        assert_at_most(cabs(reference_at(outcome.x, i, 0)), DBL_MAX);
    reference_destroy(&outcome.x);
    return outcome.result;
}

void destroy_references(struct reference **references)
{
    for (; *references; references++)
        reference_destroy(*references);
}

kr_result solve_source(const struct fixture *f, const char *source, const char *options,
                       double *error)
{
    kr_problem p;
    kr_matrix *matrix = NULL;
    kr_solver *solver = NULL;
    kr_result result;
    set_case(text("%s %s", source, options));
    assert_ok(f, kr_problem_load(f->context, source, NULL, &p));
    assert_ok(f,
              kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value, NULL, &matrix));
    kr_layout_info rows = kr_layout_describe(p.rows);
    kr_array known = host_array(f, KR_DOUBLE, rows.local_size, 1);
    kr_array b = host_array(f, KR_DOUBLE, rows.local_size, 1);
    kr_array x = host_array(f, KR_DOUBLE, rows.local_size, 1);
    for (int64_t i = 0; i < rows.local_size; i++) {
        array_set(known, i, 0, 1 + (double)((rows.first + i) % 7) / 7);
        array_set(b, i, 0, 1);
    }
    if (error)
        assert_ok(f, kr_multiply(matrix, KR_PLAIN, kr_real(1), known, kr_real(0), b, b));
    assert_ok(f, kr_solver_create(matrix, options, &solver));
    kr_solve(solver, b, x, &result);
    if (error) {
        struct reference got = from_vectors(f, x);
        struct reference wanted = from_vectors(f, known);
        *error = reference_distance(got, wanted);
        destroy_all(&got, &wanted);
    }
    if (result.status == KR_PRECISION_LIMIT)
        assert_null(strstr(result.tried, "precision limit"));
    else
        assert_string_equal(result.tried, "");
    kr_solver_destroy(solver);
    kr_array_destroy(f->context, &x);
    kr_array_destroy(f->context, &b);
    kr_array_destroy(f->context, &known);
    kr_matrix_destroy(matrix);
    kr_problem_destroy(&p);
    return result;
}
