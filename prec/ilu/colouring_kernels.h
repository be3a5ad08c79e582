#ifndef KR_COLOURING_KERNELS_H
#define KR_COLOURING_KERNELS_H

#include "base/formats/rows.h"

/* Colours count from 1. The last takes every row that fits no other, and is not independent. */
enum { MOST_COLOURS = 64 };

/* Gives each row, in order, the least colour that no earlier neighbour has. This finds the two
 * colours of a 7-point grid and the eight of a 27-point one. `colour` starts as zeros. */
struct colour_rows {
    struct rows rows;
    int32_t *colour;
    int64_t *highest;
};
INDEX_KERNEL(colour_rows);

/* Ranks the colours first, last, second, last but one and so on. Late colours are the diagonal
 * neighbours of early ones, and on 27 points taking them sooner saves a sixth of the iterations.
 * A key is that rank, with the row in its high half. */
struct rank_colours {
    const int32_t *colour;
    int colours;
    uint64_t *key;
};
INDEX_KERNEL(rank_colours);

/* An item is a sorted key. */
struct place_colours {
    const uint64_t *key;
    int32_t *position, *start;
};
INDEX_KERNEL(place_colours);

#ifdef INDEX_BODIES

BODY uint64_t colour_bit(int32_t colour)
{
    return UINT64_C(1) << (colour - 1);
}

#include OWN_VERSION(colour_rows)

BODY void rank_colours(const struct rank_colours *a, int64_t row)
{
    int64_t from_first = a->colour[row] - 1;
    int64_t from_last = a->colours - a->colour[row];
    a->key[row] = (uint64_t)row << 32 | (uint64_t)smaller(2 * from_first, 2 * from_last + 1);
}
ITEM_SHAPE(rank_colours);

BODY void place_colours(const struct place_colours *a, int64_t position)
{
    uint32_t rank = (uint32_t)a->key[position];
    a->position[a->key[position] >> 32] = (int32_t)position;
    if (position == 0 || rank != (uint32_t)a->key[position - 1])
        a->start[rank] = (int32_t)position;
}
ITEM_SHAPE(place_colours);

#endif
#endif
