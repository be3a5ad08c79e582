/* The kernels of the schedules that go by levels, on the GPU. */
#include "cuda/node_solver.cuh"

enum {
    SWEEP_BLOCK = 128,
    SWEEP_WARPS = SWEEP_BLOCK / WARP,
    SWEEP_BLOCKS_EACH = 16, /* the most on one multiprocessor */
    /* Enough to have a level loaded before its turn. More only poll, which for several columns
     * crowds out the work. */
    LEVELS_IN_FLIGHT = 12,
    GROUPED_LEVELS_IN_FLIGHT = 3,
    NODE_LEVELS_IN_FLIGHT = 6,
    WARPS_PER_LEVEL = 400, /* enough to fill the GPU, with the levels in flight */
    NARROW_BLOCK = 512,
    GROUPED_COLUMNS = sizeof(scalar) < 16 ? COLUMN_GROUP : COLUMN_GROUP / 2, /* within a sector */
    REORDER_STEPS = 8,
    REORDER_ROWS = REORDER_STEPS * WARP / GROUPED_COLUMNS /* of one warp */
};

/* ---- What a warp does as one item ---- */

/* A slice and every `shares`th group of columns. Adjacent warps share a slice, so that memory
 * serves it once. The workspace has one group after another, each by position. */
template <wait_kind WAIT, int COLUMNS, node_kind NODES> struct slice_work {
    /* The polling blocks that a multiprocessor must have registers for; 0 for any. */
    static constexpr int RESIDENT = NODES == PACKED_BLOCKS && COLUMNS > 1 && !IS_COMPLEX ? 4 : 0;
    int64_t shares;

    /* Where levels are wide a warp takes several groups, and so waits for its blocks less often.
     * Single rows gain nothing by that, and very long ones lose. */
    slice_work(struct launch launch, int64_t columns) : shares(divide_up(columns, COLUMNS))
    {
        while (NODES == PACKED_BLOCKS && shares > 1 &&
               launch.items * shares >= 2 * WARPS_PER_LEVEL * launch.stages)
            shares = divide_up(shares, 2);
    }

    __device__ void solve_group(const struct solve_slices &a, int64_t index, int64_t group) const
    {
        packet<COLUMNS> *solution = (packet<COLUMNS> *)a.pack.workspace + group * a.pack.rows;
        const packet<COLUMNS> *gathered =
            a.pack.gathered ? (const packet<COLUMNS> *)a.pack.gathered + group * a.pack.rows
                            : nullptr;
        slice_solver<WAIT, COLUMNS, NODES>{a, group * COLUMNS, solution, gathered}.solve(index);
    }

    __device__ void operator()(const struct solve_slices &a, int64_t item) const
    {
        if constexpr (COLUMNS == 1)
            solve_group(a, item, 0);
        else
            for (int64_t index = item / shares, group = item % shares;
                 group * COLUMNS < a.sides.columns; group += shares)
                solve_group(a, index, group);
    }
};

/* A node and a warp's width of columns. The workspace is by position. */
template <int SIZE> struct node_work {
    static constexpr int RESIDENT = 0;
    uint32_t bands;
    int pitch;

    __device__ void operator()(const struct solve_slices &a, int64_t item) const
    {
        int64_t node = bands == 1 ? item : item / bands;
        int column = ((int)(item - node * bands) * WARP + threadIdx.x % WARP) * LANE_COLUMNS;
        node_solver<SIZE>{a, column, pitch}.solve((int32_t)node);
    }
};

/* ---- One launch for each level, working in x itself ---- */

template <class Work>
static __global__
__launch_bounds__(BLOCK) void level_kernel(const __grid_constant__ struct solve_slices a,
                                           const int *skip, Work work, int64_t first, int64_t end)
{
    int64_t item = first + (int64_t)blockIdx.x * (BLOCK / WARP) + threadIdx.x / WARP;
    if (may_start(skip) && item < end)
        work(a, item);
}

template <int COLUMNS, node_kind NODES>
static void launch_levels(struct device *device, struct launch launch, const struct solve_slices *a)
{
    slice_work<AT_LAUNCH, COLUMNS, NODES> work(launch, a->sides.columns);
    for (int64_t level = 0; level < launch.stages; level++) {
        int64_t first = launch.stage_start[level] * work.shares;
        int64_t end = launch.stage_start[level + 1] * work.shares;
        void *parameters[] = {(void *)a, &device->skip, &work, &first, &end};
        enqueue(device, level_kernel<decltype(work)>, divide_up(end - first, BLOCK / WARP), BLOCK,
                parameters);
    }
}

