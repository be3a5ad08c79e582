/* krait solve */
#include "solve.h"

#include "plot.h"
#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require_square(const struct program *program)
{
    int64_t rows = kr_layout_describe(program->problem.rows).global_size;
    int64_t columns = kr_layout_describe(program->problem.columns).global_size;
    if (rows != columns)
        fail("%s is %" PRId64 " x %" PRId64 ", and solving needs a square matrix",
             program->line.matrix, rows, columns);
}

/* The matrix has its own copy, and these would count towards the peak of memory. */
static void discard_entries(struct program *program)
{
    kr_array_destroy(program->context, &program->problem.row_start);
    kr_array_destroy(program->context, &program->problem.column);
    kr_array_destroy(program->context, &program->problem.value);
}

static void build_matrix(struct solve *solve)
{
    const struct program *program = solve->program;
    double started = synchronized_time(program);
    require(program, create_matrix(program, program->line.options[MATRIX], &solve->matrix));
    if (program->problem.coordinates.columns > 0)
        require(program, kr_matrix_set_coordinates(solve->matrix, program->problem.coordinates));
    solve->setup_seconds = synchronized_time(program) - started;
    solve->matrix_info = describe_over_ranks(solve->matrix);
}

static void build_solver(struct solve *solve)
{
    const struct program *program = solve->program;
    char *given = joined(program->line.options[SOLVER], solve->guess.columns ? "guess=given" : "");
    char *options = joined(program->line.flag[PLOT] ? "" : "monitor=sampled", given);
    kr_system system = {solve->matrix, .monitor = watch_iteration, .user = &solve->watch};
    require(program, kr_solver_create_for(&system, options, &solve->solver));
    free(options);
    free(given);
}

static kr_result combine(const kr_result *results, int64_t count)
{
    kr_result all = results[count - 1];
    for (const kr_result *one = results; one < results + count - 1; one++) {
        all.iterations = one->iterations > all.iterations ? one->iterations : all.iterations;
        all.residual = fmax(all.residual, one->residual);
        all.weighted_residual = fmax(all.weighted_residual, one->weighted_residual);
        all.backward_error = fmax(all.backward_error, one->backward_error);
        all.inconsistency = fmax(all.inconsistency, one->inconsistency);
        all.condition = fmax(all.condition, one->condition);
        all.solve_seconds += one->solve_seconds;
    }
    return all;
}

static void iterate(struct solve *solve)
{
    const struct program *program = solve->program;
    kr_result *results = allocate((size_t)solve->b.columns, sizeof *results);
    if (solve->guess.columns)
        require(program, kr_array_copy(program->context, solve->guess, solve->x));
    watch_start(&solve->watch, program);
    defer_interrupt(program);
    synchronized_time(program);
    kr_status status = kr_solve(solve->solver, solve->b, solve->x, results);
    progress_erase();
    require(program, status);
    solve->message = joined(status == KR_STOPPED ? "interrupted; x is the best so far"
                                                 : kr_error(program->context),
                            "");
    solve->result = combine(results, solve->b.columns);
    solve->result.status = status;
    solve->result.solve_seconds = largest_over_ranks(solve->result.solve_seconds);
    solve->setup_seconds = largest_over_ranks(solve->setup_seconds + solve->result.setup_seconds);
    free(results);
}

static void discard_solver(struct solve *solve)
{
    kr_solver_destroy(solve->solver);
    kr_matrix_destroy(solve->matrix);
    free(solve->message);
}

static void write_files(const struct solve *solve)
{
    const struct program *program = solve->program;
    kr_result result = solve->result;
    defer_interrupt(program);
    if (program->line.flag[OUT])
        require(program, kr_vector_write(program->problem.rows, program->line.flag[OUT], solve->x));
    char subtitle[256];
    snprintf(subtitle, sizeof subtitle, "method %s, preconditioner %s: %s after %s", result.method,
             result.prec, kr_status_name(result.status),
             counted(result.iterations, "iteration", "iterations").text);
    if (program->line.flag[PLOT])
        plot_history(program, &solve->watch.history, result.residual, subtitle);
}

int run_solve(struct program *program)
{
    struct solve solve = {.program = program};
    require_square(program);
    prepare_vectors(&solve);
    for (int i = 0; i < program->line.repeat && solve.result.status != KR_STOPPED; i++) {
        discard_solver(&solve);
        build_matrix(&solve);
        if (i + 1 == program->line.repeat)
            discard_entries(program);
        build_solver(&solve);
        iterate(&solve);
    }
    if (solve.rhs_kind == RHS_MANUFACTURED)
        solve.error = manufactured_error(&solve);
    write_files(&solve);
    if (is_first_rank())
        report_solve(&solve);
    if (solve.result.status != KR_OK)
        warn("%s", solve.message);
    discard_solver(&solve);
    kr_array_destroy(program->context, &solve.b);
    kr_array_destroy(program->context, &solve.x);
    kr_array_destroy(program->context, &solve.guess);
    return solve.result.status == KR_OK ? EXIT_SUCCESS : EXIT_NOT_CONVERGED;
}
