/* The factorization of strips. A block takes a diagonal block, or a tile of the rows below one. */
#include "cuda/block_shape.cuh"

enum { MOST_FACTOR_THREADS = 512 };

/* A diagonal block while it is factored. Its columns keep the factor of their pivot until the end,
 * which saves a barrier in each step. */
struct diagonal_block {
    scalar *entry;
    int64_t pitch;
    int width;

    __device__ scalar &operator()(int i, int j) const
    {
        return entry[j * pitch + i];
    }
};

/* visit(i, j) for all rows and columns from `first` on. */
template <class Visit> BODY void for_trailing(struct diagonal_block d, int first, Visit visit)
{
    for (int j = first + threadIdx.x / WARP; j < d.width; j += blockDim.x / WARP) {
        UNROLL
        for (int i = first + threadIdx.x % WARP, n = 0; n < STRIP / WARP; i += WARP, n++)
            if (i < d.width)
                visit(i, j);
    }
}

BODY void factor_definite(const struct factor_strips &a, struct diagonal_block d, real *root)
{
    for (int k = 0; k < d.width; k++) {
        real pivot = real_part(d(k, k));
        bool is_small = !(pivot >= (real)a.tiny);
        if (threadIdx.x == 0 && is_small)
            count_up(a.small_pivots, 1);
        if (threadIdx.x == 0)
            root[k] = is_small ? 1 : sqrt(pivot);
        real inverse = is_small ? 0 : 1 / pivot;
        for_trailing(d, k + 1, [&](int i, int j) {
            if (i >= j)
                d(i, j) -= d(i, k) * (conjugate(d(j, k)) * inverse);
        });
        __syncthreads();
    }
}

/* The first row from k on with the largest entry in column k. Every warp finds it for itself. */
BODY int pivot_row(struct diagonal_block d, int k)
{
    struct team warp = team_of(WARP);
    real largest = -1;
    int row = k;
    for (int i = k + warp.lane; i < d.width; i += WARP) {
        real size = fabs(real_part(d(i, k))) + fabs(imaginary_part(d(i, k)));
        row = size > largest ? i : row;
        largest = fmax(size, largest);
    }
    return team_min(warp, team_max(warp, largest) == largest ? row : d.width);
}

BODY void factor_general(const struct factor_strips &a, struct diagonal_block d, int32_t *swap,
                         scalar *pivots)
{
    for (int k = 0; k < d.width; k++) {
        int row = pivot_row(d, k);
        scalar pivot = d(row, k);
        bool is_small = fabs(real_part(pivot)) + fabs(imaginary_part(pivot)) < (real)a.tiny;
        pivot = is_small ? raised_pivot(pivot, a.tiny) : pivot;
        if (threadIdx.x == 0) {
            swap[k] = row;
            pivots[k] = pivot;
            if (is_small)
                count_up(a.small_pivots, 1);
        }
        if (row != k) {
            __syncthreads();
            for (int j = threadIdx.x; j < d.width; j += blockDim.x) {
                scalar moved = d(k, j);
                d(k, j) = d(row, j);
                d(row, j) = moved;
            }
            __syncthreads();
        }
        scalar inverse = ONE / pivot;
        for_trailing(d, k + 1, [&](int i, int j) { d(i, j) -= d(i, k) * (d(k, j) * inverse); });
        __syncthreads();
    }
}

