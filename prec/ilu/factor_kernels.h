/* Incomplete factorizations in place, on a fixed pattern: A ~ D (I + L)(I + U). Both triangles are
 * unit and do not change if a row of A is scaled. A team factors one row, or one node of rows. */
#ifndef KR_FACTOR_KERNELS_H
#define KR_FACTOR_KERNELS_H

#include "base/formats/rows.h"
#include "prec/pivot_kernels.h"

enum elimination {
    NO_ELIMINATION, /* D is the diagonal of A, as in SSOR */
    FULL_ELIMINATION,
    UPPER_ELIMINATION /* A is Hermitian, so L follows from U, at half the work */
};

struct factorization {
    struct rows nodes, rows;
    int block;
    scalar *value;   /* in the order of the rows' entries */
    scalar *inverse; /* of D: a block by rows for each node */
    int32_t *lower;  /* of each node that is done: its entries before the diagonal */
    int *done;       /* starts as zeros; NULL if no item runs beside one that it needs */
    int64_t *place;  /* zeros, a column each, if single rows run one by one in order; or NULL */
    enum elimination elimination;
    double boost;    /* multiplies the diagonal of A */
    double modified; /* the share of the dropped fill that goes to the diagonal */
    struct pivot_rule rule;
};

/* Item i is node order[i], or i. An item waits for earlier ones. */
struct factor_in_order {
    struct factorization f;
    const int32_t *order;
};
TYPED_KERNEL(factor_in_order);

/* Item i is node first + i. The items are independent. */
struct factor_colour {
    struct factorization f;
    int64_t first;
};
TYPED_KERNEL(factor_colour);

/* The same two, for blocks. */
struct factor_blocks_in_order {
    struct factorization f;
    const int32_t *order;
};
TYPED_KERNEL(factor_blocks_in_order);

struct factor_block_colour {
    struct factorization f;
    int64_t first;
};
TYPED_KERNEL(factor_block_colour);

#ifdef TYPED_BODIES

/* The first entry of U in a node's row, once that is done. */
BODY int64_t await_upper(const struct factorization *f, int32_t node)
{
    if (f->done)
        wait_for(f->done + node);
    return f->nodes.start[node] + f->lower[node] + 1;
}

BODY void finish_node(const struct factorization *f, int64_t node, int64_t lower, struct team team)
{
    team_synchronize(team);
    if (team.lane != 0)
        return;
    f->lower[node] = (int32_t)lower;
    if (f->done)
        publish(f->done + node);
}

BODY real largest_in(const scalar *value, int64_t begin, int64_t end, struct team team)
{
    real largest = 0;
    FOR_TEAM (k, begin, end, team) {
        real size = magnitude(value[k]);
        largest = size > largest ? size : largest;
    }
    return team_max(team, largest);
}

/* ---- Single rows ---- */

/* Whether to search a row, such as a hub's, and not go through it for the few entries that match.
 */
BODY bool is_better_searched(const struct factorization *f, int64_t length, int64_t other_length)
{
    enum { LONG_ROW_RATIO = 8 };
    return length > LONG_ROW_RATIO * other_length && f->modified == 0;
}

/* Subtracts `multiple` times the entries [from, from_end) from those of [to, to_end) that have the
 * same columns. Returns this thread's part of the sum of the others. */
BODY scalar subtract_row(const struct factorization *f, scalar multiple, int64_t from,
                         int64_t from_end, int64_t to, int64_t to_end, struct team team)
{
    const int32_t *column = f->rows.column;
    scalar dropped = ZERO;
    if (is_better_searched(f, from_end - from, to_end - to)) {
        FOR_TEAM (k, to, to_end, team) {
            from = search_onward(column, from, from_end, column[k]);
            if (from < from_end && column[from] == column[k])
                f->value[k] -= multiple * f->value[from];
        }
        return dropped;
    }
    FOR_TEAM (k, from, from_end, team) {
        to = search_onward(column, to, to_end, column[k]);
        if (to < to_end && column[to] == column[k])
            f->value[to] -= multiple * f->value[k];
        else
            dropped += multiple * f->value[k];
    }
    return dropped;
}

