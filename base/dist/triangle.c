/* The public triangular solve, on each rank's diagonal block. */
#include "base/dist/triangle.h"

#include "base/array.h"
#include "base/dist/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

struct kr_triangle {
    kr_layout *rows;
    struct sweep *sweep;
};

struct triangle_settings {
    int upper, unit, op, schedule;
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
    {"schedule", OPTION_CHOICE, offsetof(struct triangle_settings, schedule), "auto",
     .choices = SCHEDULE_NAMES,
     .help = "solve rows level by level or, on the CPU, in runs of adjacent rows"},
    {0}};

static struct sweep *analyze(kr_matrix *matrix, struct triangle_settings settings)
{
    int64_t zero_pivot = NOT_FOUND;
    struct triangle_choice choice = {settings.upper, settings.unit, settings.op, settings.schedule};
    struct sweep *sweep = NULL;
    if (require_square(matrix, "a triangular solve"))
        sweep = block_sweep(matrix->local, choice, &zero_pivot);
    int64_t row = layout_first_number(matrix->rows, zero_pivot);
    if (all_well(matrix->context) && row != NOT_FOUND)
        set_error(matrix->context, KR_ERROR_PIVOT,
                  "triangular solve: zero pivot in row %" PRId64
                  ": its diagonal entry is missing, zero or too small to divide by; if the "
                  "diagonal is meant to be ones, give diagonal=unit",
                  row);
    return sweep;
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
    struct sweep *sweep = analyze(matrix, settings);
    if (failed(context) || !created || !triangle) {
        sweep_destroy(sweep);
        free(created);
    } else {
        *created = (kr_triangle){layout_retain(matrix->rows), sweep};
        *triangle = created;
    }
    return end_local_call(context);
}

kr_status kr_triangle_solve(kr_triangle *triangle, kr_scalar alpha, kr_array b, kr_array x)
{
    if (!triangle)
        return KR_ERROR_ARGUMENT;
    kr_context *context = triangle->rows->context;
    struct sweep *sweep = triangle->sweep;
    int64_t rows = triangle->rows->local_size;
    begin_call(context);
    alpha = stage_coefficient(sweep->device, sweep->type, alpha, "alpha");
    check_vectors(context, b, "b", sweep->type, rows, b.columns, "the matrix's local row count");
    check_vectors(context, x, "x", sweep->type, rows, b.columns, "the matrix's local row count");
    if (!failed(context) && arrays_overlap(b, x) && !arrays_coincide(b, x))
        set_error(context, KR_ERROR_ARGUMENT, "b and x overlap without being the same");

    struct staged bs = stage(sweep->device, b, READ);
    struct staged xs = stage(sweep->device, x, WRITE);
    for (int64_t j = 0; j < b.columns && !failed(context); j++)
        sweep_solve(sweep, alpha, dense_column(bs.vectors, sweep->type, j),
                    dense_column(xs.vectors, sweep->type, j));
    unstage(&xs);
    unstage(&bs);
    return end_call(context);
}

void kr_triangle_destroy(kr_triangle *triangle)
{
    if (!triangle)
        return;
    sweep_destroy(triangle->sweep);
    kr_layout_destroy(triangle->rows);
    free(triangle);
}
