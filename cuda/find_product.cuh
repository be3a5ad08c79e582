/* The pattern of a product on the GPU: a pass that counts each row's columns and one that writes
 * them, with one wait between. A row goes to the first of these that can hold it: a merge, a small
 * and a large hash table of a warp, and a bitmap of a block. Each lists the rows that it passes on.
 */
#include "cuda/product_terms.cuh"

#include <cub/block/block_scan.cuh>

enum { HASH_WARPS = 4, SMALL_TABLE = 512, LARGE_TABLE = 2048, BITMAP_BLOCK = 1024, EMPTY = -1 };

/* With more entries of A, one warp would keep the others waiting. */
enum { WIDEST_HASHED = 1024 };

enum tier { SMALL_HASH, LARGE_HASH, BITMAP, TIERS };

struct tally {
    unsigned rows[TIERS];
    unsigned block_pieces, warp_pieces;
    int longest;
};

struct search {
    struct operands m;
    struct tally *tally;
    int32_t *rows[TIERS]; /* NULL for the tier that starts with all rows */
    int32_t *kept;        /* the first columns of each hashed row, which spare it a second pass */
    int kept_each;
    struct piece *block_pieces, *warp_pieces;
};

BODY int64_t rows_in_tier(const struct search &s, int tier)
{
    return s.rows[tier] ? s.tally->rows[tier] : s.m.a.count;
}

BODY int32_t row_in_tier(const struct search &s, int tier, int64_t i)
{
    return s.rows[tier] ? s.rows[tier][i] : (int32_t)i;
}

BODY void pass_on(const struct search &s, int tier, int64_t row)
{
    s.rows[tier][atomicAdd(&s.tally->rows[tier], 1)] = (int32_t)row;
}

/* Counts or lists the pieces of an unmerged row. A narrow row's first piece needs no listing. */
template <bool FILL> BODY void note_row(const struct search &s, int32_t row, int length)
{
    bool wide = row_length(s.m.a, row) > WIDE_ROW;
    int first = wide ? 0 : 1;
    int pieces = (int)divide_up(length, PIECE_ENTRIES) - first;
    unsigned *count = wide ? &s.tally->block_pieces : &s.tally->warp_pieces;
    if (!FILL) {
        s.m.c.start[row] = length;
        if (length > __ldca(&s.tally->longest))
            atomicMax(&s.tally->longest, length);
        if (pieces > 0)
            atomicAdd(count, pieces);
    } else if (pieces > 0) {
        struct piece *list = (wide ? s.block_pieces : s.warp_pieces) + atomicSub(count, pieces);
        for (int i = 0; i < pieces; i++)
            list[i - pieces] = {row, first + i};
    }
}

/* ---- Merges ---- */

template <int HEADS>
static __global__ __launch_bounds__(MERGE_BLOCK) void count_merged(const struct search s, int team)
{
    may_start(nullptr);
    merge<HEADS> terms(s.m, team);
    int length = 0;
    for (int32_t column; terms.find(column); terms.pass(s.m, column))
        length += column >= 0;
    if (!terms.leads() || terms.row >= s.m.a.count)
        return;
    if (terms.fits)
        s.m.c.start[terms.row] = length;
    else
        pass_on(s, SMALL_HASH, terms.row);
}

template <int HEADS>
static __global__ __launch_bounds__(MERGE_BLOCK) void fill_merged(const struct operands m, int team,
                                                                  int room)
{
    may_start(nullptr);
    merge<HEADS> terms(m, team);
    merged_output<int32_t> output(m.c, terms.row, m.c.column, room);
    for (int32_t column; terms.find(column); terms.pass(m, column))
        if (column >= 0 && terms.leads())
            output.append(column);
    output.flush();
}

/* ---- Hash tables ---- */

/* Returns whether the column is new. */
template <int SLOTS> BODY bool insert(int32_t *table, int32_t column)
{
    const unsigned golden_ratio = 0x9e3779b1;
    for (unsigned slot = __umulhi(column * golden_ratio, SLOTS);; slot = (slot + 1) % SLOTS) {
        int32_t seen = *(volatile int32_t *)(table + slot);
        if (seen == EMPTY)
            seen = atomicCAS(table + slot, EMPTY, column);
        if (seen == EMPTY || seen == column)
            return seen == EMPTY;
    }
}

/* Counts a row's columns and lists the first `room`, unsorted. Stops once the table is half full.
 */
