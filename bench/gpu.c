#include "bench/gpu.h"

#include <limits.h>
#include <stdlib.h>

enum { COPY_BYTES = 1 << 29 };

struct gpu gpu;

static cudaEvent_t started, stopped;

void check_gpu(int status, const char *call)
{
    if (status != 0)
        give_up("%s gave status %d (CUDA: %s)", call, status,
                cudaGetErrorString(cudaGetLastError()));
}

double event_time(work *call, void *argument, int calls)
{
    must_gpu(cudaEventRecord(started, NULL));
    for (int i = 0; i < calls; i++)
        call(argument);
    must_gpu(cudaEventRecord(stopped, NULL));
    must_gpu(cudaEventSynchronize(stopped));
    float milliseconds = 0;
    must_gpu(cudaEventElapsedTime(&milliseconds, started, stopped));
    return 1e-3 * milliseconds;
}

void *gpu_allocate(size_t bytes)
{
    void *memory = NULL;
    must_gpu(cudaMalloc(&memory, bytes));
    return memory;
}

void *gpu_copy_of(const void *memory, size_t bytes)
{
    void *copy = gpu_allocate(bytes);
    must_gpu(cudaMemcpy(copy, memory, bytes, cudaMemcpyDefault));
    return copy;
}

static void copy_half(void *memory)
{
    must_gpu(cudaMemcpyAsync((char *)memory + COPY_BYTES, memory, COPY_BYTES,
                             cudaMemcpyDeviceToDevice, NULL));
}

static double copy_bandwidth(void)
{
    void *memory = gpu_allocate(2 * (size_t)COPY_BYTES);
    double seconds = median_seconds(event_time, copy_half, memory);
    must_gpu(cudaFree(memory));
    return 2.0 * COPY_BYTES / seconds;
}

void gpu_start(int argc, char **argv, const char *defaults)
{
    bench_start(argc, argv, "cuda", defaults);
    if (bench.ranks > 1)
        give_up("%s runs on one rank, as cuSPARSE does", argv[0]);
    must_gpu(cudaEventCreate(&started));
    must_gpu(cudaEventCreate(&stopped));
    must_gpu(cusparseCreate(&gpu.sparse));
    must_gpu(cublasCreate(&gpu.blas));
    gpu.copy_bandwidth = copy_bandwidth();
    struct cudaDeviceProp properties;
    must_gpu(cudaGetDeviceProperties(&properties, 0));
    say("%s, CUDA %d.%d; a copy moves %.0f GB/s\n", properties.name, CUDART_VERSION / 1000,
        CUDART_VERSION % 1000 / 10, 1e-9 * gpu.copy_bandwidth);
}

int gpu_finish(void)
{
    must_gpu(cublasDestroy(gpu.blas));
    must_gpu(cusparseDestroy(gpu.sparse));
    must_gpu(cudaEventDestroy(started));
    must_gpu(cudaEventDestroy(stopped));
    return bench_finish();
}

cudaDataType cuda_type(kr_type type)
{
    static const cudaDataType types[] = {[KR_FLOAT] = CUDA_R_32F,
                                         [KR_DOUBLE] = CUDA_R_64F,
                                         [KR_COMPLEX_FLOAT] = CUDA_C_32F,
                                         [KR_COMPLEX_DOUBLE] = CUDA_C_64F};
    return types[type];
}

/* The real part of a complex value serves as a real one. */
const void *one_of(kr_type type)
{
    static const cuFloatComplex single = {1, 0};
    static const cuDoubleComplex wide = {1, 0};
    return type == KR_FLOAT || type == KR_COMPLEX_FLOAT ? (const void *)&single : &wide;
}

const void *zero_of(kr_type type)
{
    static const cuFloatComplex single = {0, 0};
    static const cuDoubleComplex wide = {0, 0};
    return type == KR_FLOAT || type == KR_COMPLEX_FLOAT ? (const void *)&single : &wide;
}

static int *narrow_row_starts(kr_array row_start)
{
    kr_array wide = copy_to(KR_HOST, row_start);
    int *narrow = allocate(wide.rows, sizeof *narrow);
    for (int64_t i = 0; i < wide.rows; i++)
        narrow[i] = (int)((const int64_t *)wide.data)[i];
    int *on_gpu = gpu_copy_of(narrow, (size_t)wide.rows * sizeof *narrow);
    free(narrow);
    release(wide);
    return on_gpu;
}

