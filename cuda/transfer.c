/* Copies between pageable host memory and the GPU. The driver stages these on one thread; here all
 * threads fill one pinned buffer while the other is on the bus. */
#include "cuda/device.h"

#include <string.h>

enum {
    BUFFER_BYTES = 16 << 20,
    DIRECT_BYTES = 4 << 20, /* up to here the driver's own staging does as well */
    PIECE_BYTES = 256 << 10
};

static void copy_on_host(const struct cuda_device *cuda, char *to, const char *from, size_t bytes)
{
#pragma omp parallel for schedule(static) num_threads(cuda->host_threads)
    for (size_t offset = 0; offset < bytes; offset += PIECE_BYTES)
        memcpy(to + offset, from + offset, (size_t)smaller(PIECE_BYTES, (int64_t)(bytes - offset)));
}

/* Whether to go through the buffers, which are allocated on first use. */
static bool needs_buffers(struct cuda_device *cuda, const void *host, size_t bytes)
{
    struct cudaPointerAttributes attributes;
    if (bytes <= DIRECT_BYTES ||
        !check_cuda(&cuda->base, cudaPointerGetAttributes(&attributes, host)) ||
        attributes.type != cudaMemoryTypeUnregistered)
        return false;
    for (int i = 0; i < TRANSFER_BUFFERS; i++)
        if (!cuda->transfer[i].memory)
            cuda->transfer[i].memory = staging_allocate(&cuda->base, BUFFER_BYTES, 1);
    return !failed(cuda->base.context);
}

static void copy_directly(struct cuda_device *cuda, void *to, const void *from, size_t bytes)
{
    check_cuda(&cuda->base, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cuda->stream));
    check_cuda(&cuda->base, cudaStreamSynchronize(cuda->stream));
}

/* Enqueues a copy into or out of buffer `which`. */
static void enqueue(struct cuda_device *cuda, size_t which, void *to, const void *from,
                    size_t bytes)
{
    check_cuda(&cuda->base, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cuda->stream));
    check_cuda(&cuda->base, cudaEventRecord(cuda->transfer[which].idle, cuda->stream));
}

static char *wait_for_buffer(struct cuda_device *cuda, size_t which)
{
    check_cuda(&cuda->base, cudaEventSynchronize(cuda->transfer[which].idle));
    return cuda->transfer[which].memory;
}

static size_t buffer_at(size_t offset)
{
    return offset / BUFFER_BYTES % TRANSFER_BUFFERS;
}

static size_t length_at(size_t offset, size_t bytes)
{
    return (size_t)smaller(BUFFER_BYTES, (int64_t)(bytes - offset));
}

void cuda_upload(struct device *device, void *to, const void *from, size_t bytes)
{
    struct cuda_device *cuda = as_cuda(device);
    if (!needs_buffers(cuda, from, bytes)) {
        copy_directly(cuda, to, from, bytes);
        return;
    }
    for (size_t offset = 0; offset < bytes; offset += BUFFER_BYTES) {
        char *buffer = wait_for_buffer(cuda, buffer_at(offset));
        copy_on_host(cuda, buffer, (const char *)from + offset, length_at(offset, bytes));
        enqueue(cuda, buffer_at(offset), (char *)to + offset, buffer, length_at(offset, bytes));
    }
}

void cuda_download(struct device *device, void *to, const void *from, size_t bytes)
{
    struct cuda_device *cuda = as_cuda(device);
    if (!needs_buffers(cuda, to, bytes)) {
        copy_directly(cuda, to, from, bytes);
        return;
    }
    enqueue(cuda, 0, cuda->transfer[0].memory, from, length_at(0, bytes));
    for (size_t offset = 0; offset < bytes; offset += BUFFER_BYTES) {
        size_t next = offset + BUFFER_BYTES;
        if (next < bytes)
            enqueue(cuda, buffer_at(next), cuda->transfer[buffer_at(next)].memory,
                    (const char *)from + next, length_at(next, bytes));
        copy_on_host(cuda, (char *)to + offset, wait_for_buffer(cuda, buffer_at(offset)),
                     length_at(offset, bytes));
    }
}
