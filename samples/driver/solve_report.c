/* What `krait solve` prints. */
#include "solve.h"
#include "text.h"

static const char *rhs_name(const struct solve *solve)
{
    static const char *const names[] = {
        [RHS_OWN] = "the problem's own", [RHS_ONES] = "ones", [RHS_MANUFACTURED] = "manufactured"};
    return solve->rhs_kind == RHS_FROM_FILE ? solve->program->line.flag[RHS]
                                            : names[solve->rhs_kind];
}

static void print_json(const struct solve *solve)
{
    const struct program *program = solve->program;
    kr_result result = solve->result;
    json_begin("matrix", program->line.matrix);
    json_flag("converged", result.status == KR_OK);
    json_text("reason", kr_status_name(result.status));
    json_integer("iterations", result.iterations);
    json_real("residual", result.residual);
    json_real("weighted_residual", result.weighted_residual);
    json_real("backward_error", result.backward_error);
    json_real("inconsistency", result.inconsistency);
    if (result.condition > 0)
        json_real("condition", result.condition);
    if (solve->rhs_kind == RHS_MANUFACTURED)
        json_real("error", solve->error);
    json_matrix(program, solve->matrix_info);
    json_text("rhs", rhs_name(solve));
    json_integer("rhs_columns", solve->b.columns);
    json_text("method", result.method);
    json_text("prec", result.prec);
    json_text("tried", result.tried);
    json_real("load_seconds", program->load_seconds);
    json_real("setup_seconds", solve->setup_seconds);
    json_real("solve_seconds", result.solve_seconds);
    json_text("message", solve->message);
    if (program->line.flag[DESCRIBE])
        json_text("description", kr_solver_describe(solve->solver));
    json_end();
}

static void print_summary(const struct solve *solve)
{
    const struct program *program = solve->program;
    kr_result result = solve->result;
    print_matrix_rows(program, solve->matrix_info);
    if (solve->b.columns > 1)
        print_row("rhs", "%s, %s columns; the figures below are the worst of them", rhs_name(solve),
                  with_commas(solve->b.columns).text);
    else
        print_row("rhs", "%s", rhs_name(solve));
    if (*result.tried)
        print_row("tried", "%s", result.tried);
    print_row("solver", "method %s, preconditioner %s", result.method, result.prec);
    print_row("result", "%s%s after %s",
              result.status == KR_OK ? "" : "NOT CONVERGED: ", kr_status_name(result.status),
              counted(result.iterations, "iteration", "iterations").text);
    print_row("residual", "%.2e relative to b; %.2e with the rows scaled", result.residual,
              result.weighted_residual);
    if (solve->rhs_kind == RHS_MANUFACTURED)
        print_row("error", "%.2e relative to the exact x", solve->error);
    if (result.inconsistency > 0)
        print_row("null space", "holds %.2e of b, which was left out", result.inconsistency);
    if (result.condition > 0)
        print_row("condition", "about %.2e, with the preconditioner", result.condition);
    print_row("time", "load %s, set-up %s, solve %s", duration(program->load_seconds).text,
              duration(solve->setup_seconds).text, duration(result.solve_seconds).text);
    if (program->line.flag[OUT])
        print_row("wrote", "%s", program->line.flag[OUT]);
    if (program->line.flag[DESCRIBE])
        printf("\n%s", kr_solver_describe(solve->solver));
}

void report_solve(const struct solve *solve)
{
    if (solve->program->line.flag[JSON])
        print_json(solve);
    else
        print_summary(solve);
}
