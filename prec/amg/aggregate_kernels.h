/* Kernels that elect roots and gather nodes round them. In each round, a node whose key is the
 * highest within two steps becomes a root, and a node with a root within two steps drops out. */
#ifndef KR_AMG_AGGREGATE_KERNELS_H
#define KR_AMG_AGGREGATE_KERNELS_H

#include "base/formats/rows.h"

#define KEY_OUT UINT32_C(0)
#define KEY_ROOT UINT32_MAX

enum { NO_ROOT = -1 };

/* The keys of ghosts, which follow those of the nodes, are KEY_OUT. */
struct election {
    struct rows graph;
    uint32_t *key;    /* KEY_OUT, KEY_ROOT, or the distinct priority of an undecided node */
    uint32_t *nearby; /* the highest key within one step */
    int32_t *root_of;
};

/* Candidates are the nodes without a root that have `least_degree` neighbours without one. */
struct nominate_roots {
    struct election e;
    int least_degree;
};
INDEX_KERNEL(nominate_roots);

struct spread_keys {
    struct election e;
};
INDEX_KERNEL(spread_keys);

/* Sets *unfinished to `round` if any node is still undecided. */
struct elect_roots {
    struct election e;
    int64_t round;
    int64_t *unfinished;
};
INDEX_KERNEL(elect_roots);

struct join_adjacent_root {
    struct election e;
};
INDEX_KERNEL(join_adjacent_root);

/* Each node that is left joins the aggregate that pulls it hardest. */
struct join_strongest {
    struct rows graph;
    const scalar *weight;
    const int32_t *root_of;
    int32_t *final_root;
    int64_t *is_root, *is_member;
};
TYPED_KERNEL(join_strongest);

struct number_aggregates {
    const int32_t *root_of;
    const int64_t *roots_before;
    struct rows membership;
};
INDEX_KERNEL(number_aggregates);

#ifdef INDEX_BODIES

/* A permutation of the 31-bit numbers, plus one. */
BODY uint32_t priority_of(int64_t node)
{
    uint32_t key = (uint32_t)node * UINT32_C(0x2c1b3c6d) & INT32_MAX;
    key = (key ^ key >> 15) * UINT32_C(0x297a2d39) & INT32_MAX;
    key = (key ^ key >> 14) * UINT32_C(0x45d9f3b) & INT32_MAX;
    return (key ^ key >> 16) + 1;
}

BODY bool is_final(uint32_t key)
{
    return (key == KEY_OUT) | (key == KEY_ROOT);
}

BODY void nominate_roots(const struct nominate_roots *a, int64_t node)
{
    const struct election *e = &a->e;
    bool is_free = e->root_of[node] == NO_ROOT;
    int degree = 0;
    for (int64_t k = e->graph.start[node];
         is_free && degree < a->least_degree && k < e->graph.start[node + 1]; k++) {
        int32_t other = e->graph.column[k];
        degree += other != node &&
                  (other >= e->graph.count ? a->least_degree == 1 : e->root_of[other] == NO_ROOT);
    }
    e->key[node] = degree >= a->least_degree ? priority_of(node) : KEY_OUT;
    e->nearby[node] = is_free ? 1 : KEY_OUT;
}
ITEM_SHAPE(nominate_roots);

BODY uint32_t highest_around(struct rows graph, const uint32_t *key, int64_t node, struct team team)
{
    uint32_t highest = key[node];
    FOR_TEAM (k, graph.start[node], graph.start[node + 1], team) {
        uint32_t other = key[graph.column[k]];
        highest = other > highest ? other : highest;
    }
    return team_max(team, highest);
}

/* A bit for each node of a group whose key is not final. Going from bit to bit spares a CPU the
 * branch on each key, which it cannot foresee. */
BODY uint32_t open_nodes(const uint32_t *key, int64_t first, int64_t end)
{
    uint32_t open = 0;
    int count = LANES == 1 ? 1 : (int)smaller(LANES, end - first);
    for (int lane = 0; lane < count; lane++)
        open |= (uint32_t)!is_final(key[first + lane]) << lane;
    return open;
}

