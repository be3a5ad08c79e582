/* What the words of a kernel body mean on the CPU. cuda/dialect.cuh defines the same words. */
#ifndef KR_CPU_DIALECT_H
#define KR_CPU_DIALECT_H

#define BACKEND cpu
#define BACKEND_HEADER h
#define HOST_BODIES
#define BODY static inline __attribute__((always_inline))

#define COMPLEX_OF(type) type _Complex
#define COMPLEX_REAL(value) __real__(value)
#define COMPLEX_IMAGINARY(value) __imag__(value)
#define COMPLEX_MAKE(type, re, im) __builtin_complex(re, im)

#include "base/scalar_type.h"

#include "cpu/device.h"
#ifdef TYPED_BODIES
#include "base/scalar.h"
#endif

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* ---- Loops ---- */

enum {
    LANES = SLICE, /* the adjacent rows of one group */
    BATCH = 1      /* the loads that a body should issue before it uses the first */
};

#define PRAGMA_(text) _Pragma(#text)
#define UNROLL
#define UNROLL_SOME

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH(i, span) for (int64_t i = (span)->begin, end_ = (span)->end; i < end_; i++)
#define FOR_EACH_SIMD(i, span)                                                                     \
    PRAGMA_(omp simd) for (int64_t i = (span)->begin; i < (span)->end; i++)
#define FOR_EACH_SUM(i, span, ...)                                                                 \
    PRAGMA_(omp simd reduction(+ : __VA_ARGS__))                                                   \
    for (int64_t i = (span)->begin; i < (span)->end; i++)
#define FOR_EACH_GROUP(first, span)                                                                \
    for (int64_t first = (span)->begin; first < (span)->end; first += LANES)
#define FOR_FIRST_LANES(lane, count) PRAGMA_(omp simd) for (int lane = 0; lane < (count); lane++)
#define FOR_LANES(lane) FOR_FIRST_LANES (lane, LANES)
#define FOR_TEAM(k, begin, end, team)                                                              \
    for (int64_t k = ((void)(team), (begin)), end_##k = (end); k < end_##k; k++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- Memory ---- */

/* Reads what will not be needed again, and should not push other data out of the caches. */
#define load_once(address) (*(address))

/* Asks for the memory some `bytes` beyond an address, which need not exist. It goes to the
 * L2 cache: many streams fetched into L1 evict each other before they are used. */
BODY void fetch_ahead(const void *address, int bytes)
{
    __builtin_prefetch((const char *)address + bytes, 0, 2);
}

/* The same for each cache line of `length` bytes. */
BODY void fetch_range_ahead(const void *address, int64_t length, int bytes)
{
    enum { LINE_BYTES = 64 };
    for (int64_t at = 0; at < length; at += LINE_BYTES)
        fetch_ahead((const char *)address + at, bytes);
}

/* Writes whole cache lines without reading them first or keeping them, where the processor can.
 * Other threads may not see them before end_streaming. */
BODY void stream_out(void *to, const void *from, int bytes)
{
#ifdef __SSE2__
    if ((uintptr_t)to % sizeof(__m128i) == 0) {
        for (int i = 0; i < bytes / (int)sizeof(__m128i); i++)
            _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i *)from + i));
        return;
    }
#endif
    __builtin_memcpy(to, from, (size_t)bytes);
}

BODY void end_streaming(void)
{
#ifdef __SSE2__
    _mm_sfence();
#endif
}

/* ---- Teams ---- */

#define SOLO_ ((struct team){0, 1})
#define team_in(span) ((void)(span), SOLO_)
#define team_sum(team, value) ((void)(team), (value))
#define team_min(team, value) ((void)(team), (value))
#define team_max(team, value) ((void)(team), (value))
/* The value that one lane of the team holds. */
#define team_value(team, value, lane) ((void)(team), (void)(lane), (value))
#define team_synchronize(team) ((void)(team))

/* ---- Results that many items share ---- */

/* Adds to sum number `slot`. Every span must contribute to the same slots, in rising order. */
BODY void contribute(struct span *span, int slot, struct number value)
{
    if (!span->sums)
        return;
    if (slot >= span->slots) {
        span->slots = slot + 1;
        span->sums[slot] = value;
    } else {
        span->sums[slot].re += value.re;
        span->sums[slot].im += value.im;
    }
}

