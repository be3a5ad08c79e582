/* The public triangular solve, on each rank's diagonal block. */
#include "base/dist/triangle.h"

#include "base/array.h"
#include "base/dist/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

struct kr_triangle {
    kr_matrix *matrix;
    struct triangle_choice choice;
    struct sweep *sweep;
    int64_t version; /* of the values that the sweep holds */
    bool conjugates_b;
};

struct triangle_settings {
    int upper, unit, op, conjugates_b, schedule, columns;
};

const struct option triangle_options[] = {
    {"part", OPTION_CHOICE, offsetof(struct triangle_settings, upper), "lower",
     .choices = "lower|upper", .help = "the triangle of the matrix to use; the other is ignored",
     .describes_input = true},
    {"diagonal", OPTION_CHOICE, offsetof(struct triangle_settings, unit), "stored",
     .choices = "stored|unit", .help = "unit takes ones for the diagonal", .describes_input = true},
    {"op", OPTION_CHOICE, offsetof(struct triangle_settings, op), "plain",
     .choices = "plain|transpose|conjugate_transpose", .help = "what is done to the triangle",
     .describes_input = true},
    {"rhs", OPTION_CHOICE, offsetof(struct triangle_settings, conjugates_b), "plain",
     .choices = "plain|conjugated", .help = "what is done to the right-hand sides",
     .describes_input = true},
    {"schedule", OPTION_CHOICE, offsetof(struct triangle_settings, schedule), "auto",
     .choices = SCHEDULE_NAMES,
     .help = "how rows wait for each other; runs is for the CPU, polling and narrow for the GPU"},
    {"columns", OPTION_INTEGER, offsetof(struct triangle_settings, columns), "auto", 1, 1024,
     .help = "the right-hand sides that the GPU keeps workspace for; more are solved in turns"},
    {0}};

/* The more rows there are, the fewer columns it takes to keep a GPU busy. */
static int default_columns(const kr_matrix *matrix)
{
    enum { WORKSPACE_BYTES = 32 << 20, FEWEST = 8, MOST = 64 };
    int64_t column_bytes = matrix->rows->local_size * (int64_t)kr_type_size(matrix->type);
    return (int)larger(FEWEST, smaller(MOST, WORKSPACE_BYTES / (column_bytes + 1)));
}

/* Collective. Whether no rank has a zero pivot or any other failure. */
static bool accept_pivots(kr_matrix *matrix, int64_t zero_pivot)
{
    int64_t row = layout_first_number(matrix->rows, zero_pivot);
    if (all_well(matrix->context) && row != NOT_FOUND)
        set_error(matrix->context, KR_ERROR_PIVOT,
                  "triangular solve: zero pivot in row %" PRId64
                  ": its diagonal entry is missing, zero or too small to divide by; if the "
                  "diagonal is meant to be ones, give diagonal=unit",
                  row);
    return !failed(matrix->context);
}

static struct triangle_choice choice_of(const kr_matrix *matrix, struct triangle_settings settings)
{
    return (struct triangle_choice){
        settings.upper, settings.unit, settings.op, settings.schedule,
        .columns = settings.columns == AUTOMATIC ? default_columns(matrix) : settings.columns};
}

kr_status kr_triangle_create(kr_matrix *matrix, const char *options, kr_triangle **triangle)
{
    if (triangle)
        *triangle = NULL;
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    kr_context *context = matrix->context;
    begin_call(context);
    require_argument(context, triangle, "triangle");
    struct triangle_settings settings;
    struct options words = options_parse(context, options);
    options_read(&words, "", triangle_options, &settings);
    options_finish(&words);

    kr_triangle *created = host_allocate(context, 1, sizeof *created);
    struct triangle_choice choice = choice_of(matrix, settings);
    struct sweep *sweep = NULL;
    bool is_square = check_square(matrix, "a triangular solve");
    accept_pivots(matrix, is_square ? block_load_sweep(matrix->local, choice, &sweep) : NOT_FOUND);
    if (failed(context) || !created || !triangle) {
        sweep_destroy(sweep);
        free(created);
    } else {
        *created = (kr_triangle){matrix_retain(matrix), choice, sweep, matrix->version,
                                 settings.conjugates_b};
        *triangle = created;
    }
    return end_local_call(context);
}

/* Collective. After a failure the values count as old, so that no solve uses them. */
static void refresh(kr_triangle *triangle)
{
    kr_matrix *matrix = triangle->matrix;
    if (triangle->version == matrix->version)
        return;
    if (accept_pivots(matrix, block_load_sweep(matrix->local, triangle->choice, &triangle->sweep)))
        triangle->version = matrix->version;
}

kr_status kr_triangle_refresh(kr_triangle *triangle)
{
    if (!triangle)
        return KR_ERROR_ARGUMENT;
    begin_call(triangle->matrix->context);
    refresh(triangle);
    return end_call(triangle->matrix->context);
}

kr_status kr_triangle_solve(kr_triangle *triangle, kr_scalar alpha, kr_array b, kr_array x)
{
    if (!triangle)
        return KR_ERROR_ARGUMENT;
    kr_matrix *matrix = triangle->matrix;
    kr_context *context = matrix->context;
    int64_t rows = matrix->rows->local_size;
    begin_call(context);
    refresh(triangle);
    alpha = stage_coefficient(matrix->device, matrix->type, alpha, "alpha");
    check_vectors(context, b, "b", matrix->type, rows, b.columns, "the matrix's local row count");
    check_vectors(context, x, "x", matrix->type, rows, b.columns, "the matrix's local row count");
    if (!failed(context) && arrays_overlap(b, x) && !arrays_coincide(b, x))
        set_error(context, KR_ERROR_ARGUMENT, "b and x overlap without being the same");

    struct staged bs = stage_strided(matrix->device, b, READ);
    struct staged xs = stage_strided(matrix->device, x, WRITE);
    if (!failed(context) && rows > 0)
        sweep_solve_many(triangle->sweep, &(struct right_sides){alpha, bs.vectors, xs.vectors,
                                                                b.columns, triangle->conjugates_b});
    unstage(&xs);
    unstage(&bs);
    return end_call(context);
}

kr_triangle_info kr_triangle_describe(const kr_triangle *triangle)
{
    static const char *const schedules[] = {
        [BY_LEVELS] = "levels", [BY_RUNS] = "runs", [BY_POLLING] = "polling", [NARROW] = "narrow"};
    if (!triangle)
        return (kr_triangle_info){.schedule = ""};
    const struct sweep *sweep = triangle->sweep;
    struct triangle_choice choice = sweep->choice;
    bool has_workspace = choice.schedule == BY_POLLING || choice.schedule == NARROW;
    return (kr_triangle_info){sweep->levels, sweep->bytes, schedules[choice.schedule], choice.block,
                              has_workspace ? choice.columns : 0};
}

void kr_triangle_destroy(kr_triangle *triangle)
{
    if (!triangle)
        return;
    sweep_destroy(triangle->sweep);
    kr_matrix_destroy(triangle->matrix);
    free(triangle);
}
