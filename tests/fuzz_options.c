/* A libFuzzer target for options. The first byte picks a call, and the rest is its options. What is
 * accepted must work: the matrix multiplies, and the solver leaves a finite x. */
#include "tests/fuzz.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ROWS = 27, TEXT_SIZE = 2048, MOST_ITERATIONS = 5 };

static kr_context *context;
static kr_problem problem;
static kr_matrix *matrix;
static double x[ROWS];

static kr_status make_matrix(const char *options, kr_matrix **made)
{
    return kr_matrix_from_csr(problem.rows, problem.columns, problem.row_start, problem.column,
                              problem.value, options, made);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    MPI_Init(argc, argv);
    expect(kr_context_create(MPI_COMM_SELF, "backend=cpu threads=1", &context) == KR_OK);
    expect(kr_problem_load(context, "poisson7:3", NULL, &problem) == KR_OK);
    expect(make_matrix(NULL, &matrix) == KR_OK);
    return 0;
}

/* ---- The calls ---- */

static void try_context(const char *options)
{
    kr_context *made = NULL;
    kr_status status = kr_context_create(MPI_COMM_SELF, options, &made);
    accepted(made, status);
    kr_context_destroy(made);
}

static void try_problem(const char *options)
{
    kr_problem made;
    accepted(context, kr_problem_load(context, "mesh:2", options, &made));
    kr_problem_destroy(&made);
}

static void try_matrix(const char *options)
{
    kr_matrix *made = NULL;
    if (accepted(context, make_matrix(options, &made)))
        expect(kr_multiply(made, KR_PLAIN, kr_real(1), problem.rhs, kr_real(0), kr_view(x, ROWS),
                           kr_view(x, ROWS)) == KR_OK);
    kr_matrix_destroy(made);
}

static void try_triangle(const char *options)
{
    kr_triangle *made = NULL;
    if (accepted(context, kr_triangle_create(matrix, options, &made)))
        expect(kr_triangle_solve(made, kr_real(1), problem.rhs, kr_view(x, ROWS)) == KR_OK);
    kr_triangle_destroy(made);
}

static int stop_soon(void *user, int iteration, double residual)
{
    (void)user;
    (void)residual;
    return iteration >= MOST_ITERATIONS;
}

static void try_solver(const char *options)
{
    kr_solver *made = NULL;
    kr_system system = {.matrix = matrix, .monitor = stop_soon};
    if (accepted(context, kr_solver_create_for(&system, options, &made))) {
        accepted(context, kr_solve(made, problem.rhs, kr_view(x, ROWS), NULL));
        expect(*kr_solver_describe(made));
    }
    kr_solver_destroy(made);
}

/* ---- The text ---- */

static void append(char *text, const char *more, size_t length)
{
    size_t used = strlen(text);
    snprintf(text + used, TEXT_SIZE - used, "%.*s", (int)length, more);
}

/* Appends a key, and one of its choices or an end of its range; or no value, past the last. */
static void append_option(char *text, int index, int choice)
{
    kr_option_info info;
    if (!kr_option_describe(index, &info))
        return;
    char *range = strstr(info.values, "..");
    if (range)
        range[0] = range[1] = '|';
    char *rest = NULL;
    const char *value = strtok_r(info.values, "|", &rest);
    for (; value && choice > 0; choice--)
        value = strtok_r(NULL, "|", &rest);
    append(text, " ", 1);
    append(text, info.key, strlen(info.key));
    append(text, "=", 1);
    if (value)
        append(text, value, strlen(value));
}

/* A byte from 0x80 on stands, with the next, for a real option; so mutations get past the keys. */
static void expand(const uint8_t *data, size_t size, char *text)
{
    for (size_t i = 0; i < size; i++)
        if (data[i] >= 0x80 && i + 1 < size) {
            append_option(text, data[i] - 0x80 + (data[i + 1] & 0x80), data[i + 1] % 32);
            i++;
        } else {
            append(text, (const char *)data + i, 1);
        }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const calls[])(const char *) = {try_context,  try_problem, try_matrix,
                                                  try_triangle, try_solver,  try_solver};
    char text[TEXT_SIZE] = "";
    if (size == 0)
        return 0;
    expand(data + 1, size - 1, text);
    /* These two write, to wherever the text says. */
    if (strstr(text, "dump=") || strstr(text, "trace=on"))
        return 0;
    memset(x, 0, sizeof x);
    calls[data[0] % (sizeof calls / sizeof *calls)](text);
    for (int i = 0; i < ROWS; i++)
        expect(isfinite(x[i]));
    return 0;
}
