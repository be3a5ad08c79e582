/* Kernels that find the strong connections. A connection is strong if it is a fair share of the
 * strongest in its own row, so that a soft region follows a stiff one and not the reverse. A row
 * that its diagonal dominates, as a penalty or identity row, has none: sweeps alone solve it. */
#ifndef KR_AMG_STRENGTH_KERNELS_H
#define KR_AMG_STRENGTH_KERNELS_H

#include "prec/amg/level_kernels.h"

/* The rule for a level with one unknown a node and one mode. */
struct strength {
    struct rows rows;
    const scalar *value, *mode;
    double threshold;
};

/* Unmarks the weak entries, and counts the others of each row. A diagonal entry is never weak. */
struct find_weak_entries {
    struct strength strength;
    bool *is_strong;
    int64_t *count;
};
TYPED_KERNEL(find_weak_entries);

struct list_strong_entries {
    struct rows rows, strong;
    const bool *is_strong;
};
INDEX_KERNEL(list_strong_entries);

/* Holds new values against the aggregates, and against the old marks if there are any. Sums the
 * strong connections of rows without an aggregate and, in each SAMPLED_ROWth row, the entries
 * that have changed sides. */
enum { SAMPLED_ROW = 13 };

struct compare_strengths {
    struct strength strength;
    const bool *was_strong;
    struct rows tentative;
};
TYPED_KERNEL(compare_strengths);

/* smoothing = I - omega A on the strong entries, which are all if there are no marks. The weak ones
 * join the diagonal in such a way that the product with the mode stays the same. With `per_radius`,
 * each row divides omega by its estimate of the spectral radius. */
struct fill_smoothing {
    struct rows rows;
    const int64_t *strong_start;
    const bool *is_strong;
    const scalar *value, *mode;
    double omega;
    bool per_radius;
    scalar *smoothing;
};
TYPED_KERNEL(fill_smoothing);

/* Counts each node's neighbours into graph.start or, given columns, lists them with the
 * Frobenius norms of their blocks. A weak one is replaced by the node itself. */
struct list_node_neighbours {
    struct rows rows, graph;
    int node_size;
    const scalar *value;
    double threshold;
    scalar *weight;
};
TYPED_KERNEL(list_node_neighbours);

/* Sums the connections of the nodes that have no aggregate. */
struct count_left_out {
    struct rows graph, tentative;
    int node_size;
};
INDEX_KERNEL(count_left_out);

#if defined(INDEX_BODIES) || defined(TYPED_BODIES)

/* Where a team goes through a row side by side and keeps some entries: this thread's place among
 * those, with *next moved past them all. */
BODY int64_t place_among_kept(bool kept, int64_t *next, struct team team)
{
    unsigned keepers = team_sum(team, (unsigned)kept << team.lane);
    int64_t place = *next + __builtin_popcount(keepers & ((1U << team.lane) - 1));
    *next += LANES > 1 ? (int)kept : __builtin_popcount(keepers);
    return place;
}

/* A CPU's thread writes what it does not keep too, since a later entry will take that place.
 * That saves it a branch that cannot be foreseen. */
BODY bool may_write(bool kept, int64_t place, int64_t end)
{
    return LANES > 1 ? place < end : kept;
}

#endif
#ifdef INDEX_BODIES

BODY void list_strong_entries(const struct list_strong_entries *a, int64_t row, struct team team)
{
    int64_t end = a->rows.start[row + 1];
    int64_t next = a->strong.start[row];
    int64_t strong_end = a->strong.start[row + 1];
    for (int64_t first = a->rows.start[row]; first < end; first += team.size) {
        int64_t k = first + team.lane;
        bool kept = k < end && a->is_strong[k];
        int64_t place = place_among_kept(kept, &next, team);
        if (may_write(kept, place, strong_end))
            a->strong.column[place] = a->rows.column[k];
    }
}
TEAM_SHAPE(list_strong_entries);

BODY void count_left_out(const struct count_left_out *a, struct span *span)
{
    struct number connections = {0, 0};
    FOR_EACH (node, span)
        if (row_length(a->tentative, node * a->node_size) == 0)
            for (int64_t k = a->graph.start[node]; k < a->graph.start[node + 1]; k++)
                connections.re += a->graph.column[k] != node;
    contribute(span, 0, connections);
}
SPAN_SHAPE(count_left_out);

#endif
#ifdef TYPED_BODIES

/* A row is dominated if all else in it is less than this share of its diagonal. */
#define DOMINATED_SHARE ((real)0.125)

