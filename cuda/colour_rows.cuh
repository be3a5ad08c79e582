/* Greedy colours on the GPU, the same as one pass in the natural order gives. A thread polls the
 * colours of its neighbours in earlier warps; the warp then takes its own rows in turn. */

/* The bit of the least colour that is free. */
BODY uint64_t free_colour(uint64_t taken)
{
    uint64_t available = ~taken | colour_bit(MOST_COLOURS);
    return available & -available;
}

BODY void colour_rows(const struct colour_rows &a, const struct grid &grid)
{
    int64_t row = (int64_t)take_ticket(grid.counters) * BLOCK + threadIdx.x;
    int64_t warp_first = row - threadIdx.x % WARP;
    bool active = row < grid.items;
    int64_t begin = active ? a.rows.start[row] : 0;
    int64_t end = active ? entry_from(a.rows, row, row) : 0;

    uint64_t taken = 0;
    unsigned neighbours = 0;
    for (int64_t k = begin; k < end; k++) {
        int32_t column = a.rows.column[k];
        if (column >= warp_first) {
            neighbours |= 1U << (column - warp_first);
            continue;
        }
        int32_t colour;
        while (!(colour = *(volatile int32_t *)(a.colour + column))) {
        }
        taken |= colour_bit(colour);
    }
    UNROLL
    for (int lane = 0; lane < WARP - 1; lane++) {
        uint64_t chosen = __shfl_sync(~0U, free_colour(taken), lane);
        taken |= neighbours >> lane & 1 ? chosen : 0;
    }
    int32_t colour = __ffsll(free_colour(taken));
    if (active)
        *(volatile int32_t *)(a.colour + row) = colour;
    note_largest_of_all(a.highest, colour);
}
DEFINE_KERNEL(colour_rows, ONE_EACH, colour_rows(a, grid));
