/* krait convert */
#include "matrix.h"
#include "progress.h"

#include <stdlib.h>

int run_convert(struct program *program)
{
    const kr_problem *problem = &program->problem;
    const char *rhs_path = program->line.flag[RHS_OUT];
    if (rhs_path && problem->rhs.columns == 0)
        fail("--rhs-out: %s has no right-hand side", program->line.matrix);
    kr_matrix *matrix = NULL;
    require(program, create_matrix(program, "format=csr", &matrix));
    defer_interrupt(program);
    require(program, kr_matrix_write(matrix, program->line.flag[OUT]));
    kr_matrix_destroy(matrix);
    if (rhs_path)
        require(program, kr_vector_write(problem->rows, rhs_path, problem->rhs));
    else if (problem->rhs.columns > 0)
        warn("note: %s also has a right-hand side, which --rhs-out=FILE would write",
             program->line.matrix);
    return EXIT_SUCCESS;
}
