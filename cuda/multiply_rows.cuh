/* The values of a product on the GPU. An unmerged row is cut into pieces. A warp holds a piece's
 * columns and sums in shared memory, finds each term's place by bisection, and adds the terms that
 * share a place in the order of A's entries, so that it needs no atomics. */
#include "cuda/product_terms.cuh"

enum { PIECE_WARPS = 8 };

struct multiplication {
    struct operands m;
    const scalar *a, *b;
    scalar *c;
};

template <int HEADS>
static __global__
__launch_bounds__(MERGE_BLOCK) void LAUNCHER(multiply_merged)(const struct multiplication x,
                                                              int team, int room)
{
    may_start(nullptr);
    merge<HEADS> terms(x.m, team);
    merged_output<scalar> output(x.m.c, terms.row, x.c, room);
    scalar factor[HEADS];
    UNROLL
    for (int h = 0; h < HEADS; h++)
        factor[h] = terms.column[h] != PAST_COLUMNS ? x.a[terms.first_entry + h * team] : ZERO;
    for (int32_t column; terms.find(column);) {
        scalar value[HEADS];
        bool taken[HEADS];
        UNROLL
        for (int h = 0; h < HEADS; h++) {
            taken[h] = terms.column[h] == column;
            value[h] = taken[h] ? x.b[terms.next[h]] : ZERO;
        }
        terms.pass(x.m, column);
        scalar sum = ZERO;
        UNROLL
        for (int h = 0; h < HEADS; h++)
            sum = taken[h] ? sum + factor[h] * value[h] : sum;
        sum = terms.sum(sum);
        if (column >= 0 && terms.leads())
            output.append(sum);
    }
    output.flush();
}

/* A gap after every 32 places keeps the probes of a bisection in different banks. */
static __host__ __device__ constexpr int padded(int place)
{
    return place + place / WARP;
}

/* A warp's shared memory, for pieces of up to `room` entries. */
struct workspace {
    scalar *factor, *sum;
    int64_t *shift;
    int32_t *column;

    static __host__ __device__ int bytes(int room)
    {
        int places = (padded(room) + 3) & ~3;
        return (WARP + places) * sizeof(scalar) + WARP * sizeof(int64_t) + places * sizeof(int32_t);
    }

    __device__ __forceinline__ workspace(int warp, int room)
    {
        shift = (int64_t *)(dynamic_shared<char>() + warp * bytes(room));
        factor = (scalar *)(shift + WARP);
        sum = factor + WARP;
        column = (int32_t *)(sum + padded(room));
    }
};

struct loaded_term {
    int32_t column;
    scalar value;
    int segment, turn, turns; /* turn is -1 if there is no term */
};

/* The padded place of a column among SIZE. */
template <int SIZE> BODY int place_of(const int32_t *columns, int32_t column)
{
    const int32_t *at = columns;
    UNROLL
    for (int step = SIZE / 2; step > 0; step /= 2)
        at += at[padded(step)] <= column ? padded(step) : 0;
    return (int)(at - columns);
}

/* Terms from one row of B have different places, so the rows take turns. With many rows in a batch
 * it is quicker to find which terms do share a place. */
BODY void add_in_order(scalar *sum, int place, scalar value, int turn, int turns, int few_turns)
{
    if (turns > few_turns) {
        int earlier = lanes_before(__match_any_sync(ALL_LANES, turn < 0 ? -1 : place));
        turn = turn < 0 ? -1 : earlier;
        turns = __popc(or_of_warp(turn < 0 ? 0 : 1U << turn));
    }
#pragma unroll 1
    for (int now = 0; now < turns; now++) {
        if (turn == now)
            sum[place] += value;
        __syncwarp();
    }
}

