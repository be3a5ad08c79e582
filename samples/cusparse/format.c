#include "samples/cusparse/format.h"

/* The block routines that every CUDA 12 has are marked as deprecated in later ones. */
#define DISABLE_CUSPARSE_DEPRECATED
#include <cuda_runtime_api.h>
#include <cusparse.h>
#include <stdlib.h>

struct state {
    cusparseHandle_t handle;
    int *row_start; /* cuSPARSE wants both index arrays of one width */
    const char *failure;

    cusparseSpMatDescr_t csr; /* on Krait's own columns and values */
    cusparseDnVecDescr_t x, z;
    void *buffer;

    cusparseMatDescr_t general;
    int blocks;
    int *block_start, *block_column;
    void *block_value;
};

/* Each notes the first failure, and returns whether there has been none. */
static int sparse_ok(struct state *s, cusparseStatus_t status)
{
    if (status != CUSPARSE_STATUS_SUCCESS && !s->failure)
        s->failure = cusparseGetErrorString(status);
    return !s->failure;
}

static int cuda_ok(struct state *s, cudaError_t status)
{
    if (status != cudaSuccess && !s->failure)
        s->failure = cudaGetErrorString(status);
    return !s->failure;
}

static void *allocate(struct state *s, int64_t count, size_t size)
{
    void *memory = NULL;
    cuda_ok(s, cudaMalloc(&memory, (size_t)count * size));
    return memory;
}

/* Either can be read as a real number too. */
static const void *constant(kr_type type, int value)
{
    static const cuComplex singles[] = {{0, 0}, {1, 0}};
    static const cuDoubleComplex doubles[] = {{0, 0}, {1, 0}};
    return type == KR_FLOAT || type == KR_COMPLEX_FLOAT ? (const void *)(singles + value)
                                                        : (const void *)(doubles + value);
}

static const cudaDataType cuda_types[] = {[KR_FLOAT] = CUDA_R_32F,
                                          [KR_DOUBLE] = CUDA_R_64F,
                                          [KR_COMPLEX_FLOAT] = CUDA_C_32F,
                                          [KR_COMPLEX_DOUBLE] = CUDA_C_64F};

/* ---- CSR ---- */

static void create_csr(struct state *s, const kr_format_block *a)
{
    cudaDataType type = cuda_types[a->type];
    void *value = (void *)a->value;
    size_t bytes = 0;
    /* The vectors get their addresses at each product. */
    if (sparse_ok(s, cusparseCreateCsr(&s->csr, a->rows, a->columns, a->entries, s->row_start,
                                       (void *)a->column, value, CUSPARSE_INDEX_32I,
                                       CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type)) &&
        sparse_ok(s, cusparseCreateDnVec(&s->x, a->columns, value, type)) &&
        sparse_ok(s, cusparseCreateDnVec(&s->z, a->rows, value, type)) &&
        sparse_ok(s, cusparseSpMV_bufferSize(
                         s->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, constant(a->type, 1), s->csr,
                         s->x, constant(a->type, 0), s->z, type, CUSPARSE_SPMV_CSR_ALG2, &bytes)))
        s->buffer = allocate(s, 1, bytes);
}

static void multiply_csr(struct state *s, const kr_format_block *a, const void *x, void *z)
{
    if (sparse_ok(s, cusparseDnVecSetValues(s->x, (void *)x)) &&
        sparse_ok(s, cusparseDnVecSetValues(s->z, z)))
        sparse_ok(s, cusparseSpMV(s->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, constant(a->type, 1),
                                  s->csr, s->x, constant(a->type, 0), s->z, cuda_types[a->type],
                                  CUSPARSE_SPMV_CSR_ALG2, s->buffer));
}

/* ---- Blocks ---- */

