/* The shapes of kernel, as CUDA kernels and their launchers. */
#ifndef KR_CUDA_SHAPES_CUH
#define KR_CUDA_SHAPES_CUH

/* What every kernel gets beside its own arguments. */
struct grid {
    int64_t items;
    int64_t chunk; /* a span kernel's adjacent items for each block, or 0 for a grid-stride loop */
    int team_bits;
    bool backward;        /* the first blocks take the last chunks */
    bool sums_are_chased; /* a second kernel adds up the blocks' sums */
    const int *skip;
    struct number *sums, *partial_sums;
    struct cuda_counters *counters;
};

/* Waits for the kernel before this one, and returns whether there is work to do. From Hopper on, a
 * kernel is launched while that one still runs, which hides most of the gap between the two. */
BODY bool may_start(const int *skip)
{
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
#endif
    return !skip || !__ldca(skip);
}

BODY unsigned chunk_of(const struct grid &grid)
{
    return grid.backward ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
}

BODY struct span span_of(const struct grid &grid)
{
    int64_t teams = BLOCK >> grid.team_bits;
    int64_t first = chunk_of(grid) * (grid.chunk ? grid.chunk : teams);
    return {first + (threadIdx.x >> grid.team_bits),
            grid.chunk ? min(grid.items, first + grid.chunk) : grid.items,
            grid.chunk ? teams : teams * gridDim.x,
            team_of(1 << grid.team_bits),
            grid.sums ? grid.partial_sums + chunk_of(grid) : nullptr,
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

/* Every `step`th of the blocks' sums, from `first`. */
BODY struct number add_up(const struct number *partial, unsigned blocks, unsigned first,
                          unsigned step)
{
    struct number total = {0, 0};
#pragma unroll 8
    for (unsigned block = first; block < blocks; block += step) {
        double2 value = __ldcg((const double2 *)partial + block);
        total.re += value.x;
        total.im += value.y;
    }
    return total;
}

/* The last block adds up the sums of all, in an order that depends only on the grid. */
BODY void add_partial_sums(const struct grid &grid, int slots)
{
    if (grid.sums_are_chased) {
        if (blockIdx.x == 0 && threadIdx.x == 0)
            grid.counters->slots = slots;
        return;
    }
    if (!is_last_block(grid.counters))
        return;
    for (int slot = threadIdx.x / WARP; slot < slots; slot += BLOCK / WARP) {
        struct number total = warp_sum(
            add_up(grid.partial_sums + slot * gridDim.x, gridDim.x, threadIdx.x % WARP, WARP));
        if (threadIdx.x % WARP == 0)
            grid.sums[slot] = total;
    }
}

/* The same for a large grid, whose blocks would idle on the counter. A block takes one sum. */
static __global__ __launch_bounds__(WARP *WARP) void LAUNCHER(chase_sums)(const struct grid grid,
                                                                          unsigned blocks)
{
    __shared__ struct number of_warp[WARP];
    if (!may_start(grid.skip) || blockIdx.x >= __ldcg(&grid.counters->slots))
        return;
    struct number total =
        warp_sum(add_up(grid.partial_sums + blockIdx.x * blocks, blocks, threadIdx.x, blockDim.x));
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = total;
    __syncthreads();
    total = warp_sum(of_warp[threadIdx.x % WARP]);
    if (threadIdx.x == 0)
        grid.sums[blockIdx.x] = total;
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

/* ---- Launching ---- */

/* How items are laid over blocks. */
enum spread { ONE_EACH, IN_SPANS, IN_ONE_WAVE };

static inline struct grid grid_of(struct device *device, struct launch launch)
{
    struct cuda_device *cuda = as_cuda(device);
    int team_bits = launch.team ? __builtin_ctz(launch.team) : 0;
    return {launch.items, BLOCK >> team_bits, team_bits,          false,         false,
            device->skip, launch.sums,        cuda->partial_sums, cuda->counters};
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

/* Enqueues a kernel that begins with may_start. */
template <class Kernel>
static void enqueue(struct device *device, Kernel kernel, int64_t blocks, int threads,
                    void **parameters, size_t shared_bytes = 0)
{
    struct cuda_device *cuda = as_cuda(device);
    if (cuda->overlaps_launches == AUTOMATIC) {
        cudaFuncAttributes compiled = {};
        check_cuda(device, cudaFuncGetAttributes(&compiled, kernel));
        cuda->overlaps_launches = compiled.ptxVersion >= 90;
    }
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = cuda->overlaps_launches;
    cudaLaunchConfig_t configuration = {(unsigned)blocks, (unsigned)threads, shared_bytes,
                                        cuda->stream,     &overlap,          1};
    check_cuda(device, cudaLaunchKernelExC(&configuration, (const void *)kernel, parameters));
}

/* Shortens the chunks of a single wave, by whole warps, until all multiprocessors have as many. */
static inline int64_t even_out(const struct cuda_device *cuda, struct grid *grid, int64_t blocks)
{
    int64_t each = divide_up(grid->items, round_up(blocks, cuda->multiprocessors));
    grid->chunk = round_up(each, WARP >> grid->team_bits);
    return divide_up(grid->items, grid->chunk);
}

/* Many short blocks stream faster than one wave that loops, because the hardware then balances the
 * multiprocessors. Large kernels take turns in direction, so that each starts on what the one
 * before has left in the L2 cache. */
static inline int64_t lay_out_spans(struct cuda_device *cuda, struct grid *grid)
{
    int64_t blocks = blocks_for(*grid);
    int64_t wave = (int64_t)cuda->multiprocessors * MOST_BLOCKS_PER_MULTIPROCESSOR;
    if (blocks <= wave)
        return blocks > cuda->multiprocessors ? even_out(cuda, grid, blocks) : blocks;
    grid->backward = cuda->went_backward = !cuda->went_backward;
    if (!grid->sums)
        return blocks;
    int64_t rounds = (blocks + MOST_SUMMING_BLOCKS - 1) / MOST_SUMMING_BLOCKS;
    grid->chunk *= rounds;
    grid->sums_are_chased = true;
    return (blocks + rounds - 1) / rounds;
}

template <class Arguments>
static void launch_kernel(struct device *device, struct launch launch,
                          void kernel(Arguments, struct grid), int spread, const void *arguments)
{
    struct grid grid = grid_of(device, launch);
    unsigned blocks = (unsigned)blocks_for(grid);
    if (spread == IN_SPANS)
        blocks = (unsigned)lay_out_spans(as_cuda(device), &grid);
    if (spread == IN_ONE_WAVE) {
        blocks = (unsigned)resident_blocks(device, kernel, blocks);
        grid.chunk = 0;
    }
    void *parameters[] = {(void *)arguments, &grid};
    enqueue(device, kernel, blocks, BLOCK, parameters);
    if (grid.sums_are_chased) {
        void *chase_parameters[] = {&grid, &blocks};
        enqueue(device, LAUNCHER(chase_sums), FEW_SUMS, WARP * WARP, chase_parameters);
    }
}

/* `statement` has the arguments `a` and the `grid`. */
#define DEFINE_KERNEL(name, spread, statement) DEFINE_BOUNDED_KERNEL(name, 0, spread, statement)
#define DEFINE_BOUNDED_KERNEL(name, blocks, spread, statement)                                     \
    static __global__ __launch_bounds__(BLOCK, blocks) void LAUNCHER(name##_kernel)(               \
        const __grid_constant__ struct name a, const struct grid grid)                             \
    {                                                                                              \
        if (may_start(grid.skip))                                                                  \
            statement;                                                                             \
    }                                                                                              \
    void LAUNCHER(name)(struct device * device, struct launch launch, const void *arguments)       \
    {                                                                                              \
        launch_kernel(device, launch, LAUNCHER(name##_kernel), spread, arguments);                 \
    }                                                                                              \
    C_LINKAGE launcher LAUNCHER(name)

#define ITEM_SHAPE(name) DEFINE_KERNEL(name, ONE_EACH, run_item<name>(a, grid))
#define TEAM_SHAPE(name) DEFINE_KERNEL(name, ONE_EACH, run_team<name>(a, grid, blockIdx.x))
#define ORDERED_SHAPE(name)                                                                        \
    DEFINE_KERNEL(name, ONE_EACH, run_team<name>(a, grid, take_ticket(grid.counters)))
#define SPAN_SHAPE(name) DEFINE_KERNEL(name, IN_SPANS, run_span<name>(a, grid))
#define CROWDED_SPAN_SHAPE(name, blocks)                                                           \
    DEFINE_BOUNDED_KERNEL(name, blocks, IN_SPANS, run_span<name>(a, grid))
#define MANY_SUMS_SHAPE(name) DEFINE_KERNEL(name, IN_ONE_WAVE, run_span<name>(a, grid))

#endif