/* How hard an entry pulls its row towards the mode's value at its column: all of a negative entry
 * and nothing of a positive one, if the mode is constant. `along` is the mode's phase at the row.
 */
BODY real pull_of(scalar entry, scalar mode, scalar along)
{
    scalar term = entry * mode * along;
    return (magnitude(term) - real_part(term)) / 2;
}

BODY scalar phase_along(scalar mode)
{
    return is_zero(mode) ? ZERO : conjugate(mode) / magnitude(mode);
}

/* The pull that a row's entries must exceed, and whether they all do. */
struct bar {
    scalar along;
    real least;
    bool all_pass;
};

BODY struct bar bar_of_row(const struct strength *s, int64_t row, struct team team)
{
    scalar along = phase_along(s->mode[row]);
    real strongest = 0;
    real weakest = REAL_MAX;
    real excess = 0;
    FOR_TEAM (k, s->rows.start[row], s->rows.start[row + 1], team) {
        int32_t column = s->rows.column[k];
        real on_diagonal = (real)(column == row);
        real pull = pull_of(s->value[k], s->mode[column], along);
        real pull_if_other = pull + on_diagonal * REAL_MAX;
        strongest = pull > strongest ? pull : strongest;
        weakest = pull_if_other < weakest ? pull_if_other : weakest;
        excess +=
            magnitude(s->value[k] * s->mode[column]) * (1 - on_diagonal * (1 + DOMINATED_SHARE));
    }
    strongest = team_max(team, strongest);
    real least = team_sum(team, excess) > 0 ? (real)s->threshold * strongest : REAL_MAX;
    struct bar bar = {along, least, team_min(team, weakest) > least};
    return bar;
}

BODY bool passes(const struct strength *s, struct bar bar, int64_t row, int64_t k)
{
    int32_t column = s->rows.column[k];
    return (column == row) | (pull_of(s->value[k], s->mode[column], bar.along) > bar.least);
}

BODY void find_weak_entries(const struct find_weak_entries *a, int64_t row, struct team team)
{
    const struct strength *s = &a->strength;
    struct bar bar = bar_of_row(s, row, team);
    int count = (int)row_length(s->rows, row);
    if (!bar.all_pass) {
        count = 0;
        FOR_TEAM (k, s->rows.start[row], s->rows.start[row + 1], team)
            count += a->is_strong[k] = passes(s, bar, row, k);
        count = team_sum(team, count);
    }
    if (team.lane == 0)
        a->count[row] = count;
}
TEAM_SHAPE(find_weak_entries);

BODY void compare_strengths(const struct compare_strengths *a, struct span *span)
{
    const struct strength *s = &a->strength;
    int64_t left_out = 0;
    int64_t changed = 0;
    FOR_EACH (row, span) {
        bool is_member = row_length(a->tentative, row) > 0;
        bool is_sampled = row % SAMPLED_ROW == 0;
        if (is_member && !is_sampled)
            continue;
        struct bar bar = bar_of_row(s, row, team_in(span));
        FOR_TEAM (k, s->rows.start[row], s->rows.start[row + 1], team_in(span)) {
            bool is_strong = passes(s, bar, row, k);
            left_out += !is_member && is_strong && s->rows.column[k] != row;
            changed += is_sampled && is_strong != (!a->was_strong || a->was_strong[k]);
        }
    }
    contribute(span, 0, real_number((double)left_out));
    contribute(span, 1, real_number((double)changed));
}
SPAN_SHAPE(compare_strengths);

/* A row of A with its weak entries moved. */
struct filtered_row {
    scalar moved; /* onto the diagonal */
    real radius;
};

BODY struct filtered_row filter_row(const struct fill_smoothing *a, int64_t row, bool has_weak,
                                    struct team team)
{
    scalar weak = ZERO;
    struct row_sizes sizes = {0, 0, 0};
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team) {
        int32_t column = a->rows.column[k];
        real is_strong = has_weak ? (real)a->is_strong[k] : 1;
        include_size(&sizes, is_strong * magnitude(a->value[k]), column == row);
        if (has_weak)
            weak += (1 - is_strong) * a->value[k] * a->mode[column];
    }
    struct filtered_row filtered = {ZERO, spectral_radius(sizes, team)};
    if (has_weak) {
        filtered.moved = narrow(safe_ratio(widen(team_sum(team, weak)), widen(a->mode[row])));
        filtered.radius += real_part(filtered.moved);
    }
    return filtered;
}

