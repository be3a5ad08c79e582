/* How a GPU goes through the terms a(i, k) b(k, j) of a row of a sparse product.
 *
 * A row with few terms is merged: a team of threads keeps its place in each row of B in registers
 * and takes the least column in turn, which needs neither a table nor a sort. Any other row takes a
 * warp or a block. A warp lays 32 rows of B end to end and takes their terms 32 at a time, so that
 * its lanes are busy and its loads are contiguous whatever the lengths of those rows. */
#ifndef KR_CUDA_PRODUCT_TERMS_CUH
#define KR_CUDA_PRODUCT_TERMS_CUH

#include <type_traits>

enum {
    MERGE_BLOCK = 128,
    TERMS_PER_HEAD = 16, /* the most, on average, in a merged row */
    WIDE_ROW = 256,      /* a row with more entries of A takes a block */
    PIECE_ENTRIES = 512, /* of C, that a warp sums at once */
    BATCHES = 4,         /* of 32 terms, that a warp loads at once */
    PAST_COLUMNS = INT32_MAX
};

constexpr unsigned ALL_LANES = ~0U;

struct operands {
    struct rows a, b, c;
};

struct multiplication {
    struct operands m;
    const scalar *a, *b;
    scalar *c;
};

BODY int lane_in_warp()
{
    return threadIdx.x % WARP;
}

/* The shuffle tells the compiler that the lanes agree, which spares it guarding each later one. */
BODY int warp_in_block()
{
    return __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0);
}

BODY int lanes_before(unsigned lanes)
{
    return __popc(lanes & ((1U << lane_in_warp()) - 1));
}

template <class T> BODY T *dynamic_shared()
{
    extern __shared__ __align__(16) char shared_bytes[];
    return (T *)shared_bytes;
}

template <class... Parameters>
static void launch_with(struct device *device, void kernel(Parameters...), int64_t blocks,
                        int threads, size_t shared_bytes, std::common_type_t<Parameters>... values)
{
    const size_t granted_unasked = 32 << 10;
    if (blocks == 0 || failed(device->context))
        return;
    if (shared_bytes > granted_unasked)
        check_cuda(device, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                (int)shared_bytes));
    void *parameters[] = {&values...};
    enqueue(device, kernel, blocks, threads, parameters, shared_bytes);
}

/* ---- Merged rows ---- */

/* The whole warp calls these together. The teams' lanes hold every `team`th entry of A. */
template <int HEADS> struct merge {
    int team;
    int64_t row, first_entry;
    bool fits;
    uint32_t next[HEADS], end[HEADS];
    int32_t column[HEADS];

    __device__ __forceinline__ merge(const struct operands &m, int team_size) : team(team_size)
    {
        row = ((int64_t)blockIdx.x * MERGE_BLOCK + threadIdx.x) >> (__ffs(team) - 1);
        int64_t begin = row < m.a.count ? m.a.start[row] : 0;
        int64_t length = row < m.a.count ? m.a.start[row + 1] - begin : 0;
        int lane = threadIdx.x & (team - 1);
        first_entry = begin + lane;
        int most = TERMS_PER_HEAD * HEADS * team;
        int terms = length > HEADS * team ? most + 1 : 0;
        int32_t inner[HEADS];
        UNROLL
        for (int h = 0; h < HEADS; h++)
            inner[h] = h * team + lane < length ? m.a.column[first_entry + h * team] : -1;
        UNROLL
        for (int h = 0; h < HEADS; h++) {
            next[h] = inner[h] >= 0 ? (uint32_t)m.b.start[inner[h]] : 0;
            end[h] = inner[h] >= 0 ? (uint32_t)m.b.start[inner[h] + 1] : 0;
            terms += (int)min(end[h] - next[h], most + 1U);
        }
        fits = sum(terms) <= most;
        UNROLL
        for (int h = 0; h < HEADS; h++)
            column[h] = fits && next[h] < end[h] ? m.b.column[next[h]] : PAST_COLUMNS;
    }

    __device__ __forceinline__ bool leads() const
    {
        return (threadIdx.x & (team - 1)) == 0;
    }

    template <class T> __device__ __forceinline__ T sum(T value) const
    {
#pragma unroll 1
        for (int distance = team / 2; distance > 0; distance /= 2)
            value += exchange(ALL_LANES, value, distance);
        return value;
    }

    /* Finds the team's next column, or -1. Returns false once no team of the warp has one. */
    __device__ __forceinline__ bool find(int32_t &least) const
    {
        least = column[0];
        UNROLL
        for (int h = 1; h < HEADS; h++)
            least = min(least, column[h]);
#pragma unroll 1
        for (int distance = team / 2; distance > 0; distance /= 2)
            least = min(least, exchange(ALL_LANES, least, distance));
        least = least == PAST_COLUMNS ? -1 : least;
        return __any_sync(ALL_LANES, least >= 0);
    }

    __device__ __forceinline__ void pass(const struct operands &m, int32_t least)
    {
        UNROLL
        for (int h = 0; h < HEADS; h++) {
            bool taken = column[h] == least;
            next[h] += taken;
            column[h] = taken ? PAST_COLUMNS : column[h];
            if (taken && next[h] < end[h])
                column[h] = m.b.column[next[h]];
        }
    }
};

