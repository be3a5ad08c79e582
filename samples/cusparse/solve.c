/* Solves A x = 1 twice: with cuSPARSE plugged in as the matrix's format, and with format=auto.
 *
 *   samples/cusparse/solve elasticity:40 ["SOLVER OPTIONS"] */
#include "samples/cusparse/format.h"

#include <stdio.h>
#include <stdlib.h>

static kr_status solve_in(kr_context *context, const kr_problem *p, const char *format,
                          const char *options, int prints)
{
    kr_matrix *matrix = NULL;
    kr_solver *solver = NULL;
    kr_array b = {0};
    kr_array x = {0};
    kr_result result;
    kr_status status =
        kr_matrix_from_csr(p->rows, p->columns, p->row_start, p->column, p->value, format, &matrix);
    kr_matrix_info info = kr_matrix_describe(matrix);
    if (!status)
        status = kr_solver_create(matrix, options, &solver);
    if (!status)
        status = kr_array_create(context, KR_DEVICE, info.type, info.local_rows, 1, &x);
    if (!status)
        status = kr_array_create(context, KR_HOST, info.type, info.local_rows, 1, &b);
    for (int64_t i = 0; i < b.rows && !status; i++)
        ((double *)b.data)[i] = 1;
    if (!status)
        status = kr_solve(solver, b, x, &result);
    if (!status && prints)
        printf("%-9s blocks of %d: %d iterations in %.3g s, residual %.2g\n", info.format,
               info.block_size, result.iterations, result.solve_seconds, result.residual);
    kr_array_destroy(context, &x);
    kr_array_destroy(context, &b);
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    return status;
}

int main(int argc, char **argv)
{
    int provided = 0;
    int rank = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *options = argc > 2 ? argv[2] : NULL;
    kr_context *context = NULL;
    kr_problem problem = {0};
    kr_status status = kr_context_create(MPI_COMM_WORLD, "backend=cuda", &context);
    if (!status)
        status = kr_format_register(context, &cusparse_format);
    if (!status)
        status =
            kr_problem_load(context, argc > 1 ? argv[1] : "elasticity:40", "type=double", &problem);
    if (!status)
        status = solve_in(context, &problem, "format=cusparse", options, rank == 0);
    if (!status)
        status = solve_in(context, &problem, "format=auto", options, rank == 0);
    if (status && rank == 0)
        fprintf(stderr, "%s\n", kr_error(context));
    kr_problem_destroy(&problem);
    kr_context_destroy(context);
    MPI_Finalize();
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
