/* Options, refused arguments, and what a solver tells about itself. */
#include "tests/scratch.h"
#include "tests/systems.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static kr_matrix *small_matrix(const struct fixture *f, int size)
{
    struct reference a = chain_system(size, 4, 4);
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, NULL);
    reference_destroy(&a);
    return matrix;
}

static void assert_contains(const char *whole, const char *part)
{
    set_case(text("\"%s\" in \"%.900s\"", part, whole));
    assert_at_most(strstr(whole, part) == NULL, 0);
}

static void refuses_bad_options(void **state)
{
    const struct fixture *f = use(state);
    static const char *const cases[][2] = {
        {"rtoll=1e-6",
         "'rtoll' is unknown or does not apply here; the nearest that does is 'rtol'"},
        {"prec.fill=1", "the nearest that does is 'prec'. Give prec= too, with a choice that has"},
        {"method=gmres method.restrat=5", "the nearest that does is 'method.restart'"},
        {"method=cg method.restart=5", "'method.restart' is unknown or does not apply"},
        {"method.restart=5", "'method.restart' is unknown or does not apply"},
        {"format=csr", "'format' is unknown or does not apply"},
        {"method=qmr", "option method=qmr: the value must be auto|cg|fcg|"},
        {"rtol=2", "the value must be auto|1e-100..1"},
        {"rtol=nan", "option rtol=nan"},
        {"rtol=1e-6x", "option rtol=1e-6x"},
        {"maxit=-1", "a whole number, 0..1000000000"},
        {"maxit=1.5", "a whole number"},
        {"method=gmres method.restart=501", "1..500"},
        {"rtol = 1e-6", "'rtol' is not of the form key=value"},
        {"rtol=", "not of the form key=value"},
        {"method=bicg prec=solver", "prec=solver has no transpose"},
    };
    kr_matrix *matrix = small_matrix(f, 3);
    kr_solver *solver = NULL;
    for (int i = 0; i < LENGTH(cases); i++) {
        set_case(cases[i][0]);
        assert_refused(f, kr_solver_create(matrix, cases[i][0], &solver), KR_ERROR_OPTION,
                       cases[i][1]);
        assert_null(solver);
    }
    assert_refused(f, kr_solver_create(matrix, text("dump=%0600d", 1), &solver), KR_ERROR_OPTION,
                   "up to 511 characters");
    assert_ok(f, kr_solver_create(matrix, " rtol=1e-3\tmethod=gmres\nmethod=cg ", &solver));
    assert_contains(kr_solver_describe(solver), " method=cg ");
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
}

static void refuses_options_that_differ_between_ranks(void **state)
{
    const struct fixture *f = use(state);
    static const char *const cases[][3] = {
        {"rtol=1e-6", "", "option rtol differs between ranks"},
        {"method=gmres", "method=cg", "option method differs"},
        {"prec=schwarz", "prec=jacobi", "option prec differs"},
        {"method=gcr method.restart=9", "method=gcr", "option method.restart differs"},
        {"dump=a", "dump=b", "option dump differs"},
        {"", "rtoll=1", "'rtoll' is unknown"}};
    if (f->ranks == 1)
        skip();
    kr_matrix *matrix = small_matrix(f, 3);
    kr_solver *solver = NULL;
    for (int i = 0; i < LENGTH(cases); i++)
        assert_refused(f, kr_solver_create(matrix, cases[i][f->rank > 0], &solver), KR_ERROR_OPTION,
                       cases[i][2]);
    assert_ok(f, kr_solver_create(matrix, f->rank ? "rtol=0.001" : "rtol=1e-3", &solver));
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
}

static kr_status create_under(const char *environment, kr_matrix *matrix, kr_solver **solver)
{
    setenv("KRAIT_OPTIONS", environment, 1);
    kr_status status = kr_solver_create(matrix, "method=cg maxit=7", solver);
    unsetenv("KRAIT_OPTIONS");
    return status;
}

