/* What the factorizations do with hard matrices: each remedy, its report, and the error without it.
 */
#include "tests/preconditioning.h"

#include <math.h>
#include <stdlib.h>

static const double tridiagonal[] = {4, -1, 0, -1, 4, -1, 0, -1, 4};

/* All rows on the last rank or, with `split`, that many on the first. */
static kr_matrix *small_matrix(const struct fixture *f, int size, const double *values, int split)
{
    enum { MOST = 4 };
    split = f->ranks > 1 ? split : 0;
    int first = f->rank == 0 ? 0 : split;
    int rows = f->rank == f->ranks - 1 ? size - split : f->rank == 0 ? split : 0;
    int start[MOST + 1] = {0};
    int column[MOST * MOST];
    double value[MOST * MOST];
    int entries = 0;
    for (int i = 0; i < rows; start[++i] = entries) {
        for (int j = 0; j < size; j++) {
            column[entries] = j;
            value[entries] = values[(first + i) * size + j];
            entries += value[entries] != 0;
        }
    }
    kr_layout *layout = NULL;
    kr_matrix *matrix = NULL;
    assert_ok(f, kr_layout_contiguous(f->context, rows, &layout));
    assert_ok(f,
              kr_matrix_from_csr(layout, layout, kr_view(start, rows + 1), kr_view(column, entries),
                                 kr_view(value, entries), "", &matrix));
    kr_layout_destroy(layout);
    return matrix;
}

/* Solves for the x whose element i is 1 + slope i, and returns the iterations. */
static int assert_solves(const struct fixture *f, kr_matrix *matrix, const char *options,
                         double slope)
{
    int64_t rows = matrix->rows->local_size;
    double wanted[4];
    double b[4];
    double x[4];
    for (int i = 0; i < rows; i++)
        wanted[i] = 1 + slope * (double)(matrix->rows->first + i);
    kr_solver *solver = NULL;
    kr_result result;
    set_case(options);
    assert_ok(f, kr_multiply(matrix, KR_PLAIN, kr_real(1), kr_view(wanted, rows), kr_real(0),
                             kr_view(b, rows), kr_view(b, rows)));
    assert_ok(f, kr_solver_create(matrix, options, &solver));
    assert_ok(f, kr_solve(solver, kr_view(b, rows), kr_view(x, rows), &result));
    for (int i = 0; i < rows; i++)
        assert_at_most(fabs(x[i] - wanted[i]), 1e-6);
    kr_solver_destroy(solver);
    return result.iterations;
}

static void assert_pivot_refused(const struct fixture *f, kr_matrix *matrix, const char *options,
                                 const char *words)
{
    kr_solver *solver = NULL;
    set_case(options);
    assert_refused(f, kr_solver_create(matrix, options, &solver), KR_ERROR_PIVOT, words);
    assert_null(solver);
}

static bool reports(const struct fixture *f, kr_matrix *matrix, const struct preconditioner *kind,
                    const char *words)
{
    begin_call(f->context);
    struct subject subject = {matrix, .prec = prec_create((struct prec_input){matrix, .scale = 1},
                                                          prec_choose(kind, NULL))};
    assert_ok(f, end_call(f->context));
    bool found = subject_reports(&subject, words);
    operator_destroy(subject.prec);
    return found;
}

static void inserts_a_missing_diagonal(void **state)
{
    const struct fixture *f = use(state);
    kr_matrix *matrix = small_matrix(f, 3, (double[]){2, 0, 1, 0, 2, 1, 1, 1, 0}, 0);
    assert_int_equal(assert_solves(f, matrix, "prec=ilu", 0), 1);
    assert_true(reports(f, matrix, &ilu_preconditioner, "diagonal entries inserted: 1"));
    assert_pivot_refused(f, matrix, "prec=ilu prec.remedies=off", "stored in row 3");
    assert_pivot_refused(f, matrix, "prec=ic", "row 3");
    assert_pivot_refused(f, matrix, "prec=jacobi", "row 3");
    assert_pivot_refused(f, matrix, "prec=chebyshev", "row 3");
    kr_matrix_destroy(matrix);
}

static void shifts_a_zero_pivot(void **state)
{
    const struct fixture *f = use(state);
    kr_matrix *matrix = small_matrix(f, 3, (double[]){1, 2, 0, 2, 4, 1, 0, 1, 3}, 0);
    assert_pivot_refused(f, matrix, "prec=ilu prec.remedies=off", "zero pivot in row 2");
    assert_pivot_refused(f, matrix, "prec=ilut prec.remedies=off prec.ordering=natural", "row 2");
    assert_pivot_refused(f, matrix, "prec=ic prec.remedies=off", "row 2");
    assert_pivot_refused(f, matrix, "prec=fsai", "row 2");
    assert_solves(f, matrix, "prec=ilu", 0);
    assert_solves(f, matrix, "prec=ilut", 0);
    assert_solves(f, matrix, "", 0);
    assert_int_equal(assert_solves(f, matrix, "prec=ilu prec.block=3 prec.remedies=off", 0), 1);
    assert_int_equal(assert_solves(f, matrix, "prec=pbjacobi prec.block=3", 0), 1);
    assert_true(reports(f, matrix, &ilu_preconditioner, "tiny pivots shifted: 1"));
    kr_matrix_destroy(matrix);
}

