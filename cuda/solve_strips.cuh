/* Solves with strips. A block takes one column of one strip or tile. The columns are adjacent in
 * the grid, so that all but the first find the factor in the L2 cache. */
#include "cuda/block_shape.cuh"

static_assert((int)SHARED_STRIP_ROWS == (int)STRIP, "a thread has a row of a tile or of a strip");

/* STRIP scalars that the block shares. */
BODY scalar *shared_vector(void)
{
    __shared__ __align__(16) real parts[STRIP * (1 + IS_COMPLEX)];
    return (scalar *)parts;
}

/* Thread i gives element i of the right-hand side and gets that of the solution, for the lower
 * triangle whose entry (i, j) is corner[i * row_stride + j * column_stride]. Each warp in turn
 * solves for its own rows by shuffles, and the later ones subtract them. */
BODY scalar substitute_in_block(const scalar *corner, int64_t row_stride, int64_t column_stride,
                                bool conjugated, int width, scalar value)
{
    scalar *solved = shared_vector();
    int i = threadIdx.x;
    const scalar *row = corner + i * row_stride;
    scalar inverse = i < width ? ONE / conjugate_if(conjugated, row[i * column_stride]) : ZERO;
    for (int first = 0; first < width; first += WARP) {
        scalar entry[WARP];
        UNROLL
        for (int j = 0; j < WARP; j++)
            entry[j] = first + j < i && i < width
                           ? conjugate_if(conjugated, row[(first + j) * column_stride])
                           : ZERO;
        if (i / WARP == first / WARP) {
            UNROLL
            for (int j = 0; j < WARP; j++)
                value -= entry[j] * from_lane(value * inverse, j);
            solved[i] = value *= inverse;
        }
        __syncthreads();
        if (i >= first + WARP) {
            UNROLL
            for (int j = 0; j < WARP; j++)
                value -= entry[j] * solved[first + j];
        }
    }
    return value;
}

/* Gives element j, and gets the one that the strip's exchanges put in its place. */
BODY scalar exchanged(const struct strip_solve &a, const struct strip &s, bool undo, int j,
                      scalar value)
{
    __shared__ int32_t swap[STRIP];
    bool inside = j >= 0 && j < s.width;
    if (!a.swap)
        return value;
    if (inside)
        swap[j] = a.swap[s.column + j];
    if (!__syncthreads_or(inside && swap[j] != j))
        return value;
    scalar *elements = shared_vector();
    if (inside)
        elements[j] = value;
    __syncthreads();
    if (threadIdx.x == 0)
        exchange_elements(swap, s.width, undo, elements, 1);
    __syncthreads();
    value = inside ? elements[j] : value;
    __syncthreads();
    return value;
}

BODY void solve_strips(const struct solve_strips &kernel)
{
    const struct strip_solve &a = kernel.solve;
    struct strip s = a.strip[blockIdx.x / a.columns];
    scalar *x = a.x + blockIdx.x % a.columns * a.pitch;
    int j = threadIdx.x;
    scalar value = exchanged(a, s, false, j, j < s.width ? with_copies(&a, &s, x, j) : ZERO);
    value = substitute_in_block(a.panels + s.value, 1, s.pitch, false, s.width, value);
    if (j < s.width)
        x[s.slot + j] = value;
}

BODY void eliminate_below(const struct eliminate_below &kernel)
{
    const struct strip_solve &a = kernel.solve;
    struct tile tile = a.tile[blockIdx.x / a.columns];
    struct strip s = a.strip[tile.item];
    scalar *x = a.x + blockIdx.x % a.columns * a.pitch + s.slot;
    scalar *solved = shared_vector();
    int i = threadIdx.x;
    if (i < s.width)
        solved[i] = x[i];
    __syncthreads();
    if (i >= tile.rows)
        return;
    const scalar *row = a.panels + s.value + tile.row + i;
    scalar sum = x[tile.row + i];
#pragma unroll 32
    for (int j = 0; j < s.width; j++)
        sum -= row[(int64_t)j * s.pitch] * solved[j];
    x[tile.row + i] = sum;
}

/* A warp takes a few of the strip's columns at a time, so that their loads overlap. */
BODY void sum_below(const struct sum_below &kernel)
{
    enum { WARPS = STRIP / WARP, ROWS = SHARED_STRIP_ROWS / WARP, AT_ONCE = 8 };
    const struct strip_solve &a = kernel.solve;
    int item = blockIdx.x / a.columns, column = blockIdx.x % a.columns;
    struct tile tile = a.tile[item];
    struct strip s = a.strip[tile.item];
    struct team warp = team_of(WARP);
    scalar x[ROWS];
    UNROLL
    for (int n = 0, i = warp.lane; n < ROWS; n++, i += WARP)
        x[n] = i < tile.rows ? a.x[column * a.pitch + s.slot + tile.row + i] : ZERO;
    for (int first = threadIdx.x / WARP * AT_ONCE; first < s.width; first += WARPS * AT_ONCE) {
        const scalar *entry = a.panels + s.value + (int64_t)first * s.pitch + tile.row;
        scalar sum[AT_ONCE] = {};
        UNROLL
        for (int n = 0; n < AT_ONCE * ROWS; n++) {
            int j = n / ROWS, i = n % ROWS * WARP + warp.lane;
            scalar value =
                first + j < s.width && i < tile.rows ? entry[(int64_t)j * s.pitch + i] : ZERO;
            sum[j] += conjugate_if(a.conjugated, value) * x[n % ROWS];
        }
        UNROLL
        for (int j = 0; j < AT_ONCE; j++) {
            scalar total = team_sum(warp, sum[j]);
            if (warp.lane == 0 && first + j < s.width)
                partial_sums(&a, &s, item, column)[first + j] = total;
        }
    }
}

/* Numbered from its last row, the transposed triangle is a lower one. */
BODY void solve_strips_back(const struct solve_strips_back &kernel)
{
    const struct strip_solve &a = kernel.solve;
    struct strip s = a.strip[blockIdx.x / a.columns];
    int column = blockIdx.x % a.columns;
    int j = s.width - 1 - (int)threadIdx.x;
    scalar value = j >= 0 ? less_partial_sums(&a, &s, column, j) : ZERO;
    value = substitute_in_block(a.panels + s.value + (s.width - INT64_C(1)) * (s.pitch + 1),
                                -s.pitch, -1, a.conjugated, s.width, value);
    value = exchanged(a, s, true, j, value);
    if (j >= 0)
        set_with_copies(&a, &s, a.x + column * a.pitch, j, value);
}

BLOCK_SHAPE(solve_strips, STRIP, 1, launch.items *a.solve.columns);
BLOCK_SHAPE(eliminate_below, STRIP, 1, launch.items *a.solve.columns);
BLOCK_SHAPE(sum_below, STRIP, 1, launch.items *a.solve.columns);
BLOCK_SHAPE(solve_strips_back, STRIP, 1, launch.items *a.solve.columns);
