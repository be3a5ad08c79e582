/* Values that threads wait for with no flag beside them. Their place starts as a reserved NaN, and
 * a thread polls it until it holds something else. */
#ifndef KR_CUDA_POLLING_CUH
#define KR_CUDA_POLLING_CUH

/* One row of some adjacent columns. Its real parts may arrive one at a time. */
template <int COLUMNS> struct alignas(COLUMNS * sizeof(scalar)) packet {
    static constexpr int PARTS = COLUMNS * (IS_COMPLEX ? 2 : 1);
    real part[PARTS];
};

template <int COLUMNS> BODY scalar unpack(const packet<COLUMNS> &values, int column)
{
    return make_scalar(values.part[column * (IS_COMPLEX ? 2 : 1)], values.part[2 * column + 1]);
}

template <int COLUMNS> BODY void pack_into(packet<COLUMNS> &values, int column, scalar value)
{
    values.part[column * (IS_COMPLEX ? 2 : 1)] = real_part(value);
    if constexpr (IS_COMPLEX)
        values.part[2 * column + 1] = imaginary_part(value);
}

/* The reserved NaN has every bit set. A double is told by its upper half. */
BODY bool is_pending(float part)
{
    return __float_as_int(part) == -1;
}

BODY bool is_pending(double part)
{
    return __double2hiint(part) == -1;
}

template <int COLUMNS> BODY bool has_arrived(const packet<COLUMNS> &values)
{
    bool pending = false;
    UNROLL
    for (int p = 0; p < values.PARTS; p++)
        pending |= is_pending(values.part[p]);
    return !pending;
}

/* A relaxed load and store of 4, 8 or 16 bytes, whose scope is the block or the GPU. Those of a
 * block are served by its own cache or shared memory. */
#define IN_SCOPE_(IN_BLOCK, instruction, rest, ...)                                                \
    if constexpr (IN_BLOCK)                                                                        \
        asm volatile(instruction ".relaxed.cta." rest __VA_ARGS__);                                \
    else                                                                                           \
        asm volatile(instruction ".relaxed.gpu.global." rest __VA_ARGS__)

template <bool IN_BLOCK, int COLUMNS> BODY packet<COLUMNS> poll(const packet<COLUMNS> *from)
{
    uint64_t word[4];
    uint32_t half;
    packet<COLUMNS> values;
    if constexpr (sizeof values == 4) {
        IN_SCOPE_(IN_BLOCK, "ld", "b32 %0, [%1];", : "=r"(half) : "l"(from));
    } else if constexpr (sizeof values == 8) {
        IN_SCOPE_(IN_BLOCK, "ld", "b64 %0, [%1];", : "=l"(word[0]) : "l"(from));
    } else {
        UNROLL
        for (int w = 0; w < (int)sizeof values / 8; w += 2) {
            IN_SCOPE_(IN_BLOCK, "ld", "v2.b64 {%0, %1}, [%2];",
                      : "=l"(word[w]), "=l"(word[w + 1])
                      : "l"((const uint64_t *)from + w));
        }
    }
    memcpy(&values, sizeof values == 4 ? (void *)&half : word, sizeof values);
    return values;
}

/* A computed NaN that would pass for the reserved one is replaced. */
template <bool IN_BLOCK, int COLUMNS>
BODY void announce(packet<COLUMNS> *to, packet<COLUMNS> values)
{
    uint64_t word[4];
    UNROLL
    for (int p = 0; p < values.PARTS; p++)
        if (is_pending(values.part[p]))
            values.part[p] = (real)NAN;
    memcpy(word, &values, sizeof values);
    if constexpr (sizeof values == 4) {
        IN_SCOPE_(IN_BLOCK, "st", "b32 [%0], %1;",
                  :
                  : "l"(to), "r"(__float_as_int(values.part[0])));
    } else if constexpr (sizeof values == 8) {
        IN_SCOPE_(IN_BLOCK, "st", "b64 [%0], %1;", : : "l"(to), "l"(word[0]));
    } else {
        UNROLL
        for (int w = 0; w < (int)sizeof values / 8; w += 2) {
            IN_SCOPE_(IN_BLOCK, "st", "v2.b64 [%0], {%1, %2};",
                      :
                      : "l"((uint64_t *)to + w), "l"(word[w]), "l"(word[w + 1]));
        }
    }
}

/* Every `step`th of `count` words from `first` becomes reserved NaNs. */
template <class Word> BODY void set_pending(Word *words, int64_t count, int64_t first, int64_t step)
{
    Word pending;
    memset(&pending, -1, sizeof pending);
    for (int64_t i = first; i < count; i += step)
        words[i] = pending;
}

#endif
