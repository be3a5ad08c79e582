/* The numeric factorization of prec=lu on the GPU, beside the same on two CPU cores. It is timed as
 * a refresh, and so includes scaling and loading the values. */
#include "bench/gpu.h"

#include <math.h>

enum { MANY_COLUMNS = 32 };

struct timing {
    double setup, refresh, solve, solve_many;
};

static double since(kr_context *context, double *started)
{
    must(kr_synchronize(context));
    double before = *started;
    *started = MPI_Wtime();
    return *started - before;
}

static struct timing time_on(kr_context *context, const char *source, int runs, bool solves_many)
{
    kr_problem p;
    kr_matrix *matrix = NULL;
    kr_solver *solver = NULL;
    must(kr_problem_load(context, source, NULL, &p));
    kr_array b = random_vectors(p.value.type, p.rhs.rows, MANY_COLUMNS);
    kr_array x = zero_vectors(p.value.type, p.rhs.rows, MANY_COLUMNS);
    kr_array first_x = x;
    first_x.columns = 1;
    double clock = MPI_Wtime();
    must(kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value, NULL, &matrix));
    must(kr_solver_create(matrix, text("prec=lu prec.precision=%s", flag("precision")), &solver));
    struct timing t = {since(context, &clock), INFINITY, INFINITY, INFINITY};
    for (int run = 0; run < runs; run++) {
        must(kr_solver_refresh(solver));
        t.refresh = fmin(t.refresh, since(context, &clock));
        must(kr_solve(solver, p.rhs, first_x, NULL));
        t.solve = fmin(t.solve, since(context, &clock));
        if (solves_many)
            must(kr_solve(solver, b, x, NULL));
        t.solve_many = fmin(t.solve_many, since(context, &clock));
    }
    release(x);
    release(b);
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    kr_problem_destroy(&p);
    return t;
}

int main(int argc, char **argv)
{
    gpu_start(argc, argv,
              "--precision=auto diffusion7:48 diffusion7:64 elasticity:33 convdiff7:48");
    kr_context *two_cores = NULL;
    must(kr_context_create(MPI_COMM_WORLD, "backend=cpu threads=2", &two_cores));
    struct series factorizations = {"factorization"};
    for (char **source = bench.problems; *source; source++) {
        struct timing t = time_on(bench.context, *source, 2, true);
        report(&factorizations, *source, t.refresh, time_on(two_cores, *source, 1, false).refresh,
               10,
               text("set-up %.2f s; solve %.1f ms, %d columns %.1f ms", t.setup, 1e3 * t.solve,
                    MANY_COLUMNS, 1e3 * t.solve_many));
    }
    kr_context_destroy(two_cores);
    return gpu_finish();
}
