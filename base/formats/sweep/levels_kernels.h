/* The storage of the schedules that go by levels. Nodes are sorted by level and then by team size,
 * which gives each its position, and cut into slices. Their rows have positions in the same order.
 */
#ifndef KR_SWEEP_LEVELS_KERNELS_H
#define KR_SWEEP_LEVELS_KERNELS_H

#include "base/formats/sweep/lent.h"
#include "base/formats/sweep/order_kernels.h"

enum {
    NO_LINK = -1,
    LINKS_PER_WARP = 128, /* the most of a node that one warp solves by itself */
    COLUMN_GROUP = 4,     /* a workspace has one column or a multiple of this */
    WORKSPACE_SPARE = 32  /* bytes after its last column */
};

/* Nodes of one level, for at most SLICE threads. The links of node i are start + i, and so on in
 * steps of `nodes` up to the next slice's start. Values are laid out alike by rows, from
 * start * block^2: a row has one for each row of each node that it links to. */
struct __attribute__((aligned(16))) level_slice {
    int64_t start;
    int32_t first; /* node's position */
    int nodes : 24;
    int team_bits : 8; /* the logarithm of the threads that share a row */
};

struct level_pack {
    int64_t rows, slices, levels;
    int block;
    struct level_slice *slice; /* with one more, to end the last */
    int32_t *first_slice;      /* of each level, and the end */
    int32_t *row;              /* at each position */
    int32_t *link;             /* NO_LINK, or a needed node: its position if there is a workspace */
    scalar *value;             /* none of these three if the triangle is lent */
    scalar *diagonal;          /* by position, from load_diagonal; NULL if it would all be ones */
    scalar *workspace;         /* solutions by position, for rows to poll; NULL if they do not */
    /* Only where several columns, or lent rows, are polled: */
    int32_t *position_of; /* each row */
    int32_t *slice_at;    /* each node's position; NULL if a warp never takes a node for itself */
    scalar *gathered;     /* right-hand sides by position; NULL if they are read where they lie */
};

/* Records both ways which node is where, and the first position of each key. */
struct place_nodes {
    const uint64_t *key;
    const int64_t *sorted_node;
    struct level_pack pack;
    bool upper;
    int32_t *position_of, *first_of_key;
    int32_t *needs; /* how many dependencies there are at each position */
};
INDEX_KERNEL(place_nodes);

/* begins[position] = whether a slice begins there. */
struct mark_slices {
    const uint64_t *key;
    const int32_t *first_of_key;
    int block;
    int64_t *begins;
};
INDEX_KERNEL(mark_slices);

/* Sets each slice's first position and team. An item is a node's position, or the end. */
struct list_slices {
    const uint64_t *key;
    const int64_t *slices_before;
    int64_t nodes;
    struct level_pack pack;
};
INDEX_KERNEL(list_slices);

/* Sets each slice's nodes, and counts its links. */
struct size_slices {
    const int32_t *needs;
    struct level_pack pack;
    int64_t *links;
};
INDEX_KERNEL(size_slices);

/* Sets each slice's start and its links. An item is a slice, or the end. */
struct link_slices {
    struct triangle triangle;
    struct level_pack pack;
    const int64_t *start;
    const int32_t *needs, *position_of;
};
INDEX_KERNEL(link_slices);

/* Sets slice_at, and notes the most links that a node has. An item is a slice. */
struct locate_slices {
    struct level_pack pack;
    int64_t *most_links;
};
INDEX_KERNEL(locate_slices);

/* Gives each node of a pack its level, counted from the last. An item is a slice. */
struct reverse_levels {
    struct level_pack pack;
    int32_t *level;
};
INDEX_KERNEL(reverse_levels);

/* position_of[row[position]] = position */
struct invert_order {
    const int32_t *row;
    int32_t *position_of;
};
INDEX_KERNEL(invert_order);

/* found[position] = position_of[row[position]] */
struct look_up_rows {
    const int32_t *row, *position_of;
    int32_t *found;
};
INDEX_KERNEL(look_up_rows);

/* An item is a slice. */
struct load_slices {
    struct level_pack pack;
    struct triangle_values values;
};
TYPED_KERNEL(load_slices);

/* An item is a slice, and a stage a level. x has no data if the workspace is to keep the result. */
struct solve_slices {
    struct level_pack pack;
    struct right_sides sides;
    const int32_t *row_of_b; /* at each position */
    bool narrow;
    struct lent_triangle lent;
};
TYPED_KERNEL(solve_slices);

#ifdef INDEX_BODIES

BODY int team_bits_of(uint64_t key)
{
    return (int)(key & ((1 << TEAM_KEY_BITS) - 1));
}

BODY int32_t node_at(const struct level_pack *pack, int64_t position)
{
    return pack->row[position * pack->block] / pack->block;
}

BODY void place_nodes(const struct place_nodes *a, int64_t position)
{
    int32_t node = (int32_t)(a->sorted_node[position] & INT32_MAX);
    a->needs[position] = (int32_t)(a->sorted_node[position] >> NEEDS_SHIFT);
    int block = a->pack.block;
    for (int r = 0; r < block; r++)
        a->pack.row[position * block + r] = (int32_t)row_of_node(node, block, a->upper, r);
    if (a->position_of)
        a->position_of[node] = (int32_t)position;
    if (position == 0 || a->key[position] != a->key[position - 1])
        a->first_of_key[a->key[position]] = (int32_t)position;
}
ITEM_SHAPE(place_nodes);

