/* Kernels that bring values from the order in which they are given into a matrix's order. */
#ifndef KR_FEED_KERNELS_H
#define KR_FEED_KERNELS_H

#include "base/dist/index_kernels.h"
#include "base/dist/merge_kernels.h"

/* A rank's own `count` values, and after them those that other ranks sent. */
struct joined_values {
    const scalar *own;
    int64_t count;
    const scalar *received;
};

/* sent[j] = given[position[j]] */
struct pack_values {
    const int64_t *position;
    const scalar *given;
    scalar *sent;
};
TYPED_KERNEL(pack_values);

/* Sums each entry's inputs, and puts the entries in own columns before those in ghost columns.
 * Finds the first result that is not finite, if `first_bad` is set. An item is a CHUNK of entries.
 * Reads the input and the map once, and writes the entries once. */
struct place_values {
    struct joined_values input;
    struct sum_map map;
    struct foreign ghost_entries;
    int64_t entries;
    scalar *value;
    int64_t *first_bad;
};
TYPED_KERNEL(place_values);

#ifdef TYPED_BODIES

BODY void pack_values(const struct pack_values *a, int64_t j)
{
    a->sent[j] = a->given[a->position[j]];
}
ITEM_SHAPE(pack_values);

BODY scalar input_at(const struct joined_values *input, int64_t k)
{
    return k < input->count ? input->own[k] : input->received[k - input->count];
}

BODY scalar mapped_value(const struct joined_values *input, struct sum_map map, int64_t k)
{
    if (!map.source.data)
        return input->own[k];
    if (!map.group.data)
        return input_at(input, position_at(map.source, k));
    int64_t j = position_at(map.group, k);
    int64_t end = position_at(map.group, k + 1);
    scalar sum = input_at(input, position_at(map.source, j));
    while (++j < end)
        sum += input_at(input, position_at(map.source, j));
    return sum;
}

BODY void place_chunk(const struct place_values *a, int64_t chunk, struct team team, bool is_wide,
                      bool has_ghosts)
{
    struct sum_map map = {{a->map.source.data, is_wide}, {a->map.group.data, is_wide}};
    struct parting parting = parting_of(&a->ghost_entries, chunk);
    int64_t own_entries = a->entries - a->ghost_entries.count;
    FOR_TEAM (k, chunk * CHUNK, smaller(a->entries, (chunk + 1) * CHUNK), team) {
        int64_t place = has_ghosts ? parted_place(&parting, k, own_entries) : k - parting.next;
        scalar value = a->value[place] = mapped_value(&a->input, map, k);
        if (!is_finite(value) && a->first_bad)
            note_first(a->first_bad, place);
    }
}

/* Nearly all chunks take the first branch, whose constants simplify the loop. */
BODY void place_values(const struct place_values *a, int64_t chunk, struct team team)
{
    struct parting parting = parting_of(&a->ghost_entries, chunk);
    if (parting.next == parting.end && !a->map.source.is_wide)
        place_chunk(a, chunk, team, false, false);
    else
        place_chunk(a, chunk, team, a->map.source.is_wide, true);
}
TEAM_SHAPE(place_values);

#endif
#endif
