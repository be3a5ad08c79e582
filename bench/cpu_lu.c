/* prec=lu beside SuiteSparse on the same BLAS and cores: from CSR arrays to a residual of 1e-8.
 * The peer is CHOLMOD for a symmetric matrix, and otherwise UMFPACK. Both get METIS's order alone,
 * which is faster on these problems than their defaults. */
#include "bench/bench.h"

#include <stdlib.h>
#include <string.h>
#include <suitesparse/cholmod.h>
#include <suitesparse/umfpack.h>

/* The problem's rows, which are the columns of its transpose. */
static cholmod_sparse transpose_of(const kr_problem *problem)
{
    size_t n = (size_t)problem->rhs.rows;
    int64_t *index = allocate(problem->column.rows, sizeof *index);
    for (int64_t k = 0; k < problem->column.rows; k++)
        index[k] = ((const int32_t *)problem->column.data)[k];
    return (cholmod_sparse){n,
                            n,
                            (size_t)problem->column.rows,
                            problem->row_start.data,
                            index,
                            .x = problem->value.data,
                            .stype = -1,
                            .itype = CHOLMOD_LONG,
                            .xtype = CHOLMOD_REAL,
                            .dtype = CHOLMOD_DOUBLE,
                            .sorted = 1,
                            .packed = 1};
}

static void solve_by_cholmod(cholmod_sparse *a, kr_array b, kr_array x)
{
    cholmod_common common;
    cholmod_l_start(&common);
    common.nmethods = 1;
    common.method[0].ordering = CHOLMOD_METIS;
    cholmod_dense rhs = {
        a->nrow, 1, a->nrow, a->nrow, b.data, .xtype = CHOLMOD_REAL, .dtype = CHOLMOD_DOUBLE};
    cholmod_factor *factor = cholmod_l_analyze(a, &common);
    cholmod_l_factorize(a, factor, &common);
    cholmod_dense *solution = cholmod_l_solve(CHOLMOD_A, factor, &rhs, &common);
    if (common.status != CHOLMOD_OK)
        give_up("CHOLMOD failed with status %d", common.status);
    memcpy(x.data, solution->x, a->nrow * sizeof(double));
    cholmod_l_free_dense(&solution, &common);
    cholmod_l_free_factor(&factor, &common);
    cholmod_l_finish(&common);
}

static void solve_by_umfpack(cholmod_sparse *a, kr_array b, kr_array x)
{
    double control[UMFPACK_CONTROL];
    void *symbolic = NULL;
    void *numeric = NULL;
    int64_t n = (int64_t)a->nrow;
    umfpack_dl_defaults(control);
    control[UMFPACK_ORDERING] = UMFPACK_ORDERING_METIS;
    control[UMFPACK_IRSTEP] = 0;
    if (umfpack_dl_symbolic(n, n, a->p, a->i, a->x, &symbolic, control, NULL) ||
        umfpack_dl_numeric(a->p, a->i, a->x, symbolic, &numeric, control, NULL) ||
        umfpack_dl_solve(UMFPACK_At, a->p, a->i, a->x, x.data, b.data, numeric, control, NULL))
        give_up("UMFPACK failed");
    umfpack_dl_free_numeric(&numeric);
    umfpack_dl_free_symbolic(&symbolic);
}

/* Returns whether it took Cholesky. */
static bool solve_by_krait(const kr_problem *problem, kr_array x)
{
    kr_solver *solver = NULL;
    kr_matrix *matrix = matrix_of(problem, NULL);
    must(kr_solver_create(matrix, "prec=lu", &solver));
    must(kr_solve(solver, problem->rhs, x, NULL));
    bool cholesky = strstr(kr_solver_describe(solver), "Cholesky");
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    return cholesky;
}

int main(int argc, char **argv)
{
    bench_start(argc, argv, "cpu",
                "diffusion7:48 diffusion7:79 elasticity:33 mesh:56 convdiff7:48 convdiff7:64");
    if (bench.ranks > 1)
        give_up("SuiteSparse runs on one rank");
    struct series beside[2] = {{"beside UMFPACK"}, {"beside CHOLMOD"}};
    for (char **source = bench.problems; *source; source++) {
        kr_problem problem = load_problem(*source, "double");
        kr_array x = zero_vectors(KR_DOUBLE, problem.rhs.rows, 1);
        kr_array peer_x = zero_vectors(KR_DOUBLE, problem.rhs.rows, 1);
        cholmod_sparse transpose = transpose_of(&problem);
        double started = MPI_Wtime();
        bool cholesky = solve_by_krait(&problem, x);
        double solved = MPI_Wtime();
        (cholesky ? solve_by_cholmod : solve_by_umfpack)(&transpose, problem.rhs, peer_x);
        report(&beside[cholesky], *source, solved - started, MPI_Wtime() - solved, cholesky ? 1 : 2,
               text("%lld rows", (long long)problem.rhs.rows));
        check_agreement(*source, x, peer_x, 1e-6);
        free(transpose.i);
        release(peer_x);
        release(x);
        kr_problem_destroy(&problem);
    }
    return bench_finish();
}