template <int SLOTS>
BODY int hash_row(const struct operands &m, int32_t row, int32_t *list, int room)
{
    __shared__ int4 tables[HASH_WARPS][SLOTS / 4];
    __shared__ int64_t shifts[HASH_WARPS][WARP];
    int warp = warp_in_block();
    __syncwarp();
    for (int i = lane_in_warp(); i < SLOTS / 4; i += WARP)
        tables[warp][i] = {EMPTY, EMPTY, EMPTY, EMPTY};
    int count = 0;
    auto load = [&](struct term term) { return m.b.column[term.entry]; };
    auto add = [&](struct term term, int32_t column) {
        bool is_new = term.exists && insert<SLOTS>((int32_t *)tables[warp], column);
        unsigned new_lanes = __ballot_sync(ALL_LANES, is_new);
        int place = count + lanes_before(new_lanes);
        if (is_new && place < room)
            list[place] = column;
        count += __popc(new_lanes);
        return count <= SLOTS / 2;
    };
    int64_t end = m.a.start[row + 1];
    for (int64_t k = m.a.start[row]; k < end && count <= SLOTS / 2; k += WARP) {
        struct group group(m, k + lane_in_warp(), end, {}, SLOTS / 2 + 1, shifts[warp]);
        group.for_batches<BATCHES>(0, 1, load, add);
    }
    __syncwarp();
    return count;
}

/* One step of a bitonic sort, in which key number i * WARP + lane meets that number ^ `flip`. */
template <int KEYS> BODY void compare_across(int32_t (&key)[KEYS], int flip, int top_bit)
{
    int32_t other[KEYS];
    UNROLL
    for (int i = 0; i < KEYS; i++) {
        other[i] = key[i ^ flip / WARP];
        if (flip % WARP)
            other[i] = exchange(ALL_LANES, other[i], flip % WARP);
    }
    UNROLL
    for (int i = 0; i < KEYS; i++) {
        bool upper = top_bit < WARP ? lane_in_warp() & top_bit : i * WARP & top_bit;
        key[i] = upper ? max(key[i], other[i]) : min(key[i], other[i]);
    }
}

/* Sorts up to 2^BITS columns in a warp's registers. `to` may be `from`. */
template <int BITS> BODY void sort_columns(const int32_t *from, int count, int32_t *to)
{
    constexpr int KEYS = (1 << BITS) / WARP;
    if constexpr (KEYS > 1)
        if (count <= KEYS * WARP / 2)
            return sort_columns<BITS - 1>(from, count, to);
    int32_t key[KEYS];
    UNROLL
    for (int i = 0; i < KEYS; i++)
        key[i] = i * WARP + lane_in_warp() < count ? from[i * WARP + lane_in_warp()] : PAST_COLUMNS;
    UNROLL
    for (int level = 0; level < BITS; level++) {
        compare_across(key, (2 << level) - 1, 1 << level);
        UNROLL
        for (int bit = BITS - 2; bit >= 0; bit--)
            if (bit < level)
                compare_across(key, 1 << bit, 1 << bit);
    }
    UNROLL
    for (int i = 0; i < KEYS; i++)
        if (i * WARP + lane_in_warp() < count)
            to[i * WARP + lane_in_warp()] = key[i];
}

template <int TIER, bool FILL>
static __global__ __launch_bounds__(HASH_WARPS *WARP) void hash_rows(const struct search s)
{
    constexpr int SLOTS = TIER == SMALL_HASH ? SMALL_TABLE : LARGE_TABLE;
    may_start(nullptr);
    int64_t rows = rows_in_tier(s, TIER);
    for (int64_t i = (int64_t)blockIdx.x * HASH_WARPS + warp_in_block(); i < rows;
         i += gridDim.x * HASH_WARPS) {
        int32_t row = row_in_tier(s, TIER, i);
        int32_t *kept = s.kept + (int64_t)row * s.kept_each;
        int length = row_length(s.m.a, row) > WIDEST_HASHED ? SLOTS
                     : FILL                                 ? (int)row_length(s.m.c, row)
                            : hash_row<SLOTS>(s.m, row, kept, s.kept_each);
        if (length > SLOTS / 2) {
            if (!FILL && lane_in_warp() == 0)
                pass_on(s, TIER + 1, row);
            continue;
        }
        if (lane_in_warp() == 0)
            note_row<FILL>(s, row, length);
        if constexpr (FILL) {
            int32_t *columns = s.m.c.column + s.m.c.start[row];
            if (length > s.kept_each)
                hash_row<SLOTS>(s.m, row, columns, length);
            sort_columns<__builtin_ctz(SLOTS / 2)>(length > s.kept_each ? columns : kept, length,
                                                   columns);
        }
    }
}

/* ---- Bitmaps ---- */