static void lets_the_environment_override(void **state)
{
    const struct fixture *f = use(state);
    kr_matrix *matrix = small_matrix(f, 3);
    kr_solver *solver = NULL;
    assert_refused(f, create_under("metod=gmres", matrix, &solver), KR_ERROR_OPTION,
                   "'metod' in KRAIT_OPTIONS is unknown");
    assert_refused(f, create_under("maxit=x", matrix, &solver), KR_ERROR_OPTION,
                   "maxit=x in KRAIT_OPTIONS");
    assert_refused(f, create_under("guess=given", matrix, &solver), KR_ERROR_OPTION,
                   "'guess' in KRAIT_OPTIONS");
    assert_ok(f,
              create_under("method=gmres method.restart=9 format=csr threads=1", matrix, &solver));
    assert_contains(kr_solver_describe(solver), " method=gmres ");
    assert_contains(kr_solver_describe(solver), " maxit=7 ");
    assert_contains(kr_solver_describe(solver), " method.restart=9");
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
}

static void takes_every_default_that_it_lists(void **state)
{
    const struct fixture *f = use(state);
    kr_matrix *matrix = small_matrix(f, 3);
    kr_option_info info;
    int count = 0;
    for (int i = 0; kr_option_describe(i, &info); i++) {
        if (strcmp(info.scope, "solver") != 0 || (count++ > 8 && f->ranks > 1))
            continue;
        kr_solver *solver = NULL;
        set_case(info.key);
        assert_ok(f, kr_solver_create(
                         matrix, text("%s %s=%s", info.applies_to, info.key, info.default_value),
                         &solver));
        kr_solver_destroy(solver);
    }
    assert_true(count > 20);
    kr_matrix_destroy(matrix);
}

static int never_called(void *user, kr_operation op, kr_array x, kr_array z)
{
    (void)user, (void)op, (void)x, (void)z;
    fail();
    return 1;
}

static void refuses_a_system_that_makes_no_sense(void **state)
{
    const struct fixture *f = use(state);
    struct reference wide = reference_random(3, 4, 1, KR_DOUBLE, 1);
    kr_matrix *A = small_matrix(f, 3);
    kr_matrix *larger = small_matrix(f, 9);
    kr_matrix *oblong = to_matrix(f, wide, KR_DOUBLE, NULL);
    kr_layout *rows = test_layout(f, 3);
    const struct {
        kr_system system;
        const char *options, *words;
    } cases[] = {
        {{.matrix = oblong}, NULL, "needs a square matrix"},
        {{.rows = rows}, NULL, "either a matrix or a multiply callback"},
        {{A, .multiply = never_called}, NULL, "either a matrix or a multiply callback"},
        {{A, .prec_matrix = larger}, NULL, "prec_matrix must have the matrix's"},
        {{A, .prec_matrix = A, .precondition = never_called}, NULL, "give one"},
        {{NULL, never_called, rows, .type = KR_INT32}, NULL, "not a scalar type"},
        {{A, .precondition = never_called}, "prec=ilu", "has a precondition callback"},
        {{NULL, never_called, rows, .type = KR_DOUBLE},
         "prec=jacobi",
         "give the system a prec_matrix"},
        {{NULL, never_called, rows, .type = KR_DOUBLE}, "dump=x", "needs a stored matrix"},
    };
    kr_solver *solver = NULL;
    for (int i = 0; i < LENGTH(cases); i++)
        assert_refused(f, kr_solver_create_for(&cases[i].system, cases[i].options, &solver),
                       cases[i].options ? KR_ERROR_OPTION : KR_ERROR_ARGUMENT, cases[i].words);
    if (f->ranks > 1)
        assert_refused(
            f,
            kr_solver_create_for(&(kr_system){A, .precondition = f->rank ? never_called : NULL},
                                 NULL, &solver),
            KR_ERROR_ARGUMENT, "differ between ranks");
    assert_refused(f, kr_solver_create(A, NULL, NULL), KR_ERROR_ARGUMENT, "solver is NULL");
    assert_int_equal(kr_solver_create(NULL, NULL, &solver), KR_ERROR_ARGUMENT);
    assert_int_equal(kr_solver_create_for(NULL, NULL, &solver), KR_ERROR_ARGUMENT);
    assert_int_equal(kr_solver_refresh(NULL), KR_ERROR_ARGUMENT);
    assert_string_equal(kr_solver_describe(NULL), "");
    kr_layout_destroy(rows);
    kr_matrix_destroy(oblong);
    kr_matrix_destroy(larger);
    kr_matrix_destroy(A);
    reference_destroy(&wide);
}

