/* One block's product of two thin matrices, on the tensor cores.
 *
 * Four warps each hold a 32 x 32 quarter of the tile in registers, as 2 x 4 fragments of the
 * m16n8k8 instruction. The operands pass through shared memory a few steps of the depth at a time,
 * while the next steps are on their way from global memory. */
#ifndef KR_CUDA_TILE_PRODUCT_CUH
#define KR_CUDA_TILE_PRODUCT_CUH

enum {
    TILE_THREADS = 128,
    PARTS = 1 + IS_COMPLEX,
    STAGE_DEPTH = IS_COMPLEX ? 8 : 16,
    STAGE_LOADS = SHARED_TILE * STAGE_DEPTH / TILE_THREADS,
    /* Puts the four depths that a warp reads at once in different banks. */
    STAGE_PITCH = SHARED_TILE + 32 / sizeof(real)
};

/* In a warp, lane 4 g + t holds A(g + 8 i, t + 4 l) as a[i + 2 l], B(t + 4 l, g) as b[l], and
 * C(g + 8 i, 2 t + j) as c[2 i + j]. */
BODY void multiply_fragments_slowly(const real a[4], const real b[2], real c[4])
{
    int lane = threadIdx.x % WARP;
    for (int k = 0; k < 8; k++)
        for (int i = 0; i < 2; i++)
            for (int j = 0; j < 2; j++)
                c[2 * i + j] += __shfl_sync(~0U, a[i + 2 * (k / 4)], (lane & ~3) + k % 4) *
                                __shfl_sync(~0U, b[k / 4], 4 * (2 * (lane % 4) + j) + k % 4);
}

#if __CUDA_ARCH__ >= 800
BODY void multiply_fragments(const double a[4], const double b[2], double c[4])
{
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9},"
        "{%0,%1,%2,%3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
    for (int l = 0; l < 2; l++)
        for (int i = 0; i < 2; i++)
            asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                : "+d"(c[2 * i]), "+d"(c[2 * i + 1])
                : "d"(a[i + 2 * l]), "d"(b[l]));
#endif
}

BODY void multiply_short_floats(const float a[4], const float b[2], float c[4])
{
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9},"
        "{%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])),
          "r"(__float_as_uint(a[3])), "r"(__float_as_uint(b[0])), "r"(__float_as_uint(b[1])));
}

/* The nearest number of 11 significant bits. */
BODY float high_part(float value)
{
    return __uint_as_float((__float_as_uint(value) + 0x1000) & ~0x1fffU);
}

/* The tensor cores multiply 11 bits, so three products of high and low parts make one of single
 * precision. They also round their sums towards zero, so the running sum is kept outside them. */
BODY void multiply_fragments(const float a[4], const float b[2], float c[4])
{
    float high[6], low[6], sum[4] = {};
    for (int i = 0; i < 6; i++) {
        float value = i < 4 ? a[i] : b[i - 4];
        high[i] = high_part(value);
        low[i] = value - high[i];
    }
    multiply_short_floats(low, high + 4, sum);
    multiply_short_floats(high, low + 4, sum);
    multiply_short_floats(high, high + 4, sum);
    for (int i = 0; i < 4; i++)
        c[i] += sum[i];
}
#else
#define multiply_fragments multiply_fragments_slowly
#endif

/* One thread's share of reading an operand: one row of op(A) or column of op(B). */
struct tile_reader {
    const scalar *next;
    int64_t stride; /* along the depth */
    int depth;      /* that is left, from this thread's first */
    bool conjugated;
    scalar held[STAGE_LOADS];
};

enum { DEPTHS_AT_ONCE = TILE_THREADS / SHARED_TILE };

BODY struct tile_reader reader_of(const scalar *matrix, int64_t pitch, bool depth_is_contiguous,
                                  bool conjugated, int64_t first, int count, int depth)
{
    int line = threadIdx.x % SHARED_TILE;
    int offset = threadIdx.x / SHARED_TILE;
    int64_t stride = depth_is_contiguous ? 1 : pitch;
    return {matrix + (first + line) * (depth_is_contiguous ? pitch : 1) + offset * stride,
            DEPTHS_AT_ONCE * stride, line < count ? depth - offset : 0, conjugated};
}

BODY void fetch_stage(struct tile_reader &reader)
{
    UNROLL
    for (int k = 0; k < STAGE_LOADS; k++, reader.next += reader.stride)
        reader.held[k] = k * DEPTHS_AT_ONCE < reader.depth ? *reader.next : ZERO;
    reader.depth -= STAGE_DEPTH;
}

