/* Kernels that elect roots and gather nodes round them. A round is four of them: a node whose key
 * is the highest within two steps becomes a root, and a node with a root within two steps drops
 * out. Only the first and the last have to look round many nodes. */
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

struct elect_roots {
    struct election e;
};
INDEX_KERNEL(elect_roots);

/* Raises `nearby` where the node whose key it is has become a root. */
struct spread_roots {
    struct election e;
};
INDEX_KERNEL(spread_roots);

/* Sets *unfinished to `round` if any node is still undecided. */
struct drop_out {
    struct election e;
    int64_t round;
    int64_t *unfinished;
};
INDEX_KERNEL(drop_out);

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

/* A permutation of the 31-bit numbers, which the factor's inverse modulo 2^31 undoes. */
BODY uint32_t shuffle(uint32_t key, uint32_t factor)
{
    key = (key ^ key >> 16) * factor & INT32_MAX;
    key = (key ^ key >> 16) * factor & INT32_MAX;
    return key ^ key >> 16;
}

BODY uint32_t priority_of(int64_t node)
{
    return shuffle((uint32_t)node, UINT32_C(0x45d9f3b)) + 1;
}

BODY int64_t node_with(uint32_t priority)
{
    return shuffle(priority - 1, UINT32_C(0x119de1f3));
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

enum step { SPREAD_KEYS, ELECT_ROOTS, SPREAD_ROOTS, DROP_OUT };

BODY bool takes_part(const struct election *e, enum step step, int64_t node)
{
    if (step == ELECT_ROOTS)
        return !is_final(e->key[node]) & (e->key[node] == e->nearby[node]);
    return !is_final(step == DROP_OUT ? e->key[node] : e->nearby[node]);
}

/* A bit for each node of a group that takes part in a step. Going from bit to bit spares a CPU a
 * branch on each node, which it could not foresee. */
BODY uint32_t taking_part(const struct election *e, enum step step, int64_t first, int64_t end)
{
    uint32_t nodes = 0;
    int count = LANES == 1 ? 1 : (int)smaller(LANES, end - first);
    for (int lane = 0; lane < count; lane++)
        nodes |= (uint32_t)takes_part(e, step, first + lane) << lane;
    return nodes;
}

BODY int lowest_bit(uint32_t bits)
{
    return __builtin_popcount(~bits & (bits - 1));
}

/* Keys change by arithmetic and not by branches. Returns whether the node is still undecided at the
 * end of a round. */
BODY bool take_step(const struct election *e, enum step step, int64_t node, struct team team)
{
    bool spreads = step == SPREAD_KEYS || step == SPREAD_ROOTS;
    uint32_t *result = (spreads ? e->nearby : e->key) + node;
    uint32_t key = *result;
    if (step == SPREAD_KEYS)
        key = highest_around(e->graph, e->key, node, team);
    else if (step == ELECT_ROOTS)
        key |= KEY_ROOT * (highest_around(e->graph, e->nearby, node, team) == key);
    else if (step == SPREAD_ROOTS)
        key |= KEY_ROOT * (e->key[node_with(key)] == KEY_ROOT);
    else
        key *= e->nearby[node] != KEY_ROOT &&
               highest_around(e->graph, e->nearby, node, team) != KEY_ROOT;
    team_synchronize(team);
    if (team.lane == 0)
        *result = key;
    return step == DROP_OUT && key != KEY_OUT;
}

BODY bool take_steps(const struct election *e, enum step step, struct span *span)
{
    bool undecided = false;
    FOR_EACH_GROUP (first, span)
        for (uint32_t nodes = taking_part(e, step, first, span->end); nodes; nodes &= nodes - 1)
            undecided |= take_step(e, step, first + lowest_bit(nodes), team_in(span));
    return undecided;
}

BODY void spread_keys(const struct spread_keys *a, struct span *span)
{
    take_steps(&a->e, SPREAD_KEYS, span);
}
SPAN_SHAPE(spread_keys);

BODY void elect_roots(const struct elect_roots *a, struct span *span)
{
    take_steps(&a->e, ELECT_ROOTS, span);
}
SPAN_SHAPE(elect_roots);

BODY void spread_roots(const struct spread_roots *a, struct span *span)
{
    take_steps(&a->e, SPREAD_ROOTS, span);
}
SPAN_SHAPE(spread_roots);

BODY void drop_out(const struct drop_out *a, struct span *span)
{
    if (take_steps(&a->e, DROP_OUT, span) && peek(a->unfinished) != a->round)
        poke(a->unfinished, a->round);
}
SPAN_SHAPE(drop_out);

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
