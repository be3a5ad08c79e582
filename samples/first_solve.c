/* A first solve: three equations as CSR arrays. On MPI_COMM_SELF each rank works alone. */
#include <krait.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int start[] = {0, 2, 5, 7};
    int column[] = {0, 1, 0, 1, 2, 1, 2};
    double value[] = {4, -1, -1, 4, -1, -1, 4};
    double b[] = {2, 4, 10};
    double x[3] = {0};
    kr_context *context = NULL;
    kr_layout *rows = NULL;
    kr_matrix *A = NULL;
    kr_solver *solver = NULL;
    MPI_Init(&argc, &argv);
    int failed = kr_context_create(MPI_COMM_SELF, NULL, &context) ||
                 kr_layout_contiguous(context, 3, &rows) ||
                 kr_matrix_from_csr(rows, rows, kr_view(start, 4), kr_view(column, 7),
                                    kr_view(value, 7), NULL, &A) ||
                 kr_solver_create(A, "rtol=1e-10", &solver) ||
                 kr_solve(solver, kr_view(b, 3), kr_view(x, 3), NULL);
    printf("x = (%g, %g, %g) %s\n", x[0], x[1], x[2], kr_error(context));
    kr_solver_destroy(solver);
    kr_matrix_destroy(A);
    kr_layout_destroy(rows);
    kr_context_destroy(context);
    MPI_Finalize();
    return failed;
}
