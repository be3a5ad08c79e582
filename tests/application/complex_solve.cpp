// krait.h from C++11, with standard containers and std::complex.
#include <krait.h>

#include <cstdio>
#include <vector>

int main(int argc, char **argv)
{
    const std::complex<double> i(0, 1);
    const std::vector<long> index = {0, 1, 2};
    const std::vector<std::complex<double>> diagonal = {i, -i, 2.0 * i}, b = {-1.0, 2.0, -6.0};
    std::vector<std::complex<double>> x(3);
    kr_context *context = nullptr;
    kr_layout *rows = nullptr;
    kr_matrix *A = nullptr;
    kr_solver *solver = nullptr;
    kr_array places = kr_view(index.data(), index.size());
    MPI_Init(&argc, &argv);
    bool failed =
        kr_context_create(MPI_COMM_SELF, "", &context) || kr_layout_contiguous(context, 3, &rows) ||
        kr_matrix_from_triplets(rows, rows, places, places, kr_view(diagonal.data(), 3), "", &A) ||
        kr_solver_create(A, "", &solver) ||
        kr_solve(solver, kr_view(b.data(), 3), kr_view(x.data(), 3), nullptr);
    std::printf("x = (%g, %g, %g) i %s\n", x[0].imag(), x[1].imag(), x[2].imag(),
                kr_error(context));
    kr_solver_destroy(solver);
    kr_matrix_destroy(A);
    kr_layout_destroy(rows);
    kr_context_destroy(context);
    MPI_Finalize();
    return failed;
}
