/* The kernels that judge LU's pivots, and that look for better ones. */
#ifndef KR_LU_PIVOT_KERNELS_H
#define KR_LU_PIVOT_KERNELS_H

#include "prec/lu/tile.h"

/* Marks the columns of L with a multiplier above `largest`. Finds the first of them whose product
 * with its row of U has an entry above `harmful`. */
struct judge_pivots {
    const struct supernode *node;
    const int32_t *owner;
    const scalar *lower, *upper;
    double largest, harmful;
    bool *weak;
    int64_t *harmed;
};
TYPED_KERNEL(judge_pivots);

/* Finds each strip's pivots among all the remaining rows of its supernode, by eliminating a copy.
 * If one lies under the strip's own rows, it brings them all up and sets *crossed. The earlier
 * strips do not follow, so the factors then show the right order but cannot solve. */
struct search_supernodes {
    const struct strip *strip;
    scalar *lower, *upper;
    scalar *copies; /* STRIP for each column */
    int32_t *swap;
    int64_t *crossed;
};
TYPED_KERNEL(search_supernodes);

#ifdef TYPED_BODIES

BODY real pivot_size(scalar value)
{
    return (real)(fabs(real_part(value)) + (IS_COMPLEX ? fabs(imaginary_part(value)) : 0));
}

/* In a column of a panel, from its diagonal down. */
BODY double largest_part(const scalar *panels, const struct supernode *node, int64_t j,
                         struct team team)
{
    const scalar *column = panels + node->value + j * node->height;
    real largest = 0;
    FOR_TEAM (i, j, node->height, team) {
        real size = pivot_size(column[i]);
        largest = size > largest ? size : largest;
    }
    return team_max(team, largest);
}

BODY void judge_pivots(const struct judge_pivots *a, int64_t column, struct team team)
{
    const struct supernode *node = &a->node[a->owner[column]];
    double multiplier = largest_part(a->lower, node, column - node->column, team);
    if (team.lane == 0)
        a->weak[column] = multiplier > a->largest;
    if (multiplier > a->largest &&
        multiplier * largest_part(a->upper, node, column - node->column, team) > a->harmful)
        note_first(a->harmed, column);
}
TEAM_SHAPE(judge_pivots);

/* Counted from the strip's corner. The row is one of the supernode's own. */
BODY scalar *front_entry(const struct search_supernodes *a, const struct strip *s, int64_t i,
                         int64_t j)
{
    return i >= j ? a->lower + s->value + j * s->pitch + i : a->upper + s->value + i * s->pitch + j;
}

/* One step of partial pivoting on a tall matrix. Returns the pivot's row. */
BODY int32_t eliminate_column(scalar *tall, int64_t rows, int width, int k, struct team team)
{
    scalar *column = tall + k * rows;
    real largest = -1;
    int32_t row = k;
    FOR_TEAM (i, k, rows, team) {
        row = pivot_size(column[i]) > largest ? (int32_t)i : row;
        largest = pivot_size(column[i]) > largest ? pivot_size(column[i]) : largest;
    }
    row = team_min(team, team_max(team, largest) == largest ? row : (int32_t)rows);
    team_synchronize(team);
    FOR_TEAM (j, k, width, team)
        swap_scalars(&tall[j * rows + k], &tall[j * rows + row]);
    team_synchronize(team);
    for (int64_t j = k + 1; j < width; j++) {
        scalar factor = narrow(safe_ratio(widen(tall[j * rows + k]), widen(column[k])));
        FOR_TEAM (i, k + 1, rows, team)
            tall[j * rows + i] -= factor * column[i];
    }
    team_synchronize(team);
    return row;
}

BODY void search_supernodes(const struct search_supernodes *a, int64_t item, struct team team)
{
    const struct strip *s = &a->strip[item];
    scalar *tall = a->copies + (int64_t)s->column * STRIP;
    int32_t *swap = a->swap + s->column;
    bool crosses = false;
    for (int64_t j = 0; j < s->width && s->own_rows > s->width; j++)
        FOR_TEAM (i, 0, s->own_rows, team)
            tall[j * s->own_rows + i] = *front_entry(a, s, i, j);
    team_synchronize(team);
    for (int k = 0; k < s->width && s->own_rows > s->width; k++) {
        int32_t row = eliminate_column(tall, s->own_rows, s->width, k, team);
        crosses |= row >= s->width;
        if (team.lane == 0)
            swap[k] = row;
    }
    team_synchronize(team);
    if (!crosses) {
        FOR_TEAM (k, 0, s->width, team)
            swap[k] = (int32_t)k;
        return;
    }
    FOR_TEAM (j, 0, s->height, team)
        for (int k = 0; k < s->width; k++)
            swap_scalars(front_entry(a, s, k, j), front_entry(a, s, swap[k], j));
    note_first(a->crossed, s->column);
}
TEAM_SHAPE(search_supernodes);

#endif
#endif