/* Eliminates a row's entries from `begin` up to its diagonal. Returns the sum of what it drops. */
BODY scalar eliminate_row(const struct factorization *f, int64_t row, int64_t begin,
                          int64_t diagonal, int64_t end, struct team team)
{
    scalar dropped = ZERO;
    for (int64_t k = begin; k < diagonal; k++) {
        int32_t earlier = f->rows.column[k];
        int64_t from = await_upper(f, earlier);
        int64_t from_end = f->rows.start[earlier + 1];
        if (f->elimination == UPPER_ELIMINATION) {
            from = search32(f->rows.column, from, from_end, row);
            scalar entry = conjugate(f->value[from]) / real_part(f->inverse[earlier]);
            subtract_row(f, entry, from, from_end, diagonal, end, team);
            if (team.lane == 0)
                f->value[k] = entry;
        } else {
            dropped += subtract_row(f, f->value[k], from, from_end, k + 1, end, team);
        }
        team_synchronize(team);
    }
    return team_sum(team, dropped);
}

/* The same with no searches, for rows that run one by one. The row notes where its entries end, so
 * the notes of earlier rows point before it. With a Hermitian matrix, the rows that need an earlier
 * one meet its upper entries in turn, and `lower` counts them off. */
BODY scalar eliminate_next_row(const struct factorization *f, int64_t begin, int64_t diagonal,
                               int64_t end, struct team team)
{
    const int32_t *column = f->rows.column;
    scalar *value = f->value;
    bool mirrors = f->elimination == UPPER_ELIMINATION;
    scalar dropped = ZERO;
    for (int64_t k = mirrors ? diagonal : begin; k < end; k++)
        f->place[column[k]] = k + 1;
    for (int64_t k = begin; k < diagonal; k++) {
        int32_t earlier = column[k];
        int64_t from = await_upper(f, earlier);
        if (mirrors) {
            value[k] = conjugate(value[from]) / real_part(f->inverse[earlier]);
            f->lower[earlier]++;
        }
        scalar multiple = value[k];
        int64_t from_end = f->rows.start[earlier + 1];
        if (is_better_searched(f, from_end - from, end - begin)) {
            subtract_row(f, multiple, from, from_end, mirrors ? diagonal : k + 1, end, team);
            continue;
        }
        for (; from < from_end; from++) {
            int64_t to = f->place[column[from]] - 1;
            if (to >= begin)
                value[to] -= multiple * value[from];
            else if (f->modified > 0)
                dropped += multiple * value[from];
        }
    }
    return dropped;
}

BODY void factor_row(const struct factorization *f, int64_t row, struct team team)
{
    int64_t begin = f->rows.start[row];
    int64_t end = f->rows.start[row + 1];
    int64_t diagonal = entry_from(f->rows, row, row);
    scalar original = f->value[diagonal];
    real size = f->rule.definite ? 0 : largest_in(f->value, begin, end, team);
    team_synchronize(team);
    scalar dropped = ZERO;
    if (LANES > 1 && f->place)
        dropped = eliminate_next_row(f, begin, diagonal, end, team);
    else if (f->elimination != NO_ELIMINATION)
        dropped = eliminate_row(f, row, begin, diagonal, end, team);

    scalar inverse = ZERO;
    if (team.lane == 0) {
        scalar pivot = f->value[diagonal] + (real)(f->boost - 1) * original;
        if (f->modified > 0)
            pivot -= (real)f->modified * dropped;
        f->inverse[row] = inverse = inverse_of_pivot(&f->rule, row, pivot, size, original);
    }
    inverse = team_sum(team, inverse);
    team_synchronize(team);
    bool finite = true;
    FOR_TEAM (k, begin, end, team) {
        f->value[k] = k == diagonal ? ONE : f->value[k] * inverse;
        finite &= is_finite(f->value[k]);
    }
    if (!finite)
        note_first(f->rule.found + BAD_PIVOT, row);
    finish_node(f, row, diagonal - begin, team);
}

BODY void factor_in_order(const struct factor_in_order *a, int64_t item, struct team team)
{
    factor_row(&a->f, a->order ? a->order[item] : item, team);
}
ORDERED_SHAPE(factor_in_order);

BODY void factor_colour(const struct factor_colour *a, int64_t item, struct team team)
{
    factor_row(&a->f, a->first + item, team);
}
TEAM_SHAPE(factor_colour);

/* ---- Nodes. The rows of one have the same length, so together they are a dense panel. ---- */

struct panel {
    scalar *value;
    int64_t width, first_entry;
};

