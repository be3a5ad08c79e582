/* krait info */
#include "arrays.h"
#include "matrix.h"
#include "plot.h"
#include "text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int64_t bandwidth(double offset)
{
    return offset > 0 ? (int64_t)offset : 0;
}

static void print_json(const struct program *program, kr_matrix_info matrix,
                       const struct survey *survey)
{
    static const char *const count_keys[COUNTS] = {
        "missing_diagonals", "zero_diagonals", "positive_diagonals", "negative_diagonals",
        "dominant_rows",     "empty_rows",     "stored_zeros",       "off_rank_entries"};
    json_begin("matrix", program->line.matrix);
    json_matrix(program, matrix);
    json_real("frobenius_norm", survey->frobenius_norm);
    json_text("symmetry", survey->symmetry);
    for (int i = 0; i < COUNTS; i++)
        json_integer(count_keys[i], survey->count[i]);
    json_integer("shortest_row", (int64_t)survey->least[ROW_LENGTH]);
    json_integer("longest_row", (int64_t)survey->most[ROW_LENGTH]);
    json_real("smallest_row_scale", survey->least[ROW_SCALE]);
    json_real("largest_row_scale", survey->most[ROW_SCALE]);
    json_integer("lower_bandwidth", bandwidth(-survey->least[OFFSET]));
    json_integer("upper_bandwidth", bandwidth(survey->most[OFFSET]));
    json_integer("rhs_columns", program->problem.rhs.columns);
    json_real("load_seconds", program->load_seconds);
    json_end();
}

static void print_diagonal(kr_matrix_info matrix, const int64_t *count)
{
    static const char *const kinds[] = {"missing", "zero", "positive", "negative", "complex"};
    char text[256] = "";
    int64_t rest = matrix.rows < matrix.columns ? matrix.rows : matrix.columns;
    for (int kind = 0; kind <= NEGATIVE_DIAGONAL + 1; kind++) {
        int64_t number = kind <= NEGATIVE_DIAGONAL ? count[kind] : rest;
        size_t used = strlen(text);
        if (number > 0)
            snprintf(text + used, sizeof text - used, "%s%s %s", used ? ", " : "",
                     with_commas(number).text, kinds[kind]);
        rest -= number;
    }
    print_row("diagonal", "%s; dominant in %s", *text ? text : "none",
              counted(count[DOMINANT_ROWS], "row", "rows").text);
}

static void print_summary(const struct program *program, kr_matrix_info matrix,
                          const struct survey *survey)
{
    print_matrix_rows(program, matrix);
    print_row("symmetry", "%s%s", survey->symmetry,
              strcmp(survey->symmetry, "pattern") == 0 ? " only: the values are not symmetric"
                                                       : "");
    print_diagonal(matrix, survey->count);
    print_row("rows", "%.0f to %.0f entries, %.1f on average; %s empty; %s",
              survey->least[ROW_LENGTH], survey->most[ROW_LENGTH],
              (double)matrix.nonzeros / fmax((double)matrix.rows, 1),
              with_commas(survey->count[EMPTY_ROWS]).text,
              counted(survey->count[STORED_ZEROS], "stored zero", "stored zeros").text);
    print_row("bandwidth", "%s below the diagonal, %s above",
              with_commas(bandwidth(-survey->least[OFFSET])).text,
              with_commas(bandwidth(survey->most[OFFSET])).text);
    if (program->ranks > 1)
        print_row("partition", "%s of the entries lie in another rank's columns",
                  with_commas(survey->count[OFF_RANK_ENTRIES]).text);
    print_row("scaling", "the rows' largest entries are %.2e to %.2e; Frobenius norm %.9g",
              survey->least[ROW_SCALE], survey->most[ROW_SCALE], survey->frobenius_norm);
    print_row("rhs", "%s",
              program->problem.rhs.columns
                  ? counted(program->problem.rhs.columns, "column", "columns").text
                  : "none");
}

/* What the library makes of the matrix. */
static kr_matrix_info describe_matrix(const struct program *program)
{
    kr_matrix *matrix = NULL;
    require(program, create_matrix(program, program->line.options[MATRIX], &matrix));
    kr_matrix_info info = describe_over_ranks(matrix);
    kr_matrix_destroy(matrix);
    return info;
}

static void bring_to_host(struct program *program)
{
    kr_problem *problem = &program->problem;
    kr_array *arrays[] = {&problem->row_start, &problem->column, &problem->value};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        kr_array copy = copy_array(program, KR_HOST, *arrays[i]);
        kr_array_destroy(program->context, arrays[i]);
        *arrays[i] = copy;
    }
}

/* Replaces each column with its place in the order of a renumbered problem's rows. */
static void renumber_columns(struct program *program)
{
    kr_problem *problem = &program->problem;
    kr_layout_info layout = kr_layout_describe(problem->columns);
    kr_array place = new_array(program, KR_HOST, KR_INT64, layout.local_size, 1);
    for (int64_t i = 0; i < layout.local_size; i++)
        ((int64_t *)place.data)[i] = layout.first + i;
    kr_halo *halo = NULL;
    require(program, kr_halo_create(problem->columns, problem->column, "", &halo));
    kr_array_destroy(program->context, &problem->column);
    problem->column = new_array(program, KR_HOST, KR_INT64, problem->value.rows, 1);
    require(program, kr_halo_update(halo, place, problem->column));
    kr_halo_destroy(halo);
    kr_array_destroy(program->context, &place);
}

int run_info(struct program *program)
{
    const kr_problem *problem = &program->problem;
    kr_matrix_info matrix = describe_matrix(program);
    if (problem->memory != KR_HOST)
        bring_to_host(program);
    if (kr_layout_describe(problem->columns).index)
        renumber_columns(program);
    struct host_rows rows = {kr_layout_describe(problem->rows),
                             kr_layout_describe(problem->columns), problem->row_start,
                             problem->column, problem->value};
    struct survey survey = survey_matrix(&rows);
    if (program->line.flag[PLOT])
        plot_pattern(program, &rows, matrix.nonzeros);
    if (is_first_rank() && program->line.flag[JSON])
        print_json(program, matrix, &survey);
    else if (is_first_rank())
        print_summary(program, matrix, &survey);
    return EXIT_SUCCESS;
}