/* Colours put row 2 last, where the other two make its pivot zero. */
static void names_the_users_row_in_any_order(void **state)
{
    const struct fixture *f = use(state);
    kr_matrix *matrix = small_matrix(f, 3, (double[]){1, 1, 0, 1, 2, 1, 0, 1, 1}, 0);
    assert_pivot_refused(f, matrix, "prec=ilu prec.remedies=off", "row 3");
    assert_pivot_refused(f, matrix, "prec=ilu prec.remedies=off prec.ordering=multicolour",
                         "row 2");
    kr_matrix_destroy(matrix);
}

static void judges_pivots_by_their_row(void **state)
{
    const struct fixture *f = use(state);
    kr_matrix *matrix =
        small_matrix(f, 3, (double[]){4, -1, 0, -1e-40, 4e-40, -1e-40, 0, -1, 4}, 0);
    assert_false(reports(f, matrix, &ilu_preconditioner, "remedy"));
    assert_int_equal(assert_solves(f, matrix, "prec=ilu", 1), 1);
    kr_matrix_destroy(matrix);
}

static void matches_a_zero_diagonal(void **state)
{
    const struct fixture *f = use(state);
    kr_matrix *matrix = small_matrix(f, 3, (double[]){0, 1e6, 1, 0, 0, 2e-5, 3, 1, 0}, 0);
    assert_true(reports(f, matrix, &ilu_preconditioner, "matched"));
    assert_int_equal(assert_solves(f, matrix, "prec=ilu", 1), 1);
    assert_solves(f, matrix, "prec=ilut", 1);
    kr_matrix_destroy(matrix);
}

/* Kershaw's matrix is positive definite, but IC(0) does not exist for it. */
static void ic_restarts_with_a_shift(void **state)
{
    const struct fixture *f = use(state);
    for (int sign = -1; sign <= 1; sign += 2) {
        double values[] = {3, -2, 0, 2, -2, 3, -2, 0, 0, -2, 3, -2, 2, 0, -2, 3};
        for (int k = 0; k < 16; k++)
            values[k] *= sign;
        kr_matrix *matrix = small_matrix(f, 4, values, 0);
        assert_pivot_refused(f, matrix, "prec=ic prec.remedies=off", "row 4");
        assert_solves(f, matrix, "method=cg prec=ic", 1);
        assert_true(reports(f, matrix, &ic_preconditioner, "raised by 0.25"));
        kr_matrix_destroy(matrix);
    }
    kr_matrix *matrix = small_matrix(f, 2, (double[]){2, 1, 1, -2}, 0);
    assert_pivot_refused(f, matrix, "prec=ic", "indefinite");
    kr_matrix_destroy(matrix);
}

static void survives_a_singular_diagonal_block(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks == 1)
        skip();
    kr_matrix *matrix =
        small_matrix(f, 4, (double[]){2, 1, 0, 0, 1, 2, 0, 1, 0, 0, 1, 1, 0, 1, 1, 1}, 2);
    const char *words = text("zero pivot in row 4 (rank %d)", f->ranks - 1);
    assert_pivot_refused(f, matrix, "prec=ilu prec.remedies=off", words);
    assert_pivot_refused(f, matrix, "prec=schwarz prec.local=ilu prec.local.remedies=off", "row 4");
    assert_solves(f, matrix, "prec=ilu", 0);
    assert_solves(f, matrix, "", 0);
    kr_matrix_destroy(matrix);
}

static void every_preconditioner_takes_empty_ranks(void **state)
{
    const struct fixture *f = use(state);
    kr_matrix *matrix = small_matrix(f, 3, tridiagonal, 2);
    for (int i = 0; preconditioner_at(i); i++)
        assert_solves(f, matrix, text("prec=%s", preconditioner_at(i)->name), 1);
    kr_matrix_destroy(matrix);
}

static void refreshes_after_new_values(void **state)
{
    const struct fixture *f = use(state);
    kr_matrix *matrix = small_matrix(f, 3, tridiagonal, 0);
    int64_t rows = matrix->rows->local_size;
    double values[] = {8, -1, -1, 8, -1, -1, 8};
    double b[][3] = {{2, 4, 10}, {6, 12, 22}};
    kr_solver *solver = NULL;
    assert_ok(f, kr_solver_create(matrix, "method=bicgstab prec=ilu", &solver));
    for (int round = 0; round < 2; round++) {
        double x[3];
        kr_result result;
        assert_ok(f, kr_solve(solver, kr_view(b[round], rows), kr_view(x, rows), &result));
        assert_int_equal(result.iterations, 1);
        for (int i = 0; i < rows; i++)
            assert_at_most(fabs(x[i] - (i + 1)), 1e-14);
        assert_ok(f, kr_matrix_set_values(matrix, kr_view(values, rows ? 7 : 0)));
    }
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
}