static void refuses_bad_vectors(void **state)
{
    const struct fixture *f = use(state);
    kr_matrix *matrix = small_matrix(f, 8);
    int64_t n = kr_matrix_describe(matrix).local_rows;
    bool last = f->rank == f->ranks - 1;
    double b[18] = {1};
    double x[18];
    float single[8];
    kr_solver *solver = NULL;
    kr_result result;
    assert_ok(f, kr_solver_create(matrix, NULL, &solver));
    assert_refused(f, kr_solve(solver, kr_view(b, n + last), kr_view(x, n), &result),
                   KR_ERROR_ARGUMENT, "the matrix's local row count is");
    assert_int_equal(result.status, KR_ERROR_ARGUMENT);
    assert_refused(f, kr_solve(solver, kr_view(b, n), kr_view(single, n), NULL), KR_ERROR_ARGUMENT,
                   "x is of type float");
    assert_refused(f, kr_solve(solver, kr_view(b, n), kr_view(b, n), NULL), KR_ERROR_ARGUMENT,
                   "b and x overlap");
    assert_refused(f,
                   kr_solve_transposed(solver, (kr_operation)3, kr_view(b, n), kr_view(x, n), NULL),
                   KR_ERROR_ARGUMENT, "op is not");
    if (f->ranks > 1)
        assert_refused(f,
                       kr_solve(solver, kr_view_columns(b, n, 1 + last, 9),
                                kr_view_columns(x, n, 1 + last, 9), NULL),
                       KR_ERROR_ARGUMENT, "differs between ranks");
    assert_int_equal(kr_solve(NULL, kr_view(b, n), kr_view(x, n), NULL), KR_ERROR_ARGUMENT);
    assert_ok(f, kr_solve(solver, kr_view_columns(b, n, 0, 9), kr_view_columns(x, n, 0, 9), NULL));
    assert_ok(f, kr_solve(solver, kr_view(b, n), kr_view(x, n), NULL));
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
}

static void names_a_zero_pivot_that_defaults_get_round(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = reference_from(3, 3, (double[]){2, 0, 1, 0, 2, 1, 1, 1, 0});
    struct reference b = vector_of(3, (double[]){3, 3, 2});
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, NULL);
    kr_solver *solver = NULL;
    assert_refused(f, kr_solver_create(matrix, "prec=jacobi", &solver), KR_ERROR_PIVOT, "in row 3");
    expect_solution(solve_once(f, a, KR_DOUBLE, b, NULL, ""), (double[]){1, 1, 1}, 1e-7);
    kr_matrix_destroy(matrix);
    destroy_all(&a, &b);
}

/* ---- Diagnostics ---- */

static void describes_itself_with_options_that_it_takes(void **state)
{
    const struct fixture *f = use(state);
    kr_matrix *matrix = small_matrix(f, 5);
    kr_solver *solver = NULL;
    kr_solver *other = NULL;
    assert_ok(f, kr_solver_create(matrix, "prec=schwarz prec.local=ssor", &solver));
    assert_refused(f, kr_solver_create(matrix, "x=1", &other), KR_ERROR_OPTION, "'x'");
    const char *description = kr_solver_describe(solver);
    assert_contains(kr_error(f->context), "'x' is unknown");
    static const char *const parts[] = {
        "5 rows of double", "13 entries",       "solver: cg with schwarz",
        " rtol=1e-08 ",     " prec.local=ssor", "in reserve: bicgstab",
        "workspace"};
    for (int i = 0; i < LENGTH(parts); i++)
        assert_contains(description, parts[i]);
    const char *line = strstr(description, "options:") + strlen("options:");
    char *options = strndup(line, strcspn(line, "\n"));
    assert_ok(f, kr_solver_create(matrix, options, &other));
    assert_contains(kr_solver_describe(other), options);
    free(options);
    kr_solver_destroy(other);
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
}

