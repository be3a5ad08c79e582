/* Each allocation of a whole run fails in turn, on one rank. Every rank gets the same error,
 * nothing leaks, and the run then works. */
#include "tests/faults.h"
#include "tests/reference.h"
#include "tests/scratch.h"

/* A brief run on a GPU, as under compute-sanitizer, fails one allocation in so many. */
enum { SAMPLED = 23 };

struct run {
    const struct fixture *f;
    const char *options;
    kr_problem problem;
    kr_matrix *matrix;
    kr_array x;
};

typedef kr_status scenario(struct run *run);

static void sweep_failures(struct run *run, scenario *play)
{
    const struct fixture *f = run->f;
    assert_ok(f, play(run));
    size_t before = used_bytes(f);
    int64_t successes = 0;
    for (;; successes += f->memory == KR_DEVICE && !f->thorough ? SAMPLED : 1) {
        set_case(text("%s, allocation %d", run->options, (int)successes));
        fail_allocation(f, successes);
        kr_status status = play(run);
        if (!stop_failing(f)) {
            assert_ok(f, status);
            break;
        }
        assert_refused(f, status, KR_ERROR_MEMORY, "memory");
        assert_at_most((double)used_bytes(f), (double)before);
    }
    assert_true(successes > 1);
}

/* A failed allocation on a GPU is handled by the same host code, so one rank will do there. */
static void sweep_each(void **state, scenario *play, const char *model, const char *const *options)
{
    struct run run = {use(state)};
    const struct fixture *f = run.f;
    const kr_problem *p = &run.problem;
    if (f->ranks != 1 && (f->ranks != 3 || f->memory == KR_DEVICE))
        skip();
    assert_ok(f, kr_problem_load(f->context, model, NULL, &run.problem));
    assert_ok(f, kr_matrix_from_csr(p->rows, p->columns, p->row_start, p->column, p->value, NULL,
                                    &run.matrix));
    assert_ok(f, kr_array_create(f->context, f->memory, KR_DOUBLE, p->rhs.rows, 1, &run.x));
    for (; *options; options++) {
        run.options = *options;
        sweep_failures(&run, play);
    }
    kr_array_destroy(f->context, &run.x);
    kr_matrix_destroy(run.matrix);
    kr_problem_destroy(&run.problem);
}

static kr_status load(struct run *run)
{
    kr_problem problem;
    kr_status status = kr_problem_load(run->f->context, run->options, NULL, &problem);
    kr_problem_destroy(&problem);
    return status;
}

static void while_loading(void **state)
{
    sweep_each(state, load, "poisson7:2",
               (const char *[]){"convdiff7:4", "mesh:4", "elasticity:3", "powerlaw:4", NULL});
}

/* The message is not the fixture's, and there may be no context to hold one. */
static void while_starting(void **state)
{
    const struct fixture *f = use(state);
    for (int successes = 0;; successes++) {
        kr_context *context = NULL;
        fail_allocation(f, successes);
        kr_status status = kr_context_create(MPI_COMM_WORLD, "backend=cpu", &context);
        bool reached = stop_failing(f);
        kr_context_destroy(context);
        assert_int_equal(status, reached ? KR_ERROR_MEMORY : KR_OK);
        if (!reached)
            break;
    }
}

static kr_status write_and_read(struct run *run)
{
    kr_problem read = {0};
    const char *path = scratch_path("file.gz");
    kr_status status = kr_matrix_write(run->matrix, path);
    if (status == KR_OK)
        status = kr_problem_load(run->f->context, path, run->options, &read);
    if (status == KR_OK)
        status = kr_vector_write(run->problem.rows, path, run->problem.rhs);
    if (status == KR_OK)
        status = kr_vector_load(read.rows, path, &read.rhs);
    if (status == KR_OK)
        status = kr_vector_write(read.rows, path, read.rhs);
    kr_problem_destroy(&read);
    return status;
}

static void with_files(void **state)
{
    sweep_each(state, write_and_read, "poisson7:3",
               (const char *[]){"partition=metis renumber=rcm", NULL});
}