/* NOLINTBEGIN(readability-non-const-parameter): the check does not see the builtins write. */

/* *least = min(*least, value) */
BODY void note_first(int64_t *least, int64_t value)
{
    int64_t seen = __atomic_load_n(least, __ATOMIC_RELAXED);
    while (value < seen && !__atomic_compare_exchange_n(least, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
}

/* *most = max(*most, value) */
BODY void note_largest(int64_t *most, int64_t value)
{
    int64_t seen = __atomic_load_n(most, __ATOMIC_RELAXED);
    while (value > seen && !__atomic_compare_exchange_n(most, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
}

/* The same, where every span calls it together, which is cheaper on a GPU. */
BODY void note_largest_of_all(int64_t *most, int64_t value)
{
    note_largest(most, value);
}

/* Adds to a counter and returns what it held. */
BODY int64_t count_up(int64_t *counter, int64_t amount)
{
    return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

/* Writes a mark that other items may be reading or writing too, with no order implied. */
BODY void poke(int64_t *mark, int64_t value)
{
    __atomic_store_n(mark, value, __ATOMIC_RELAXED);
}

/* Sets a flag, after everything that this item has written. */
BODY void publish(int *flag)
{
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
}

/* NOLINTEND(readability-non-const-parameter) */

/* Reads such a mark; the value may be an old one. */
BODY int64_t peek(const int64_t *mark)
{
    return __atomic_load_n(mark, __ATOMIC_RELAXED);
}

/* Waits for an earlier item of an ordered kernel to publish. */
BODY void wait_for(const int *flag)
{
    while (!__atomic_load_n(flag, __ATOMIC_ACQUIRE)) {
    }
}

/* ---- Shapes ---- */

#ifdef KRAIT_TARGET_CLONES
#define FOR_EVERY_SIMD_WIDTH __attribute__((target_clones(KRAIT_TARGET_CLONES)))
#else
#define FOR_EVERY_SIMD_WIDTH
#endif

/* The local copy of the arguments tells the compiler that no store changes them. The name has the
 * type in it because clang makes the resolver of a static function global. */
#define DEFINE_LAUNCHER_(name, runner, attributes, statement)                                      \
    attributes static void LAUNCHER(name##_span)(const void *arguments, struct span *span)         \
    {                                                                                              \
        const struct name a = *(const struct name *)arguments;                                     \
        statement;                                                                                 \
    }                                                                                              \
    void LAUNCHER(name)(struct device * device, struct launch launch, const void *arguments)       \
    {                                                                                              \
        runner(device, launch, LAUNCHER(name##_span), arguments);                                  \
    }                                                                                              \
    extern launcher LAUNCHER(name)

#define ITEM_SHAPE(name) DEFINE_LAUNCHER_(name, cpu_run, , FOR_EACH (i, span) name(&a, i))
#define TEAM_SHAPE(name) DEFINE_LAUNCHER_(name, cpu_run, , FOR_EACH (i, span) name(&a, i, SOLO_))
#define ORDERED_SHAPE(name)                                                                        \
    DEFINE_LAUNCHER_(name, cpu_run_in_order, , FOR_EACH (i, span) name(&a, i, SOLO_))
#define STAGED_SHAPE(name)                                                                         \
    DEFINE_LAUNCHER_(name, cpu_run_in_stages, FOR_EVERY_SIMD_WIDTH, FOR_EACH (i, span) name(&a, i))
#define SPAN_SHAPE(name) DEFINE_LAUNCHER_(name, cpu_run, FOR_EVERY_SIMD_WIDTH, name(&a, span))
/* For one whose registers must let a GPU's multiprocessor hold this many blocks; 0 for any. */
#define CROWDED_SPAN_SHAPE(name, blocks) SPAN_SHAPE(name)
/* For a span kernel that makes more than a few sums; the limit for the others is 32. */
#define MANY_SUMS_SHAPE(name) SPAN_SHAPE(name)

#endif
