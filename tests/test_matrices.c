/* The application matrices of the outside data, solved with no options and by incomplete
 * factorizations. */
#include "tests/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const settings[] = {
    "method=cg prec=ic",
    "method=bicgstab prec=ilu",
    "method=bicgstab prec=ilu prec.fill=1",
    "method=bicgstab prec=ilut",
    "method=gmres method.restart=100 prec=ilut prec.drop=1e-7 prec.keep=200",
};

enum { IC, ILU0, ILU1, ILUT, STRONG_ILUT, NO_SETTING };

static const struct {
    const char *file;
    int setting;
} matrices[] = {
    {"1138_bus.mtx", IC},
    {"add20.mtx", ILU0},
    {"add32.mtx", ILU0},
    {"aft01.mtx", IC},
    {"bcsstk14.mtx", IC},
    {"bcsstk16.mtx", IC},
    {"bcsstk24.rsa", IC},
    {"bcsstk25.mtx", IC},
    {"big.mtx", ILUT},
    {"cage9.mtx", ILU0},
    {"cavity14.mtx", ILU1},
    {"cvxbqp1.mtx", IC},
    {"e05r0000.mtx", ILU0},
    {"e05r0500.mtx", ILU1},
    {"epb1.mtx", ILU0},
    {"ex14.rua", STRONG_ILUT},
    {"ex40.mtx", ILU1},
    {"flowmeter0.mtx", IC},
    {"gemat11.mtx", ILUT},
    {"goodwin.mtx", STRONG_ILUT},
    {"gr_30_30.mtx", IC},
    {"jnlbrng1.mtx", IC},
    {"memplus.mtx", ILUT},
    {"mhd3200b.mtx", IC},
    {"msc01050.mtx", ILUT},
    {"nos3.mtx", IC},
    {"orsirr_1.mtx", ILU0},
    {"orsreg_1.mtx", ILU0},
    {"qc324.cua", ILU0},
    {"rajat19.mtx", ILU1},
    {"s3rmt3m3.mtx", IC},
    {"sherman3.rua", ILU0},
    {"sherman5.rua", ILU0},
    {"stokes64.mtx", ILU1},
    {"tuma1.mtx", ILU1},
    {"utm300.rua", ILUT},
    {"utm5940.mtx", ILU0},
    {"west0479.mtx", ILUT},
    {"west0989.mtx", ILUT},
    {"young1c.mtx", ILU0},
    {"fidap007.mtx", NO_SETTING},
    {"mhd1280a.rb", NO_SETTING},
};

enum { MATRICES = sizeof matrices / sizeof *matrices };
_Static_assert(MATRICES == 42, "the collection has 42 matrices");

/* Under a slow wrapper, a sample. */
static size_t stride(void)
{
    return getenv("KRAIT_TEST_BRIEF") ? 6 : 1;
}

/* An element of A x, by a plain loop over the arrays that were read. */
static double complex row_times(const kr_problem *p, int64_t row, const double complex *whole_x)
{
    const int64_t *start = p->row_start.data;
    double complex sum = 0;
    for (int64_t k = start[row]; k < start[row + 1]; k++)
        sum += array_at(p->value, k, 0) * whole_x[((const int32_t *)p->column.data)[k]];
    return sum;
}

/* Solves for this b or, if it has no columns, for a manufactured one. */
static void solve_problem(const struct fixture *f, const kr_problem *p, kr_array given_b,
                          const char *options)
{
    kr_matrix *matrix = NULL;
    kr_solver *solver = NULL;
    kr_layout_info rows = kr_layout_describe(p->rows);
    kr_array b = host_array(f, p->value.type, rows.local_size, 1);
    kr_array x = host_array(f, p->value.type, rows.local_size, 1);
    double complex *whole_x = calloc((size_t)rows.global_size, sizeof *whole_x);
    assert_non_null(whole_x);
    for (int64_t i = 0; i < rows.global_size; i++)
        whole_x[i] = 1 + (double)(i % 7) / 7;
    for (int64_t i = 0; i < b.rows; i++)
        array_set(b, i, 0, given_b.columns ? array_at(given_b, i, 0) : row_times(p, i, whole_x));

    assert_ok(
        f, kr_matrix_from_csr(p->rows, p->columns, p->row_start, p->column, p->value, "", &matrix));
    assert_ok(f, kr_solver_create(matrix, options, &solver));
    assert_ok(f, kr_solve(solver, b, x, NULL));
    memset(whole_x, 0, (size_t)rows.global_size * sizeof *whole_x);
    for (int64_t i = 0; i < x.rows; i++)
        whole_x[rows.first + i] = array_at(x, i, 0);
    MPI_Allreduce(MPI_IN_PLACE, whole_x, 2 * (int)rows.global_size, MPI_DOUBLE, MPI_SUM,
                  MPI_COMM_WORLD);
    double squares[2] = {0, 0};
    for (int64_t i = 0; i < b.rows; i++) {
        squares[0] += pow(cabs(array_at(b, i, 0) - row_times(p, i, whole_x)), 2);
        squares[1] += pow(cabs(array_at(b, i, 0)), 2);
    }
    MPI_Allreduce(MPI_IN_PLACE, squares, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    assert_at_most(sqrt(squares[0] / squares[1]), 1.01e-8);
    free(whole_x);
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    kr_array_destroy(f->context, &x);
    kr_array_destroy(f->context, &b);
}

static kr_problem load(const struct fixture *f, const char *file, const char *options)
{
    kr_problem p;
    set_case(text("%s %s", file, options));
    assert_ok(
        f, kr_problem_load(f->context, data_path(text("matrices/%s.gz", file)), "backend=cpu", &p));
    return p;
}

/* On several ranks the factors would be those of other matrices, the ranks' blocks. */
static void five_settings_solve_forty_matrices(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    for (size_t i = 0; i < MATRICES && matrices[i].setting != NO_SETTING; i += stride()) {
        kr_problem p = load(f, matrices[i].file, settings[matrices[i].setting]);
        solve_problem(f, &p, (kr_array){0}, settings[matrices[i].setting]);
        kr_problem_destroy(&p);
    }
}

/* A right-hand side is inside the file, or beside it. */
static void the_defaults_solve_every_matrix(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks % 2 == 0)
        skip();
    for (size_t i = 0; i < MATRICES; i += stride()) {
        const char *file = matrices[i].file;
        kr_problem p = load(f, file, "");
        solve_problem(f, &p, (kr_array){0}, "");
        const char *beside =
            text("%s/%.*s_b.mtx.gz", data_path("matrices"), (int)strcspn(file, "."), file);
        if (access(beside, R_OK) == 0)
            assert_ok(f, kr_vector_load(p.rows, beside, &p.rhs));
        if (p.rhs.columns > 0)
            solve_problem(f, &p, p.rhs, "");
        kr_problem_destroy(&p);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(five_settings_solve_forty_matrices),
                                       ON_BOTH_BACKENDS(the_defaults_solve_every_matrix)};
    return RUN_SUITE(tests, argc, argv);
}
