/* The level schedule. A row's level is one more than the highest level that it depends on. Rows
 * are sorted by level and then by team size, which gives each its position, and cut into slices. */
#ifndef KR_SWEEP_LEVELS_KERNELS_H
#define KR_SWEEP_LEVELS_KERNELS_H

#include "base/formats/triangle.h"

enum {
    TEAM_KEY_BITS = 3, /* a row's key is its level, then the logarithm of its team */
    NO_POSITION = -1
};

/* Rows of one level for SLICE threads. Thread t works on row t >> team_bits, and takes the slots
 * start + t, and so on in steps of rows << team_bits, up to the next slice's start. */
struct __attribute__((aligned(16))) level_slice {
    int64_t start;
    int32_t first; /* position */
    int16_t rows, team_bits;
};

struct level_pack {
    int64_t rows, slices, levels;
    struct level_slice *slice; /* with one more, to end the last */
    int32_t *first_slice;      /* of each level, and the end */
    int32_t *row;              /* at each position */
    int32_t *position;         /* that each slot depends on, or NO_POSITION */
    scalar *value;             /* of each slot */
    scalar *inverse_pivot;     /* by position; NULL for a unit diagonal */
    scalar *solution;          /* by position, with room for one more */
};

/* Fills `level`, which starts as zeros, from 1 up. An item is a step of the natural order. */
struct find_levels {
    struct triangle triangle;
    int32_t *level;
    int64_t *highest;
};
INDEX_KERNEL(find_levels);

struct make_level_keys {
    struct triangle triangle;
    const int32_t *level;
    int largest_team, slots_per_thread;
    uint64_t *key;
    int64_t *row;
};
INDEX_KERNEL(make_level_keys);

/* Records both ways which row is where, and the first position of each key. */
struct place_rows {
    const uint64_t *key;
    const int64_t *sorted_row;
    int32_t *row, *position_of, *first_of_key;
};
INDEX_KERNEL(place_rows);

/* begins[position] = whether a slice begins there. */
struct mark_slices {
    const uint64_t *key;
    const int32_t *first_of_key;
    int64_t *begins;
};
INDEX_KERNEL(mark_slices);

/* Sets each slice's first position and team. An item is a position, or the end. */
struct list_slices {
    const uint64_t *key;
    const int64_t *slices_before;
    struct level_pack pack;
};
INDEX_KERNEL(list_slices);

/* Sets each slice's rows, and counts its slots. */
struct size_slices {
    struct triangle triangle;
    struct level_pack pack;
    int64_t *slots;
};
INDEX_KERNEL(size_slices);

/* Sets each slice's start and the positions in its slots. An item is a slice, or the end. */
struct link_slices {
    struct triangle triangle;
    struct level_pack pack;
    const int64_t *start;
    const int32_t *position_of;
};
INDEX_KERNEL(link_slices);

struct load_slices {
    struct triangle triangle;
    struct level_pack pack;
    struct triangle_values values;
    int64_t *zero_pivot;
};
TYPED_KERNEL(load_slices);

/* x = alpha T^-1 b. An item is a slice. */
struct solve_slices {
    struct level_pack pack;
    kr_scalar alpha;
    const scalar *b;
    scalar *x;
};
TYPED_KERNEL(solve_slices);

BODY int slice_threads(struct level_slice slice)
{
    return slice.rows << slice.team_bits;
}

#ifdef INDEX_BODIES

BODY void make_level_keys(const struct make_level_keys *a, int64_t row)
{
    int64_t threads = divide_up(dependencies_of(a->triangle, row).count, a->slots_per_thread);
    int team_bits = bits_below(smaller(threads, a->largest_team));
    a->key[row] = (uint64_t)(a->level[row] - 1) << TEAM_KEY_BITS | (uint64_t)team_bits;
    a->row[row] = row;
}
ITEM_SHAPE(make_level_keys);

BODY int team_bits_of(uint64_t key)
{
    return (int)(key & ((1 << TEAM_KEY_BITS) - 1));
}

