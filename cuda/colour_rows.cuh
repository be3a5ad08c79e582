/* Greedy colours on the GPU, the same as one pass in the natural order gives. A thread polls the
 * colours of its neighbours in earlier warps; the warp then takes in turn those of its rows that
 * can go on. No row waits for one that it does not need: where a grid's line starts in the middle
 * of a warp, that would chain all the warps together. */

enum { POLLED_COLOURS = 4 };

/* The bit of the least colour that is free. */
BODY uint64_t free_colour(uint64_t taken)
{
    uint64_t available = ~taken | colour_bit(MOST_COLOURS);
    return available & -available;
}

struct uncoloured_row {
    int64_t next, end;   /* the entries in earlier warps whose colours have not been seen */
    unsigned neighbours; /* the lanes of earlier rows in this warp */
    uint64_t taken;
};

/* ---- A warp whose rows form one chain waits for all their neighbours at once ---- */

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

BODY void colour_together(const struct colour_rows &a, struct uncoloured_row &row, int32_t *colour)
{
    /* The last batch holds each row's nearest neighbours, which come last. */
    for (int64_t left = round_up(team_max(team_of(WARP), row.end - row.next), POLLED_COLOURS);
         left > 0; left -= POLLED_COLOURS)
        row.taken |= await_colours(a, row.next, row.end - left);
    UNROLL
    for (int lane = 0; lane < WARP - 1; lane++) {
        uint64_t chosen = __shfl_sync(~0U, free_colour(row.taken), lane);
        row.taken |= row.neighbours >> lane & 1 ? chosen : 0;
    }
    *(volatile int32_t *)colour = __ffsll(free_colour(row.taken));
}

/* ---- In any other, each row goes on as soon as it can, which is several times slower ---- */

/* Takes the next colours as far as they have arrived. Their loads are in flight together. */
BODY void poll_colours(const struct colour_rows &a, struct uncoloured_row &row)
{
    int32_t colour[POLLED_COLOURS];
    UNROLL
    for (int b = 0; b < POLLED_COLOURS; b++)
        colour[b] = row.next + b < row.end
                        ? *(volatile int32_t *)(a.colour + a.rows.column[row.next + b])
                        : 0;
    bool arrived = true;
    UNROLL
    for (int b = 0; b < POLLED_COLOURS; b++) {
        arrived &= colour[b] != 0;
        row.next += arrived;
        row.taken |= arrived ? colour_bit(colour[b]) : 0;
    }
}

/* Passes on the colours of the lanes that need no more from earlier warps, and returns the lanes
 * that are then done. */
BODY unsigned take_turns(struct uncoloured_row &row, unsigned done)
{
    bool is_ready = row.next == row.end;
    unsigned waits_for = row.neighbours & ~done;
    unsigned can_start = __ballot_sync(~0U, is_ready && !waits_for) & ~done;
    if (!__any_sync(~0U, waits_for & can_start))
        return done | can_start;
    UNROLL
    for (int lane = 0; lane < WARP - 1; lane++) {
        uint64_t chosen =
            __shfl_sync(~0U, is_ready && !waits_for ? free_colour(row.taken) : 0, lane);
        row.taken |= waits_for >> lane & 1 ? chosen : 0;
        waits_for &= ~((unsigned)(chosen != 0) << lane);
    }
    return __ballot_sync(~0U, is_ready && !waits_for);
}

BODY void colour_apart(const struct colour_rows &a, struct uncoloured_row &row, int32_t *colour)
{
    for (unsigned done = 0; done != ~0U;) {
        poll_colours(a, row);
        unsigned before = done;
        done = take_turns(row, done);
        if (colour && (done & ~before) >> threadIdx.x % WARP & 1)
            *(volatile int32_t *)colour = __ffsll(free_colour(row.taken));
    }
}

BODY void colour_rows(const struct colour_rows &a, const struct grid &grid)
{
    int64_t index = (int64_t)take_ticket(grid.counters) * BLOCK + threadIdx.x;
    int lane = threadIdx.x % WARP;
    int64_t warp_first = index - lane;
    bool active = index < grid.items;
    struct uncoloured_row row = {active ? a.rows.start[index] : 0,
                                 active ? entry_from(a.rows, index, index) : 0, 0, 0};
    for (; row.end > row.next && a.rows.column[row.end - 1] >= warp_first; row.end--)
        row.neighbours |= 1U << (a.rows.column[row.end - 1] - warp_first);

    if (__all_sync(~0U, active && (lane == 0 || row.neighbours)))
        colour_together(a, row, a.colour + index);
    else
        colour_apart(a, row, active ? a.colour + index : nullptr);
    note_largest_of_all(a.highest, __ffsll(free_colour(row.taken)));
}
DEFINE_KERNEL(colour_rows, ONE_EACH, colour_rows(a, grid));
