/* Levels on the GPU. A thread polls the levels of the rows that it needs from earlier warps; chains
 * inside the warp are then resolved with shuffles, so that no thread waits for a neighbour. */

BODY void find_levels(const struct find_levels &a, const struct grid &grid)
{
    int64_t step = (int64_t)take_ticket(grid.counters) * BLOCK + threadIdx.x;
    int64_t warp_first = step - threadIdx.x % WARP;
    bool active = step < grid.items;
    int64_t row = in_sweep_order(a.triangle, step);
    struct dependencies needs = {0, 0, 0};
    if (active)
        needs = dependencies_of(a.triangle, row);

    int level = 1;
    unsigned needed_lanes = 0;
    for (int j = 0; j < needs.count; j++) {
        int32_t column = a.triangle.rows.column[dependency(needs, j)];
        int64_t lane = in_sweep_order(a.triangle, column) - warp_first;
        if (lane >= 0) {
            needed_lanes |= 1U << lane;
            continue;
        }
        int needed_level;
        while (!(needed_level = *(volatile int32_t *)(a.level + column))) {
        }
        level = max(level, needed_level + 1);
    }
    for (int lane = 0; lane < WARP - 1; lane++) {
        int needed_level = __shfl_sync(~0U, level, lane);
        if (needed_lanes >> lane & 1)
            level = max(level, needed_level + 1);
    }
    if (active)
        *(volatile int32_t *)(a.level + row) = level;
    note_largest_of_all(a.highest, level);
}
DEFINE_KERNEL(find_levels, false, find_levels(a, grid));