BODY void mark_slices(const struct mark_slices *a, int64_t position)
{
    uint64_t key = a->key[position];
    int nodes = (SLICE >> team_bits_of(key)) / a->block;
    a->begins[position] = ((int32_t)position - a->first_of_key[key]) % nodes == 0;
}
ITEM_SHAPE(mark_slices);

BODY void list_slices(const struct list_slices *a, int64_t position)
{
    int64_t index = a->slices_before[position];
    bool is_end = position == a->nodes;
    if (!is_end && a->slices_before[position + 1] == index)
        return;
    uint64_t key = is_end ? (uint64_t)a->pack.levels << TEAM_KEY_BITS : a->key[position];
    struct level_slice slice = {0, (int32_t)position, 0, team_bits_of(key)};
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
        longest = larger(longest, a->needs[position]);
    longest = team_max(team, longest);
    if (team.lane == 0) {
        slice->nodes = slice[1].first - slice[0].first;
        a->links[index] = longest * slice->nodes;
    }
}
TEAM_SHAPE(size_slices);

BODY void link_slices(const struct link_slices *a, int64_t index, struct team team)
{
    struct level_slice *slice = a->pack.slice + index;
    if (team.lane == 0)
        slice->start = a->start[index];
    if (index == a->pack.slices)
        return;
    int nodes = slice->nodes;
    int sharing = SLICE / nodes;
    FOR_TEAM (thread, 0, (int64_t)nodes * sharing, team) {
        int64_t position = slice->first + (int)thread % nodes;
        struct dependencies needs =
            counted_dependencies(a->triangle, node_at(&a->pack, position), a->needs[position]);
        int j = (int)thread / nodes;
        for (int64_t slot = a->start[index] + thread; slot < a->start[index + 1];
             slot += (int64_t)nodes * sharing, j += sharing) {
            int32_t link = j < needs.count ? needed_node(a->triangle, needs, j) : (int32_t)NO_LINK;
            a->pack.link[slot] = link != NO_LINK && a->position_of ? a->position_of[link] : link;
        }
    }
}
TEAM_SHAPE(link_slices);

BODY void locate_slices(const struct locate_slices *a, int64_t index)
{
    const struct level_slice *slice = a->pack.slice + index;
    for (int i = 0; i < slice->nodes; i++)
        a->pack.slice_at[slice->first + i] = (int32_t)index;
    note_largest(a->most_links, (slice[1].start - slice[0].start) / slice->nodes);
}
ITEM_SHAPE(locate_slices);

BODY void reverse_levels(const struct reverse_levels *a, int64_t index, struct team team)
{
    int64_t level = search32(a->pack.first_slice, 0, a->pack.levels, index + 1);
    FOR_TEAM (position, a->pack.slice[index].first, a->pack.slice[index + 1].first, team)
        a->level[node_at(&a->pack, position)] = (int32_t)(a->pack.levels + 1 - level);
}
TEAM_SHAPE(reverse_levels);

BODY void invert_order(const struct invert_order *a, int64_t position)
{
    a->position_of[a->row[position]] = (int32_t)position;
}
ITEM_SHAPE(invert_order);

BODY void look_up_rows(const struct look_up_rows *a, int64_t position)
{
    a->found[position] = a->position_of[a->row[position]];
}
ITEM_SHAPE(look_up_rows);

#endif
#ifdef TYPED_BODIES

/* Value q of row i of a slice. */
BODY scalar slot_value(const struct load_slices *a, struct level_slice slice, int i, int q)
{
    const struct level_pack *pack = &a->pack;
    int block = pack->block;
    int j = block > 1 ? q / block : q;
    int32_t link = pack->link[slice.start + (int64_t)j * slice.nodes + (block > 1 ? i / block : i)];
    if (link == NO_LINK)
        return ZERO;
    int64_t column = (int64_t)link * block + (q - j * block);
    if (pack->workspace && is_searched(&a->values))
        column = pack->row[column];
    return dependency_value(&a->values, pack->row[slice.first * block + i], j, column);
}

BODY void load_slices(const struct load_slices *a, int64_t index, struct team team)
{
    const struct level_pack *pack = &a->pack;
    struct level_slice slice = pack->slice[index];
    int block = pack->block;
    int rows = slice.nodes * block;
    int sharing = SLICE / rows;
    int64_t end = pack->slice[index + 1].start * block * block;
    FOR_TEAM (thread, 0, (int64_t)rows * sharing, team) {
        int i = (int)thread % rows;
        int64_t position = (int64_t)slice.first * block + i;
        if (thread < rows && pack->diagonal)
            load_diagonal(&a->values, pack->row[position], i % block,
                          pack->diagonal + position * block);
        int q = (int)thread / rows;
        for (int64_t slot = slice.start * block * block + thread; slot < end;
             slot += (int64_t)rows * sharing, q += sharing)
            pack->value[slot] = slot_value(a, slice, i, q);
    }
}
TEAM_SHAPE(load_slices);

#include OWN_VERSION(solve_slices)

#endif
#endif
