/* Levels on the GPU. A thread polls the levels of the nodes that it needs from earlier warps, and
 * gets those in its own by shuffles. It publishes as soon as it can: a warp that waited for all its
 * threads would chain the end of one line of a grid to the start of the next. */

enum {
    LEVEL_BLOCK = 512,
    LEVEL_BATCH = 4,
    LONG_NODE = 64 /* dependencies, beyond which the whole warp goes through them */
};

/* The levels of a block's own nodes, from step `first` on, where a poll is much shorter. */
struct block_levels {
    int32_t first;
    int32_t level[LEVEL_BLOCK];
};

BODY struct block_levels &near_levels()
{
    __shared__ struct block_levels near;
    return near;
}

BODY const int32_t *place_of_level(const struct find_levels &a, int32_t node)
{
    int32_t in_block = (int32_t)in_sweep_order(a.triangle, node) - near_levels().first;
    return in_block >= 0 ? near_levels().level + in_block : a.level + node;
}

/* What a thread knows of its node's level. */
struct inquiry {
    struct dependencies outside; /* those in earlier warps that are still unknown */
    unsigned inside;             /* the same for the lanes of this warp */
    int level;                   /* the least that it can be */
};

/* Polls a batch of dependencies, every `stride`th from `j`, and returns whether all have a level.
 * A `patient` warp goes on until some thread's have, in a loop that leaves others room to run. */
BODY bool poll_levels(const struct find_levels &a, struct dependencies needs, int j, int stride,
                      bool patient, int *level)
{
    const volatile int32_t *place[LEVEL_BATCH];
    int found[LEVEL_BATCH];
    UNROLL
    for (int b = 0; b < LEVEL_BATCH; b++, j += stride) {
        found[b] = j < needs.count ? 0 : -1;
        place[b] = found[b] ? nullptr : place_of_level(a, needed_node(a.triangle, needs, j));
    }
    bool complete;
    do {
        complete = true;
        UNROLL
        for (int b = 0; b < LEVEL_BATCH; b++)
            if (!found[b])
                found[b] = *place[b];
        UNROLL
        for (int b = 0; b < LEVEL_BATCH; b++)
            complete &= found[b] != 0;
    } while (patient && !__any_sync(~0U, complete && needs.count > 0));
    UNROLL
    for (int b = 0; b < LEVEL_BATCH; b++)
        *level = max(*level, found[b] + 1);
    return complete;
}

BODY void drop_first(struct dependencies *needs, int count)
{
    needs->first += count * needs->step;
    needs->count = max(0, needs->count - count);
}

/* Goes a step further through each thread's dependencies in earlier warps. */
BODY void ask_outside(const struct find_levels &a, struct inquiry *own)
{
    struct team warp = team_of(WARP);
    unsigned long_nodes = __ballot_sync(~0U, own->outside.count > LONG_NODE);
    for (unsigned left = long_nodes; left; left &= left - 1) {
        int owner = __ffs(left) - 1;
        struct dependencies its = {__shfl_sync(~0U, own->outside.first, owner),
                                   __shfl_sync(~0U, own->outside.count, owner),
                                   a.triangle.upper ? -1 : 1};
        int level = 0;
        while (its.count > 0 &&
               __all_sync(~0U, poll_levels(a, its, warp.lane, WARP, false, &level)))
            drop_first(&its, LEVEL_BATCH * WARP);
        level = team_max(warp, level);
        if (warp.lane == owner)
            *own = {its, own->inside, max(own->level, level)};
    }
    if (poll_levels(a, own->outside, 0, 1, !long_nodes, &own->level))
        drop_first(&own->outside, LEVEL_BATCH);
}

/* For a warp of unbroken chains, as in a grid or a band; the thread's own starts at lane `head`. */
BODY void scan_chains(struct inquiry *own, int head, unsigned waiting)
{
    int lane = threadIdx.x % WARP;
    for (int distance = 1; distance < WARP; distance *= 2) {
        int before = __shfl_up_sync(~0U, own->level, distance);
        if (lane - distance >= head)
            own->level = max(own->level, before + distance);
    }
    if (!(waiting & ((1U << lane) - (1U << head))))
        own->inside = 0;
}

/* For any other warp: each of the `offered` lanes that knows its level tells the rest. */
BODY void ask_inside(struct inquiry *own, unsigned offered)
{
    for (; offered; offered &= offered - 1) {
        int other = __ffs(offered) - 1;
        int found = __shfl_sync(~0U, own->inside ? 0 : own->level, other);
        if (found && own->inside >> other & 1) {
            own->level = max(own->level, found + 1);
            own->inside &= ~(1U << other);
        }
    }
}

BODY struct inquiry begin_inquiry(struct triangle triangle, int64_t step)
{
    struct inquiry own = {{0, 0, 0}, 0, 1};
    if (step < triangle.rows.count)
        own.outside = dependencies_of(triangle, in_sweep_order(triangle, step));
    for (; own.outside.count > 0; own.outside.count--) {
        int32_t nearest = needed_node(triangle, own.outside, own.outside.count - 1);
        int64_t lane = in_sweep_order(triangle, nearest) - (step - threadIdx.x % WARP);
        if (lane < 0)
            break;
        own.inside |= 1U << lane;
    }
    return own;
}

BODY void find_levels(const struct find_levels &a, const struct grid &grid)
{
    int64_t step = (int64_t)take_ticket(grid.counters) * LEVEL_BLOCK + threadIdx.x;
    volatile int32_t *own_level = near_levels().level + threadIdx.x;
    *own_level = 0;
    if (threadIdx.x == 0)
        near_levels().first = (int32_t)step;
    __syncthreads();
    int lane = threadIdx.x % WARP;
    struct inquiry own = begin_inquiry(a.triangle, step);
    unsigned heads = __ballot_sync(~0U, lane == 0 || !(own.inside >> (lane - 1) & 1));
    int head = WARP - 1 - __clz(heads & (~0U >> (WARP - 1 - lane)));
    bool in_chains = __all_sync(~0U, (own.inside & ((1U << head) - 1)) == 0);

    for (unsigned waited = ~0U, published = 0;; ask_outside(a, &own)) {
        unsigned waiting = __ballot_sync(~0U, own.outside.count > 0);
        if (waiting == waited)
            continue;
        waited = waiting;
        if (in_chains)
            scan_chains(&own, head, waiting);
        else
            ask_inside(&own, ~waiting & ~published);
        bool known = own.outside.count == 0 && !own.inside;
        if (known && !(published >> lane & 1) && step < grid.items) {
            *own_level = own.level;
            *(volatile int32_t *)(a.level + in_sweep_order(a.triangle, step)) = own.level;
        }
        published = __ballot_sync(~0U, known);
        if (!waiting)
            break;
    }
    note_largest_of_all(a.highest, own.level);
}

static __global__ __launch_bounds__(LEVEL_BLOCK, 3) void find_levels_kernel(
    const __grid_constant__ struct find_levels a, const struct grid grid)
{
    if (may_start(grid.skip))
        find_levels(a, grid);
}

void LAUNCHER(find_levels)(struct device *device, struct launch launch, const void *arguments)
{
    struct grid grid = grid_of(device, launch);
    void *parameters[] = {(void *)arguments, &grid};
    enqueue(device, find_levels_kernel, divide_up(launch.items, LEVEL_BLOCK), LEVEL_BLOCK,
            parameters);
}
