/* CG with Jacobi, from CSR arrays on the device to a residual of 1e-8, beside a loop of cuSPARSE
 * and cuBLAS calls. Krait's time includes all its set-up. The loop's includes none: its vectors,
 * its inverted diagonal and SpMV's preprocessing are ready. It also stops on the recurrence's
 * residual alone, where Krait checks the true one, plain and weighted. */
#include "bench/gpu.h"

#include <math.h>
#include <stdlib.h>

enum { WARM_UP_ITERATIONS = 20, MOST_ITERATIONS = 100000 };

static const double rtol = 1e-8;

struct solve {
    const kr_problem *problem;
    kr_array b, x;
    int limit, iterations;
};

static void solve(void *argument)
{
    struct solve *s = argument;
    kr_matrix *matrix = matrix_of(s->problem, NULL);
    kr_solver *solver = NULL;
    kr_result result;
    must(kr_solver_create(matrix, text("method=cg prec=jacobi rtol=%g maxit=%d", rtol, s->limit),
                          &solver));
    kr_status status = kr_solve(solver, s->b, s->x, &result);
    if (status != KR_ITERATION_LIMIT)
        must(status);
    s->iterations = result.iterations;
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
}

struct peer_solve {
    struct solve solve;
    int n;
    kr_array inverse_diagonal, r, z, p, q;
    struct peer_product product; /* q = A p */
};

/* So that p = z + beta p is one axpy. */
static void take_z_as_p(struct peer_solve *s)
{
    kr_array old_p = s->p;
    s->p = s->z;
    s->z = old_p;
    must_gpu(cusparseDnVecSetValues(s->product.x, s->p.data));
}

static void peer_solve(void *argument)
{
    struct peer_solve *s = argument;
    int n = s->n;
    must_gpu(cudaMemsetAsync(s->solve.x.data, 0, (size_t)n * sizeof(double), NULL));
    peer_copy(s->solve.b, s->r);
    double threshold = rtol * rtol * peer_dot(s->r, s->r);
    double old_rho = INFINITY;
    int iterations = 0;
    do {
        must_gpu(cublasDdgmm(gpu.blas, CUBLAS_SIDE_LEFT, n, 1, s->r.data, n,
                             s->inverse_diagonal.data, 1, s->z.data, n));
        double rho = peer_dot(s->r, s->z);
        peer_add(rho / old_rho, s->p, s->z);
        take_z_as_p(s);
        run_peer_product(&s->product);
        double alpha = rho / peer_dot(s->p, s->q);
        peer_add(alpha, s->p, s->solve.x);
        peer_add(-alpha, s->q, s->r);
        old_rho = rho;
    } while (++iterations < s->solve.limit && peer_dot(s->r, s->r) > threshold);
    s->solve.iterations = iterations;
}

static kr_array invert_diagonal(const kr_problem *problem)
{
    kr_array start = copy_to(KR_HOST, problem->row_start);
    kr_array column = copy_to(KR_HOST, problem->column);
    kr_array value = copy_to(KR_HOST, problem->value);
    int64_t rows = start.rows - 1;
    const int64_t *row_start = start.data;
    double *diagonal = allocate(rows, sizeof *diagonal);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t k = row_start[row]; k < row_start[row + 1]; k++)
            if (((const int *)column.data)[k] == row)
                diagonal[row] = 1 / ((const double *)value.data)[k];
    kr_array inverse = copy_to(KR_DEVICE, kr_view(diagonal, rows));
    free(diagonal);
    release(start);
    release(column);
    release(value);
    return inverse;
}

static double true_residual(struct peer_solve *s, kr_array x)
{
    peer_copy(x, s->p);
    run_peer_product(&s->product);
    peer_add(-1, s->solve.b, s->q);
    return sqrt(peer_dot(s->q, s->q) / peer_dot(s->solve.b, s->solve.b));
}

/* A solve that takes seconds is timed once, after a short one. */
static double time_solve(work *call, struct solve *s)
{
    s->limit = WARM_UP_ITERATIONS;
    call(s);
    s->limit = MOST_ITERATIONS;
    double seconds = wall_time(call, s, 1);
    return seconds > 0.2 ? seconds : median_seconds(wall_time, call, s);
}

static void compare(struct series *series, const char *source, struct solve *own,
                    struct peer_solve *peer)
{
    double seconds = time_solve(solve, own);
    double peer_seconds = time_solve(peer_solve, &peer->solve);
    check_at_most("Krait's residual", true_residual(peer, own->x), 1.001 * rtol);
    check_at_most("the loop's residual", true_residual(peer, peer->solve.x), 2 * rtol);
    /* Launches bound the loop on a small problem, and bandwidth on a large one. */
    report(series, short_name(source), seconds, peer_seconds, peer->n < 100000 ? 5 : 2,
           text("%d iterations; peer %d", own->iterations, peer->solve.iterations));
}

static void measure(struct series *series, const char *source)
{
    kr_problem problem = load_problem(source, "double");
    struct peer_csr a = peer_csr_create(&problem);
    enum { OWN_X, PEER_X, R, Z, P, Q, VECTORS };
    kr_array v[VECTORS];
    for (int i = 0; i < VECTORS; i++)
        v[i] = zero_vectors(KR_DOUBLE, a.rows, 1);
    kr_array b = problem.rhs.columns == 1 ? copy_to(KR_DEVICE, problem.rhs)
                                          : random_vectors(KR_DOUBLE, a.rows, 1);
    struct solve own = {&problem, b, v[OWN_X]};
    struct peer_solve peer = {{&problem, b, v[PEER_X]},
                              a.rows,
                              invert_diagonal(&problem),
                              v[R],
                              v[Z],
                              v[P],
                              v[Q],
                              peer_product_create(a.matrix, CUSPARSE_SPMV_CSR_ALG1, v[P], v[Q])};
    compare(series, source, &own, &peer);
    peer_product_destroy(peer.product);
    release(peer.inverse_diagonal);
    release(b);
    for (int i = 0; i < VECTORS; i++)
        release(v[i]);
    peer_csr_destroy(&a);
    kr_problem_destroy(&problem);
}

int main(int argc, char **argv)
{
    gpu_start(argc, argv, "diffusion7:32 diffusion7:128 diffusion7:256");
    struct series series = {"Jacobi-CG"};
    for (char **source = bench.problems; *source; source++)
        measure(&series, *source);
    summarize(&series);
    return gpu_finish();
}
