/* The kernels of the schedules that go by levels, on the GPU. */
#include "cuda/slice_solver.cuh"

enum {
    SWEEP_BLOCK = 128,
    SWEEP_WARPS = SWEEP_BLOCK / WARP,
    SWEEP_BLOCKS_EACH = 16, /* the most on one multiprocessor */
    /* Enough to have a level loaded before its turn. More only poll, which for several columns
     * crowds out the work. */
    LEVELS_IN_FLIGHT = 12,
    GROUPED_LEVELS_IN_FLIGHT = 3,
    WARPS_PER_LEVEL = 400, /* enough to fill the GPU, with the levels in flight */
    NARROW_BLOCK = 512,
    GROUPED_COLUMNS = sizeof(scalar) < 16 ? COLUMN_GROUP : COLUMN_GROUP / 2, /* within a sector */
    REORDER_STEPS = 8,
    REORDER_ROWS = REORDER_STEPS * WARP / GROUPED_COLUMNS /* of one warp */
};

/* A workspace has one group of columns after another, each by position. */
template <enum wait WAIT, int COLUMNS, bool BLOCKED>
BODY void solve_group(const struct solve_slices &a, int64_t index, int64_t group)
{
    packet<COLUMNS> *solution = (packet<COLUMNS> *)a.pack.workspace + group * a.pack.rows;
    const packet<COLUMNS> *gathered =
        a.pack.gathered ? (const packet<COLUMNS> *)a.pack.gathered + group * a.pack.rows : nullptr;
    slice_solver<WAIT, COLUMNS, BLOCKED>{a, group * COLUMNS, solution, gathered}.solve(index);
}

/* An item is a slice and every `shares`th group of columns. Adjacent warps share a slice, so that
 * memory serves it once. */
template <enum wait WAIT, int COLUMNS, bool BLOCKED>
BODY void solve_item(const struct solve_slices &a, int64_t item, int64_t shares)
{
    if constexpr (COLUMNS == 1)
        solve_group<WAIT, COLUMNS, BLOCKED>(a, item, 0);
    else
        for (int64_t index = item / shares, group = item % shares;
             group * COLUMNS < a.sides.columns; group += shares)
            solve_group<WAIT, COLUMNS, BLOCKED>(a, index, group);
}

/* The warps that share a slice. Where levels are wide a warp takes several groups, and so waits for
 * its blocks less often. Single rows gain nothing by that, and very long ones lose. */
template <bool BLOCKED> static int64_t shares_for(struct launch launch, int64_t groups)
{
    int64_t shares = groups;
    while (BLOCKED && shares > 1 && launch.items * shares >= 2 * WARPS_PER_LEVEL * launch.stages)
        shares = divide_up(shares, 2);
    return shares;
}

/* ---- One launch for each level, working in x itself ---- */

template <int COLUMNS, bool BLOCKED>
static __global__
__launch_bounds__(BLOCK) void level_kernel(const __grid_constant__ struct solve_slices a,
                                           const int *skip, int64_t shares, int64_t first,
                                           int64_t end)
{
    int64_t item = first + (int64_t)blockIdx.x * (BLOCK / WARP) + threadIdx.x / WARP;
    if (may_start(skip) && item < end)
        solve_item<AT_LAUNCH, COLUMNS, BLOCKED>(a, item, shares);
}