typedef real stage_planes[PARTS][STAGE_DEPTH][STAGE_PITCH];

BODY void store_stage(const struct tile_reader &reader, stage_planes &stage)
{
    UNROLL
    for (int k = 0; k < STAGE_LOADS; k++) {
        scalar value = conjugate_if(reader.conjugated, reader.held[k]);
        int depth = k * DEPTHS_AT_ONCE + threadIdx.x / SHARED_TILE;
        stage[PARTS - 1][depth][threadIdx.x % SHARED_TILE] = imaginary_part(value);
        stage[0][depth][threadIdx.x % SHARED_TILE] = real_part(value);
    }
}

/* A thread's elements of the tile: sum[i][j][part][e] is at row_in_tile(i, e), column_in_tile(j,
 * e). */
struct tile_sums {
    real sum[2][4][PARTS][4];
};

BODY int first_row_of_warp(void)
{
    return threadIdx.x / WARP % 2 * 32;
}

BODY int first_column_of_warp(void)
{
    return threadIdx.x / WARP / 2 * 32;
}

BODY int row_in_tile(int i, int e)
{
    return first_row_of_warp() + 16 * i + 8 * (e / 2) + threadIdx.x % WARP / 4;
}

BODY int column_in_tile(int j, int e)
{
    return first_column_of_warp() + 8 * j + 2 * (threadIdx.x % 4) + e % 2;
}

BODY void multiply_stage(const stage_planes &a_stage, const stage_planes &b_stage,
                         struct tile_sums &sums)
{
    int g = threadIdx.x % WARP / 4;
    UNROLL
    for (int k = threadIdx.x % 4, step = 0; step < STAGE_DEPTH / 8; step++, k += 8) {
        real a[2][PARTS][4];
        UNROLL
        for (int n = 0; n < 2 * PARTS * 4; n++) {
            int i = n / (PARTS * 4), part = n / 4 % PARTS, e = n % 4;
            a[i][part][e] = a_stage[part][k + 4 * (e / 2)][row_in_tile(i, 2 * (e % 2))];
        }
        UNROLL
        for (int j = 0; j < 4; j++) {
            real b[PARTS][2];
            UNROLL
            for (int n = 0; n < PARTS * 2; n++)
                b[n / 2][n % 2] =
                    b_stage[n / 2][k + 4 * (n % 2)][first_column_of_warp() + 8 * j + g];
            UNROLL
            for (int i = 0; i < 2; i++) {
                multiply_fragments(a[i][0], b[0], sums.sum[i][j][0]);
#if IS_COMPLEX
                real negated[2] = {-b[1][0], -b[1][1]};
                multiply_fragments(a[i][0], b[1], sums.sum[i][j][1]);
                multiply_fragments(a[i][1], negated, sums.sum[i][j][0]);
                multiply_fragments(a[i][1], b[0], sums.sum[i][j][1]);
#endif
            }
        }
    }
}

/* The tile's part of op(A) op(B). `meanwhile` runs while the first operands are on their way, and
 * what it writes to shared memory can be read on return. */
template <class Work>
BODY struct tile_sums tile_product(const struct operands &o, const struct update &u, struct tile t,
                                   Work meanwhile)
{
    __shared__ stage_planes a_stage[2], b_stage[2];
    struct tile_reader a = reader_of(o.a + u.a, u.a_pitch, o.op_a != KR_PLAIN,
                                     o.op_a == KR_CONJUGATE_TRANSPOSE, t.row, t.rows, u.depth);
    struct tile_reader b =
        reader_of(o.b + u.b, u.b_pitch, o.op_b == KR_PLAIN, o.op_b == KR_CONJUGATE_TRANSPOSE,
                  t.column, t.columns, u.depth);
    fetch_stage(a);
    fetch_stage(b);
    meanwhile();
    struct tile_sums sums = {};
    bool has_work = first_row_of_warp() < t.rows && first_column_of_warp() < t.columns;
    int left = u.depth;
    int turn = 0;
    do {
        store_stage(a, a_stage[turn]);
        store_stage(b, b_stage[turn]);
        __syncthreads();
        fetch_stage(a);
        fetch_stage(b);
        if (has_work)
            multiply_stage(a_stage[turn], b_stage[turn], sums);
        turn ^= 1;
        left -= STAGE_DEPTH;
    } while (left > 0);
    return sums;
}

#endif