/* Works in shared memory if the launch has given it any, and otherwise in the lower panel. */
static __global__ __launch_bounds__(MOST_FACTOR_THREADS) void LAUNCHER(factor_strips_kernel)(
    const __grid_constant__ struct factor_strips a, bool in_shared_memory)
{
    extern __shared__ __align__(16) unsigned char shared_block[];
    __shared__ __align__(16) real pivots[STRIP * (1 + IS_COMPLEX)];
    may_start(nullptr);
    struct strip s = a.strip[blockIdx.x];
    struct diagonal_block lower = {a.lower + s.value, s.pitch, s.width};
    struct diagonal_block upper = {a.upper + s.value, s.pitch, s.width};
    auto factor_in = [&](struct diagonal_block d) {
        for_trailing(d, 0, [&](int i, int j) {
            if (i >= j)
                d(i, j) = lower(i, j);
            if (i > j && a.upper)
                d(j, i) = upper(i, j);
        });
        __syncthreads();
        const scalar *pivot = (const scalar *)pivots;
        if (a.upper)
            factor_general(a, d, a.swap + s.column, (scalar *)pivots);
        else
            factor_definite(a, d, pivots);
        for_trailing(d, 0, [&](int i, int j) {
            if (i >= j && a.upper) {
                upper(i, j) = i == j ? pivot[j] : d(j, i);
                lower(i, j) = i == j ? ONE : d(i, j) / pivot[j];
            } else if (i >= j) {
                lower(i, j) = i == j ? make_scalar(pivots[j], 0) : d(i, j) / pivots[j];
            }
        });
    };
    if (in_shared_memory)
        factor_in({(scalar *)shared_block, s.width | 1, s.width});
    else
        factor_in(lower);
}

void LAUNCHER(factor_strips)(struct device *device, struct launch launch, const void *arguments)
{
    enum { OTHER_SHARED_BYTES = 4096 };
    int widest = ((const struct factor_strips *)arguments)->widest;
    int most_bytes = as_cuda(device)->shared_bytes - OTHER_SHARED_BYTES;
    int bytes = widest * (widest | 1) * (int)sizeof(scalar);
    bool fits = bytes <= most_bytes;
    check_cuda(device,
               cudaFuncSetAttribute(LAUNCHER(factor_strips_kernel),
                                    cudaFuncAttributeMaxDynamicSharedMemorySize, most_bytes));
    void *parameters[] = {(void *)arguments, &fits};
    enqueue(device, LAUNCHER(factor_strips_kernel), launch.items,
            (int)round_up(widest * MOST_FACTOR_THREADS / STRIP, WARP), parameters,
            fits ? bytes : 0);
}

/* A thread has a row, and solves for a few of its columns at a time in registers. */
BODY void divide_strips(const struct divide_strips &a)
{
    enum { AT_ONCE = 16 };
    __shared__ __align__(16) real parts[STRIP][AT_ONCE * (1 + IS_COMPLEX)];
    auto triangle = (scalar(*)[AT_ONCE])parts; /* [k][j] is T(first + j, k) */
    struct tile tile = a.tile[blockIdx.x];
    struct strip s = a.strip[tile.item];
    bool has_row = (int)threadIdx.x < tile.rows;
    scalar *x = a.panels + s.value + tile.row + threadIdx.x;
    int64_t pitch = s.pitch;
    if (has_row && a.swap)
        exchange_elements(a.swap + s.column, s.width, false, x, pitch);
    for (int first = 0; first < s.width; first += AT_ONCE) {
        scalar sum[AT_ONCE];
        UNROLL
        for (int j = 0; j < AT_ONCE; j++)
            sum[j] = has_row && first + j < s.width ? x[(first + j) * pitch] : ZERO;
        __syncthreads();
        UNROLL_SOME
        for (int n = threadIdx.x; n < (first + AT_ONCE) * AT_ONCE; n += SHARED_STRIP_ROWS) {
            int k = n / AT_ONCE, row = first + n % AT_ONCE;
            scalar entry = k <= row && row < s.width ? a.other[s.value + k * pitch + row] : ONE;
            entry = conjugate_if(a.conjugated, entry);
            triangle[k][n % AT_ONCE] = k == row ? ONE / entry : entry;
        }
        __syncthreads();
        if (!has_row)
            continue;
#pragma unroll 8
        for (int k = 0; k < first; k++) {
            scalar known = x[k * pitch];
            UNROLL
            for (int j = 0; j < AT_ONCE; j++)
                sum[j] -= known * triangle[k][j];
        }
        UNROLL
        for (int k = 0; k < AT_ONCE; k++) {
            scalar found = sum[k] * triangle[first + k][k];
            if (first + k < s.width)
                x[(first + k) * pitch] = found;
            UNROLL
            for (int j = k + 1; j < AT_ONCE; j++)
                sum[j] -= found * triangle[first + k][j];
        }
    }
}
BLOCK_SHAPE(divide_strips, SHARED_STRIP_ROWS, 1, launch.items);