/* Sets the bit of each of a row's columns in the window. Returns whether there is any. */
BODY bool mark_columns(const struct operands &m, int32_t row, struct window window,
                       unsigned *bitmap)
{
    constexpr int WARPS = BITMAP_BLOCK / WARP;
    __shared__ int64_t shifts[WARPS][WARP];
    int warp = warp_in_block();
    int64_t end = m.a.start[row + 1];
    /* With fewer groups than warps, several warps share the batches of each. */
    int ways = 1 << bits_below(smaller(WARPS, divide_up(end - m.a.start[row], WARP)));
    auto load = [&](struct term term) { return m.b.column[term.entry]; };
    auto mark = [&](struct term term, int32_t column) {
        if (term.exists)
            atomicOr(bitmap + (column - window.low) / WARP, 1U << column % WARP);
        return true;
    };
    bool any = false;
    for (int64_t k = m.a.start[row] + warp % ways * WARP; k < end; k += ways * WARP) {
        struct group group(m, k + lane_in_warp(), end, window, window.high - window.low,
                           shifts[warp]);
        group.for_batches<BATCHES>(warp / ways, WARPS / ways, load, mark);
        any |= group.terms > 0;
    }
    return __syncthreads_or(any);
}

/* Counts the bits and clears them. If `columns` is set, writes theirs there in order. */
BODY int drain_bitmap(unsigned *bitmap, int words_each, int32_t low, int32_t *columns)
{
    using scan = cub::BlockScan<int, BITMAP_BLOCK, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ scan::TempStorage workspace;
    int first = threadIdx.x * words_each;
    int count = 0;
    uint64_t used = 0;
    for (int i = 0; i < words_each; i++) {
        count += __popc(bitmap[first + i]);
        used |= (uint64_t)(bitmap[first + i] != 0) << i;
    }
    int place = 0;
    int total = 0;
    scan(workspace).ExclusiveSum(count, place, total);
    for (; used; used &= used - 1) {
        int word = first + __ffsll(used) - 1;
        for (unsigned bits = bitmap[word]; columns && bits; bits &= bits - 1)
            columns[place++] = low + word * WARP + __ffs(bits) - 1;
        bitmap[word] = 0;
    }
    __syncthreads();
    return total;
}

template <bool FILL>
static __global__ __launch_bounds__(BITMAP_BLOCK) void map_rows(const struct search s,
                                                                int words_each)
{
    may_start(nullptr);
    int64_t rows = rows_in_tier(s, BITMAP);
    if (blockIdx.x >= rows)
        return;
    unsigned *bitmap = dynamic_shared<unsigned>();
    for (int i = 0; i < words_each; i++)
        bitmap[i * BITMAP_BLOCK + threadIdx.x] = 0;
    __syncthreads();
    int64_t width = (int64_t)words_each * BITMAP_BLOCK * WARP;
    for (int64_t i = blockIdx.x; i < rows; i += gridDim.x) {
        int32_t row = row_in_tier(s, BITMAP, i);
        int length = 0;
        for (int64_t low = 0; low < s.m.b.columns; low += width) {
            struct window window = {width < s.m.b.columns, (int32_t)low,
                                    (int32_t)smaller(low + width, s.m.b.columns)};
            if (mark_columns(s.m, row, window, bitmap))
                length += drain_bitmap(bitmap, words_each, window.low,
                                       FILL ? s.m.c.column + s.m.c.start[row] + length : nullptr);
        }
        if (threadIdx.x == 0)
            note_row<FILL>(s, row, length);
    }
}

/* A thread's words of the bitmap: an odd number, so that a warp's threads use different banks. */
static int bitmap_words_each(struct device *device, int64_t columns)
{
    const int other_shared_bytes = 10 << 10;
    const int64_t most_words = 63; /* drain_bitmap keeps a bit for each */
    int64_t room = (as_cuda(device)->shared_bytes - other_shared_bytes) / (BITMAP_BLOCK * 4);
    int64_t most = (smaller(room, most_words) - 1) | 1;
    int64_t needed = larger(1, divide_up(columns, BITMAP_BLOCK * WARP));
    return (int)divide_up(needed, divide_up(needed, most)) | 1;
}

/* ---- The two passes ---- */

static double mean_length(const struct pattern *pattern)
{
    return (double)pattern->entries / (double)larger(1, pattern->rows.count);
}

/* A merge costs each head a step for every column of the result, which pays while the rows of B
 * are short. It keeps its places in B in 32 bits. */
static int merge_width(const struct sparse_product *product)
{
    const double short_row = 8, few_terms = 64, headroom = 1.1;
    const int widest = 64;
    double a = mean_length(product->a);
    double b = mean_length(product->b);
    bool pays = headroom * a <= widest && (b <= short_row || a * b <= few_terms);
    if (!pays || product->b->entries > UINT32_MAX)
        return 0;
    return 1 << bits_below(larger(2, (int64_t)ceil(headroom * a)));
}