struct peer_csr peer_csr_create(const kr_problem *problem)
{
    if (problem->value.rows > INT_MAX || problem->column.type != KR_INT32)
        give_up("the problem is too large for cuSPARSE's 32-bit indices");
    struct peer_csr a = {.rows = (int)kr_layout_describe(problem->rows).local_size,
                         .columns = (int)kr_layout_describe(problem->columns).global_size,
                         .entries = (int)problem->value.rows,
                         .row_start = narrow_row_starts(problem->row_start),
                         .column = problem->column.data,
                         .value = problem->value.data,
                         .type = problem->value.type};
    a.matrix = peer_matrix(&a, a.value);
    return a;
}

void peer_csr_destroy(struct peer_csr *a)
{
    must_gpu(cusparseDestroySpMat(a->matrix));
    must_gpu(cudaFree(a->row_start));
}

cusparseSpMatDescr_t peer_matrix(const struct peer_csr *a, void *value)
{
    cusparseSpMatDescr_t matrix = NULL;
    must_gpu(cusparseCreateCsr(&matrix, a->rows, a->columns, a->entries, a->row_start, a->column,
                               value, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                               CUSPARSE_INDEX_BASE_ZERO, cuda_type(a->type)));
    return matrix;
}

cusparseDnVecDescr_t peer_vector(kr_array vector)
{
    cusparseDnVecDescr_t descriptor = NULL;
    must_gpu(cusparseCreateDnVec(&descriptor, vector.rows, vector.data, cuda_type(vector.type)));
    return descriptor;
}

cusparseDnMatDescr_t peer_dense(kr_array vectors)
{
    bool by_columns = vectors.row_stride == 1 && vectors.column_stride >= vectors.rows;
    cusparseDnMatDescr_t descriptor = NULL;
    must_gpu(cusparseCreateDnMat(&descriptor, vectors.rows, vectors.columns,
                                 by_columns ? vectors.column_stride : vectors.row_stride,
                                 vectors.data, cuda_type(vectors.type),
                                 by_columns ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW));
    return descriptor;
}

struct peer_product peer_product_create(cusparseSpMatDescr_t matrix, cusparseSpMVAlg_t algorithm,
                                        kr_array x, kr_array y)
{
    struct peer_product p = {matrix, algorithm, x.type, peer_vector(x), peer_vector(y)};
    size_t bytes = 0;
    must_gpu(cusparseSpMV_bufferSize(gpu.sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, one_of(p.type),
                                     matrix, p.x, zero_of(p.type), p.y, cuda_type(p.type),
                                     algorithm, &bytes));
    p.buffer = gpu_allocate(bytes);
#if CUSPARSE_VERSION >= 12300
    if (algorithm == CUSPARSE_SPMV_CSR_ALG1 || algorithm == CUSPARSE_SPMV_CSR_ALG2)
        must_gpu(cusparseSpMV_preprocess(gpu.sparse, CUSPARSE_OPERATION_NON_TRANSPOSE,
                                         one_of(p.type), matrix, p.x, zero_of(p.type), p.y,
                                         cuda_type(p.type), algorithm, p.buffer));
#endif
    return p;
}

void run_peer_product(void *argument)
{
    const struct peer_product *p = argument;
    must_gpu(cusparseSpMV(gpu.sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, one_of(p->type), p->matrix,
                          p->x, zero_of(p->type), p->y, cuda_type(p->type), p->algorithm,
                          p->buffer));
}

void peer_product_destroy(struct peer_product product)
{
    must_gpu(cusparseDestroyDnVec(product.x));
    must_gpu(cusparseDestroyDnVec(product.y));
    must_gpu(cudaFree(product.buffer));
}

double peer_dot(kr_array x, kr_array y)
{
    double sum = 0;
    must_gpu(cublasDdot(gpu.blas, (int)x.rows, x.data, 1, y.data, 1, &sum));
    return sum;
}

void peer_add(double alpha, kr_array x, kr_array y)
{
    must_gpu(cublasDaxpy(gpu.blas, (int)x.rows, &alpha, x.data, 1, y.data, 1));
}

void peer_copy(kr_array from, kr_array to)
{
    must_gpu(cublasDcopy(gpu.blas, (int)from.rows, from.data, 1, to.data, 1));
}
