/* cuBLAS, loaded on first use: linking it would slow the start of every program. */
#include "cuda/device.h"

#include "base/context.h"

#include <cublas_v2.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* The products of the four types differ only in what their pointers point to. */
typedef cublasStatus_t gemm_function(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                     int, const void *, const void *, int, const void *, int,
                                     const void *, void *, int);

struct cuda_blas {
    cublasHandle_t handle;
    cublasStatus_t (*create)(cublasHandle_t *);
    cublasStatus_t (*destroy)(cublasHandle_t);
    cublasStatus_t (*set_stream)(cublasHandle_t, cudaStream_t);
    gemm_function *gemm[SCALAR_TYPE_COUNT];
};

static void check_blas(struct device *device, cublasStatus_t status)
{
    if (status != CUBLAS_STATUS_SUCCESS)
        set_error(device->context,
                  status == CUBLAS_STATUS_ALLOC_FAILED ? KR_ERROR_MEMORY : KR_ERROR_DEVICE,
                  "cuBLAS failed on GPU %d with status %d", device->number, (int)status);
}

/* The library is never unloaded. */
static struct cuda_blas *open_blas(struct device *device)
{
    static const char *const gemm_names[SCALAR_TYPE_COUNT] = {[KR_FLOAT] = "cublasSgemm_v2",
                                                              [KR_DOUBLE] = "cublasDgemm_v2",
                                                              [KR_COMPLEX_FLOAT] = "cublasCgemm_v2",
                                                              [KR_COMPLEX_DOUBLE] =
                                                                  "cublasZgemm_v2"};
    char name[32];
    snprintf(name, sizeof name, "libcublas.so.%d", CUBLAS_VER_MAJOR);
    void *library = dlopen(name, RTLD_LAZY | RTLD_NODELETE);
    if (!library)
        set_error(device->context, KR_ERROR_OPTION,
                  "cuBLAS could not be loaded (%s); name its folder in LD_LIBRARY_PATH", dlerror());
    struct cuda_blas *blas = host_allocate(device->context, 1, sizeof *blas);
    if (blas) {
        find_function(library, "cublasCreate_v2", &blas->create);
        find_function(library, "cublasDestroy_v2", &blas->destroy);
        find_function(library, "cublasSetStream_v2", &blas->set_stream);
        for (int type = 0; type < SCALAR_TYPE_COUNT; type++)
            find_function(library, gemm_names[type], &blas->gemm[type]);
        check_blas(device, blas->create(&blas->handle));
    }
    if (library)
        dlclose(library);
    if (!failed(device->context))
        return blas;
    free(blas);
    return NULL;
}

void cuda_gemm(struct device *device, kr_type type, kr_operation op_a, kr_operation op_b, int rows,
               int columns, int depth, const void *alpha, const void *a, int a_pitch, const void *b,
               int b_pitch, const void *beta, void *c, int c_pitch)
{
    static const cublasOperation_t op[] = {[KR_PLAIN] = CUBLAS_OP_N,
                                           [KR_TRANSPOSE] = CUBLAS_OP_T,
                                           [KR_CONJUGATE_TRANSPOSE] = CUBLAS_OP_C};
    struct cuda_device *cuda = as_cuda(device);
    if (!cuda->blas)
        cuda->blas = open_blas(device);
    if (!cuda->blas)
        return;
    check_blas(device, cuda->blas->set_stream(cuda->blas->handle, cuda->stream));
    check_blas(device,
               cuda->blas->gemm[type](cuda->blas->handle, op[op_a], op[op_b], rows, columns, depth,
                                      alpha, a, a_pitch, b, b_pitch, beta, c, c_pitch));
}

void cuda_close_blas(struct device *device)
{
    struct cuda_blas *blas = as_cuda(device)->blas;
    if (blas)
        blas->destroy(blas->handle);
    free(blas);
}