/* Collects the output of a warp's adjacent merged rows in shared memory, to write it in whole
 * lines. It leaves rubbish in the unmerged rows among them, which are written afterwards. */
template <class T> struct merged_output {
    T *staged, *global;
    int room, span;
    int64_t place;

    __device__ __forceinline__ merged_output(struct rows c, int64_t row, T *output, int each_warp)
        : staged(dynamic_shared<T>() + threadIdx.x / WARP * each_warp), room(each_warp)
    {
        int64_t begin = c.start[smaller(row, c.count)];
        int64_t end = c.start[smaller(row + 1, c.count)];
        int64_t first = __shfl_sync(ALL_LANES, begin, 0);
        span = (int)smaller(room, __shfl_sync(ALL_LANES, end, WARP - 1) - first);
        global = output + first;
        place = begin - first;
    }

    __device__ __forceinline__ void append(T value)
    {
        if (place < room)
            staged[place] = value;
        else
            global[place] = value;
        place++;
    }

    __device__ __forceinline__ void flush() const
    {
        __syncwarp();
        for (int i = lane_in_warp(); i < span; i += WARP)
            global[i] = staged[i];
    }
};

/* How one launch shares a merged row's entries of A among threads. */
struct merge_shape {
    int team, room; /* the threads of a row, and the entries that a warp stages */
    int64_t blocks;
    size_t shared_bytes;
};

/* Calls launch(heads, shape) if any rows are merged, for an output of `size` bytes an entry, or
 * none. Few threads with many heads do the least work, but must fill the GPU and fit the stage. */
template <class Launch>
static void launch_merge(const struct sparse_product *product, size_t size, Launch launch)
{
    const int64_t stage_bytes = 4096;
    int64_t rows = product->a->rows.count;
    int width = product->schedule.merge_width;
    if (width == 0)
        return;
    int64_t wanted = size ? divide_up(product->result->entries * WARP, rows) * 5 / 4 : 0;
    int team = (int)divide_up(width, 8);
    while (2 * team < width && (rows * team < product->a->device->threads / 2 ||
                                wanted * (int64_t)size > stage_bytes * team))
        team *= 2;
    int room = size ? (int)smaller(wanted / team, stage_bytes / size) : 0;
    struct merge_shape shape = {team, room, divide_up(rows * team, MERGE_BLOCK),
                                MERGE_BLOCK / WARP * room * size};
    if (width == 2 * team)
        launch(std::integral_constant<int, 2>(), shape);
    else if (width == 4 * team)
        launch(std::integral_constant<int, 4>(), shape);
    else
        launch(std::integral_constant<int, 8>(), shape);
}

/* ---- Rows that take a warp or a block ---- */

/* The columns from `low` up to `high`. */
struct window {
    bool clips;
    int32_t low, high;
};

