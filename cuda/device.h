/* The CUDA back end's device. */
#ifndef KR_CUDA_DEVICE_H
#define KR_CUDA_DEVICE_H

#include "base/device.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WARP = 32,
    BLOCK = 256,
    MOST_BLOCKS_PER_MULTIPROCESSOR = 8,
    MOST_SUMMING_BLOCKS = 4096,
    FEW_SUMS = 32, /* the most that a span kernel makes, unless it has MANY_SUMS_SHAPE */
    TRANSFER_BUFFERS = 2,
};

/* Counters in device memory. */
struct cuda_counters {
    unsigned finished_blocks, tickets; /* each kernel that uses one leaves it at zero */
    unsigned slots;                    /* the sums that the last kernel made */
};

struct cuda_device {
    struct device base;
    cudaStream_t stream;
    cudaStream_t recording_stream;
    cudaMemPool_t pool;
    cudaEvent_t marks[MARK_COUNT];
    int multiprocessors;
    int shared_bytes;   /* the most that one block may ask for */
    int callers_device; /* to make current again when the call ends */
    int host_threads;
    int overlaps_launches; /* whether the kernels can; AUTOMATIC until the first is launched */
    bool went_backward;    /* the direction of the last large kernel */
    struct number *partial_sums; /* of each block */
    struct cuda_counters *counters;
    struct cuda_blas *blas; /* loaded when it is first needed */
    struct {
        char *memory; /* pinned */
        cudaEvent_t idle;
    } transfer[TRANSFER_BUFFERS];
};

static inline struct cuda_device *as_cuda(struct device *device)
{
    return (struct cuda_device *)device;
}

/* Records the failure of a CUDA call, and returns whether it succeeded. */
bool check_cuda(struct device *device, cudaError_t code);

/* The GPU that the application has made current on this thread, or NO_GPU. */
int cuda_current_gpu(void);

/* C = alpha op(A) op(B) + beta C by cuBLAS. The coefficients are on the host. */
void cuda_gemm(struct device *device, kr_type type, kr_operation op_a, kr_operation op_b, int rows,
               int columns, int depth, const void *alpha, const void *a, int a_pitch, const void *b,
               int b_pitch, const void *beta, void *c, int c_pitch);
void cuda_close_blas(struct device *device);

void cuda_upload(struct device *device, void *to, const void *from, size_t bytes);
void cuda_download(struct device *device, void *to, const void *from, size_t bytes);
void cuda_scan(struct device *device, int64_t *values, int64_t count);
void cuda_sort(struct device *device, uint64_t *keys, int64_t *values, int64_t count, int bits);

/* A stable sort of 32-bit pairs by the low `bits` of the keys, into other arrays. */
void cuda_sort_indices(struct device *device, const int32_t *keys, const int32_t *values,
                       int64_t count, int bits, int32_t *sorted_keys, int32_t *sorted_values);

#ifdef __cplusplus
}
#endif

#endif