/* ---- Polling: blocks draw items by ticket, so they only wait for blocks that are running ---- */

static __global__ __launch_bounds__(BLOCK) void pending_kernel(int4 *words, int64_t count,
                                                               const int *skip)
{
    if (may_start(skip))
        set_pending(words, count, (int64_t)blockIdx.x * BLOCK + threadIdx.x,
                    (int64_t)gridDim.x * BLOCK);
}

/* Copies b to the order of positions, or x back from it, in the layout of the work to come. Both
 * sides are reached in whole sectors, which the rows of a slice would not do. */
template <bool INWARD>
static __global__
__launch_bounds__(BLOCK) void reorder_kernel(const __grid_constant__ struct solve_slices a,
                                             const int *skip, int64_t groups)
{
    int64_t warp = (int64_t)blockIdx.x * (BLOCK / WARP) + threadIdx.x / WARP;
    int64_t group = warp % groups;
    int64_t first = warp / groups * REORDER_ROWS + threadIdx.x % WARP / GROUPED_COLUMNS;
    int within = threadIdx.x % GROUPED_COLUMNS;
    int64_t column = group * GROUPED_COLUMNS + within;
    bool exists = column < a.sides.columns;
    if (!may_start(skip) || !(exists || INWARD))
        return;
    int64_t pitch = (a.pack.slice_at ? groups : 1) * GROUPED_COLUMNS;
    scalar *packed = (INWARD ? a.pack.gathered : a.pack.workspace) +
                     group * (a.pack.slice_at ? 1 : a.pack.rows) * GROUPED_COLUMNS + within;
    scalar moved[REORDER_STEPS];
    int32_t position[REORDER_STEPS];
    UNROLL
    for (int s = 0; s < REORDER_STEPS; s++) {
        int64_t row = smaller(first + s * (WARP / GROUPED_COLUMNS), a.pack.rows - 1);
        position[s] = a.pack.position_of[row];
        moved[s] = !INWARD  ? packed[position[s] * pitch]
                   : exists ? *element(a.sides.b, row, column)
                            : ZERO;
    }
    UNROLL
    for (int s = 0; s < REORDER_STEPS; s++) {
        int64_t row = first + s * (WARP / GROUPED_COLUMNS);
        if (row < a.pack.rows)
            *(INWARD ? packed + position[s] * pitch : element(a.sides.x, row, column)) = moved[s];
    }
}

template <bool INWARD> static void reorder(struct device *device, const struct solve_slices *a)
{
    int64_t groups = divide_up(a->sides.columns, GROUPED_COLUMNS);
    int64_t warps = divide_up(a->pack.rows, REORDER_ROWS) * groups;
    void *parameters[] = {(void *)a, &device->skip, &groups};
    enqueue(device, reorder_kernel<INWARD>, divide_up(warps, BLOCK / WARP), BLOCK, parameters);
}

/* The counter of tickets starts at -1. */
template <class Work>
static __global__ __launch_bounds__(SWEEP_BLOCK, Work::RESIDENT) void polling_kernel(
    const __grid_constant__ struct solve_slices a, const int *skip, Work work, int64_t items,
    unsigned long long *tickets)
{
    __shared__ int64_t drawn[2];
    if (!may_start(skip))
        return;
    int64_t ticket = threadIdx.x == 0 ? atomicAdd(tickets, 1) : 0;
    for (int round = 0;; round ^= 1) {
        if (threadIdx.x == 0)
            drawn[round] = (ticket + 1) * SWEEP_WARPS;
        __syncthreads();
        if (drawn[round] >= items)
            return;
        if (threadIdx.x == 0)
            ticket = atomicAdd(tickets, 1);
        int64_t item = drawn[round] + __shfl_sync(~0U, threadIdx.x / WARP, 0);
        if (item < items)
            work(a, item);
    }
}

/* `in_flight` is the blocks that are worth running at once. */
template <class Work>
static void launch_polling(struct device *device, const struct solve_slices *a, Work work,
                           int64_t items, int64_t in_flight)
{
    int64_t most_blocks = (int64_t)as_cuda(device)->multiprocessors * SWEEP_BLOCKS_EACH;
    int64_t columns = a->sides.columns > 1 ? round_up(a->sides.columns, GROUPED_COLUMNS) : 1;
    int4 *workspace = (int4 *)a->pack.workspace;
    /* The last word is the counter, in the workspace's spare bytes. */
    int64_t words = divide_up(columns * a->pack.rows * sizeof(scalar), sizeof(int4)) + 1;
    int4 *tickets = workspace + words - 1;
    void *clearing[] = {&workspace, &words, &device->skip};
    enqueue(device, pending_kernel, smaller(divide_up(words, BLOCK), most_blocks), BLOCK, clearing);
    void *parameters[] = {(void *)a, &device->skip, &work, &items, &tickets};
    enqueue(device, polling_kernel<Work>,
            smaller(smaller(divide_up(items, SWEEP_WARPS), in_flight), most_blocks), SWEEP_BLOCK,
            parameters);
}

