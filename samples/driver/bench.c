/* krait bench: the time of each kernel on the user's matrix, in each format. */
#include "arrays.h"
#include "matrix.h"
#include "text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum operation {
    BUILD,
    MULTIPLY,
    MULTIPLY_TRANSPOSE,
    MULTIPLY_MANY,
    ANALYSE_LOWER,
    SOLVE_LOWER,
    SOLVE_UPPER,
    OPERATIONS
};

enum { MANY = 8, SAMPLES = 3, COLUMN_WIDTH = 10 };

static const double SAMPLE_SECONDS = 0.005;

static const struct {
    const char *name, *heading;
} operations[OPERATIONS] = {
    {"build", "build"},        {"multiply", "A x"},          {"multiply_transpose", "A' x"},
    {"multiply_8", "A X (8)"}, {"analyse_lower", "analyse"}, {"solve_lower", "L \\ b"},
    {"solve_upper", "U \\ b"},
};

struct bench {
    const struct program *program;
    kr_array x, y; /* MANY columns each, as long as the columns and the rows */
    char *matrix_options, *triangle_options;
    bool unit_diagonal; /* because the matrix's own has a zero */
    kr_matrix *matrix;
    kr_triangle *triangle;
};

static kr_array first_column(kr_array array)
{
    array.columns = 1;
    return array;
}

static kr_status build(struct bench *bench)
{
    kr_matrix_destroy(bench->matrix);
    return create_matrix(bench->program, bench->matrix_options, &bench->matrix);
}

static kr_status analyse(struct bench *bench)
{
    kr_triangle_destroy(bench->triangle);
    return kr_triangle_create(bench->matrix, bench->triangle_options, &bench->triangle);
}

static kr_status perform(struct bench *bench, enum operation operation)
{
    kr_array x = operation == MULTIPLY_MANY ? bench->x : first_column(bench->x);
    kr_array y = operation == MULTIPLY_MANY ? bench->y : first_column(bench->y);
    kr_array other_x = x;
    other_x.data = (char *)x.data + (size_t)x.column_stride * kr_type_size(x.type);
    switch (operation) {
    case BUILD:
        return build(bench);
    case ANALYSE_LOWER:
        return analyse(bench);
    case MULTIPLY:
    case MULTIPLY_MANY:
        return kr_multiply(bench->matrix, KR_PLAIN, kr_real(1), x, kr_real(0), y, y);
    case MULTIPLY_TRANSPOSE:
        return kr_multiply(bench->matrix, KR_TRANSPOSE, kr_real(1), y, kr_real(0), other_x,
                           other_x);
    default:
        return kr_triangle_solve(bench->triangle, kr_real(1), x, y);
    }
}

static double time_calls(struct bench *bench, enum operation operation, int calls)
{
    kr_status status = KR_OK;
    double started = synchronized_time(bench->program);
    for (int i = 0; i < calls && status == KR_OK; i++)
        status = perform(bench, operation);
    require(bench->program, status);
    return largest_over_ranks(synchronized_time(bench->program) - started);
}

/* The best of a few samples, each long enough for the clock, after a call to warm up. */
static double time_operation(struct bench *bench, enum operation operation)
{
    double first = time_calls(bench, operation, 1);
    if (first > 100 * SAMPLE_SECONDS)
        return operation == BUILD || operation == ANALYSE_LOWER ? first
                                                                : time_calls(bench, operation, 1);
    int calls = (int)ceil(SAMPLE_SECONDS / fmax(time_calls(bench, operation, 1), 1e-6));
    double best = INFINITY;
    for (int sample = 0; sample < SAMPLES; sample++)
        best = fmin(best, time_calls(bench, operation, calls) / calls);
    return best;
}

static kr_status choose_triangle(struct bench *bench, const char *part)
{
    char *options = joined(bench->program->line.options[TRIANGLE], part);
    free(bench->triangle_options);
    bench->triangle_options = joined(bench->unit_diagonal ? "diagonal=unit" : "", options);
    free(options);
    return analyse(bench);
}

static void time_triangles(struct bench *bench, double *seconds)
{
    kr_status status = choose_triangle(bench, "part=lower");
    if (status == KR_ERROR_PIVOT) {
        bench->unit_diagonal = true;
        status = choose_triangle(bench, "part=lower");
    }
    require(bench->program, status);
    seconds[ANALYSE_LOWER] = time_operation(bench, ANALYSE_LOWER);
    seconds[SOLVE_LOWER] = time_operation(bench, SOLVE_LOWER);
    require(bench->program, choose_triangle(bench, "part=upper"));
    seconds[SOLVE_UPPER] = time_operation(bench, SOLVE_UPPER);
    kr_triangle_destroy(bench->triangle);
    bench->triangle = NULL;
}