/* Calls the version of a routine for this type. */
#define BY_TYPE(type, routine, ...)                                                                \
    ((type) == KR_FLOAT           ? cusparseS##routine(__VA_ARGS__)                                \
     : (type) == KR_DOUBLE        ? cusparseD##routine(__VA_ARGS__)                                \
     : (type) == KR_COMPLEX_FLOAT ? cusparseC##routine(__VA_ARGS__)                                \
                                  : cusparseZ##routine(__VA_ARGS__))

static void create_blocks(struct state *s, const kr_format_block *a)
{
    int size = a->block_size;
    s->block_start = allocate(s, a->rows / size + 1, sizeof(int));
    if (sparse_ok(s, cusparseCreateMatDescr(&s->general)) &&
        sparse_ok(s, cusparseXcsr2bsrNnz(s->handle, CUSPARSE_DIRECTION_COLUMN, a->rows, a->columns,
                                         s->general, s->row_start, a->column, size, s->general,
                                         s->block_start, &s->blocks))) {
        s->block_column = allocate(s, s->blocks, sizeof(int));
        s->block_value = allocate(s, (int64_t)s->blocks * size * size, kr_type_size(a->type));
    }
}

static void fill_blocks(struct state *s, const kr_format_block *a)
{
    sparse_ok(s, BY_TYPE(a->type, csr2bsr, s->handle, CUSPARSE_DIRECTION_COLUMN, a->rows,
                         a->columns, s->general, a->value, s->row_start, a->column, a->block_size,
                         s->general, s->block_value, s->block_start, s->block_column));
}

static void multiply_blocks(struct state *s, const kr_format_block *a, const void *x, void *z)
{
    int size = a->block_size;
    sparse_ok(s, BY_TYPE(a->type, bsrmv, s->handle, CUSPARSE_DIRECTION_COLUMN,
                         CUSPARSE_OPERATION_NON_TRANSPOSE, a->rows / size, a->columns / size,
                         s->blocks, constant(a->type, 1), s->general, s->block_value,
                         s->block_start, s->block_column, size, x, constant(a->type, 0), z));
}

/* ---- The format ---- */

/* Starts each call but the first. */
static int resume(struct state *s, const kr_format_block *a)
{
    s->failure = NULL;
    return sparse_ok(s, cusparseSetStream(s->handle, a->stream));
}

static const char *create(void *data, const kr_format_block *a, void **state)
{
    (void)data;
    if (a->memory != KR_DEVICE)
        return "it needs backend=cuda";
    if (a->entries > INT32_MAX)
        return "it takes fewer than 2^31 entries on a rank";
    struct state *s = *state = calloc(1, sizeof *s);
    if (!s)
        return "out of memory";
    if (!sparse_ok(s, cusparseCreate(&s->handle)) || !resume(s, a))
        return s->failure;
    /* A GPU is little-endian, so this copies the low half of each start. */
    s->row_start = allocate(s, a->rows + INT64_C(1), sizeof(int));
    if (!s->failure &&
        cuda_ok(s, cudaMemcpy2DAsync(s->row_start, sizeof(int), a->row_start, sizeof(int64_t),
                                     sizeof(int), (size_t)a->rows + 1, cudaMemcpyDeviceToDevice,
                                     a->stream)))
        (a->block_size > 1 ? create_blocks : create_csr)(s, a);
    return s->failure;
}

static const char *set_values(void *state, const kr_format_block *a)
{
    struct state *s = state;
    if (resume(s, a) && a->block_size > 1)
        fill_blocks(s, a);
    return s->failure;
}

static const char *multiply(void *state, const kr_format_block *a, const void *x, void *z)
{
    struct state *s = state;
    if (resume(s, a))
        (a->block_size > 1 ? multiply_blocks : multiply_csr)(s, a, x, z);
    return s->failure;
}

static void destroy(void *state)
{
    struct state *s = state;
    cudaFree(s->block_value);
    cudaFree(s->block_column);
    cudaFree(s->block_start);
    cudaFree(s->buffer);
    cudaFree(s->row_start);
    if (s->general)
        cusparseDestroyMatDescr(s->general);
    if (s->z)
        cusparseDestroyDnVec(s->z);
    if (s->x)
        cusparseDestroyDnVec(s->x);
    if (s->csr)
        cusparseDestroySpMat(s->csr);
    if (s->handle)
        cusparseDestroy(s->handle);
    free(s);
}

const kr_format cusparse_format = {.name = "cusparse",
                                   .create = create,
                                   .set_values = set_values,
                                   .multiply = multiply,
                                   .destroy = destroy};