template <int COLUMNS, node_kind NODES>
static void poll_slices(struct device *device, struct launch launch, const struct solve_slices *a)
{
    slice_work<ACROSS_GPU, COLUMNS, NODES> work(launch, a->sides.columns);
    int64_t groups = divide_up(a->sides.columns, COLUMNS);
    int64_t for_level = launch.items * groups / SWEEP_WARPS / launch.stages + 1;
    int64_t in_flight = LEVELS_IN_FLIGHT * for_level;
    if (COLUMNS > 1)
        in_flight = larger(GROUPED_LEVELS_IN_FLIGHT * for_level,
                           smaller(in_flight, as_cuda(device)->multiprocessors));
    launch_polling(device, a, work, launch.items * work.shares, in_flight);
}

template <int SIZE>
static void poll_nodes(struct device *device, struct launch launch, const struct solve_slices *a)
{
    int64_t bands = divide_up(a->sides.columns, WARP * LANE_COLUMNS);
    int64_t items = a->pack.rows / a->pack.block * bands;
    node_work<SIZE> work = {(uint32_t)bands,
                            (int)round_up(a->sides.columns, GROUPED_COLUMNS) / LANE_COLUMNS};
    int64_t in_flight = NODE_LEVELS_IN_FLIGHT * (items / SWEEP_WARPS / launch.stages + 1);
    launch_polling(device, a, work, items, in_flight);
}

/* Whole nodes write x themselves if it is stored by rows. */
template <node_kind NODES>
static void poll_columns(struct device *device, struct launch launch, const struct solve_slices *a)
{
    struct solve_slices inner = *a;
    if (!a->pack.slice_at || a->sides.x.column_stride != 1)
        inner.sides.x.data = nullptr;
    if (a->pack.gathered)
        reorder<true>(device, a);
    if (!a->pack.slice_at)
        poll_slices<GROUPED_COLUMNS, NODES>(device, launch, &inner);
    else
        (a->pack.block == 1   ? poll_nodes<1>
         : a->pack.block <= 4 ? poll_nodes<4>
                              : poll_nodes<LARGEST_SWEPT_BLOCK>)(device, launch, &inner);
    if (!inner.sides.x.data)
        reorder<false>(device, a);
}

/* ---- Narrow levels: a block for each column, which polls in its own cache ---- */

template <node_kind NODES>
static __global__
__launch_bounds__(NARROW_BLOCK) void narrow_kernel(const __grid_constant__ struct solve_slices a,
                                                   const int *skip)
{
    if (!may_start(skip))
        return;
    packet<1> *solution = (packet<1> *)a.pack.workspace + blockIdx.x * a.pack.rows;
    set_pending(solution, a.pack.rows, threadIdx.x, NARROW_BLOCK);
    __syncthreads();
    slice_solver<WITHIN_BLOCK, 1, NODES> solver = {a, blockIdx.x, solution};
    for (int64_t index = threadIdx.x / WARP; index < a.pack.slices; index += NARROW_BLOCK / WARP)
        solver.solve(index);
}

template <node_kind NODES>
static void launch_narrow(struct device *device, const struct solve_slices *a)
{
    void *parameters[] = {(void *)a, &device->skip};
    enqueue(device, narrow_kernel<NODES>, a->sides.columns, NARROW_BLOCK, parameters);
}

template <node_kind NODES>
static void launch_slices(struct device *device, struct launch launch, const struct solve_slices *a)
{
    bool several = a->sides.columns > 1;
    if (a->narrow)
        launch_narrow<NODES>(device, a);
    else if (a->pack.workspace)
        (several ? poll_columns<NODES> : poll_slices<1, NODES>)(device, launch, a);
    else
        (several ? launch_levels<GROUPED_COLUMNS, NODES> : launch_levels<1, NODES>)(device, launch,
                                                                                    a);
}

void LAUNCHER(solve_slices)(struct device *device, struct launch launch, const void *arguments)
{
    const struct solve_slices *a = (const struct solve_slices *)arguments;
    (a->lent.range       ? launch_slices<LENT_ROWS>
     : a->pack.block > 1 ? launch_slices<PACKED_BLOCKS>
                         : launch_slices<PACKED_ROWS>)(device, launch, a);
}
