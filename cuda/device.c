/* The CUDA back end: opening a GPU, its memory, its queue and its table. */
#include "cuda/device.h"

#include "base/context.h"

#include <stdlib.h>

bool check_cuda(struct device *device, cudaError_t code)
{
    if (code == cudaSuccess)
        return true;
    cudaGetLastError();
    set_error(device->context,
              code == cudaErrorMemoryAllocation ? KR_ERROR_MEMORY : KR_ERROR_DEVICE,
              "CUDA failed on GPU %d: %s", device->number, cudaGetErrorString(code));
    return false;
}

/* ---- The current device ---- */

/* Makes Krait's GPU current, and returns the one to restore or NO_GPU. */
static int switch_to(const struct device *device)
{
    int current = device->number;
    cudaGetDevice(&current);
    if (current == device->number)
        return NO_GPU;
    /* Restoring a device that the caller never used would create a context on it. */
    int callers = cuda_current_gpu();
    cudaSetDevice(device->number);
    return callers;
}

static void switch_back(int gpu)
{
    if (gpu != NO_GPU)
        cudaSetDevice(gpu);
}

static void enter(struct device *device)
{
    as_cuda(device)->callers_device = switch_to(device);
}

static void leave(struct device *device)
{
    switch_back(as_cuda(device)->callers_device);
    as_cuda(device)->callers_device = NO_GPU;
}

/* ---- Memory ---- */

/* Running out of memory is reported by the caller, who knows the size. */
static void *allocated(struct device *device, cudaError_t code, void *memory)
{
    if (code == cudaErrorMemoryAllocation)
        cudaGetLastError();
    else
        check_cuda(device, code);
    return code == cudaSuccess ? memory : NULL;
}

static void *allocate(struct device *device, size_t bytes)
{
    struct cuda_device *cuda = as_cuda(device);
    void *memory = NULL;
    cudaError_t code = cudaMallocFromPoolAsync(&memory, bytes, cuda->pool, cuda->stream);
    return allocated(device, code, memory);
}

/* A pool's memory has no handle of the kind that MPI libraries pass between processes. */
static void *allocate_shared(struct device *device, size_t bytes)
{
    void *memory = NULL;
    cudaError_t code = cudaMalloc(&memory, bytes);
    return allocated(device, code, memory);
}

/* Destructors run outside enter and leave, so releases pick the device themselves. */
static void release(struct device *device, void *memory)
{
    int callers = switch_to(device);
    cudaFreeAsync(memory, as_cuda(device)->stream);
    switch_back(callers);
}

static void *allocate_staging(struct device *device, size_t bytes)
{
    void *memory = NULL;
    cudaError_t code = cudaMallocHost(&memory, bytes);
    return allocated(device, code, memory);
}

static void release_staging(struct device *device, void *memory)
{
    int callers = switch_to(device);
    cudaStreamSynchronize(as_cuda(device)->stream);
    cudaFreeHost(memory);
    switch_back(callers);
}

static size_t used_bytes(struct device *device)
{
    uint64_t used = 0;
    check_cuda(device, cudaMemPoolGetAttribute(as_cuda(device)->pool, cudaMemPoolAttrUsedMemCurrent,
                                               &used));
    return used;
}

static size_t available_bytes(struct device *device)
{
    size_t unclaimed = 0;
    size_t total = 0;
    uint64_t reserved = 0;
    cudaMemPool_t pool = as_cuda(device)->pool;
    check_cuda(device, cudaMemGetInfo(&unclaimed, &total));
    check_cuda(device, cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved));
    return unclaimed + reserved - used_bytes(device);
}

static void set_bytes(struct device *device, void *memory, int byte, size_t bytes)
{
    check_cuda(device, cudaMemsetAsync(memory, byte, bytes, as_cuda(device)->stream));
}

static void copy(struct device *device, void *to, const void *from, size_t bytes)
{
    check_cuda(device,
               cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, as_cuda(device)->stream));
}

