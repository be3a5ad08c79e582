/* Whole solves with no options, from CSR arrays on the device to a true residual of 1e-8, and the
 * cost of a refresh. hypre and AmgX have no packages with CUDA, so their times are recorded ones,
 * and hold for an H100 80GB only. */
#include "bench/gpu.h"

#include <string.h>

/* Milliseconds: the best total and the best solve phase of hypre 3.1's BoomerAMG and AmgX 2.5. */
static const struct recorded {
    const char *problem;
    double total, solve;
} recorded[] = {
    {"poisson7:256", 392, 131}, {"diffusion7:256", 419, 148}, {"convdiff7:256", 462, 206},
    {"poisson27:192", 228, 78}, {"diffusion7:128", 79, 29},   {"diffusion7:32", 15, 7},
};

enum { RUNS = 3 };

struct timing {
    double setup, solve, refresh;
    kr_result result;
};

static double now(void)
{
    must(kr_synchronize(bench.context));
    return MPI_Wtime();
}

static struct timing solve_from_scratch(const kr_problem *problem, kr_array x, bool describe)
{
    struct timing t;
    kr_solver *solver = NULL;
    kr_result again;
    double started = now();
    kr_matrix *matrix = matrix_of(problem, NULL);
    if (problem->coordinates.columns > 0)
        must(kr_matrix_set_coordinates(matrix, problem->coordinates));
    must(kr_solver_create(matrix, NULL, &solver));
    t.setup = now() - started;
    must(kr_solve(solver, problem->rhs, x, &t.result));
    t.solve = now() - started - t.setup;
    if (describe)
        say("%s", kr_solver_describe(solver));

    must(kr_matrix_set_values(matrix, problem->value));
    started = now();
    must(kr_solve(solver, problem->rhs, x, &again));
    t.refresh = now() - started - again.solve_seconds;
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    return t;
}

static void measure(struct series *totals, struct series *solves, const char *source)
{
    kr_problem problem = load_problem(source, "auto");
    kr_array x = zero_vectors(problem.value.type, problem.rhs.rows, 1);
    struct timing best = solve_from_scratch(&problem, x, strcmp(flag("describe"), "yes") == 0);
    for (int run = 1; run < RUNS; run++) {
        struct timing t = solve_from_scratch(&problem, x, false);
        best = t.setup + t.solve < best.setup + best.solve ? t : best;
    }
    check_at_most("the residual", best.result.residual, 1e-8);
    double total = best.setup + best.solve;
    say("%-16s %s+%s: %.2f + %.2f ms (%d iterations), %.2f ns an entry; refresh %.0f%% of set-up\n",
        short_name(source), best.result.method, best.result.prec, 1e3 * best.setup,
        1e3 * best.solve, best.result.iterations, 1e9 * total / (double)problem.value.rows,
        100 * best.refresh / best.setup);
    for (size_t i = 0; i < sizeof recorded / sizeof *recorded; i++)
        if (strcmp(source, recorded[i].problem) == 0) {
            report(totals, source, total, 1e-3 * recorded[i].total, 2, "recorded peer");
            report(solves, source, best.solve, 1e-3 * recorded[i].solve, 2, "recorded peer");
        }
    release(x);
    kr_problem_destroy(&problem);
}

int main(int argc, char **argv)
{
    gpu_start(
        argc, argv,
        "--describe=no poisson7:256 diffusion7:256 convdiff7:256 poisson27:192 diffusion7:128 "
        "diffusion7:32 mesh:200 anisotropic:256 elasticity:88 poisson5:4000");
    struct series totals = {"set-up and solve"};
    struct series solves = {"solve"};
    for (char **source = bench.problems; *source; source++)
        measure(&totals, &solves, *source);
    summarize(&totals);
    summarize(&solves);
    return gpu_finish();
}
