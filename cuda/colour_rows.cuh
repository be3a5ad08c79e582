/* Greedy colours on the GPU, the same as one pass in the natural order gives. A thread polls the
 * colours of its neighbours in earlier warps; the warp then takes its own rows in turn. */

enum { POLLED_COLOURS = 4 };

/* The bit of the least colour that is free. */
BODY uint64_t free_colour(uint64_t taken)
{
    uint64_t available = ~taken | colour_bit(MOST_COLOURS);
    return available & -available;
}

/* The colours of the entries from `first`, as far as they lie at or after `begin`. The loads of a
 * batch are in flight together, so that the last to arrive costs one round trip. */
BODY uint64_t await_colours(const struct colour_rows &a, int64_t begin, int64_t first)
{
    for (;;) {
        uint64_t taken = 0;
        bool arrived = true;
        int32_t colour[POLLED_COLOURS];
        UNROLL
        for (int b = 0; b < POLLED_COLOURS; b++)
            colour[b] = first + b < begin
                            ? NO_ENTRY
                            : *(volatile int32_t *)(a.colour + a.rows.column[first + b]);
        UNROLL
        for (int b = 0; b < POLLED_COLOURS; b++) {
            arrived &= colour[b] != 0;
            taken |= colour[b] > 0 ? colour_bit(colour[b]) : 0;
        }
        if (__all_sync(~0U, arrived))
            return taken;
    }
}

BODY void colour_rows(const struct colour_rows &a, const struct grid &grid)
{
    int64_t row = (int64_t)take_ticket(grid.counters) * BLOCK + threadIdx.x;
    int64_t warp_first = row - threadIdx.x % WARP;
    bool active = row < grid.items;
    int64_t begin = active ? a.rows.start[row] : 0;
    int64_t end = active ? entry_from(a.rows, row, row) : 0;
    unsigned neighbours = 0;
    for (; end > begin && a.rows.column[end - 1] >= warp_first; end--)
        neighbours |= 1U << (a.rows.column[end - 1] - warp_first);

    /* The last batch holds each row's nearest neighbours, which come last. */
    uint64_t taken = 0;
    for (int64_t left = round_up(team_max(team_of(WARP), end - begin), POLLED_COLOURS); left > 0;
         left -= POLLED_COLOURS)
        taken |= await_colours(a, begin, end - left);
    if (__any_sync(~0U, neighbours)) {
        UNROLL
        for (int lane = 0; lane < WARP - 1; lane++) {
            uint64_t chosen = __shfl_sync(~0U, free_colour(taken), lane);
            taken |= neighbours >> lane & 1 ? chosen : 0;
        }
    }
    int32_t colour = __ffsll(free_colour(taken));
    if (active)
        *(volatile int32_t *)(a.colour + row) = colour;
    note_largest_of_all(a.highest, colour);
}
DEFINE_KERNEL(colour_rows, ONE_EACH, colour_rows(a, grid));
