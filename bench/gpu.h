/* What the GPU benchmarks share: CUDA events, and Krait's data as cuSPARSE takes it.
 * They run on one rank, and on the default stream as Krait does. */
#ifndef KR_BENCH_GPU_H
#define KR_BENCH_GPU_H

#include "bench/bench.h"

/* cuSPARSE's incomplete factorizations and block solves are deprecated, with no successors. */
#define DISABLE_CUSPARSE_DEPRECATED

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>

extern struct gpu {
    cusparseHandle_t sparse;
    cublasHandle_t blas;
    double copy_bandwidth; /* bytes a second that a copy reads and writes */
} gpu;

/* In place of bench_start and bench_finish. */
void gpu_start(int argc, char **argv, const char *defaults);
int gpu_finish(void);

/* Gives up unless a call of CUDA, cuSPARSE or cuBLAS succeeds. */
#define must_gpu(call) check_gpu((int)(call), #call)
void check_gpu(int status, const char *call);

/* Time between two CUDA events. Use wall_time for set-up, whose work is partly the host's. */
stopwatch event_time;

/* For cudaFree: uninitialised memory, or a copy of host or device memory. */
void *gpu_allocate(size_t bytes);
void *gpu_copy_of(const void *memory, size_t bytes);

cudaDataType cuda_type(kr_type type);

/* Coefficients on the host. */
const void *one_of(kr_type type);
const void *zero_of(kr_type type);

/* A problem's matrix with 32-bit row starts. It borrows the problem's columns and values. */
struct peer_csr {
    int rows, columns, entries;
    int *row_start, *column;
    void *value;
    kr_type type;
    cusparseSpMatDescr_t matrix;
};

struct peer_csr peer_csr_create(const kr_problem *problem);
void peer_csr_destroy(struct peer_csr *a);

/* A further descriptor of the same pattern, with these values; for cusparseDestroySpMat. */
cusparseSpMatDescr_t peer_matrix(const struct peer_csr *a, void *value);

/* Descriptors of device arrays, for cusparseDestroyDnVec and cusparseDestroyDnMat. */
cusparseDnVecDescr_t peer_vector(kr_array vector);
cusparseDnMatDescr_t peer_dense(kr_array vectors);

/* cuBLAS on vectors of doubles: x'y, y += alpha x, and a copy. */
double peer_dot(kr_array x, kr_array y);
void peer_add(double alpha, kr_array x, kr_array y);
void peer_copy(kr_array from, kr_array to);

/* y = A x by cusparseSpMV, as work to time. The matrix's descriptor must serve no other. */
struct peer_product {
    cusparseSpMatDescr_t matrix;
    cusparseSpMVAlg_t algorithm;
    kr_type type;
    cusparseDnVecDescr_t x, y;
    void *buffer;
};
work run_peer_product;

struct peer_product peer_product_create(cusparseSpMatDescr_t matrix, cusparseSpMVAlg_t algorithm,
                                        kr_array x, kr_array y);
void peer_product_destroy(struct peer_product product);

#endif
