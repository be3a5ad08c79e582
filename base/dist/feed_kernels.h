/* Kernels that bring values from the order in which they are given into a matrix's order. */
#ifndef KR_FEED_KERNELS_H
#define KR_FEED_KERNELS_H

#include "base/dist/index_kernels.h"
#include "base/dist/merge_kernels.h"
#include "base/formats/draft.h"

/* A rank's own `count` values, and after them those that other ranks sent. */
struct joined_values {
    const scalar *own;
    int64_t count;
    const scalar *received;
};

/* Sums each entry's inputs into the draft of its block. Finds the first result that is not finite,
 * if `first_bad` is set, counting the own block's entries first. An item is a CHUNK of entries.
 * Reads the input, the map and the slots once, and writes the entries once. */
struct place_values {
    struct joined_values input;
    struct sum_map map;
    struct foreign ghost_entries;
    int64_t entries;
    struct draft own, ghost;
    int64_t *first_bad;
};
TYPED_KERNEL(place_values);

#ifdef TYPED_BODIES

/* A CPU cannot foresee the inputs that it will need, and is told of the one this far ahead. */
enum { INPUTS_AHEAD = 128 };

BODY scalar input_at(const struct joined_values *input, struct positions source, int64_t j,
                     bool looks_ahead)
{
    int64_t k = position_at(source, j);
    if (looks_ahead)
        fetch_ahead(input->own + position_at(source, j + INPUTS_AHEAD), 0);
    return __builtin_expect(k < input->count, 1) ? input->own[k]
                                                 : input->received[k - input->count];
}

BODY scalar group_sum(const struct joined_values *input, struct sum_map map, int64_t k,
                      bool looks_ahead)
{
    int64_t j = position_at(map.group, k);
    int64_t end = position_at(map.group, k + 1);
    scalar sum = input_at(input, map.source, j, looks_ahead);
    while (++j < end)
        sum += input_at(input, map.source, j, looks_ahead);
    return sum;
}

BODY scalar only_value(const struct joined_values *input, struct sum_map map, int64_t k)
{
    return map.source.data ? input_at(input, map.source, k, false) : input->own[k];
}

BODY void place_any_chunk(const struct place_values *a, int64_t chunk, struct team team)
{
    struct parting parting = parting_of(&a->ghost_entries, chunk);
    int64_t own_entries = a->entries - a->ghost_entries.count;
    FOR_TEAM (k, chunk * CHUNK, smaller(a->entries, (chunk + 1) * CHUNK), team) {
        int64_t place = parted_place(&parting, k, own_entries);
        scalar value = a->map.group.data ? group_sum(&a->input, a->map, k, false)
                                         : only_value(&a->input, a->map, k);
        *(place < own_entries ? drafted(&a->own, place) : drafted(&a->ghost, place - own_entries)) =
            value;
        if (!is_finite(value) && a->first_bad)
            note_first(a->first_bad, place);
    }
}

/* Returns whether all values were finite. */
BODY bool place_plain_chunk(const struct place_values *a, int64_t chunk, int64_t ghosts_before,
                            bool has_groups, struct team team)
{
    struct sum_map map = {{a->map.source.data, false}, {a->map.group.data, false}};
    scalar zero_or_nan = ZERO;
    FOR_TEAM (k, chunk * CHUNK, (chunk + 1) * CHUNK, team) {
        scalar value =
            has_groups ? group_sum(&a->input, map, k, true) : only_value(&a->input, map, k);
        *drafted(&a->own, k - ghosts_before) = value;
        zero_or_nan += (real)0 * value;
    }
    return is_zero(zero_or_nan);
}

/* Nearly all chunks are plain: they have no ghosts and narrow positions, and are not the last. */
BODY void place_values(const struct place_values *a, int64_t chunk, struct team team)
{
    struct parting parting = parting_of(&a->ghost_entries, chunk);
    bool is_plain = parting.next == parting.end && !a->map.source.is_wide &&
                    (chunk + 1) * CHUNK + INPUTS_AHEAD <= a->entries;
    bool is_placed =
        is_plain && (a->map.group.data ? place_plain_chunk(a, chunk, parting.next, true, team)
                                       : place_plain_chunk(a, chunk, parting.next, false, team));
    if (!is_placed)
        place_any_chunk(a, chunk, team);
}
TEAM_SHAPE(place_values);

#endif
#endif
