/* What the defaults choose, and when they move on. */
#include "tests/scratch.h"
#include "tests/systems.h"

#include <math.h>
#include <string.h>

static void chooses_multigrid_for_large_diffusion_problems(void **state)
{
    const struct fixture *f = use(state);
    static const char *const cases[][3] = {{"diffusion7:28", "cg", "amg"},
                                           {"convdiff7:28", "bicgstab", "amg"},
                                           {"diffusion7:8", "cg", "ic"},
                                           {"convdiff7:8", "bicgstab", "ilu"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        kr_result result = solve_source(f, cases[i][0], "", NULL);
        assert_int_equal(result.status, KR_OK);
        assert_string_equal(result.method, cases[i][1]);
        assert_string_equal(result.prec, cases[i][2]);
    }
}

/* A mass matrix with dense blocks of three, and a little transport between the nodes of a grid, as
 * in a short time step of a discontinuous Galerkin code. Returns the path of its file. */
static const char *write_time_step(const struct fixture *f, double wind)
{
    kr_problem p;
    kr_matrix *matrix = NULL;
    assert_ok(f, kr_problem_load(f->context, "elasticity:19", "backend=cpu", &p));
    int64_t first = kr_layout_describe(p.rows).first;
    for (int64_t i = 0, k = 0; i + 1 < p.row_start.rows; i++)
        for (int64_t row = first + i; k < (int64_t)creal(array_at(p.row_start, i + 1, 0)); k++) {
            int64_t column = (int64_t)creal(array_at(p.column, k, 0));
            double outside = column < row ? -0.002 - wind : -0.002;
            array_set(p.value, k, 0, column == row ? 1 : column / 3 == row / 3 ? 0.7 : outside);
        }
    assert_ok(f,
              kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value, "", &matrix));
    assert_ok(f, kr_matrix_write(matrix, scratch_path("step.mtx")));
    kr_matrix_destroy(matrix);
    kr_problem_destroy(&p);
    return scratch_path("step.mtx");
}

static void inverts_blocks_that_outweigh_the_rest(void **state)
{
    const struct fixture *f = use(state);
    if (!f->thorough)
        skip();
    for (int windy = 0; windy < 2; windy++) {
        kr_result result = solve_source(f, write_time_step(f, windy * 0.002), "", NULL);
        assert_int_equal(result.status, KR_OK);
        assert_string_equal(result.method, windy ? "bicgstab" : "cg");
        assert_string_equal(result.prec, "pbjacobi");
    }
    assert_string_equal(solve_source(f, "elasticity:19", "", NULL).prec, "amg");
}

/* The ILU of a Hermitian matrix is its IC again. */
static void goes_from_ic_to_the_direct_solver(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = grid_system(14, KR_DOUBLE, 0, -1.5);
    struct reference b = reference_random(a.rows, 1, 1, KR_DOUBLE, 1);
    kr_result result = expect_solved(a, KR_DOUBLE, b, solve_once(f, a, KR_DOUBLE, b, NULL, ""));
    assert_string_equal(result.prec, "lu");
    assert_non_null(strstr(result.tried, "cg with ic"));
    assert_null(strstr(result.tried, "with ilu"));
    destroy_all(&a, &b);
}

/* With no direct solver in reserve, hundreds of iterations of CG are still the best to be had. */
static void keeps_to_cg_with_the_users_preconditioner(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    kr_result result = solve_source(f, "poisson5:140", "prec=jacobi rtol=1e-11", NULL);
    assert_int_equal(result.status, KR_OK);
    assert_string_equal(result.method, "cg");
    assert_true(result.iterations > 250);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(chooses_multigrid_for_large_diffusion_problems),
        ON_BOTH_BACKENDS(inverts_blocks_that_outweigh_the_rest),
        ON_BOTH_BACKENDS(goes_from_ic_to_the_direct_solver),
        ON_BOTH_BACKENDS(keeps_to_cg_with_the_users_preconditioner),
    };
    return RUN_SUITE(tests, argc, argv);
}
