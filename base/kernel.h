/* How kernels are declared and launched.
 *
 * A kernel is an argument struct and a function of the same name, in a *_kernels.h header. Host
 * code sees only the structs. Each back end compiles the functions too: those under TYPED_BODIES
 * once for each scalar type, and those under INDEX_BODIES once. docs/architecture.md lists the
 * shapes of kernel and the words that a back end gives their bodies. */
#ifndef KR_KERNEL_H
#define KR_KERNEL_H

#include "krait_types.h"

#include <stdbool.h>

#ifdef __cplusplus
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE extern
#endif

#ifndef BODY
#define BODY static inline
#endif

/* Outside typed bodies, a pointer to these is a pointer to values of the run-time type. */
#ifndef TYPED_BODIES
typedef void scalar;
typedef void real;
#endif

enum {
    SCALAR_TYPE_COUNT = 4,
    SLICE = 32,     /* the rows of one slice in a sliced format */
    MOST_SUMS = 512 /* that one launch can produce */
};

/* Above any index, and one byte repeated. */
#define NOT_FOUND INT64_C(0x7f7f7f7f7f7f7f7f)

/* A sum or a coefficient in device memory. Always in double precision, whatever the vectors are. */
struct number {
    double re, im;
};

/* Vectors in device memory. Element (i, j) is data[i * row_stride + j * column_stride]. */
struct dense {
    scalar *data;
    int64_t row_stride, column_stride;
};

struct launch {
    int64_t items;
    int64_t work;        /* the elements that it touches, if many more than the items */
    int team;            /* threads for each item: a power of two, or 0 for one */
    struct number *sums; /* where a span kernel's sums go, or NULL */
    /* For a staged kernel: stage s is the items from stage_start[s] up to stage_start[s + 1], which
     * depend only on earlier stages. With no stages, the items run one by one. */
    int64_t stages;
    const int32_t *stage_start;
};

struct device;
typedef void launcher(struct device *device, struct launch launch, const void *arguments);

C_LINKAGE void dispatch(struct device *device, launcher *const *launchers, kr_type type,
                        struct launch launch, const void *arguments);

#define FOR_TYPES_(action, name, backend, s, d, c, z)                                              \
    action(name##_##backend##_##s) action(name##_##backend##_##d) action(name##_##backend##_##c)   \
        action(name##_##backend##_##z)
#define ON_HOST_(action, name, ...) FOR_TYPES_(action, name, cpu, __VA_ARGS__)
#ifdef KRAIT_CUDA
#define EVERYWHERE_(action, name, ...)                                                             \
    ON_HOST_(action, name, __VA_ARGS__) FOR_TYPES_(action, name, cuda, __VA_ARGS__)
#else
#define EVERYWHERE_ ON_HOST_
#endif
#define DECLARE_(function) C_LINKAGE launcher function;
#define LIST_(function) function,
#define DECLARE_KERNEL_(where, name, ...)                                                          \
    where(DECLARE_, name, __VA_ARGS__) static launcher *const name##_launchers[]                   \
        __attribute__((unused)) = {where(LIST_, name, __VA_ARGS__)}

/* Declares the kernel whose arguments are `struct name`. A host kernel never runs on a GPU. */
#define TYPED_KERNEL(name) DECLARE_KERNEL_(EVERYWHERE_, name, s, d, c, z)
#define INDEX_KERNEL(name) DECLARE_KERNEL_(EVERYWHERE_, name, i, i, i, i)
#define TYPED_HOST_KERNEL(name) DECLARE_KERNEL_(ON_HOST_, name, s, d, c, z)

/* Enqueues a kernel. The trailing arguments initialise its struct. */
#define run(name, device, type, launch, ...)                                                       \
    dispatch(device, name##_launchers, type, launch, &(struct name){__VA_ARGS__})
#define run_index(name, device, launch, ...) run(name, device, KR_FLOAT, launch, __VA_ARGS__)

static inline struct launch over(int64_t items)
{
    struct launch launch = {items, 0, 0, NULL, 0, NULL};
    return launch;
}

static inline struct launch summing(struct launch launch, struct number *sums)
{
    launch.sums = sums;
    return launch;
}

/* ---- Index arithmetic for host code and bodies alike ---- */

BODY int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

BODY int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

BODY int64_t divide_up(int64_t count, int64_t size)
{
    return (count + size - 1) / size;
}

BODY int64_t round_up(int64_t count, int64_t multiple)
{
    return divide_up(count, multiple) * multiple;
}

BODY int64_t slice_of(int64_t row)
{
    return (int64_t)((uint64_t)row / SLICE);
}

BODY int64_t place_in_slice(int64_t row)
{
    return row & (SLICE - 1);
}

/* The distance between long columns that are read side by side: whole slices, and an odd number of
 * them so that the columns do not all fall in the same cache sets. */
BODY int64_t pitch_for(int64_t rows)
{
    return (divide_up(rows, SLICE) | 1) * SLICE;
}

/* The bits needed for any index below `count`. */
BODY int bits_below(int64_t count)
{
    int bits = 0;
    while (bits < 63 && (INT64_C(1) << bits) < count)
        bits++;
    return bits;
}

/* The first position in [begin, end) of a sorted array whose element is at least `value`. */
BODY int64_t search32(const int32_t *sorted, int64_t begin, int64_t end, int64_t value)
{
    while (begin < end) {
        int64_t middle = (begin + end) >> 1;
        if (sorted[middle] < value)
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

/* The same where the answer is likely to be near `begin`, as in a merge. */
BODY int64_t search_onward(const int32_t *sorted, int64_t begin, int64_t end, int64_t value)
{
    enum { NEAR = 4 };
    for (int step = 0; step < NEAR; step++, begin++)
        if (begin == end || sorted[begin] >= value)
            return begin;
    return search32(sorted, begin, end, value);
}

BODY int64_t search64(const int64_t *sorted, int64_t begin, int64_t end, int64_t value)
{
    while (begin < end) {
        int64_t middle = (begin + end) >> 1;
        if (sorted[middle] < value)
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

/* Scrambles the bits of a key (the finaliser of SplitMix64). */
BODY uint64_t scramble(uint64_t key)
{
    key = (key ^ (key >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    key = (key ^ (key >> 27)) * UINT64_C(0x94d049bb133111eb);
    return key ^ (key >> 31);
}

#endif