BODY void place_rows(const struct place_rows *a, int64_t position)
{
    a->row[position] = (int32_t)a->sorted_row[position];
    a->position_of[a->sorted_row[position]] = (int32_t)position;
    if (position == 0 || a->key[position] != a->key[position - 1])
        a->first_of_key[a->key[position]] = (int32_t)position;
}
ITEM_SHAPE(place_rows);

BODY void mark_slices(const struct mark_slices *a, int64_t position)
{
    uint64_t key = a->key[position];
    a->begins[position] =
        place_in_slice((position - a->first_of_key[key]) << team_bits_of(key)) == 0;
}
ITEM_SHAPE(mark_slices);

BODY void list_slices(const struct list_slices *a, int64_t position)
{
    int64_t index = a->slices_before[position];
    bool is_end = position == a->pack.rows;
    if (!is_end && a->slices_before[position + 1] == index)
        return;
    uint64_t key = is_end ? (uint64_t)a->pack.levels << TEAM_KEY_BITS : a->key[position];
    struct level_slice slice = {0, (int32_t)position, 0, (int16_t)team_bits_of(key)};
    a->pack.slice[index] = slice;
    if (position == 0 || key >> TEAM_KEY_BITS != a->key[position - 1] >> TEAM_KEY_BITS)
        a->pack.first_slice[key >> TEAM_KEY_BITS] = (int32_t)index;
}
ITEM_SHAPE(list_slices);

BODY void size_slices(const struct size_slices *a, int64_t index, struct team team)
{
    struct level_slice *slice = a->pack.slice + index;
    int64_t longest = 0;
    FOR_TEAM (position, slice[0].first, slice[1].first, team)
        longest = larger(longest, dependencies_of(a->triangle, a->pack.row[position]).count);
    longest = team_max(team, longest);
    if (team.lane == 0) {
        slice->rows = (int16_t)(slice[1].first - slice[0].first);
        a->slots[index] = round_up(longest, 1 << slice->team_bits) * slice->rows;
    }
}
TEAM_SHAPE(size_slices);

BODY void link_slices(const struct link_slices *a, int64_t index, struct team team)
{
    struct level_slice *slice = a->pack.slice + index;
    int team_size = 1 << slice->team_bits;
    FOR_TEAM (thread, 0, slice_threads(*slice), team) {
        int64_t row = a->pack.row[slice->first + (thread >> slice->team_bits)];
        struct dependencies needs = dependencies_of(a->triangle, row);
        int64_t j = thread & (team_size - 1);
        for (int64_t slot = a->start[index] + thread; slot < a->start[index + 1];
             slot += slice_threads(*slice), j += team_size)
            a->pack.position[slot] =
                j < needs.count ? a->position_of[a->triangle.rows.column[dependency(needs, j)]]
                                : (int32_t)NO_POSITION;
    }
    if (team.lane == 0)
        slice->start = a->start[index];
}
TEAM_SHAPE(link_slices);

#include OWN_VERSION(find_levels)

#endif
#ifdef TYPED_BODIES

BODY void load_slices(const struct load_slices *a, int64_t index, struct team team)
{
    struct level_slice slice = a->pack.slice[index];
    int64_t end = a->pack.slice[index + 1].start;
    int team_size = 1 << slice.team_bits;
    FOR_TEAM (thread, 0, slice_threads(slice), team) {
        int64_t position = slice.first + (thread >> slice.team_bits);
        int64_t row = a->pack.row[position];
        struct dependencies needs = dependencies_of(a->triangle, row);
        int64_t j = thread & (team_size - 1);
        if (j == 0 && a->pack.inverse_pivot)
            a->pack.inverse_pivot[position] =
                inverse_pivot(a->triangle, a->values, row, a->zero_pivot);
        for (int64_t slot = slice.start + thread; slot < end;
             slot += slice_threads(slice), j += team_size)
            a->pack.value[slot] = j < needs.count
                                      ? triangle_value(a->triangle, a->values, dependency(needs, j))
                                      : ZERO;
    }
}
TEAM_SHAPE(load_slices);

#include OWN_VERSION(solve_slices)

#endif
#endif