/* ---- Reports ---- */

static void print_json(const struct bench *bench, const char *format, kr_matrix_info matrix,
                       const double *seconds, int count)
{
    for (int i = 0; i < count; i++) {
        json_begin("operation", operations[i].name);
        json_text("format", format);
        json_real("seconds", seconds[i]);
        json_text("stored_as", matrix.format);
        json_integer("bytes", matrix.bytes);
        json_text("backend", matrix.backend);
        json_integer("ranks", bench->program->ranks);
        if (i >= ANALYSE_LOWER)
            json_flag("unit_diagonal", bench->unit_diagonal);
        json_end();
    }
}

static void print_headings(const struct bench *bench, kr_matrix_info matrix, int count)
{
    print_matrix_rows(bench->program, matrix);
    printf("\n%-12s%*s", "format", COLUMN_WIDTH, "memory");
    for (int i = 0; i < count; i++)
        printf("%*s", COLUMN_WIDTH, operations[i].heading);
    putchar('\n');
}

static void print_times(const char *format, kr_matrix_info matrix, const double *seconds, int count)
{
    int width = printf(strcmp(format, matrix.format) ? "%s: %s" : "%s", format, matrix.format);
    printf("%*s", 12 + COLUMN_WIDTH - width, byte_size((double)matrix.bytes).text);
    for (int i = 0; i < count; i++)
        printf("%*s", COLUMN_WIDTH, duration(seconds[i]).text);
    putchar('\n');
}

/* ---- Formats ---- */

/* The first format must work. A later one that the matrix does not suit is left out. */
static void time_format(struct bench *bench, const char *format, bool is_first)
{
    const struct program *program = bench->program;
    char word[64];
    snprintf(word, sizeof word, "format=%s", format);
    free(bench->matrix_options);
    bench->matrix_options = joined(program->line.options[MATRIX], word);
    kr_status status = build(bench);
    if (status != KR_OK && !is_first) {
        warn("%s is left out: %s", format, kr_error(program->context));
        return;
    }
    require(program, status);
    kr_matrix_info matrix = describe_over_ranks(bench->matrix);
    double seconds[OPERATIONS];
    for (enum operation operation = BUILD; operation < ANALYSE_LOWER; operation++)
        seconds[operation] = time_operation(bench, operation);
    int count = matrix.rows == matrix.columns ? OPERATIONS : ANALYSE_LOWER;
    if (count == OPERATIONS)
        time_triangles(bench, seconds);
    if (!is_first_rank())
        return;
    if (is_first && !program->line.flag[JSON])
        print_headings(bench, matrix, count);
    if (program->line.flag[JSON])
        print_json(bench, format, matrix, seconds, count);
    else
        print_times(format, matrix, seconds, count);
    fflush(stdout);
}

/* The one that was asked for, or all: "auto|csr|...". */
static char *formats_to_time(const struct program *program)
{
    char *chosen = given_option(&program->line, MATRIX, "format");
    kr_option_info option;
    for (int i = 0; !chosen && kr_option_describe(i, &option); i++)
        if (flag_scope(&option) == MATRIX && strcmp(option.key, "format") == 0)
            chosen = joined(option.values, "");
    return chosen;
}

int run_bench(struct program *program)
{
    const kr_problem *problem = &program->problem;
    kr_type type = problem->value.type;
    kr_array x =
        new_array(program, KR_HOST, type, kr_layout_describe(problem->columns).local_size, MANY);
    for (int64_t k = 0; k < x.rows * MANY; k++)
        set_value_at(x, k, 1);
    struct bench bench = {.program = program,
                          .x = copy_array(program, problem->memory, x),
                          .y = new_array(program, problem->memory, type,
                                         kr_layout_describe(problem->rows).local_size, MANY)};
    kr_array_destroy(program->context, &x);

    char *formats = formats_to_time(program);
    for (char *rest = formats, *format; (format = strsep(&rest, "|"));)
        time_format(&bench, format, format == formats);
    if (bench.unit_diagonal)
        warn("note: the diagonal has a zero, so the triangular solves took ones in its place");
    free(formats);
    free(bench.matrix_options);
    free(bench.triangle_options);
    kr_matrix_destroy(bench.matrix);
    kr_array_destroy(program->context, &bench.x);
    kr_array_destroy(program->context, &bench.y);
    return EXIT_SUCCESS;
}
