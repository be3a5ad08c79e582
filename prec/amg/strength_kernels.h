/* Kernels that find the strong connections. A connection is strong if it is a fair share of the
 * strongest in its own row, so that a soft region follows a stiff one and not the reverse. A row
 * that its diagonal dominates, as a penalty or identity row, has none: sweeps alone solve it. */
#ifndef KR_AMG_STRENGTH_KERNELS_H
#define KR_AMG_STRENGTH_KERNELS_H

#include "base/formats/rows.h"

/* Finds the pull that each row's entries must exceed, and counts its diagonal and strong entries.
 */
struct count_strong_entries {
    struct rows rows;
    const scalar *value, *mode;
    double threshold;
    real *least;
    int64_t *count;
};
TYPED_KERNEL(count_strong_entries);

struct list_strong_entries {
    struct rows rows, strong;
    const scalar *value, *mode;
    const real *least;
};
TYPED_KERNEL(list_strong_entries);

/* smoothing = I - omega A on the strong entries. The weak ones join the diagonal in such a way that
 * the product with the mode stays the same. */
struct fill_smoothing {
    struct rows rows, strong;
    const scalar *value, *mode;
    double omega;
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

/* Holds a new graph against the aggregates, and against the old graph if that has columns. Sums the
 * connections of nodes without an aggregate, and the connections that one graph alone has. */
struct compare_graphs {
    struct rows graph, old, tentative;
    int node_size;
};
TYPED_KERNEL(compare_graphs);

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

BODY void count_strong_entries(const struct count_strong_entries *a, int64_t row, struct team team)
{
    const int32_t *column = a->rows.column;
    scalar along = phase_along(a->mode[row]);
    real strongest = 0;
    real weakest = REAL_MAX;
    real excess = 0;
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team) {
        bool is_diagonal = column[k] == row;
        real pull = pull_of(a->value[k], a->mode[column[k]], along);
        strongest = pull > strongest ? pull : strongest;
        weakest = pull < weakest && !is_diagonal ? pull : weakest;
        excess +=
            magnitude(a->value[k] * a->mode[column[k]]) * (is_diagonal ? -DOMINATED_SHARE : 1);
    }
    strongest = team_max(team, strongest);
    real least = team_sum(team, excess) > 0 ? (real)a->threshold * strongest : REAL_MAX;
    int count = (int)row_length(a->rows, row);
    if (team_min(team, weakest) <= least) {
        count = 0;
        FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team)
            count += column[k] == row || pull_of(a->value[k], a->mode[column[k]], along) > least;
        count = team_sum(team, count);
    }
    if (team.lane == 0) {
        a->least[row] = least;
        a->count[row] = count;
    }
}
TEAM_SHAPE(count_strong_entries);

BODY void list_strong_entries(const struct list_strong_entries *a, int64_t row, struct team team)
{
    scalar along = phase_along(a->mode[row]);
    int64_t end = a->rows.start[row + 1];
    int64_t next = a->strong.start[row];
    for (int64_t first = a->rows.start[row]; first < end; first += team.size) {
        int64_t k = smaller(first + team.lane, end - 1);
        int32_t column = a->rows.column[k];
        bool kept = first + team.lane < end &&
                    (column == row || pull_of(a->value[k], a->mode[column], along) > a->least[row]);
        unsigned keepers = team_sum(team, (unsigned)kept << team.lane);
        int64_t place = next + __builtin_popcount(keepers & ((1U << team.lane) - 1));
        if (kept)
            a->strong.column[place] = column;
        next += __builtin_popcount(keepers);
    }
}
TEAM_SHAPE(list_strong_entries);

BODY void fill_smoothing(const struct fill_smoothing *a, int64_t row, struct team team)
{
    real omega = (real)a->omega;
    int64_t shift = a->strong.start[row] - a->rows.start[row];
    bool keeps_all = row_length(a->strong, row) == row_length(a->rows, row);
    if (keeps_all) {
        FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team)
            a->smoothing[k + shift] = (a->rows.column[k] == row ? ONE : ZERO) - omega * a->value[k];
        return;
    }
    int64_t match = a->strong.start[row];
    int64_t end = a->strong.start[row + 1];
    scalar weak = ZERO;
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team) {
        int32_t column = a->rows.column[k];
        match = search_onward(a->strong.column, match, end, column);
        if (match < end && a->strong.column[match] == column)
            a->smoothing[match] = -omega * a->value[k];
        else
            weak += a->value[k] * a->mode[column];
    }
    weak = team_sum(team, weak);
    team_synchronize(team);
    int64_t diagonal = entry_at(a->strong, row, row);
    if (team.lane == 0 && diagonal != NO_ENTRY)
        a->smoothing[diagonal] +=
            ONE - omega * narrow(safe_ratio(widen(weak), widen(a->mode[row])));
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

BODY void compare_graphs(const struct compare_graphs *a, struct span *span)
{
    int64_t left_out = 0;
    int64_t changed = 0;
    FOR_EACH (node, span) {
        bool is_member = row_length(a->tentative, node * a->node_size) > 0;
        int64_t match = a->old.column ? a->old.start[node] : 0;
        int64_t end = a->old.column ? a->old.start[node + 1] : 0;
        changed += end - match;
        for (int64_t k = a->graph.start[node]; k < a->graph.start[node + 1]; k++) {
            int32_t other = a->graph.column[k];
            left_out += !is_member && other != node;
            match = search_onward(a->old.column, match, end, other);
            if (a->old.column)
                changed += match < end && a->old.column[match] == other ? -1 : 1;
        }
    }
    contribute(span, 0, real_number((double)left_out));
    contribute(span, 1, real_number((double)changed));
}
SPAN_SHAPE(compare_graphs);

#endif
#endif