BODY int lowest_bit(uint32_t bits)
{
    return __builtin_popcount(~bits & (bits - 1));
}

BODY void spread_keys(const struct spread_keys *a, struct span *span)
{
    FOR_EACH_GROUP (first, span)
        for (uint32_t open = open_nodes(a->e.nearby, first, span->end); open; open &= open - 1) {
            int64_t node = first + lowest_bit(open);
            uint32_t highest = highest_around(a->e.graph, a->e.key, node, team_in(span));
            if (team_in(span).lane == 0)
                a->e.nearby[node] = highest;
        }
}
SPAN_SHAPE(spread_keys);

BODY void elect_roots(const struct elect_roots *a, struct span *span)
{
    bool finished = true;
    FOR_EACH_GROUP (first, span)
        for (uint32_t open = open_nodes(a->e.key, first, span->end); open; open &= open - 1) {
            int64_t node = first + lowest_bit(open);
            uint32_t key = a->e.key[node];
            uint32_t highest = highest_around(a->e.graph, a->e.nearby, node, team_in(span));
            key = (key * (highest != KEY_ROOT)) | (KEY_ROOT * (highest == key));
            finished &= is_final(key) || team_in(span).lane != 0;
            if (team_in(span).lane == 0)
                a->e.key[node] = key;
        }
    if (!finished && peek(a->unfinished) != a->round)
        poke(a->unfinished, a->round);
}
SPAN_SHAPE(elect_roots);

BODY void join_adjacent_root(const struct join_adjacent_root *a, int64_t node)
{
    const struct election *e = &a->e;
    if (e->root_of[node] != NO_ROOT)
        return;
    int32_t root = e->key[node] == KEY_ROOT ? (int32_t)node : (int32_t)NO_ROOT;
    for (int64_t k = e->graph.start[node]; root == NO_ROOT && k < e->graph.start[node + 1]; k++)
        if (e->key[e->graph.column[k]] == KEY_ROOT)
            root = e->graph.column[k];
    e->root_of[node] = root;
}
ITEM_SHAPE(join_adjacent_root);

BODY void number_aggregates(const struct number_aggregates *a, int64_t node)
{
    if (a->root_of[node] != NO_ROOT)
        a->membership.column[a->membership.start[node]] =
            (int32_t)a->roots_before[a->root_of[node]];
}
ITEM_SHAPE(number_aggregates);

#endif
#ifdef TYPED_BODIES

/* Only the first few aggregates that a node touches are considered. Pulls that differ by rounding
 * count as equal, so that back ends choose alike. */
BODY int32_t strongest_aggregate(const struct join_strongest *a, int64_t node)
{
    enum { CONSIDERED = 8 };
    int32_t root[CONSIDERED];
    real pull[CONSIDERED];
    int count = 0;
    for (int64_t k = a->graph.start[node]; k < a->graph.start[node + 1]; k++) {
        int32_t other = a->graph.column[k];
        if (other >= a->graph.count || a->root_of[other] == NO_ROOT)
            continue;
        int place = 0;
        while (place < count && root[place] != a->root_of[other])
            place++;
        if (place == count && count < CONSIDERED) {
            root[count] = a->root_of[other];
            pull[count++] = 0;
        }
        if (place < count)
            pull[place] += magnitude(a->weight[k]);
    }
    int best = 0;
    for (int place = 1; place < count; place++)
        best = pull[place] > (real)1.001 * pull[best] ? place : best;
    return count > 0 ? root[best] : (int32_t)NO_ROOT;
}

BODY void join_strongest(const struct join_strongest *a, int64_t node)
{
    int32_t root = a->root_of[node] != NO_ROOT ? a->root_of[node] : strongest_aggregate(a, node);
    a->final_root[node] = root;
    a->is_root[node] = root == node;
    a->is_member[node] = root != NO_ROOT;
}
ITEM_SHAPE(join_strongest);

#endif
#endif
