/* prec=ic with CG, or prec=ilu with BiCGStab, from CSR arrays on the device to a residual of 1e-8.
 * Beside it run Krait's Jacobi, and a loop of cuSPARSE and cuBLAS calls with ILU(0). All times
 * include the set-up. The loop stops on the recurrence's residual alone. */
#include "bench/peer_ilu.h"

#include <math.h>
#include <string.h>

enum { WARM_UP_ITERATIONS = 5, MOST_ITERATIONS = 20000 };
enum { R, Z, P, Q, SHADOW, T, VECTORS };

static const double rtol = 1e-8;

struct solve {
    const kr_problem *problem;
    bool symmetric;
    kr_array b, x;
    const char *prec; /* Krait's, or NULL for the loop */
    int limit, iterations;
    double seconds, setup_seconds;
};

/* ---- The loop ---- */

struct loop {
    struct peer_csr a;
    struct peer_ilu ilu;
    struct peer_product product;
    kr_array v[VECTORS];
};

static void precondition(struct loop *l, kr_array x, kr_array z)
{
    peer_ilu_redirect(&l->ilu, x, z);
    run_peer_sweeps(&l->ilu);
}

static void multiply(struct loop *l, kr_array x, kr_array y)
{
    must_gpu(cusparseDnVecSetValues(l->product.x, x.data));
    must_gpu(cusparseDnVecSetValues(l->product.y, y.data));
    run_peer_product(&l->product);
}

/* p = z + beta p, as one axpy. z is then free. */
static void turn(struct loop *l, double beta)
{
    kr_array old = l->v[P];
    peer_add(beta, old, l->v[Z]);
    l->v[P] = l->v[Z];
    l->v[Z] = old;
}

static void cg_step(struct loop *l, kr_array x, double *old_rho)
{
    kr_array *v = l->v;
    precondition(l, v[R], v[Z]);
    double rho = peer_dot(v[R], v[Z]);
    turn(l, rho / *old_rho);
    multiply(l, v[P], v[Q]);
    double alpha = rho / peer_dot(v[P], v[Q]);
    peer_add(alpha, v[P], x);
    peer_add(-alpha, v[Q], v[R]);
    *old_rho = rho;
}

/* *divisor is the last rho times omega over alpha. */
static void bicgstab_step(struct loop *l, kr_array x, double *divisor)
{
    kr_array *v = l->v;
    double rho = peer_dot(v[SHADOW], v[R]);
    peer_copy(v[R], v[Z]);
    turn(l, rho / *divisor);
    precondition(l, v[P], v[Z]);
    multiply(l, v[Z], v[Q]);
    double alpha = rho / peer_dot(v[SHADOW], v[Q]);
    peer_add(alpha, v[Z], x);
    peer_add(-alpha, v[Q], v[R]);
    precondition(l, v[R], v[Z]);
    multiply(l, v[Z], v[T]);
    double omega = peer_dot(v[T], v[R]) / peer_dot(v[T], v[T]);
    peer_add(omega, v[Z], x);
    peer_add(-omega, v[T], v[R]);
    peer_add(-omega, v[Q], v[P]);
    *divisor = rho * omega / alpha;
}

static struct loop loop_create(const kr_problem *problem)
{
    struct loop l = {peer_csr_create(problem)};
    for (int i = 0; i < VECTORS; i++)
        l.v[i] = zero_vectors(KR_DOUBLE, l.a.rows, 1);
    l.product = peer_product_create(l.a.matrix, CUSPARSE_SPMV_CSR_ALG1, l.v[P], l.v[Q]);
    return l;
}

static void loop_destroy(struct loop *l)
{
    peer_product_destroy(l->product);
    for (int i = 0; i < VECTORS; i++)
        release(l->v[i]);
    peer_csr_destroy(&l->a);
}

static double now(void)
{
    must_gpu(cudaDeviceSynchronize());
    return MPI_Wtime();
}

static void solve_by_loop(struct solve *s, struct loop *l)
{
    double started = now();
    l->ilu = peer_ilu_create(&l->a, l->v[R], l->v[Z]);
    s->setup_seconds = now() - started;
    must_gpu(cudaMemsetAsync(s->x.data, 0, (size_t)l->a.rows * sizeof(double), NULL));
    peer_copy(s->b, l->v[R]);
    peer_copy(s->b, l->v[SHADOW]);
    double threshold = rtol * rtol * peer_dot(s->b, s->b);
    double divisor = INFINITY;
    for (s->iterations = 0; s->iterations < s->limit && peer_dot(l->v[R], l->v[R]) > threshold;
         s->iterations++)
        (s->symmetric ? cg_step : bicgstab_step)(l, s->x, &divisor);
    s->seconds = now() - started;
}

