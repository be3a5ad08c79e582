/* Updates of panels. A block takes a tile, and writes it from its registers to where it belongs. */
#include "cuda/block_shape.cuh"
#include "cuda/tile_product.cuh"

/* Eight elements are read before any is written, so that their latencies overlap. */
template <class Rows, class Columns>
BODY void add_tile(const struct operands &o, const struct update &u, struct tile t,
                   const struct tile_sums &sums, Rows row_place, Columns column_place)
{
    scalar alpha = get_coefficient(o.alpha);
    scalar beta = get_coefficient(o.beta);
    scalar *c = o.c + u.c;
    UNROLL
    for (int j = 0; j < 4; j++) {
        scalar *to[8];
        scalar old[8];
        UNROLL
        for (int n = 0; n < 8; n++) {
            int row = row_in_tile(n / 4, n % 4);
            int column = column_in_tile(j, n % 4);
            bool inside = row < t.rows && column < t.columns;
            to[n] =
                inside ? c + (int64_t)column_place(column) * u.c_pitch + row_place(row) : nullptr;
            old[n] = inside && !is_zero(beta) ? *to[n] : ZERO;
        }
        UNROLL
        for (int n = 0; n < 8; n++) {
            const auto &sum = sums.sum[n / 4][j];
            if (to[n])
                *to[n] = alpha * make_scalar(sum[0][n % 4], sum[PARTS - 1][n % 4]) + beta * old[n];
        }
    }
}

BODY void multiply_batch(const struct multiply_batch &a)
{
    struct tile t = a.tile[blockIdx.x];
    struct update u = a.update[t.item];
    add_tile(
        a.operands, u, t, tile_product(a.operands, u, t, [] {}), [&](int i) { return t.row + i; },
        [&](int j) { return t.column + j; });
}

BODY void multiply_into_panels(const struct multiply_into_panels &a)
{
    static_assert(TILE_THREADS == 2 * SHARED_TILE, "a thread finds one row or one column");
    __shared__ int32_t place[2 * SHARED_TILE];
    struct tile t = a.tile[blockIdx.x];
    struct update u = a.update[t.item];
    struct tile_sums sums = tile_product(a.operands, u, t, [&] {
        bool finds_row = threadIdx.x < SHARED_TILE;
        int i = threadIdx.x % SHARED_TILE;
        if (i < (finds_row ? t.rows : t.columns))
            place[threadIdx.x] = target_place(&u, a.tables, (finds_row ? t.row : t.column) + i);
    });
    add_tile(
        a.operands, u, t, sums, [&](int i) { return place[i]; },
        [&](int j) { return place[SHARED_TILE + j]; });
}

enum { TILE_BLOCKS = sizeof(scalar) == 4 ? 4 : sizeof(scalar) == 8 ? 3 : 2 };

BLOCK_SHAPE(multiply_batch, TILE_THREADS, TILE_BLOCKS, launch.items);
BLOCK_SHAPE(multiply_into_panels, TILE_THREADS, TILE_BLOCKS, launch.items);

void LAUNCHER(multiply_large)(struct device *device, struct launch, const void *arguments)
{
    const auto &[o, u] = *(const struct multiply_large *)arguments;
    alignas(16) real alpha[2] = {(real)o.alpha.re, (real)o.alpha.im};
    alignas(16) real beta[2] = {(real)o.beta.re, (real)o.beta.im};
    cuda_gemm(device, TYPE_OF_SCALAR, o.op_a, o.op_b, u.rows, u.columns, u.depth, alpha, o.a + u.a,
              u.a_pitch, o.b + u.b, u.b_pitch, beta, o.c + u.c, u.c_pitch);
}