/* ---- The queue ---- */

static void mark(struct device *device, enum mark which)
{
    struct cuda_device *cuda = as_cuda(device);
    check_cuda(device, cudaEventRecord(cuda->marks[which], cuda->stream));
}

static void wait_for_mark(struct device *device, enum mark which)
{
    check_cuda(device, cudaEventSynchronize(as_cuda(device)->marks[which]));
}

static void *current_stream(struct device *device)
{
    return as_cuda(device)->stream;
}

static void use_stream(struct device *device, void *stream)
{
    struct cuda_device *cuda = as_cuda(device);
    cudaStream_t next = stream ? stream : cudaStreamLegacy;
    mark(device, MARK_ALL);
    if (check_cuda(device, cudaStreamWaitEvent(next, cuda->marks[MARK_ALL], 0)))
        cuda->stream = next;
}

/* The default stream cannot be captured, so the work is enqueued on a stream of its own. */
static struct graph *record(struct device *device, void (*enqueue)(void *), void *argument)
{
    struct cuda_device *cuda = as_cuda(device);
    if (!check_cuda(device,
                    cudaStreamBeginCapture(cuda->recording_stream, cudaStreamCaptureModeRelaxed)))
        return NULL;
    cudaStream_t working_stream = cuda->stream;
    cuda->stream = cuda->recording_stream;
    enqueue(argument);
    cuda->stream = working_stream;

    cudaGraph_t graph = NULL;
    cudaGraphExec_t executable = NULL;
    if (check_cuda(device, cudaStreamEndCapture(cuda->recording_stream, &graph))) {
        if (!failed(device->context))
            check_cuda(device, cudaGraphInstantiate(&executable, graph, 0));
        cudaGraphDestroy(graph);
    }
    return (struct graph *)executable;
}

static void replay(struct device *device, struct graph *graph)
{
    check_cuda(device, cudaGraphLaunch((cudaGraphExec_t)graph, as_cuda(device)->stream));
}

static void forget(struct device *device, struct graph *graph)
{
    int callers = switch_to(device);
    cudaGraphExecDestroy((cudaGraphExec_t)graph);
    switch_back(callers);
}

/* ---- Opening and closing ---- */

static void close_device(struct device *device)
{
    struct cuda_device *cuda = as_cuda(device);
    int callers = switch_to(device);
    device_release(device, cuda->partial_sums);
    device_release(device, cuda->counters);
    staging_release(device, device->mailbox);
    cudaStreamSynchronize(cuda->stream);
    cuda_close_blas(device);
    for (int i = 0; i < TRANSFER_BUFFERS; i++) {
        staging_release(device, cuda->transfer[i].memory);
        if (cuda->transfer[i].idle)
            cudaEventDestroy(cuda->transfer[i].idle);
    }
    for (int i = 0; i < MARK_COUNT && cuda->marks[i]; i++)
        cudaEventDestroy(cuda->marks[i]);
    if (cuda->recording_stream)
        cudaStreamDestroy(cuda->recording_stream);
    if (cuda->pool)
        cudaMemPoolDestroy(cuda->pool);
    switch_back(callers);
    free(cuda);
}

static const struct backend cuda_backend = {
    .name = "cuda",
    .memory = KR_DEVICE,
    .largest_team = WARP,
    .close = close_device,
    .allocate = allocate,
    .allocate_shared = allocate_shared,
    .release = release,
    .allocate_staging = allocate_staging,
    .release_staging = release_staging,
    .available_bytes = available_bytes,
    .used_bytes = used_bytes,
    .set_bytes = set_bytes,
    .copy = copy,
    .upload = cuda_upload,
    .download = cuda_download,
    .scan = cuda_scan,
    .sort = cuda_sort,
    .enter = enter,
    .leave = leave,
    .use_stream = use_stream,
    .current_stream = current_stream,
    .mark = mark,
    .wait = wait_for_mark,
    .record = record,
    .replay = replay,
    .forget = forget,
};