/* Every rank adds to the first and the last row, and the second pass refills. */
static kr_status assemble(struct run *run)
{
    kr_layout *rows = run->problem.rows;
    int64_t index[] = {0, kr_layout_describe(rows).global_size - 1};
    double value[] = {1, 2, 3, 4};
    kr_assembly *assembly = NULL;
    kr_matrix *matrix = NULL;
    kr_status status = kr_assembly_create(rows, rows, KR_DOUBLE, run->options, &assembly);
    for (int pass = 0; pass < 2 && status == KR_OK; pass++) {
        kr_assembly_add_matrix(assembly, kr_view(index, 2), kr_view(index, 2),
                               kr_view_rows(value, 2, 2, 2));
        kr_assembly_add_vector(assembly, kr_view(index, 2), kr_view(value, 2));
        status = kr_assembly_finish(assembly, &matrix, run->x);
    }
    kr_matrix_destroy(matrix);
    kr_assembly_destroy(assembly);
    return status;
}

static void in_assembly(void **state)
{
    sweep_each(state, assemble, "poisson7:2", (const char *[]){"format=csr", NULL});
}

static kr_status multiply_and_sweep(struct run *run)
{
    const kr_problem *p = &run->problem;
    kr_matrix *matrix = NULL;
    kr_triangle *triangle = NULL;
    kr_status status = kr_matrix_from_csr(p->rows, p->columns, p->row_start, p->column, p->value,
                                          run->options, &matrix);
    if (status == KR_OK)
        status = kr_multiply(matrix, KR_TRANSPOSE, kr_real(1), p->rhs, kr_real(0), run->x, run->x);
    if (status == KR_OK)
        status = kr_triangle_create(matrix, "op=transpose", &triangle);
    if (status == KR_OK)
        status = kr_triangle_solve(triangle, kr_real(1), p->rhs, run->x);
    kr_triangle_destroy(triangle);
    kr_matrix_destroy(matrix);
    return status;
}

static void in_each_format(void **state)
{
    sweep_each(state, multiply_and_sweep, "convdiff7:6",
               (const char *[]){"format=auto", "format=csr", "format=ell", "format=hll",
                                "format=dia", "format=hdia", "format=bsr block_size=2", NULL});
}

static kr_status do_algebra(struct run *run)
{
    kr_matrix *made[4] = {NULL};
    double norm = 0;
    kr_status status = kr_matrix_transpose(run->matrix, KR_TRANSPOSE, run->options, &made[0]);
    if (status == KR_OK)
        status = kr_matrix_product(made[0], run->matrix, run->options, &made[1]);
    if (status == KR_OK)
        status = kr_matrix_sum(kr_real(1), made[1], kr_real(2), made[0], run->options, &made[2]);
    if (status == KR_OK)
        status = kr_matrix_update_product(made[0], run->matrix, made[1]);
    if (status == KR_OK)
        status = kr_matrix_norm(made[2], KR_NORM_ONE, &norm);
    if (status == KR_OK)
        status = kr_matrix_scale(made[1], (kr_array){0}, (kr_array){0});
    if (status == KR_OK)
        status = kr_matrix_convert(made[2], "format=hll", &made[3]);
    for (int i = 0; i < 4; i++)
        kr_matrix_destroy(made[i]);
    return status;
}

static void in_matrix_algebra(void **state)
{
    sweep_each(state, do_algebra, "convdiff7:4", (const char *[]){"format=csr", NULL});
}

/* Two iterations reach every allocation of a solve. */
static kr_status set_up_and_solve(struct run *run)
{
    kr_solver *solver = NULL;
    kr_status status = kr_solver_create(run->matrix, text("maxit=2 %s", run->options), &solver);
    if (status == KR_OK)
        status = kr_solver_refresh(solver);
    if (status == KR_OK)
        status = kr_solve(solver, run->problem.rhs, run->x, NULL);
    kr_solver_destroy(solver);
    return status == KR_ITERATION_LIMIT ? KR_OK : status;
}

