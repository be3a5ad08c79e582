/* The four shapes of kernel, as CUDA kernels and their launchers. */
#ifndef KR_CUDA_SHAPES_CUH
#define KR_CUDA_SHAPES_CUH

/* What every kernel gets beside its own arguments. */
struct grid {
    int64_t items;
    int team_bits;
    const int *skip;
    struct number *sums, *partial_sums;
    struct cuda_counters *counters;
};

BODY bool skips(const struct grid &grid)
{
    return grid.skip && __ldg(grid.skip);
}

BODY struct span span_of(const struct grid &grid)
{
    return {((int64_t)blockIdx.x * BLOCK + threadIdx.x) >> grid.team_bits,
            grid.items,
            (int64_t)gridDim.x * BLOCK >> grid.team_bits,
            team_of(1 << grid.team_bits),
            grid.sums ? grid.partial_sums : nullptr,
            0};
}

/* Whether every other block has got here. */
BODY bool is_last_block(struct cuda_counters *counters)
{
    __shared__ bool last;
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicInc(&counters->finished_blocks, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    return last;
}

/* The last block adds up the sums of all, in an order that depends only on the grid. */
BODY void add_partial_sums(const struct grid &grid, int slots)
{
    if (!is_last_block(grid.counters))
        return;
    for (int slot = threadIdx.x / WARP; slot < slots; slot += BLOCK / WARP) {
        const double2 *partial = (const double2 *)grid.partial_sums + slot * gridDim.x;
        struct number total = {0, 0};
#pragma unroll 4
        for (unsigned block = threadIdx.x % WARP; block < gridDim.x; block += WARP) {
            double2 value = __ldcg(partial + block);
            total.re += value.x;
            total.im += value.y;
        }
        total = warp_sum(total);
        if (threadIdx.x % WARP == 0)
            grid.sums[slot] = total;
    }
}

/* A number for this block, in the order in which blocks start. A block that waits only for lower
 * numbers waits only for blocks that are running, whatever else shares the GPU. */
BODY unsigned take_ticket(struct cuda_counters *counters)
{
    __shared__ unsigned ticket;
    if (threadIdx.x == 0)
        ticket = atomicInc(&counters->tickets, gridDim.x - 1);
    __syncthreads();
    return ticket;
}

template <auto Body, class Arguments>
BODY void run_item(const Arguments &a, const struct grid &grid)
{
    int64_t i = (int64_t)blockIdx.x * BLOCK + threadIdx.x;
    if (i < grid.items)
        Body(&a, i);
}

template <auto Body, class Arguments>
BODY void run_team(const Arguments &a, const struct grid &grid, int64_t block)
{
    int64_t i = (block * BLOCK + threadIdx.x) >> grid.team_bits;
    if (i < grid.items)
        Body(&a, i, team_of(1 << grid.team_bits));
}

template <auto Body, class Arguments>
BODY void run_span(const Arguments &a, const struct grid &grid)
{
    struct span span = span_of(grid);
    Body(&a, &span);
    if (span.slots)
        add_partial_sums(grid, span.slots);
}

static inline struct grid grid_of(struct device *device, struct launch launch)
{
    struct cuda_device *cuda = as_cuda(device);
    return {launch.items,       launch.team ? __builtin_ctz(launch.team) : 0,
            device->skip,       launch.sums,
            cuda->partial_sums, cuda->counters};
}

/* The blocks that give every item its own team. */
static inline int64_t blocks_for(const struct grid &grid)
{
    return max(INT64_C(1), ((grid.items << grid.team_bits) + BLOCK - 1) / BLOCK);
}

/* The blocks of a kernel that the GPU holds at once, if fewer than `wanted`. */
template <class Kernel>
static int64_t resident_blocks(struct device *device, Kernel kernel, int64_t wanted)
{
    int multiprocessors = as_cuda(device)->multiprocessors;
    int each = 1;
    if (wanted > multiprocessors)
        check_cuda(device, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, BLOCK, 0));
    return min(wanted, (int64_t)multiprocessors * min(each, MOST_BLOCKS_PER_MULTIPROCESSOR));
}

/* Span kernels loop over their items, so one wave of blocks does for them, and bounds the number
 * of partial sums. */
template <class Arguments>
static void launch_kernel(struct device *device, struct launch launch,
                          void kernel(Arguments, struct grid), bool loops, const void *arguments)
{
    struct grid grid = grid_of(device, launch);
    int64_t blocks =
        loops && launch.sums ? resident_blocks(device, kernel, blocks_for(grid)) : blocks_for(grid);
    void *parameters[] = {(void *)arguments, &grid};
    check_cuda(device, cudaLaunchKernel(kernel, (unsigned)blocks, BLOCK, parameters, 0,
                                        as_cuda(device)->stream));
}

/* `statement` has the arguments `a` and the `grid`. */
#define DEFINE_KERNEL(name, loops, statement)                                                      \
    static __global__ __launch_bounds__(BLOCK) void LAUNCHER(name##_kernel)(                       \
        const __grid_constant__ struct name a, const struct grid grid)                             \
    {                                                                                              \
        if (!skips(grid))                                                                          \
            statement;                                                                             \
    }                                                                                              \
    void LAUNCHER(name)(struct device * device, struct launch launch, const void *arguments)       \
    {                                                                                              \
        launch_kernel(device, launch, LAUNCHER(name##_kernel), loops, arguments);                  \
    }                                                                                              \
    C_LINKAGE launcher LAUNCHER(name)

#define ITEM_SHAPE(name) DEFINE_KERNEL(name, false, run_item<name>(a, grid))
#define TEAM_SHAPE(name) DEFINE_KERNEL(name, false, run_team<name>(a, grid, blockIdx.x))
#define ORDERED_SHAPE(name)                                                                        \
    DEFINE_KERNEL(name, false, run_team<name>(a, grid, take_ticket(grid.counters)))
#define SPAN_SHAPE(name) DEFINE_KERNEL(name, true, run_span<name>(a, grid))

#endif