static int choose_gpu(kr_context *context, struct placement placement)
{
    int count = 0;
    cudaError_t code = cudaGetDeviceCount(&count);
    if (code != cudaSuccess || count == 0) {
        cudaGetLastError();
        set_error(context, KR_ERROR_DEVICE,
                  "backend=cuda: no GPU can be used here (%s); use backend=cpu or backend=auto",
                  cudaGetErrorString(code));
        return NO_GPU;
    }
    if (placement.gpu >= count) {
        set_error(context, KR_ERROR_DEVICE, "gpu=%d: this node has GPUs 0 to %d", placement.gpu,
                  count - 1);
        return NO_GPU;
    }
    int gpu = placement.gpu != AUTOMATIC ? placement.gpu : cuda_current_gpu();
    return gpu != NO_GPU ? gpu : placement.node_rank % count;
}

static int attribute(struct device *device, enum cudaDeviceAttr which)
{
    int value = 0;
    check_cuda(device, cudaDeviceGetAttribute(&value, which, device->number));
    return value;
}

/* A pool of Krait's own, which keeps what is freed: set-up allocates and frees a great deal. */
static void create_pool(struct cuda_device *cuda)
{
    struct cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = cuda->base.number}};
    uint64_t keep_everything = UINT64_MAX;
    if (check_cuda(&cuda->base, cudaMemPoolCreate(&cuda->pool, &properties)))
        check_cuda(&cuda->base, cudaMemPoolSetAttribute(cuda->pool, cudaMemPoolAttrReleaseThreshold,
                                                        &keep_everything));
}

static void create_resources(struct cuda_device *cuda)
{
    struct device *device = &cuda->base;
    cuda->multiprocessors = attribute(device, cudaDevAttrMultiProcessorCount);
    cuda->shared_bytes = attribute(device, cudaDevAttrMaxSharedMemoryPerBlockOptin);
    device->threads =
        cuda->multiprocessors * attribute(device, cudaDevAttrMaxThreadsPerMultiProcessor);
    check_cuda(device, cudaStreamCreateWithFlags(&cuda->recording_stream, cudaStreamNonBlocking));
    for (int i = 0; i < MARK_COUNT; i++)
        check_cuda(device, cudaEventCreateWithFlags(&cuda->marks[i], cudaEventDisableTiming));
    for (int i = 0; i < TRANSFER_BUFFERS; i++)
        check_cuda(device,
                   cudaEventCreateWithFlags(&cuda->transfer[i].idle, cudaEventDisableTiming));
    create_pool(cuda);
    int64_t blocks = (int64_t)cuda->multiprocessors * MOST_BLOCKS_PER_MULTIPROCESSOR;
    cuda->partial_sums =
        device_allocate(device, larger(blocks * MOST_SUMS, (int64_t)MOST_SUMMING_BLOCKS * FEW_SUMS),
                        sizeof *cuda->partial_sums);
    device->mailbox = staging_allocate(device, MAILBOX_BYTES, 1);
    cuda->counters = device_zeros(device, 1, sizeof *cuda->counters);
}

struct device *cuda_open(kr_context *context, struct placement placement)
{
    int gpu = choose_gpu(context, placement);
    struct cuda_device *cuda = host_allocate(context, 1, sizeof *cuda);
    if (!cuda)
        return NULL;
    struct device *device = &cuda->base;
    *device = (struct device){&cuda_backend, BACKEND_CUDA, context, .number = gpu};
    /* The default stream orders Krait's work with the caller's, as it does for cuSPARSE. */
    cuda->stream = cudaStreamLegacy;
    cuda->overlaps_launches = AUTOMATIC;
    cuda->host_threads = placement.threads;
    enter(device);
    create_resources(cuda);
    if (!failed(context))
        return device;
    leave(device);
    close_device(device);
    return NULL;
}