static void with_each_preconditioner(void **state)
{
    sweep_each(
        state, set_up_and_solve, "poisson7:6",
        (const char *[]){
            "method=cg prec=jacobi", "method=gmres prec=ssor",
            "method=gmres prec=ilu prec.fill=2 prec.matching=on prec.ordering=rcm",
            "method=cg prec=ic prec.block=3 prec.ordering=multicolour prec.precision=single",
            "method=cg prec=ic prec.format=hll",
            "method=bicgstab prec=schwarz prec.overlap=2 prec.local=ilut prec.local.sweeps=2",
            "method=cg prec=chebyshev prec.inner=fsai prec.inner.power=2 prec.precision=single",
            "method=cg prec=pbjacobi prec.block=3",
            "method=cg prec=amg prec.coarsest_rows=40 prec.precision=single",
            "method=bicgstab prec=amg prec.coarsest_rows=60 prec.node_size=2 prec.smoother=ssor",
            NULL});
}

static kr_status lend_and_solve(struct run *run)
{
    const kr_problem *p = &run->problem;
    kr_matrix *matrix = NULL;
    kr_triangle *triangle = NULL;
    kr_status status =
        kr_matrix_lend_csr(p->rows, p->columns, p->row_start, p->column, p->value, NULL, &matrix);
    if (status == KR_OK)
        status = kr_triangle_create(matrix, run->options, &triangle);
    if (status == KR_OK)
        status = kr_matrix_values_changed(matrix);
    if (status == KR_OK)
        status = kr_triangle_solve(triangle, kr_real(1), p->rhs, run->x);
    kr_triangle_destroy(triangle);
    kr_matrix_destroy(matrix);
    return status;
}

static void on_lent_arrays(void **state)
{
    sweep_each(state, lend_and_solve, "convdiff7:4",
               (const char *[]){"part=lower", "op=transpose schedule=levels", NULL});
}

/* Random signs beside a tiny diagonal need pairs of pivots, and delays. */
static kr_status solve_with_weak_pivots(struct run *run)
{
    struct run weak = *run;
    kr_problem p;
    uint64_t seed = 1;
    kr_status status = kr_problem_load(run->f->context, "poisson5:20", "backend=cpu", &p);
    if (status != KR_OK)
        return status;
    for (double *a = p.value.data; a < (double *)p.value.data + p.value.rows; a++)
        *a = *a > 0 ? 1e-9 : creal(random_value(KR_DOUBLE, &seed)) < 0 ? -1 : 1;
    status =
        kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value, "", &weak.matrix);
    if (status == KR_OK)
        status = set_up_and_solve(&weak);
    kr_matrix_destroy(weak.matrix);
    kr_problem_destroy(&p);
    return status;
}

static void with_the_direct_solver(void **state)
{
    sweep_each(state, solve_with_weak_pivots, "poisson5:20", (const char *[]){"prec=lu", NULL});
    sweep_each(state, set_up_and_solve, "poisson7:4", (const char *[]){"prec=lu", NULL});
    sweep_each(state, set_up_and_solve, "convdiff7:4",
               (const char *[]){"prec=lu prec.precision=single",
                                "method=gmres prec=bjacobi prec.local=lu", NULL});
    sweep_each(state, set_up_and_solve, "poisson7:8",
               (const char *[]){"method=cg prec=amg prec.coarsest_rows=1000", NULL});
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ON_CPU(while_starting),
                                       ON_BOTH_BACKENDS(while_loading),
                                       ON_BOTH_BACKENDS(with_files),
                                       ON_BOTH_BACKENDS(in_assembly),
                                       ON_BOTH_BACKENDS(in_each_format),
                                       ON_BOTH_BACKENDS(on_lent_arrays),
                                       ON_BOTH_BACKENDS(in_matrix_algebra),
                                       ON_BOTH_BACKENDS(with_each_preconditioner),
                                       ON_BOTH_BACKENDS(with_the_direct_solver)};
    return RUN_SUITE(tests, argc, argv);
}