/* An order that puts the hub of an arrow last has exact factors. Its row is too long to rank. */
static void reorders_a_long_row(void **state)
{
    enum { SIZE = 300, HUB = 7 };
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    struct reference a = dense_identity(SIZE);
    for (int i = 0; i < SIZE; i++) {
        reference_set(a, i, HUB, 0.25);
        reference_set(a, HUB, i, i == HUB ? SIZE : 1 + i % 3);
    }
    struct reference x = reference_random(SIZE, 1, 1, KR_DOUBLE, 1);
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, "");
    kr_array bs = to_vectors(f, x, KR_DOUBLE);
    kr_array xs = to_vectors(f, x, KR_DOUBLE);
    kr_solver *solver = NULL;
    kr_result result;
    assert_ok(f,
              kr_solver_create(matrix, "method=gmres prec=ilu prec.ordering=multicolour", &solver));
    assert_ok(f, kr_solve(solver, bs, xs, &result));
    assert_int_equal(result.iterations, 1);
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    kr_array_destroy(f->context, &xs);
    kr_array_destroy(f->context, &bs);
    reference_destroy(&x);
    reference_destroy(&a);
}

/* With full fill the factors are exact, through the permutations, scalings and their transposes. */
static void matched_factors_invert_the_matrix(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    enum { SIZE = 12 };
    for (kr_type type = KR_FLOAT; type <= KR_COMPLEX_DOUBLE; type++) {
        struct reference dominant = dominant_matrix(SIZE, 0.3, type, false, 8);
        struct reference a = reference_create(SIZE, SIZE);
        for (int i = 0; i < SIZE; i++)
            reference_set(a, i, (5 * i + 1) % SIZE, 1 << i % 4);
        dense_premultiply(a, &dominant);
        struct reference inverse = reference_op(dominant, KR_PLAIN);
        struct subject subject;
        dense_invert(&inverse);
        assert_ok(f, subject_create(f, dominant, type,
                                    "prec=ilu prec.fill=12 prec.matching=on prec.ordering=rcm",
                                    &subject));
        assert_applies(f, &subject, inverse, tolerance(type));
        subject_destroy(&subject);
        reference_destroy(&inverse);
        reference_destroy(&a);
        reference_destroy(&dominant);
    }
}

/* ---- precision=auto ---- */

static kr_matrix *model(const struct fixture *f, const char *source)
{
    kr_problem p;
    kr_matrix *matrix = NULL;
    assert_ok(f, kr_problem_load(f->context, source, "", &p));
    assert_ok(f,
              kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value, "", &matrix));
    kr_problem_destroy(&p);
    return matrix;
}

/* The factors of a long chain are exact, and as ill-conditioned as it is. */
static kr_matrix *chain(const struct fixture *f, int size)
{
    int *start = calloc((size_t)size + 1, sizeof *start);
    int *column = calloc(3 * (size_t)size, sizeof *column);
    double *value = calloc(3 * (size_t)size, sizeof *value);
    int entries = 0;
    for (int i = 0; i < size; start[++i] = entries) {
        for (int j = i - (i > 0); j <= i + (i < size - 1); j++) {
            column[entries] = j;
            value[entries++] = i == j ? 2 : -1;
        }
    }
    kr_layout *layout = test_layout(f, size);
    kr_matrix *matrix = NULL;
    assert_ok(f,
              kr_matrix_from_csr(layout, layout, kr_view(start, size + 1), kr_view(column, entries),
                                 kr_view(value, entries), "", &matrix));
    kr_layout_destroy(layout);
    free(value);
    free(column);
    free(start);
    return matrix;
}

static void single_precision_is_chosen_where_it_is_safe(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    kr_matrix *matrix = model(f, "poisson27:30");
    assert_true(reports(f, matrix, &ic_preconditioner, "held in single"));
    assert_true(reports(f, matrix, &ic_preconditioner,
                        f->memory == KR_DEVICE ? "with 8 colours" : "natural"));
    kr_matrix_destroy(matrix);
    matrix = chain(f, 200000);
    assert_true(reports(f, matrix, &ic_preconditioner, "held in double"));
    assert_true(reports(f, matrix, &ic_preconditioner, "natural"));
    kr_matrix_destroy(matrix);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(inserts_a_missing_diagonal),
        ON_BOTH_BACKENDS(shifts_a_zero_pivot),
        ON_BOTH_BACKENDS(names_the_users_row_in_any_order),
        ON_BOTH_BACKENDS(judges_pivots_by_their_row),
        ON_BOTH_BACKENDS(matches_a_zero_diagonal),
        ON_BOTH_BACKENDS(ic_restarts_with_a_shift),
        ON_BOTH_BACKENDS(survives_a_singular_diagonal_block),
        ON_BOTH_BACKENDS(every_preconditioner_takes_empty_ranks),
        ON_BOTH_BACKENDS(refreshes_after_new_values),
        ON_BOTH_BACKENDS(reorders_a_long_row),
        ON_BOTH_BACKENDS(matched_factors_invert_the_matrix),
        ON_BOTH_BACKENDS(single_precision_is_chosen_where_it_is_safe)};
    return RUN_SUITE(tests, argc, argv);
}
