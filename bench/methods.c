/* What an iteration of each Krylov method costs, and what a solve costs beyond its iterations. */
#include "bench/bench.h"

#include <math.h>

/* Whole cycles of a restarted method. */
enum { FEW = 30, MANY = 90, REPEATS = 3 };

static const char *const methods[] = {"cg",   "fcg", "pipecg", "minres", "bicgstab", "bicgstabl",
                                      "bicg", "cgs", "gmres",  "fgmres", "gcr",      "richardson"};

static double solve_seconds(kr_matrix *matrix, const char *method, int iterations, kr_array b,
                            kr_array x)
{
    kr_solver *solver = NULL;
    must(kr_solver_create(
        matrix, text("method=%s prec=%s maxit=%d", method, flag("prec"), iterations), &solver));
    double least = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        kr_result result;
        if (kr_solve(solver, b, x, &result) != KR_ITERATION_LIMIT)
            give_up("%s did not run for %d iterations: %s", method, iterations,
                    kr_status_name(result.status));
        least = fmin(least, result.solve_seconds);
    }
    kr_solver_destroy(solver);
    return least;
}

static void time_methods(const char *source)
{
    kr_problem problem = load_problem(source, "auto");
    kr_matrix *matrix = matrix_of(&problem, NULL);
    kr_matrix_info info = kr_matrix_describe(matrix);
    kr_array b = random_vectors(info.type, info.local_rows, 1);
    kr_array x = zero_vectors(info.type, info.local_rows, 1);
    say("%s, prec=%s\n%-12s%18s%22s\n", short_name(source), flag("prec"), "method",
        "ms an iteration", "ms to solve in one");
    for (size_t m = 0; m < sizeof methods / sizeof *methods; m++) {
        double few = solve_seconds(matrix, methods[m], FEW, b, x);
        double many = solve_seconds(matrix, methods[m], MANY, b, x);
        say("%-12s%18.4f%22.4f\n", methods[m], 1e3 * (many - few) / (MANY - FEW),
            1e3 * solve_seconds(matrix, methods[m], 1, b, x));
    }
    release(x);
    release(b);
    kr_matrix_destroy(matrix);
    kr_problem_destroy(&problem);
}

int main(int argc, char **argv)
{
    bench_start(argc, argv, NULL, "--backend=cpu --prec=jacobi diffusion7:80");
    for (char **source = bench.problems; *source; source++)
        time_methods(*source);
    return bench_finish();
}
