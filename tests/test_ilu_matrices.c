/* The application matrices of the outside data, each solved by one of five factorizations. */
#include "tests/reference.h"

#include <math.h>

static const char *const settings[] = {
    "method=cg prec=ic",
    "method=bicgstab prec=ilu",
    "method=bicgstab prec=ilu prec.fill=1",
    "method=bicgstab prec=ilut",
    "method=gmres method.restart=100 prec=ilut prec.drop=1e-7 prec.keep=200",
};

enum { IC, ILU0, ILU1, ILUT, STRONG_ILUT };

/* 40 of the 42. None of these settings solves fidap007 or mhd1280a. */
static const struct {
    const char *file;
    int setting;
} matrices[] = {
    {"1138_bus.mtx", IC},   {"add20.mtx", ILU0},
    {"add32.mtx", ILU0},    {"aft01.mtx", IC},
    {"bcsstk14.mtx", IC},   {"bcsstk16.mtx", IC},
    {"bcsstk24.rsa", IC},   {"bcsstk25.mtx", IC},
    {"big.mtx", ILUT},      {"cage9.mtx", ILU0},
    {"cavity14.mtx", ILU1}, {"cvxbqp1.mtx", IC},
    {"e05r0000.mtx", ILU0}, {"e05r0500.mtx", ILU1},
    {"epb1.mtx", ILU0},     {"ex14.rua", STRONG_ILUT},
    {"ex40.mtx", ILU1},     {"flowmeter0.mtx", IC},
    {"gemat11.mtx", ILUT},  {"goodwin.mtx", STRONG_ILUT},
    {"gr_30_30.mtx", IC},   {"jnlbrng1.mtx", IC},
    {"memplus.mtx", ILUT},  {"mhd3200b.mtx", IC},
    {"msc01050.mtx", ILUT}, {"nos3.mtx", IC},
    {"orsirr_1.mtx", ILU0}, {"orsreg_1.mtx", ILU0},
    {"qc324.cua", ILU0},    {"rajat19.mtx", ILU1},
    {"s3rmt3m3.mtx", IC},   {"sherman3.rua", ILU0},
    {"sherman5.rua", ILU0}, {"stokes64.mtx", ILU1},
    {"tuma1.mtx", ILU1},    {"utm300.rua", ILUT},
    {"utm5940.mtx", ILU0},  {"west0479.mtx", ILUT},
    {"west0989.mtx", ILUT}, {"young1c.mtx", ILU0},
};

/* z = A x by a plain loop over the arrays that were read. */
static double complex row_times(const kr_problem *p, int64_t row, kr_array x)
{
    const int64_t *start = p->row_start.data;
    double complex sum = 0;
    for (int64_t k = start[row]; k < start[row + 1]; k++)
        sum += array_at(p->value, k, 0) * array_at(x, ((const int32_t *)p->column.data)[k], 0);
    return sum;
}

static void solve_file(const struct fixture *f, const char *file, const char *options)
{
    kr_problem p;
    kr_matrix *matrix = NULL;
    kr_solver *solver = NULL;
    assert_ok(
        f, kr_problem_load(f->context, data_path(text("matrices/%s.gz", file)), "backend=cpu", &p));
    int64_t rows = p.row_start.rows - 1;
    kr_array b = host_array(f, p.value.type, rows, 1);
    kr_array x = host_array(f, p.value.type, rows, 1);
    for (int64_t i = 0; i < rows; i++)
        array_set(x, i, 0, 1 + (double)(i % 7) / 7);
    for (int64_t i = 0; i < rows; i++)
        array_set(b, i, 0, row_times(&p, i, x));

    set_case(text("%s %s", file, options));
    assert_ok(f,
              kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value, "", &matrix));
    assert_ok(f, kr_solver_create(matrix, options, &solver));
    assert_ok(f, kr_solve(solver, b, x, NULL));
    double residual = 0;
    double size = 0;
    for (int64_t i = 0; i < rows; i++) {
        residual = hypot(residual, cabs(array_at(b, i, 0) - row_times(&p, i, x)));
        size = hypot(size, cabs(array_at(b, i, 0)));
    }
    assert_at_most(residual / size, 1.01e-8);
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    kr_array_destroy(f->context, &x);
    kr_array_destroy(f->context, &b);
    kr_problem_destroy(&p);
}

/* On several ranks the factors would be those of other matrices, the ranks' blocks. */
static void five_settings_solve_forty_matrices(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    for (size_t i = 0; i < sizeof matrices / sizeof *matrices; i++)
        solve_file(f, matrices[i].file, settings[matrices[i].setting]);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_BOTH_BACKENDS(five_settings_solve_forty_matrices)};
    return RUN_SUITE(tests, argc, argv);
}
