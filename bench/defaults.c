/* What a solve with no options chooses and costs on each matrix, for a manufactured right-hand
 * side. A solve that fails, or takes over two seconds, fails the run. */
#include "bench/bench.h"

#include <math.h>

/* b = A x for x[i] = 1 + (i mod 7) / 7, in a type of double precision. */
static void manufacture(kr_matrix *matrix, int64_t first, kr_array x, kr_array b)
{
    kr_array host = copy_to(KR_HOST, x);
    for (int64_t i = 0; i < x.rows; i++)
        ((double *)host.data)[x.type == KR_DOUBLE ? i : 2 * i] = 1 + (double)((first + i) % 7) / 7;
    must(kr_multiply(matrix, KR_PLAIN, kr_real(1), host, kr_real(0), b, b));
    release(host);
}

static double time_solve(const char *source)
{
    kr_problem problem = load_problem(source, "auto");
    int64_t rows = problem.row_start.rows - 1;
    kr_array x = zero_vectors(problem.value.type, rows, 1);
    kr_solver *solver = NULL;
    kr_result result;
    double started = MPI_Wtime();
    kr_matrix *matrix = matrix_of(&problem, NULL);
    kr_array b = zero_vectors(x.type, rows, 1);
    manufacture(matrix, kr_layout_describe(problem.rows).first, x, b);
    must(kr_solver_create(matrix, NULL, &solver));
    kr_solve(solver, b, x, &result);
    double seconds = MPI_Wtime() - started;
    say("%-20s%8.3f s %6d iterations  %s with %s: %s\n", short_name(source), seconds,
        result.iterations, result.method, result.prec, kr_status_name(result.status));
    check_at_most("the status", result.status != KR_OK, 0);
    check_at_most("the time", seconds, 2);
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    release(b);
    release(x);
    kr_problem_destroy(&problem);
    return seconds;
}

int main(int argc, char **argv)
{
    bench_start(argc, argv, NULL, "--backend=cpu helmholtz:24 powerlaw:30 elasticity:16");
    double total = 0;
    double longest = 0;
    for (char **source = bench.problems; *source; source++) {
        double seconds = time_solve(*source);
        total += seconds;
        longest = fmax(longest, seconds);
    }
    say("%.2f s in all, and %.2f s at most\n", total, longest);
    return bench_finish();
}
