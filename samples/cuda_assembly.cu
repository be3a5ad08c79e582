/* -Laplace(u) + c u = f in the unit square, assembled by a CUDA kernel and solved for two values of
 * c. The matrix and the vectors never leave the GPU. Without a GPU it exits with status 77. */
#include "sample.h"

#include <cuda_runtime.h>
#include <initializer_list>

enum { STENCIL = 5, THREADS = 256, EXIT_SKIPPED = 77 };

struct arrays {
    int *row, *column;
    double *value, *f;
};

__host__ __device__ static double exact(int n, int point)
{
    return sin(pi * (point % n + 1) / (n + 1)) * sin(2 * pi * (point / n + 1) / (n + 1));
}

/* Five triplets a point. A neighbour on the boundary adds zero to the diagonal instead. */
__global__ static void assemble(int n, share own, double c, arrays a)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= own.count)
        return;
    int point = own.first + i;
    const int step[STENCIL] = {0, -1, 1, -n, n};
    const bool inside[STENCIL] = {true, point % n > 0, point % n<n - 1, point / n> 0,
                                  point / n < n - 1};
    double weight = (n + 1.0) * (n + 1);
    for (int j = 0, k = STENCIL * i; j < STENCIL; j++, k++) {
        a.row[k] = point;
        a.column[k] = inside[j] ? point + step[j] : point;
        a.value[k] = j == 0 ? 4 * weight + c : inside[j] ? -weight : 0;
    }
    a.f[i] = (5 * pi * pi + c) * exact(n, point);
}

/* On the GPU that Krait has chosen for this rank, which becomes the current one. */
static kr_array gpu_array(kr_type type, int length)
{
    kr_array array;
    check(kr_array_create(context, KR_DEVICE, type, length, 1, &array));
    cudaPointerAttributes where;
    if (cudaPointerGetAttributes(&where, array.data) == cudaSuccess)
        cudaSetDevice(where.device);
    return array;
}

static double error_of(int n, share own, kr_array u)
{
    double *on_host = static_cast<double *>(zeros(own.count, sizeof *on_host));
    check(kr_array_copy(context, u, kr_view(on_host, own.count)));
    double squares = 0;
    for (int i = 0; i < own.count; i++)
        squares += pow(on_host[i] - exact(n, own.first + i), 2);
    free(on_host);
    return sqrt(sum_over_ranks(squares)) / (n + 1);
}

/* Krait works on the default stream, so it sees the kernel's results with no synchronisation. */
static void solve(int n, double error[2])
{
    share own = share_of(n * n);
    int blocks = own.count / THREADS + 1;
    kr_array row = gpu_array(KR_INT32, STENCIL * own.count);
    kr_array column = gpu_array(KR_INT32, STENCIL * own.count);
    kr_array value = gpu_array(KR_DOUBLE, STENCIL * own.count);
    kr_array f = gpu_array(KR_DOUBLE, own.count);
    kr_array u = gpu_array(KR_DOUBLE, own.count);
    arrays a = {(int *)row.data, (int *)column.data, (double *)value.data, (double *)f.data};
    kr_layout *rows = nullptr;
    kr_matrix *A = nullptr;
    kr_solver *solver = nullptr;
    check(kr_layout_contiguous(context, own.count, &rows));

    assemble<<<blocks, THREADS>>>(n, own, 0, a);
    check(kr_matrix_from_triplets(rows, rows, row, column, value, nullptr, &A));
    check(kr_solver_create(A, nullptr, &solver));
    check(kr_solve(solver, f, u, nullptr));
    error[0] = error_of(n, own, u);

    assemble<<<blocks, THREADS>>>(n, own, 100, a);
    check(kr_matrix_set_values(A, value));
    check(kr_solve(solver, f, u, nullptr));
    error[1] = error_of(n, own, u);

    kr_solver_destroy(solver);
    kr_matrix_destroy(A);
    kr_layout_destroy(rows);
    for (kr_array *array : {&row, &column, &value, &f, &u})
        kr_array_destroy(context, array);
}

int main()
{
    int gpus = 0;
    if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0)
        return EXIT_SKIPPED;
    start("backend=cuda");
    double coarse[2], fine[2];
    solve(31, coarse);
    solve(63, fine);
    return finish(is_second_order("c = 0", coarse[0], fine[0]) &&
                  is_second_order("c = 100", coarse[1], fine[1]));
}