/* `rows` bounds the number of rows in each tier. */
template <bool FILL>
static void run_tiers(struct device *device, const struct search &s, const int64_t *rows)
{
    const int64_t waves = 8;
    int64_t multiprocessors = as_cuda(device)->multiprocessors;
    int64_t most_blocks = waves * device->threads / (HASH_WARPS * WARP);
    launch_with(device, hash_rows<SMALL_HASH, FILL>,
                smaller(divide_up(rows[SMALL_HASH], HASH_WARPS), most_blocks), HASH_WARPS * WARP, 0,
                s);
    launch_with(device, hash_rows<LARGE_HASH, FILL>,
                smaller(divide_up(rows[LARGE_HASH], HASH_WARPS), most_blocks / waves),
                HASH_WARPS * WARP, 0, s);
    int words_each = bitmap_words_each(device, s.m.b.columns);
    launch_with(device, map_rows<FILL>, smaller(rows[BITMAP], waves * multiprocessors),
                BITMAP_BLOCK, words_each * BITMAP_BLOCK * sizeof(unsigned), s, words_each);
}

/* Starts a search with all rows in `first`, or with a merge before it. */
static struct search begin_search(const struct sparse_product *product, int first)
{
    struct device *device = product->a->device;
    int64_t rows = product->a->rows.count;
    struct search s = {{product->a->rows, product->b->rows}};
    s.m.c.start = (int64_t *)device_allocate(device, rows + 1, sizeof(int64_t));
    s.tally = (struct tally *)device_zeros(device, 1, sizeof *s.tally);
    bool merges = product->schedule.merge_width > 0;
    for (int tier = merges ? first : first + 1; tier < TIERS; tier++)
        s.rows[tier] = (int32_t *)device_allocate(device, rows, sizeof(int32_t));
    if (!merges) {
        double a = mean_length(product->a);
        double b = mean_length(product->b);
        double likely = min(a * b, 2.5 * (a + b));
        s.kept_each = (int)round_up(smaller((int64_t)likely, LARGE_TABLE / 2), 8);
        s.kept = (int32_t *)device_allocate(device, rows * s.kept_each, sizeof(int32_t));
    }
    return s;
}

/* Completes the schedule from what the first pass has counted. */
static void schedule_rows(struct sparse_product *product, struct search *s, struct tally tally)
{
    struct device *device = product->a->device;
    struct product_schedule *schedule = &product->schedule;
    schedule->unmerged_rows =
        schedule->merge_width ? tally.rows[SMALL_HASH] : product->a->rows.count;
    if (schedule->merge_width && schedule->unmerged_rows > 0) {
        schedule->unmerged =
            (int32_t *)device_allocate(device, schedule->unmerged_rows, sizeof(int32_t));
        device_copy(device, schedule->unmerged, s->rows[SMALL_HASH], schedule->unmerged_rows,
                    sizeof(int32_t));
    }
    schedule->longest = tally.longest;
    schedule->block_pieces = tally.block_pieces;
    schedule->warp_pieces = tally.warp_pieces;
    int64_t pieces = schedule->block_pieces + schedule->warp_pieces;
    if (pieces > 0)
        schedule->pieces = (struct piece *)device_allocate(device, pieces, sizeof(struct piece));
    s->block_pieces = schedule->pieces;
    s->warp_pieces = schedule->pieces + schedule->block_pieces;
}

void LAUNCHER(find_product)(struct device *device, struct launch, const void *arguments)
{
    const double fills_small_table = 48; /* with rows of B this long, most rows would */
    struct sparse_product *product = ((const struct find_product *)arguments)->product;
    int64_t rows = product->a->rows.count;
    int width = product->schedule.merge_width = merge_width(product);
    int first = width == 0 && mean_length(product->b) > fills_small_table ? LARGE_HASH : SMALL_HASH;
    struct search s = begin_search(product, first);

    int64_t in_tier[TIERS] = {first == SMALL_HASH ? rows : 0, rows, rows};
    launch_merge(product, 0, [&](auto heads, struct merge_shape shape) {
        launch_with(device, count_merged<heads()>, shape.blocks, MERGE_BLOCK, 0, s, shape.team);
    });
    run_tiers<false>(device, s, in_tier);
    int64_t entries = device_scan(device, s.m.c.start, rows);
    struct tally tally;
    device_download(device, &tally, s.tally, 1, sizeof tally);
    product->result = pattern_create(device, rows, product->b->rows.columns, s.m.c.start, entries);
    schedule_rows(product, &s, tally);

    if (product->result && entries > 0) {
        s.m.c = product->result->rows;
        launch_merge(product, sizeof(int32_t), [&](auto heads, struct merge_shape shape) {
            launch_with(device, fill_merged<heads()>, shape.blocks, MERGE_BLOCK, shape.shared_bytes,
                        s.m, shape.team, shape.room);
        });
        for (int tier = first; tier < TIERS; tier++)
            in_tier[tier] = s.rows[tier] ? tally.rows[tier] : rows;
        run_tiers<true>(device, s, in_tier);
    }
    for (int32_t *list : s.rows)
        device_release(device, list);
    device_release(device, s.kept);
    device_release(device, s.tally);
}