static void traces_each_call(void **state)
{
    const struct fixture *f = use(state);
    const char *path = text("%s.%d", scratch_path("trace"), f->rank);
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    int saved = dup(STDERR_FILENO);
    dup2(file, STDERR_FILENO);
    kr_context *context = NULL;
    kr_layout *layout = NULL;
    kr_context_create(MPI_COMM_WORLD, "trace=on", &context);
    kr_synchronize(context);
    kr_layout_contiguous(context, -1, &layout);
    kr_context_destroy(context);
    kr_synchronize(f->context);
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(file);
    const char *trace = file_contents(path);
    unlink(path);
    const char *first =
        text("krait[%d]: kr_synchronize begins\nkrait[%d]: kr_synchronize took ", f->rank, f->rank);
    assert_ptr_equal(strstr(trace, first), trace);
    assert_contains(trace, " ms: ok\n");
    assert_contains(strstr(trace, "kr_layout_contiguous took"), "-1");
    assert_null(strstr(strstr(trace, "kr_layout_contiguous"), "kr_synchronize"));
}

static struct reference read_back(const struct fixture *f, kr_layout *rows, const char *name)
{
    kr_array vector;
    assert_ok(f, kr_vector_load(rows, scratch_path(name), &vector));
    struct reference whole = from_vectors(f, vector);
    kr_array_destroy(f->context, &vector);
    return whole;
}

static void dumps_each_system(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = reference_from(2, 2, (double[]){3, 0.5, 0, 7});
    struct reference b = vector_of(2, (double[]){0.1, 1.0 / 3});
    struct reference guess = vector_of(2, (double[]){5, 6});
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, NULL);
    kr_layout *rows = test_layout(f, 2);
    kr_solver *solver = NULL;
    assert_ok(f, kr_solver_create(
                     matrix,
                     text("dump=%s guess=given method=gcr method.restart=3", scratch_path("step")),
                     &solver));
    struct outcome first = solve_by(f, solver, KR_DOUBLE, KR_PLAIN, b, &b);
    struct outcome second = solve_by(f, solver, KR_DOUBLE, KR_TRANSPOSE, b, &guess);
    assert_contains(file_contents(scratch_path("step1.sh")),
                    "krait solve step1.mtx --rhs=step1.b.mtx --guess=step1.guess.mtx ");
    assert_contains(file_contents(scratch_path("step2.sh")), " --method.restart=3\n");
    assert_contains(file_contents(scratch_path("step1.mtx")), "\n1 2 0.5");
    assert_contains(file_contents(scratch_path("step2.mtx")), "\n2 1 0.5");
    struct reference dumped_b = read_back(f, rows, "step2.b.mtx");
    struct reference dumped_guess = read_back(f, rows, "step2.guess.mtx");
    assert_at_most(reference_distance(dumped_b, b) + reference_distance(dumped_guess, guess), 0);
    kr_solver_destroy(solver);
    assert_ok(f, kr_solver_create(matrix, text("dump=%s", scratch_path("missing/step")), &solver));
    expect_unsolved(solve_by(f, solver, KR_DOUBLE, KR_PLAIN, b, &b), KR_ERROR_FILE,
                    "missing/step1.mtx");
    kr_solver_destroy(solver);
    kr_layout_destroy(rows);
    kr_matrix_destroy(matrix);
    destroy_all(&a, &b, &guess, &first.x, &second.x, &dumped_b, &dumped_guess);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_CPU(refuses_bad_options),
        ON_CPU(refuses_options_that_differ_between_ranks),
        ON_CPU(lets_the_environment_override),
        ON_BOTH_BACKENDS(takes_every_default_that_it_lists),
        ON_BOTH_BACKENDS(refuses_a_system_that_makes_no_sense),
        ON_BOTH_BACKENDS(refuses_bad_vectors),
        ON_BOTH_BACKENDS(names_a_zero_pivot_that_defaults_get_round),
        ON_BOTH_BACKENDS(describes_itself_with_options_that_it_takes),
        ON_CPU(traces_each_call),
        ON_BOTH_BACKENDS(dumps_each_system),
    };
    return RUN_SUITE(tests, argc, argv);
}