BODY void smooth_row(const struct fill_smoothing *a, int64_t row, bool has_weak, struct team team)
{
    struct filtered_row filtered = {ZERO, 1};
    if (has_weak || a->per_radius)
        filtered = filter_row(a, row, has_weak, team);
    real omega = (real)a->omega / (a->per_radius && filtered.radius > 1 ? filtered.radius : 1);
    scalar on_diagonal = ONE - omega * filtered.moved;
    int64_t end = a->rows.start[row + 1];
    int64_t next = a->strong_start[row];
    int64_t strong_end = a->strong_start[row + 1];
    int64_t shift = next - a->rows.start[row];
    for (int64_t first = a->rows.start[row]; first < end; first += team.size) {
        int64_t k = first + team.lane;
        bool kept = k < end && (!has_weak || a->is_strong[k]);
        int64_t place = has_weak ? place_among_kept(kept, &next, team) : k + shift;
        if (may_write(kept, place, strong_end))
            a->smoothing[place] =
                (real)(a->rows.column[k] == row) * on_diagonal - omega * a->value[k];
    }
}

BODY void fill_smoothing(const struct fill_smoothing *a, int64_t row, struct team team)
{
    if (a->strong_start[row + 1] - a->strong_start[row] < row_length(a->rows, row))
        smooth_row(a, row, true, team);
    else
        smooth_row(a, row, false, team);
}
TEAM_SHAPE(fill_smoothing);

/* The longest of a node's rows stands for its pattern. */
BODY int64_t longest_row_of(const struct list_node_neighbours *a, int64_t node)
{
    int64_t longest = node * a->node_size;
    for (int64_t row = longest + 1; row < (node + 1) * a->node_size; row++)
        if (row_length(a->rows, row) > row_length(a->rows, longest))
            longest = row;
    return longest;
}

/* Sums the squares of each listed block, and returns those of everything outside the node's own. */
BODY real sum_block_squares(const struct list_node_neighbours *a, int64_t node, real *own)
{
    int64_t end = a->graph.start[node + 1];
    real outside = 0;
    for (int64_t row = node * a->node_size; row < (node + 1) * a->node_size; row++) {
        int64_t match = a->graph.start[node];
        for (int64_t k = a->rows.start[row]; k < a->rows.start[row + 1]; k++) {
            int32_t other = (int32_t)((uint32_t)a->rows.column[k] / (uint32_t)a->node_size);
            real size = (real)square(a->value[k]);
            match = search_onward(a->graph.column, match, end, other);
            *(other == node ? own : &outside) += size;
            if (other != node && match < end && a->graph.column[match] == other)
                a->weight[match] += size;
        }
    }
    return outside;
}

BODY void weigh_node_neighbours(const struct list_node_neighbours *a, int64_t node)
{
    real own = 0;
    real outside = sum_block_squares(a, node, &own);
    real strongest = 0;
    for (int64_t j = a->graph.start[node]; j < a->graph.start[node + 1]; j++)
        strongest = real_part(a->weight[j]) > strongest ? real_part(a->weight[j]) : strongest;
    bool dominated =
        outside * (real)row_length(a->graph, node) <= DOMINATED_SHARE * DOMINATED_SHARE * own;
    real least = dominated ? REAL_MAX : (real)(a->threshold * a->threshold) * strongest;
    for (int64_t j = a->graph.start[node]; j < a->graph.start[node + 1]; j++) {
        if (real_part(a->weight[j]) <= least)
            a->graph.column[j] = (int32_t)node;
        a->weight[j] = make_scalar(sqrt((double)real_part(a->weight[j])), 0);
    }
}

BODY void list_node_neighbours(const struct list_node_neighbours *a, int64_t node)
{
    int64_t row = longest_row_of(a, node);
    int64_t next = a->graph.column ? a->graph.start[node] : 0;
    int32_t last = -1;
    for (int64_t k = a->rows.start[row]; k < a->rows.start[row + 1]; k++) {
        int32_t other = (int32_t)((uint32_t)a->rows.column[k] / (uint32_t)a->node_size);
        if (other != last && a->graph.column) {
            a->graph.column[next] = other;
            a->weight[next] = ZERO;
        }
        next += other != last;
        last = other;
    }
    if (a->graph.column)
        weigh_node_neighbours(a, node);
    else
        a->graph.start[node] = next;
}
ITEM_SHAPE(list_node_neighbours);

#endif
#endif
