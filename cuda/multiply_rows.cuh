/* The values of a product on the GPU. An unmerged row is cut into pieces. A warp holds a piece's
 * columns and sums in shared memory, finds each term's place by bisection, and adds the terms that
 * share a place in the order of A's entries, so that it needs no atomics. */
#include "cuda/replay_terms.cuh"

enum { PIECE_WARPS = 8, SHORT_PIECE = 256 };

template <int HEADS>
static __global__ __launch_bounds__(MERGE_BLOCK) void multiply_merged(const struct multiplication x,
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

/* A warp's shared memory, for pieces of up to `room` entries, a multiple of 32. The columns go on
 * to the next power of two. */
struct workspace {
    int64_t *shift;
    scalar *factor, *sum;
    int32_t *column;

    __device__ __forceinline__ workspace(int warp, int room, int bytes)
    {
        shift = (int64_t *)(dynamic_shared<char>() + warp * bytes);
        factor = (scalar *)(shift + WARP);
        sum = factor + WARP;
        column = (int32_t *)(sum + padded(room));
    }
};

static int workspace_bytes(int room)
{
    size_t used = WARP * sizeof(int64_t) + (WARP + padded(room)) * sizeof(scalar) +
                  padded(1 << bits_below(room)) * sizeof(int32_t);
    return (int)round_up(used, sizeof(int4));
}

/* Finds the padded place of a column among SIZE. The first two steps use registers. */
template <int SIZE> struct bisection {
    const int32_t *columns;
    int32_t quartile[3];

    __device__ __forceinline__ explicit bisection(const int32_t *sorted) : columns(sorted)
    {
        UNROLL
        for (int i = 0; i < 3; i++)
            quartile[i] = columns[padded((i + 1) * SIZE / 4)];
    }

    __device__ __forceinline__ int operator()(int32_t column) const
    {
        int place = 0;
        UNROLL
        for (int i = 0; i < 3; i++)
            place = quartile[i] <= column ? padded((i + 1) * SIZE / 4) : place;
        const int32_t *at = columns + place;
        UNROLL
        for (int step = SIZE / 8; step > 0; step /= 2)
            if (at[padded(step)] <= column)
                at += padded(step);
        return (int)(at - columns);
    }
};

struct placed_term {
    int place;
    scalar value;
};

/* Terms from one row of B have different places, so the rows take turns. With many rows in a batch
 * it is quicker to find which terms do share a place. */
BODY void add_in_order(scalar *sum, struct term term, int place, scalar value)
{
    const int few_turns = 6;
    int turn = term.turn;
    int turns = term.turns;
    if (turns > few_turns) {
        turn = lanes_before(__match_any_sync(ALL_LANES, term.exists ? place : -1));
        turns = __popc(or_of_warp(term.exists ? 1U << turn : 0));
    }
    turn = term.exists ? turn : -1;
#pragma unroll 1
    for (int now = 0; now < turns; now++) {
        if (turn == now)
            sum[place] += value;
        __syncwarp();
    }
}

/* Sums the terms in the piece's columns, from every `step`th group of A's entries from `first`. */
template <int SIZE, int AT_A_TIME>
BODY void sum_piece(const struct multiplication &x, struct workspace w, int32_t row, int64_t begin,
                    int count, int first, int step)
{
    if constexpr (SIZE > WARP)
        if (count <= SIZE / 2)
            return sum_piece<SIZE / 2, AT_A_TIME>(x, w, row, begin, count, first, step);
    const int32_t *columns = x.m.c.column + begin;
    for (int i = lane_in_warp(); i < SIZE; i += WARP) {
        w.column[padded(i)] = i < count ? columns[i] : PAST_COLUMNS;
        if (i < count)
            w.sum[padded(i)] = ZERO;
    }
    __syncwarp();
    bisection<SIZE> place_of(w.column);
    struct window window = {};
    if (row_length(x.m.c, row) > count)
        window = {true, columns[0], columns[count - 1] + 1};
    auto load = [&](struct term term) -> struct placed_term {
        return {place_of(x.m.b.column[term.entry]), w.factor[term.segment] * x.b[term.entry]};
    };
    auto add = [&](struct term term, struct placed_term placed) {
        add_in_order(w.sum, term, placed.place, placed.value);
        return true;
    };
    int64_t end = x.m.a.start[row + 1];
    for (int64_t k = x.m.a.start[row] + first * WARP; k < end; k += step * WARP) {
        scalar factor = k + lane_in_warp() < end ? x.a[k + lane_in_warp()] : ZERO;
        struct group group(x.m, k + lane_in_warp(), end, window, count, w.shift);
        if (group.first_term != INT32_MAX)
            w.factor[group.segment] = factor;
        __syncwarp();
        group.for_batches<AT_A_TIME>(0, 1, load, add);
    }
    __syncwarp();
}

/* The piece of a warp that has one to itself. Its row is -1 if there is none. */
BODY struct piece warp_piece(const struct operands &m, const struct product_schedule &schedule)
{
    int64_t i = (blockIdx.x - schedule.block_pieces) * PIECE_WARPS + warp_in_block();
    if (i < schedule.warp_pieces)
        return schedule.pieces[schedule.block_pieces + i];
    i -= schedule.warp_pieces;
    if (i >= schedule.unmerged_rows)
        return {-1, 0};
    int32_t row = schedule.unmerged ? schedule.unmerged[i] : (int32_t)i;
    return {row_length(m.a, row) > WIDE_ROW ? -1 : row, 0};
}

/* The first blocks each share one piece among their warps, and add up the warps' sums. Short
 * pieces leave room for more blocks, which then hide the latency better than more batches do. */
template <bool SHORT>
static __global__
__launch_bounds__(PIECE_WARPS *WARP,
                  SHORT && sizeof(scalar) <= sizeof(double)
                      ? 6
                      : 4) void multiply_pieces(const struct multiplication x,
                                                const struct product_schedule schedule, int room,
                                                int bytes)
{
    may_start(nullptr);
    int warp = warp_in_block();
    bool shared = blockIdx.x < schedule.block_pieces;
    struct piece piece = shared ? schedule.pieces[blockIdx.x] : warp_piece(x.m, schedule);
    if (piece.row < 0)
        return;
    int64_t begin = x.m.c.start[piece.row] + (int64_t)piece.index * PIECE_ENTRIES;
    int count = (int)smaller(PIECE_ENTRIES, x.m.c.start[piece.row + 1] - begin);
    struct workspace w(warp, room, bytes);
    sum_piece<SHORT ? SHORT_PIECE : PIECE_ENTRIES, SHORT ? BATCHES / 2 : BATCHES>(
        x, w, piece.row, begin, count, shared ? warp : 0, shared ? PIECE_WARPS : 1);
    if (!shared) {
        for (int i = lane_in_warp(); i < count; i += WARP)
            x.c[begin + i] = w.sum[padded(i)];
        return;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < count; i += PIECE_WARPS * WARP) {
        scalar sum = ZERO;
        for (int other = 0; other < PIECE_WARPS; other++)
            sum += workspace(other, room, bytes).sum[padded(i)];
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
    if (product->record.place)
        return launch_replay(device, product, x);
    launch_merge(product, sizeof(scalar), [&](auto heads, struct merge_shape shape) {
        launch_with(device, multiply_merged<heads()>, shape.blocks, MERGE_BLOCK, shape.shared_bytes,
                    x, shape.team, shape.room);
    });
    int room = (int)round_up(larger(1, smaller(schedule.longest, PIECE_ENTRIES)), WARP);
    int bytes = workspace_bytes(room);
    int64_t blocks = schedule.block_pieces +
                     divide_up(schedule.warp_pieces + schedule.unmerged_rows, PIECE_WARPS);
    launch_with(device, room <= SHORT_PIECE ? multiply_pieces<true> : multiply_pieces<false>,
                blocks, PIECE_WARPS * WARP, PIECE_WARPS * bytes, x, schedule, room, bytes);
}
