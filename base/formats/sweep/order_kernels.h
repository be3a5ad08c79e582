/* Kernels that put the nodes of a triangle in levels. A node's level is above that of any node that
 * it needs, and the first is 1. */
#ifndef KR_SWEEP_ORDER_KERNELS_H
#define KR_SWEEP_ORDER_KERNELS_H

#include "base/formats/sweep/triangle.h"

enum { TEAM_KEY_BITS = 3 }; /* a node's key is its level, then the logarithm of its team */

/* Notes a row with an entry whose mirror image is not stored. */
struct find_unmirrored {
    struct rows rows;
    int64_t *found;
};
INDEX_KERNEL(find_unmirrored);

/* Gives each node the lowest level it can have. `level` starts as zeros. An item is a step of the
 * natural order. */
struct find_levels {
    struct triangle triangle;
    int32_t *level;
    int64_t *highest;
};
INDEX_KERNEL(find_levels);

/* Notes a node whose level is not above all that it needs. */
struct check_levels {
    struct triangle triangle;
    const int32_t *level;
    int64_t *found;
};
INDEX_KERNEL(check_levels);

/* Beside each key goes its node and, from this bit on, how many others that needs. */
enum { NEEDS_SHIFT = 32 };

struct make_level_keys {
    struct triangle triangle;
    const int32_t *level;
    int block, most_team_bits, slots_per_thread;
    uint64_t *key;
    int64_t *node;
};
INDEX_KERNEL(make_level_keys);

#ifdef INDEX_BODIES

BODY void find_unmirrored(const struct find_unmirrored *a, int64_t row, struct team team)
{
    if (peek(a->found) != NOT_FOUND)
        return;
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team)
        if (entry_at(a->rows, a->rows.column[k], row) == NO_ENTRY)
            note_first(a->found, row);
}
TEAM_SHAPE(find_unmirrored);

BODY void check_levels(const struct check_levels *a, int64_t node, struct team team)
{
    struct dependencies needs = dependencies_of(a->triangle, node);
    FOR_TEAM (j, 0, needs.count, team)
        if (a->level[needed_node(a->triangle, needs, j)] >= a->level[node])
            note_first(a->found, node);
}
TEAM_SHAPE(check_levels);

BODY void make_level_keys(const struct make_level_keys *a, int64_t node)
{
    int64_t needs = dependencies_of(a->triangle, node).count;
    int64_t slots = needs * a->block;
    int team_bits = 0;
    while (team_bits < a->most_team_bits && a->slots_per_thread << team_bits < slots)
        team_bits++;
    a->key[node] = (uint64_t)(a->level[node] - 1) << TEAM_KEY_BITS | (uint64_t)team_bits;
    a->node[node] = needs << NEEDS_SHIFT | node;
}
ITEM_SHAPE(make_level_keys);

#include OWN_VERSION(find_levels)

#endif
#endif