/* Sums the terms in the piece's columns, from every `step`th group of A's entries from `first`. */
template <int SIZE>
BODY void sum_piece(const struct multiplication &x, struct workspace w, int32_t row, int64_t begin,
                    int count, int first, int step, int few_turns)
{
    if constexpr (SIZE > WARP)
        if (count <= SIZE / 2)
            return sum_piece<SIZE / 2>(x, w, row, begin, count, first, step, few_turns);
    const int32_t *columns = x.m.c.column + begin;
    for (int i = lane_in_warp(); i < SIZE; i += WARP) {
        w.column[padded(i)] = i < count ? columns[i] : PAST_COLUMNS;
        w.sum[padded(i)] = ZERO;
    }
    struct window window = {};
    if (row_length(x.m.c, row) > count)
        window = {true, columns[0], columns[count - 1] + 1};
    auto load = [&](struct term term) -> struct loaded_term {
        return {term.exists ? x.m.b.column[term.entry] : 0, term.exists ? x.b[term.entry] : ZERO,
                term.segment, term.exists ? term.turn : -1, term.turns};
    };
    auto add = [&](struct loaded_term term) {
        add_in_order(w.sum, place_of<SIZE>(w.column, term.column),
                     w.factor[term.segment] * term.value, term.turn, term.turns, few_turns);
        return true;
    };
    int64_t end = x.m.a.start[row + 1];
    for (int64_t k = x.m.a.start[row] + first * WARP; k < end; k += step * WARP) {
        scalar factor = k + lane_in_warp() < end ? x.a[k + lane_in_warp()] : ZERO;
        struct group group(x.m, k + lane_in_warp(), end, window, count, w.shift);
        if (group.first_term != INT32_MAX)
            w.factor[group.segment] = factor;
        __syncwarp();
        group.for_batches(0, 1, load, add);
    }
    __syncwarp();
}

/* The piece of a warp that has one to itself. Its row is -1 if there is none. */
BODY struct piece warp_piece(const struct operands &m, const struct product_schedule &schedule)
{
    int64_t i = (blockIdx.x - schedule.block_pieces) * PIECE_WARPS + threadIdx.x / WARP;
    if (i < schedule.warp_pieces)
        return schedule.pieces[schedule.block_pieces + i];
    i -= schedule.warp_pieces;
    if (i >= schedule.unmerged_rows)
        return {-1, 0};
    int32_t row = schedule.unmerged ? schedule.unmerged[i] : (int32_t)i;
    return {row_length(m.a, row) > WIDE_ROW ? -1 : row, 0};
}

/* The first blocks each share one piece among their warps, and add up the warps' sums. */
static __global__ __launch_bounds__(PIECE_WARPS *WARP) void LAUNCHER(multiply_pieces)(
    const struct multiplication x, const struct product_schedule schedule, int room, int few_turns)
{
    may_start(nullptr);
    int warp = threadIdx.x / WARP;
    bool shared = blockIdx.x < schedule.block_pieces;
    struct piece piece = shared ? schedule.pieces[blockIdx.x] : warp_piece(x.m, schedule);
    if (piece.row < 0)
        return;
    int64_t begin = x.m.c.start[piece.row] + (int64_t)piece.index * PIECE_ENTRIES;
    int count = (int)smaller(PIECE_ENTRIES, x.m.c.start[piece.row + 1] - begin);
    struct workspace w(warp, room);
    sum_piece<PIECE_ENTRIES>(x, w, piece.row, begin, count, shared ? warp : 0,
                             shared ? PIECE_WARPS : 1, few_turns);
    if (!shared) {
        for (int i = lane_in_warp(); i < count; i += WARP)
            x.c[begin + i] = w.sum[padded(i)];
        return;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < count; i += PIECE_WARPS * WARP) {
        scalar sum = ZERO;
        for (int other = 0; other < PIECE_WARPS; other++)
            sum += workspace(other, room).sum[padded(i)];
        x.c[begin + i] = sum;
    }
}

void LAUNCHER(multiply_rows)(struct device *device, struct launch, const void *arguments)
{
    const struct multiply_rows *values = (const struct multiply_rows *)arguments;
    const struct sparse_product *product = values->product;
    const struct product_schedule &schedule = product->schedule;
    struct multiplication x = {{product->a->rows, product->b->rows, product->result->rows},
                               values->a,
                               values->b,
                               values->c};
    with_heads(product, [&](auto heads) {
        int room = merged_output_room(product, sizeof(scalar));
        launch_with(device, LAUNCHER(multiply_merged) < heads() >, merge_blocks(product),
                    MERGE_BLOCK, MERGE_BLOCK / WARP * room * sizeof(scalar), x, schedule.team,
                    room);
    });
    int room = 1 << bits_below(larger(WARP, smaller(schedule.longest, PIECE_ENTRIES)));
    int64_t blocks = schedule.block_pieces +
                     divide_up(schedule.warp_pieces + schedule.unmerged_rows, PIECE_WARPS);
    launch_with(device, LAUNCHER(multiply_pieces), blocks, PIECE_WARPS * WARP,
                PIECE_WARPS * workspace::bytes(room), x, schedule, room, 6);
}
