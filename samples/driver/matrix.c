#include "matrix.h"

#include "text.h"

kr_status create_matrix(const struct program *program, const char *options, kr_matrix **matrix)
{
    const kr_problem *problem = &program->problem;
    return kr_matrix_from_csr(problem->rows, problem->columns, problem->row_start, problem->column,
                              problem->value, options, matrix);
}

kr_matrix_info describe_over_ranks(const kr_matrix *matrix)
{
    kr_matrix_info info = kr_matrix_describe(matrix);
    MPI_Allreduce(MPI_IN_PLACE, &info.bytes, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return info;
}

void print_matrix_rows(const struct program *program, kr_matrix_info matrix)
{
    print_row("matrix", "%s: %s x %s, %s, %s", program->line.matrix, with_commas(matrix.rows).text,
              with_commas(matrix.columns).text, counted(matrix.nonzeros, "entry", "entries").text,
              kr_type_name(matrix.type));
    print_row("storage", "%s%s, %s, on %s with %s", matrix.format,
              matrix.half_stored ? " (one triangle)" : "", byte_size((double)matrix.bytes).text,
              matrix.backend, counted(program->ranks, "rank", "ranks").text);
}

void json_matrix(const struct program *program, kr_matrix_info matrix)
{
    json_integer("rows", matrix.rows);
    json_integer("columns", matrix.columns);
    json_integer("nonzeros", matrix.nonzeros);
    json_text("type", kr_type_name(matrix.type));
    json_integer("ranks", program->ranks);
    json_text("backend", matrix.backend);
    json_text("format", matrix.format);
    json_integer("bytes", matrix.bytes);
}
