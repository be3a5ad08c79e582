#ifndef KR_STRUCTURE_KERNELS_H
#define KR_STRUCTURE_KERNELS_H

#include "base/formats/rows.h"
#include "prec/frame.h"

/* The position of row i once the nodes are reordered. It was before[i], or i with no such array. */
struct follow_nodes {
    const int32_t *before, *node_position;
    int block;
    int32_t *position;
};
INDEX_KERNEL(follow_nodes);

struct find_position {
    const int32_t *position;
    int64_t wanted;
    int64_t *row;
};
INDEX_KERNEL(find_position);

struct find_weak_diagonal {
    struct rows rows;
    const scalar *value;
    double share; /* of its row's largest magnitude, that a diagonal entry must exceed */
    int64_t *first;
};
TYPED_KERNEL(find_weak_diagonal);

struct take_magnitudes {
    const scalar *value;
    double scale;
    double *magnitude;
};
TYPED_KERNEL(take_magnitudes);

/* Rounds to powers of two, within a range whose squares the type holds. */
struct round_weights {
    const double *exact;
    scalar *weight;
};
TYPED_KERNEL(round_weights);

/* Copies a matrix to a pattern that covers it. Entries that it lacks are not written. */
struct load_entries {
    struct rows from, to;
    struct frame rows, columns;
    const scalar *value;
    double scale;
    void *loaded;
};
TYPED_KERNEL(load_entries);

#ifdef INDEX_BODIES

BODY void follow_nodes(const struct follow_nodes *a, int64_t i)
{
    int32_t before = a->before ? a->before[i] : (int32_t)i;
    a->position[i] = a->node_position[before / a->block] * a->block + before % a->block;
}
ITEM_SHAPE(follow_nodes);

BODY void find_position(const struct find_position *a, int64_t i)
{
    if (a->position[i] == a->wanted)
        note_first(a->row, i);
}
ITEM_SHAPE(find_position);

#endif
#ifdef TYPED_BODIES

BODY void find_weak_diagonal(const struct find_weak_diagonal *a, int64_t row, struct team team)
{
    real largest = 0;
    real diagonal = 0;
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team) {
        real size = magnitude(a->value[k]);
        largest = size > largest ? size : largest;
        diagonal = a->rows.column[k] == row ? size : diagonal;
    }
    if (team_max(team, diagonal) <= a->share * team_max(team, largest))
        note_first(a->first, row);
}
TEAM_SHAPE(find_weak_diagonal);

BODY void take_magnitudes(const struct take_magnitudes *a, int64_t k)
{
    a->magnitude[k] = wide_magnitude(a->scale * widen(a->value[k]));
}
ITEM_SHAPE(take_magnitudes);

BODY void round_weights(const struct round_weights *a, int64_t i)
{
    double widest = ilogb((double)REAL_MAX) / 2.0 - 1;
    a->weight[i] = make_scalar(exp2(round(fmax(-widest, fmin(widest, log2(a->exact[i]))))), 0);
}
ITEM_SHAPE(round_weights);

BODY void load_entries(const struct load_entries *a, int64_t row, struct team team)
{
    int64_t to_row = a->rows.position ? a->rows.position[row] : row;
    FOR_TEAM (k, a->from.start[row], a->from.start[row + 1], team) {
        int32_t column = a->from.column[k];
        wide value = a->scale * widen(a->value[k]);
        if (a->rows.weight)
            value *=
                (double)(real_part(a->rows.weight[row]) * real_part(a->columns.weight[column]));
        int32_t to_column = a->columns.position ? a->columns.position[column] : column;
        store_inner(a->loaded, a->rows.single, entry_from(a->to, to_row, to_column), narrow(value));
    }
}
TEAM_SHAPE(load_entries);

#endif
#endif
