/* The right-hand side and the guess of `krait solve`. */
#include "arrays.h"
#include "solve.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static enum rhs_kind choose_rhs(const struct program *program)
{
    const char *name = program->line.flag[RHS];
    if (!name)
        return program->problem.rhs.columns > 0 ? RHS_OWN : RHS_MANUFACTURED;
    if (strcmp(name, "ones") == 0)
        return RHS_ONES;
    return strcmp(name, "manufactured") == 0 ? RHS_MANUFACTURED : RHS_FROM_FILE;
}

static double one(int64_t index)
{
    (void)index;
    return 1;
}

static double exact_solution(int64_t index)
{
    return 1 + (double)(index % 7) / 7;
}

static kr_array tabulate(const struct program *program, double (*element)(int64_t index))
{
    const kr_problem *problem = &program->problem;
    kr_layout_info rows = kr_layout_describe(problem->rows);
    kr_array host = new_array(program, KR_HOST, problem->value.type, rows.local_size, 1);
    for (int64_t i = 0; i < rows.local_size; i++)
        set_value_at(host, i, element(global_index(rows, i)));
    kr_array vector = copy_array(program, problem->memory, host);
    kr_array_destroy(program->context, &host);
    return vector;
}

static kr_array manufacture(const struct program *program)
{
    kr_array exact = tabulate(program, exact_solution);
    kr_array b = new_array(program, program->problem.memory, exact.type, exact.rows, 1);
    kr_matrix *matrix = NULL;
    require(program, create_matrix(program, "format=csr", &matrix));
    require(program, kr_multiply(matrix, KR_PLAIN, kr_real(1), exact, kr_real(0), b, b));
    kr_matrix_destroy(matrix);
    kr_array_destroy(program->context, &exact);
    return b;
}

double manufactured_error(const struct solve *solve)
{
    const struct program *program = solve->program;
    kr_layout_info rows = kr_layout_describe(program->problem.rows);
    kr_array work = copy_array(program, KR_HOST, solve->x);
    for (int64_t i = 0; i < work.rows; i++)
        set_value_at(work, i, value_at(work, i) - exact_solution(global_index(rows, i)));
    double error = norm_of(work);
    for (int64_t i = 0; i < work.rows; i++)
        set_value_at(work, i, exact_solution(global_index(rows, i)));
    double size = norm_of(work);
    kr_array_destroy(program->context, &work);
    return size > 0 ? error / size : 0;
}

static void make_problem_complex(struct program *program, const char *cause)
{
    kr_problem *problem = &program->problem;
    char *chosen = given_option(&program->line, PROBLEM, "type");
    if (chosen && strcmp(chosen, "auto") != 0)
        fail("%s is complex, which --type=%s cannot hold; use --type=complex_%s", cause, chosen,
             chosen);
    free(chosen);
    convert_array(program, &problem->value, problem->memory, KR_COMPLEX_DOUBLE);
}

static kr_array load_vectors(struct program *program, const char *path)
{
    kr_array vectors;
    require(program, kr_vector_load(program->problem.rows, path, &vectors));
    if (vectors.columns == 0)
        fail("%s has no columns", path);
    if (is_complex(vectors.type) && !is_complex(program->problem.value.type))
        make_problem_complex(program, path);
    return vectors;
}

static kr_array make_rhs(struct program *program, enum rhs_kind kind)
{
    const kr_problem *problem = &program->problem;
    if (kind == RHS_ONES)
        return tabulate(program, one);
    if (kind == RHS_MANUFACTURED)
        return manufacture(program);
    kr_array b = kind == RHS_OWN ? copy_array(program, problem->memory, problem->rhs)
                                 : load_vectors(program, program->line.flag[RHS]);
    if (kind == RHS_FROM_FILE || b.type != problem->value.type)
        convert_array(program, &b, problem->memory, problem->value.type);
    return b;
}

void prepare_vectors(struct solve *solve)
{
    struct program *program = solve->program;
    const kr_problem *problem = &program->problem;
    const char *guess = program->line.flag[GUESS];
    if (guess)
        solve->guess = load_vectors(program, guess);
    solve->rhs_kind = choose_rhs(program);
    solve->b = make_rhs(program, solve->rhs_kind);
    solve->x = new_array(program, problem->memory, solve->b.type, solve->b.rows, solve->b.columns);
    if (!guess)
        return;
    if (solve->guess.columns != solve->b.columns)
        fail("the guess, %s, has %" PRId64 " columns, but the right-hand side has %" PRId64, guess,
             solve->guess.columns, solve->b.columns);
    convert_array(program, &solve->guess, problem->memory, solve->b.type);
}