/* A lane's term in a batch of 32. */
struct term {
    bool exists;
    int64_t entry;   /* of B; a valid one even if the term does not exist */
    int segment;     /* which of the group's non-empty rows of B it is in */
    int turn, turns; /* the same within the batch */
};

BODY unsigned or_of_warp(unsigned bits)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_or_sync(ALL_LANES, bits);
#else
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        bits |= exchange(ALL_LANES, bits, distance);
    return bits;
#endif
}

/* Narrows a row's entries to the window. Both ends are sought together and by quarters, since the
 * time goes in waiting for one load after another. */
BODY void clip(const int32_t *column, struct window window, int64_t &from, int64_t &to)
{
    const int32_t *low = column + from;
    const int32_t *high = low;
    int left = (int)(to - from);
    while (left > 0) {
        int stride = max(1, left / 4);
        int probes = min(3, left);
        int below_low = 0;
        int below_high = 0;
        UNROLL
        for (int i = 1; i <= 3; i++)
            if (i <= probes) {
                below_low += low[i * stride - 1] < window.low;
                below_high += high[i * stride - 1] < window.high;
            }
        low += below_low * stride;
        high += below_high * stride;
        left -= probes * stride;
    }
    from = low - column;
    to = high - column;
}

/* The rows of B that 32 adjacent entries of A select, laid end to end. */
struct group {
    int64_t *shift; /* in shared memory: from a term's number to its entry, for each segment */
    int first_term; /* of this lane's row, or INT32_MAX if that is empty */
    int segment;    /* of this lane's row */
    int terms;

    /* Rows are cut off after `longest` entries, which keeps the count of terms in range. */
    __device__ __forceinline__ group(const struct operands &m, int64_t k, int64_t end,
                                     struct window window, int longest, int64_t *shifts)
        : shift(shifts)
    {
        int64_t from = 0;
        int64_t to = 0;
        if (k < end) {
            from = m.b.start[m.a.column[k]];
            to = m.b.start[m.a.column[k] + 1];
        }
        if (window.clips)
            clip(m.b.column, window, from, to);
        int length = (int)smaller(to - from, longest);
        int so_far = length;
        UNROLL
        for (int distance = 1; distance < WARP; distance *= 2) {
            int lower = __shfl_up_sync(ALL_LANES, so_far, distance);
            so_far += lane_in_warp() >= distance ? lower : 0;
        }
        terms = __shfl_sync(ALL_LANES, so_far, WARP - 1);
        first_term = length > 0 ? so_far - length : INT32_MAX;
        segment = lanes_before(__ballot_sync(ALL_LANES, length > 0));
        __syncwarp();
        if (length > 0)
            shift[segment] = from - first_term;
        __syncwarp();
    }

    __device__ __forceinline__ struct term term_of(int batch) const
    {
        int lane = lane_in_warp();
        int ahead = first_term - batch;
        unsigned starts = or_of_warp(ahead > 0 && ahead < WARP ? 1U << ahead : 0);
        int turn = __popc(starts << (WARP - 1 - lane));
        int in = __popc(__ballot_sync(ALL_LANES, ahead <= 0)) - 1 + turn;
        return {batch + lane < terms, shift[in] + min(batch + lane, terms - 1), in, turn,
                __popc(starts) + 1};
    }

    /* Calls use(term, load(term)) on every `step`th batch from `first`, until it returns false.
     * Loads COUNT batches before it uses the first. */
    template <int COUNT, class Load, class Use>
    __device__ __forceinline__ void for_batches(int first, int step, Load load, Use use) const
    {
        for (; (first + COUNT / 2 * step) * WARP < terms; first += COUNT * step) {
            struct term term[COUNT];
            decltype(load(term[0])) loaded[COUNT];
            UNROLL
            for (int i = 0; i < COUNT; i++)
                term[i] = term_of((first + i * step) * WARP);
            UNROLL
            for (int i = 0; i < COUNT; i++)
                loaded[i] = load(term[i]);
            UNROLL
            for (int i = 0; i < COUNT; i++)
                if (!use(term[i], loaded[i]))
                    return;
        }
        if constexpr (COUNT > 1)
            for_batches<COUNT / 2>(first, step, load, use);
    }
};

#endif