/* ---- Krait ---- */

static kr_solver *solver_for(const struct solve *s, kr_matrix *matrix)
{
    kr_solver *solver = NULL;
    must(kr_solver_create(matrix,
                          text("method=%s prec=%s rtol=%g maxit=%d",
                               s->symmetric ? "cg" : "bicgstab", s->prec, rtol, s->limit),
                          &solver));
    return solver;
}

static void solve_by_krait(struct solve *s)
{
    double started = now();
    kr_matrix *matrix = matrix_of(s->problem, NULL);
    kr_solver *solver = solver_for(s, matrix);
    s->setup_seconds = now() - started;
    kr_result result;
    kr_status status = kr_solve(solver, s->b, s->x, &result);
    if (status != KR_ITERATION_LIMIT)
        must(status);
    s->seconds = now() - started;
    s->iterations = result.iterations;
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
}

static void refresh(void *solver)
{
    must(kr_solver_refresh(solver));
}

/* From new values in the matrix to factors that are ready to apply. */
static double time_refresh(const struct solve *s)
{
    kr_matrix *matrix = matrix_of(s->problem, NULL);
    kr_solver *solver = solver_for(s, matrix);
    double seconds = INFINITY;
    for (int round = 0; round < 3; round++) {
        must(kr_matrix_set_values(matrix, s->problem->value));
        seconds = fmin(seconds, wall_time(refresh, solver, 1));
    }
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    return seconds;
}

/* ---- The comparison ---- */

/* Solves twice, briefly to warm up and then in full. The loop's factors stay. */
static struct solve measured(struct solve s, const char *prec, struct loop *l)
{
    s.prec = prec;
    for (int round = 0; round < 2; round++) {
        s.limit = round ? MOST_ITERATIONS : WARM_UP_ITERATIONS;
        if (prec)
            solve_by_krait(&s);
        else
            solve_by_loop(&s, l);
        if (!prec && !round)
            peer_ilu_destroy(&l->ilu);
    }
    multiply(l, s.x, l->v[Q]);
    peer_add(-1, s.b, l->v[Q]);
    check_at_most(prec ? "Krait's residual" : "the loop's residual",
                  sqrt(peer_dot(l->v[Q], l->v[Q]) / peer_dot(s.b, s.b)),
                  (prec ? 1.001 : 10) * rtol);
    return s;
}

static const char *summary(struct solve s)
{
    return text("%.0f + %.0f ms (%d)", 1e3 * s.setup_seconds, 1e3 * (s.seconds - s.setup_seconds),
                s.iterations);
}

enum { AGAINST_LOOP, AGAINST_JACOBI, REFRESH, SERIES };

static void measure(struct series *series, const char *source)
{
    kr_problem problem = load_problem(source, "double");
    const char *name = short_name(source);
    struct loop loop = loop_create(&problem);
    struct solve task = {&problem, !strstr(source, flag("nonsymmetric")),
                         problem.rhs.columns == 1 ? copy_to(KR_DEVICE, problem.rhs)
                                                  : random_vectors(KR_DOUBLE, loop.a.rows, 1),
                         .x = zero_vectors(KR_DOUBLE, loop.a.rows, 1)};
    struct solve own = measured(task, task.symmetric ? "ic" : "ilu", &loop);
    struct solve jacobi = measured(task, "jacobi", &loop);
    struct solve peer = measured(task, NULL, &loop);
    bool on_grid = !strstr(source, "mesh") && !strstr(source, "elasticity");
    report(&series[AGAINST_LOOP], name, own.seconds, peer.seconds, on_grid ? 3 : 2,
           text("%s; loop %s", summary(own), summary(peer)));
    report(&series[AGAINST_JACOBI], name, own.seconds, jacobi.seconds, 1,
           text("%.2f of the iterations; Jacobi %s", (double)own.iterations / jacobi.iterations,
                summary(jacobi)));
    report(&series[REFRESH], name, time_refresh(&own),
           wall_time(run_peer_factorization, &loop.ilu, 1), 1, "csrilu02 alone");
    peer_ilu_destroy(&loop.ilu);
    release(task.x);
    release(task.b);
    loop_destroy(&loop);
    kr_problem_destroy(&problem);
}

int main(int argc, char **argv)
{
    gpu_start(argc, argv,
              "--nonsymmetric=convdiff diffusion7:256 convdiff7:256 poisson27:192 mesh:128 "
              "elasticity:64");
    struct series series[SERIES] = {
        {"ILU against cuSPARSE"}, {"ILU against Jacobi"}, {"ILU refresh"}};
    for (char **source = bench.problems; *source; source++)
        measure(series, *source);
    for (int i = 0; i < SERIES; i++)
        summarize(&series[i]);
    return gpu_finish();
}