BODY struct panel panel_of(const struct factorization *f, int64_t node)
{
    struct panel panel = {f->value + f->rows.start[node * f->block],
                          row_length(f->nodes, node) * f->block, f->nodes.start[node]};
    return panel;
}

/* The first element of the block at an entry of the nodes' pattern. */
BODY scalar *block_at(const struct factorization *f, struct panel panel, int64_t entry)
{
    return panel.value + (entry - panel.first_entry) * f->block;
}

/* Subtracts block k of a node times the upper blocks of the node that it refers to. */
BODY void subtract_node(const struct factorization *f, struct panel own, int64_t k, int64_t end,
                        struct team team)
{
    int size = f->block;
    int32_t earlier = f->nodes.column[k];
    struct panel other = panel_of(f, earlier);
    const scalar *multiple = block_at(f, own, k);
    int64_t to = k + 1;
    FOR_TEAM (from, await_upper(f, earlier), f->nodes.start[earlier + 1], team) {
        to = search_onward(f->nodes.column, to, end, f->nodes.column[from]);
        if (to == end || f->nodes.column[to] != f->nodes.column[from])
            continue;
        const scalar *source = block_at(f, other, from);
        for (int i = 0; i < size; i++) {
            for (int j = 0; j < size; j++) {
                scalar sum = ZERO;
                for (int m = 0; m < size; m++)
                    sum += multiple[i * own.width + m] * source[m * other.width + j];
                block_at(f, own, to)[i * own.width + j] -= sum;
            }
        }
    }
    team_synchronize(team);
}

/* Multiplies a panel by the inverse of its diagonal block, which starts at column `diagonal`. */
BODY void normalize_panel(const struct factorization *f, int64_t node, struct panel own,
                          int64_t diagonal, struct team team)
{
    int size = f->block;
    const scalar *inverse = f->inverse + node * size * size;
    FOR_TEAM (j, 0, own.width, team) {
        scalar column[LARGEST_BLOCK];
        for (int i = 0; i < size; i++)
            column[i] = own.value[i * own.width + j];
        for (int i = 0; i < size; i++) {
            scalar sum = ZERO;
            for (int m = 0; m < size; m++)
                sum += inverse[i * size + m] * column[m];
            if (j >= diagonal && j < diagonal + size)
                sum = j == diagonal + i ? ONE : ZERO;
            own.value[i * own.width + j] = sum;
            if (!is_finite(sum))
                note_first(f->rule.found + BAD_PIVOT, node * size + i);
        }
    }
}

BODY void factor_node(const struct factorization *f, int64_t node, struct team team)
{
    int size = f->block;
    struct panel own = panel_of(f, node);
    int64_t diagonal = entry_from(f->nodes, node, node);
    const scalar *pivots = block_at(f, own, diagonal);
    struct node_sizes sizes;
    for (int i = 0; i < size; i++) {
        sizes.row_size[i] = largest_in(own.value, i * own.width, (i + 1) * own.width, team);
        sizes.diagonal[i] = pivots[i * own.width + i];
    }
    team_synchronize(team);
    for (int64_t k = own.first_entry; k < diagonal && f->elimination != NO_ELIMINATION; k++)
        subtract_node(f, own, k, f->nodes.start[node + 1], team);

    if (team.lane == 0) {
        scalar *inverse = f->inverse + node * size * size;
        real boost = (real)f->boost;
        for (int i = 0; i < size; i++) {
            for (int j = 0; j < size; j++)
                inverse[i * size + j] =
                    (f->elimination == NO_ELIMINATION ? boost : 1) * pivots[i * own.width + j];
            if (f->elimination != NO_ELIMINATION)
                inverse[i * size + i] += (boost - 1) * sizes.diagonal[i];
        }
        invert_block(&f->rule, node * size, inverse, size, &sizes);
    }
    team_synchronize(team);
    normalize_panel(f, node, own, (diagonal - own.first_entry) * size, team);
    finish_node(f, node, diagonal - own.first_entry, team);
}

BODY void factor_blocks_in_order(const struct factor_blocks_in_order *a, int64_t item,
                                 struct team team)
{
    factor_node(&a->f, a->order ? a->order[item] : item, team);
}
ORDERED_SHAPE(factor_blocks_in_order);

BODY void factor_block_colour(const struct factor_block_colour *a, int64_t item, struct team team)
{
    factor_node(&a->f, a->first + item, team);
}
TEAM_SHAPE(factor_block_colour);

#endif
#endif