template <int COLUMNS, bool BLOCKED>
static void launch_levels(struct device *device, struct launch launch, const struct solve_slices *a)
{
    int64_t shares = shares_for<BLOCKED>(launch, divide_up(a->sides.columns, COLUMNS));
    for (int64_t level = 0; level < launch.stages; level++) {
        int64_t first = launch.stage_start[level] * shares;
        int64_t end = launch.stage_start[level + 1] * shares;
        void *parameters[] = {(void *)a, &device->skip, &shares, &first, &end};
        enqueue(device, level_kernel<COLUMNS, BLOCKED>, divide_up(end - first, BLOCK / WARP), BLOCK,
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

/* Copies b to the order of positions, or x back from it. Both sides are reached in whole sectors,
 * which the rows of a slice would not do. */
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
    scalar *packed = (INWARD ? a.pack.gathered : a.pack.workspace) +
                     group * a.pack.rows * GROUPED_COLUMNS + within;
    scalar moved[REORDER_STEPS];
    int32_t position[REORDER_STEPS];
    UNROLL
    for (int s = 0; s < REORDER_STEPS; s++) {
        int64_t row = smaller(first + s * (WARP / GROUPED_COLUMNS), a.pack.rows - 1);
        position[s] = a.pack.position_of[row];
        moved[s] = !INWARD  ? packed[(int64_t)position[s] * GROUPED_COLUMNS]
                   : exists ? *element(a.sides.b, row, column)
                            : ZERO;
    }
    UNROLL
    for (int s = 0; s < REORDER_STEPS; s++) {
        int64_t row = first + s * (WARP / GROUPED_COLUMNS);
        if (row < a.pack.rows)
            *(INWARD ? packed + (int64_t)position[s] * GROUPED_COLUMNS
                     : element(a.sides.x, row, column)) = moved[s];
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
template <int COLUMNS, bool BLOCKED>
static __global__
__launch_bounds__(SWEEP_BLOCK) void polling_kernel(const __grid_constant__ struct solve_slices a,
                                                   const int *skip, int64_t shares,
                                                   unsigned long long *tickets)
{
    __shared__ int64_t drawn[2];
    if (!may_start(skip))
        return;
    int64_t items = a.pack.slices * shares;
    int64_t ticket = threadIdx.x == 0 ? atomicAdd(tickets, 1) : 0;
    for (int round = 0;; round ^= 1) {
        if (threadIdx.x == 0)
            drawn[round] = (ticket + 1) * SWEEP_WARPS;
        __syncthreads();
        if (drawn[round] >= items)
            return;
        if (threadIdx.x == 0)
            ticket = atomicAdd(tickets, 1);
        int64_t item = drawn[round] + threadIdx.x / WARP;
        if (item < items)
            solve_item<ACROSS_GPU, COLUMNS, BLOCKED>(a, item, shares);
    }
}

template <int COLUMNS, bool BLOCKED>
static void launch_polling(struct device *device, struct launch launch,
                           const struct solve_slices *a)
{
    int64_t groups = divide_up(a->sides.columns, COLUMNS);
    int64_t multiprocessors = as_cuda(device)->multiprocessors;
    int64_t most_blocks = multiprocessors * SWEEP_BLOCKS_EACH;
    int4 *workspace = (int4 *)a->pack.workspace;
    /* The last word is the counter, in the workspace's spare bytes. */
    int64_t words = divide_up(groups * a->pack.rows * sizeof(packet<COLUMNS>), sizeof(int4)) + 1;
    int4 *tickets = workspace + words - 1;
    void *clearing[] = {&workspace, &words, &device->skip};
    enqueue(device, pending_kernel, smaller(divide_up(words, BLOCK), most_blocks), BLOCK, clearing);

    int64_t shares = shares_for<BLOCKED>(launch, groups);
    int64_t all_blocks = divide_up(launch.items * shares, SWEEP_WARPS);
    int64_t for_level = launch.items * groups / SWEEP_WARPS / launch.stages + 1;
    int64_t in_flight = LEVELS_IN_FLIGHT * for_level;
    if (COLUMNS > 1)
        in_flight =
            larger(GROUPED_LEVELS_IN_FLIGHT * for_level, smaller(in_flight, multiprocessors));
    void *parameters[] = {(void *)a, &device->skip, &shares, &tickets};
    enqueue(device, polling_kernel<COLUMNS, BLOCKED>,
            smaller(smaller(all_blocks, in_flight), most_blocks), SWEEP_BLOCK, parameters);
}

template <bool BLOCKED>
static void launch_grouped_polling(struct device *device, struct launch launch,
                                   const struct solve_slices *a)
{
    struct solve_slices inner = *a;
    inner.sides.x.data = nullptr;
    if (a->pack.gathered)
        reorder<true>(device, a);
    launch_polling<GROUPED_COLUMNS, BLOCKED>(device, launch, &inner);
    reorder<false>(device, a);
}

/* ---- Narrow levels: a block for each column, which polls in its own cache ---- */

template <bool BLOCKED>
static __global__
__launch_bounds__(NARROW_BLOCK) void narrow_kernel(const __grid_constant__ struct solve_slices a,
                                                   const int *skip)
{
    if (!may_start(skip))
        return;
    packet<1> *solution = (packet<1> *)a.pack.workspace + blockIdx.x * a.pack.rows;
    set_pending(solution, a.pack.rows, threadIdx.x, NARROW_BLOCK);
    __syncthreads();
    slice_solver<WITHIN_BLOCK, 1, BLOCKED> solver = {a, blockIdx.x, solution};
    for (int64_t index = threadIdx.x / WARP; index < a.pack.slices; index += NARROW_BLOCK / WARP)
        solver.solve(index);
}

template <bool BLOCKED>
static void launch_narrow(struct device *device, const struct solve_slices *a)
{
    void *parameters[] = {(void *)a, &device->skip};
    enqueue(device, narrow_kernel<BLOCKED>, a->sides.columns, NARROW_BLOCK, parameters);
}

template <bool BLOCKED>
static void launch_slices(struct device *device, struct launch launch, const struct solve_slices *a)
{
    bool several = a->sides.columns > 1;
    if (a->narrow)
        launch_narrow<BLOCKED>(device, a);
    else if (a->pack.workspace)
        (several ? launch_grouped_polling<BLOCKED> : launch_polling<1, BLOCKED>)(device, launch, a);
    else
        (several ? launch_levels<GROUPED_COLUMNS, BLOCKED> : launch_levels<1, BLOCKED>)(device,
                                                                                        launch, a);
}

void LAUNCHER(solve_slices)(struct device *device, struct launch launch, const void *arguments)
{
    const struct solve_slices *a = (const struct solve_slices *)arguments;
    (a->pack.block > 1 ? launch_slices<true> : launch_slices<false>)(device, launch, a);
}
