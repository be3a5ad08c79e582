/* What the words of a kernel body mean on the GPU. cpu/dialect.h defines the same words. */
#ifndef KR_CUDA_DIALECT_CUH
#define KR_CUDA_DIALECT_CUH

#define BACKEND cuda
#define BACKEND_HEADER cuh

#if defined(KERNEL_TYPE_c) || defined(KERNEL_TYPE_z)
#define LIBCUDACXX_ENABLE_SIMPLIFIED_COMPLEX_MULTIPLICATION
#include <cuda/std/complex>
#endif
#define COMPLEX_OF(type) cuda::std::complex<type>
#define COMPLEX_REAL(value) (value).real()
#define COMPLEX_IMAGINARY(value) (value).imag()
#define COMPLEX_MAKE(type, re, im) type(re, im)

#include "base/scalar_type.h"

/* Launchers use the index arithmetic of base/kernel.h too. */
#define BODY static __host__ __device__ __forceinline__
#include "cuda/device.h"
#undef BODY
#define BODY static __device__ __forceinline__

#ifdef TYPED_BODIES
#include "base/scalar.h"
#endif

/* The adjacent threads of a warp that share an item. */
struct team {
    int lane, size;
    unsigned mask;
};

/* Every `step`th item from `begin`. */
struct span {
    int64_t begin, end, step;
    struct team team;
    struct number *partial_sums; /* this block's, a grid apart */
    int slots;                   /* how many sums are in use */
};

/* ---- Loops ---- */

enum { LANES = 1, BATCH = 8 };

#define UNROLL _Pragma("unroll")
#define UNROLL_SOME _Pragma("unroll 4")

#define FOR_EACH(i, span) for (int64_t i = (span)->begin; i < (span)->end; i += (span)->step)
#define FOR_EACH_SIMD(i, span) FOR_EACH (i, span)
#define FOR_EACH_SUM(i, span, ...) FOR_EACH (i, span)
#define FOR_EACH_GROUP(first, span) FOR_EACH (first, span)
#define FOR_FIRST_LANES(lane, count) for (int lane = 0; lane < (count); lane++)
#define FOR_LANES(lane) FOR_FIRST_LANES (lane, LANES)
#define FOR_TEAM(k, begin, end, team)                                                              \
    for (int64_t k = (begin) + (team).lane, end_##k = (end); k < end_##k; k += (team).size)

/* ---- Memory ---- */

template <class T> BODY T load_once(const T *address)
{
    return __ldcs(address);
}

#if defined(TYPED_BODIES) && IS_COMPLEX
BODY scalar load_once(const scalar *address)
{
    using parts = cuda::std::conditional_t<sizeof(real) == sizeof(float), float2, double2>;
    parts value = __ldcs((const parts *)address);
    return {value.x, value.y};
}
#endif

/* Other warps hide the latency. */
BODY void fetch_ahead(const void *, int)
{
}

BODY void fetch_range_ahead(const void *, int64_t, int)
{
}

BODY void stream_out(void *to, const void *from, int bytes)
{
    memcpy(to, from, bytes);
}

BODY void end_streaming()
{
}

/* ---- Teams ---- */

BODY struct team team_of(int size)
{
    int lane = threadIdx.x & (size - 1);
    return {lane, size, ~0U >> (WARP - size) << ((threadIdx.x & (WARP - 1)) - lane)};
}

BODY struct team team_in(const struct span *span)
{
    return span->team;
}

template <class T> BODY T exchange(unsigned mask, T value, int distance)
{
    return __shfl_xor_sync(mask, value, distance);
}

#if defined(TYPED_BODIES) && IS_COMPLEX
template <class T> BODY COMPLEX_OF(T) exchange(unsigned mask, COMPLEX_OF(T) value, int distance)
{
    return {exchange(mask, value.real(), distance), exchange(mask, value.imag(), distance)};
}
#endif

template <class T> BODY T team_value(struct team team, T value, int lane)
{
    return __shfl_sync(team.mask, value, lane, team.size);
}

#if defined(TYPED_BODIES) && IS_COMPLEX
template <class T> BODY COMPLEX_OF(T) team_value(struct team team, COMPLEX_OF(T) value, int lane)
{
    return {team_value(team, value.real(), lane), team_value(team, value.imag(), lane)};
}
#endif

template <class T> BODY T from_lane(T value, int lane)
{
    return team_value(team_of(WARP), value, lane);
}

/* Every thread of the team gets the result. */
template <class T> BODY T team_sum(struct team team, T value)
{
    for (int distance = team.size / 2; distance > 0; distance /= 2)
        value += exchange(team.mask, value, distance);
    return value;
}

template <class T> BODY T team_min(struct team team, T value)
{
    for (int distance = team.size / 2; distance > 0; distance /= 2)
        value = min(value, exchange(team.mask, value, distance));
    return value;
}

template <class T> BODY T team_max(struct team team, T value)
{
    for (int distance = team.size / 2; distance > 0; distance /= 2)
        value = max(value, exchange(team.mask, value, distance));
    return value;
}

BODY void team_synchronize(struct team team)
{
    __syncwarp(team.mask);
}

/* ---- Results that many items share ---- */

BODY struct number warp_sum(struct number value)
{
    struct team warp = team_of(WARP);
#if defined(TYPED_BODIES) && IS_COMPLEX
    return {team_sum(warp, value.re), team_sum(warp, value.im)};
#else
    return {team_sum(warp, value.re), 0};
#endif
}

BODY void contribute(struct span *span, int slot, struct number value)
{
    __shared__ struct number of_warp[BLOCK / WARP];
    if (!span->partial_sums)
        return;
    span->slots = slot + 1;
    value = warp_sum(value);
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < BLOCK / WARP; warp++) {
            value.re += of_warp[warp].re;
            value.im += of_warp[warp].im;
        }
        span->partial_sums[slot * gridDim.x] = value;
    }
    __syncthreads();
}

BODY int64_t peek(const int64_t *mark)
{
    return __ldca(mark);
}

BODY void poke(int64_t *mark, int64_t value)
{
    *mark = value;
}

BODY void note_first(int64_t *least, int64_t value)
{
    if (value < __ldcg(least))
        atomicMin((long long *)least, value);
}

BODY void note_largest(int64_t *most, int64_t value)
{
    if (value > __ldcg(most))
        atomicMax((long long *)most, value);
}

BODY void note_largest_of_all(int64_t *most, int64_t value)
{
    value = team_max(team_of(WARP), value);
    if (threadIdx.x % WARP == 0)
        note_largest(most, value);
}

BODY int64_t count_up(int64_t *counter, int64_t amount)
{
    return atomicAdd((unsigned long long *)counter, amount);
}

BODY void publish(int *flag)
{
    __threadfence();
    *(volatile int *)flag = 1;
}

BODY void wait_for(const int *flag)
{
    while (!*(const volatile int *)flag) {
    }
    __threadfence();
}

#include "cuda/shapes.cuh"

#endif
