/* The values of a product whose terms' places are on record. A team has a row, whose sums it keeps
 * in shared memory, and goes across one row of B after another, so it needs no search or atomics.
 */
#ifndef KR_CUDA_REPLAY_TERMS_CUH
#define KR_CUDA_REPLAY_TERMS_CUH

#include "cuda/product_terms.cuh"

enum { REPLAY_BLOCK = 128, REPLAYED_AT_ONCE = 4 };

/* An entry of A, and the row of B that it selects. */
struct alignas(16) scaled_row {
    scalar factor;
    uint32_t first;
    int length;
};

/* Adds the terms of a few such rows, whose first loads are all in flight together. */
BODY void replay_rows(const struct scaled_row *rows, const scalar *b, const uint16_t *&place,
                      struct team team, scalar *sum)
{
    struct scaled_row row[REPLAYED_AT_ONCE];
    scalar value[REPLAYED_AT_ONCE];
    int first_place[REPLAYED_AT_ONCE];
    UNROLL
    for (int i = 0, before = 0; i < REPLAYED_AT_ONCE; before += row[i++].length) {
        row[i] = rows[i];
        value[i] = team.lane < row[i].length ? b[row[i].first + team.lane] : ZERO;
        first_place[i] = team.lane < row[i].length ? place[before + team.lane] : 0;
    }
    UNROLL
    for (int i = 0; i < REPLAYED_AT_ONCE; place += row[i++].length) {
        if (team.lane < row[i].length)
            sum[first_place[i]] += row[i].factor * value[i];
#pragma unroll 1
        for (int j = team.lane + team.size; j < row[i].length; j += team.size)
            sum[place[j]] += row[i].factor * b[row[i].first + j];
        __syncwarp();
    }
}

static __global__ __launch_bounds__(REPLAY_BLOCK) void replay_terms(const struct multiplication x,
                                                                    const struct term_record record,
                                                                    int team_bits)
{
    __shared__ __align__(16) char staged[REPLAY_BLOCK * sizeof(struct scaled_row)];
    may_start(nullptr);
    struct team team = team_of(1 << team_bits);
    struct scaled_row *rows = (struct scaled_row *)staged + (threadIdx.x - team.lane);
    scalar *sum = dynamic_shared<scalar>() + (threadIdx.x >> team_bits) * (int)record.longest_row;
    int64_t row =
        smaller(((int64_t)blockIdx.x * REPLAY_BLOCK + threadIdx.x) >> team_bits, x.m.a.count);
    int64_t next = smaller(row + 1, x.m.a.count);
    int64_t k = x.m.a.start[row] + team.lane;
    int left = (int)(x.m.a.start[next] - x.m.a.start[row]);
    int64_t begin = x.m.c.start[row];
    int count = (int)(x.m.c.start[next] - begin);
    const uint16_t *place = record.place + record.start[row];
    for (int i = team.lane; i < count; i += team.size)
        sum[i] = ZERO;
    for (; __any_sync(ALL_LANES, left > 0); left -= team.size, k += team.size) {
        struct scaled_row own = {ZERO, 0, 0};
        if (team.lane < left) {
            const int64_t *start = x.m.b.start + x.m.a.column[k];
            own = {x.a[k], (uint32_t)start[0], (int)(start[1] - start[0])};
        }
        rows[team.lane] = own;
        __syncwarp();
        for (int i = 0; i < team.size && __any_sync(ALL_LANES, i < left); i += REPLAYED_AT_ONCE)
            replay_rows(rows + i, x.b, place, team, sum);
    }
    for (int i = team.lane; i < count; i += team.size)
        x.c[begin + i] = sum[i];
}

/* A team spans a typical row of B, or half of one if the rows are enough to fill the GPU twice. It
 * is large enough that the block's sums fit. */
static void launch_replay(struct device *device, const struct sparse_product *product,
                          const struct multiplication &x)
{
    const int64_t most_bytes = 32 << 10;
    const struct term_record &record = product->record;
    int64_t team = divide_up(record.terms, product->a->entries);
    if (x.m.a.count * team > 2 * (int64_t)device->threads)
        team = divide_up(team, 2);
    int64_t bytes = REPLAY_BLOCK * record.longest_row * sizeof(scalar);
    team = larger(larger(team, REPLAYED_AT_ONCE), divide_up(bytes, most_bytes));
    int team_bits = bits_below(smaller(team, WARP));
    launch_with(device, replay_terms, divide_up((int64_t)x.m.a.count << team_bits, REPLAY_BLOCK),
                REPLAY_BLOCK, bytes >> team_bits, x, record, team_bits);
}

#endif
