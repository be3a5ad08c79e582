/* Kernels that unite lists of ghosts and renumber columns to match. */
#ifndef KR_GHOSTS_KERNELS_H
#define KR_GHOSTS_KERNELS_H

#include "base/kernel.h"

/* Joins two lists of global columns, with `no_ghost` for the own ones and once more at the end. */
struct make_ghost_keys {
    const int64_t *first, *second;
    int64_t first_count, second_count;
    int64_t first_own, own_columns, no_ghost;
    uint64_t *key;
};
INDEX_KERNEL(make_ghost_keys);

struct list_distinct_ghosts {
    const uint64_t *key;
    const int64_t *rank;
    int64_t ghosts;
    int64_t *ghost_index;
};
INDEX_KERNEL(list_distinct_ghosts);

/* The column that each old ghost has among the new ones. */
struct find_new_columns {
    int64_t own_columns;
    const int64_t *old_ghost, *new_ghost;
    int64_t new_ghosts;
    int32_t *new_column;
};
INDEX_KERNEL(find_new_columns);

struct renumber_columns {
    const int32_t *from;
    int64_t own_columns;
    const int32_t *new_column;
    int32_t *to;
};
INDEX_KERNEL(renumber_columns);

/* to[i] = from[i] + shift */
struct shift_starts {
    const int64_t *from;
    int64_t shift;
    int64_t *to;
};
INDEX_KERNEL(shift_starts);

#ifdef INDEX_BODIES

BODY void make_ghost_keys(const struct make_ghost_keys *a, int64_t i)
{
    int64_t j = i - a->first_count;
    int64_t column = j < 0 ? a->first[i] : j < a->second_count ? a->second[j] : a->no_ghost;
    bool is_own = column >= a->first_own && column < a->first_own + a->own_columns;
    a->key[i] = (uint64_t)(is_own ? a->no_ghost : column);
}
ITEM_SHAPE(make_ghost_keys);

BODY void list_distinct_ghosts(const struct list_distinct_ghosts *a, int64_t j)
{
    if (a->rank[j] < a->rank[j + 1] && a->rank[j] < a->ghosts)
        a->ghost_index[a->rank[j]] = (int64_t)a->key[j];
}
ITEM_SHAPE(list_distinct_ghosts);

BODY void find_new_columns(const struct find_new_columns *a, int64_t ghost)
{
    a->new_column[ghost] =
        (int32_t)(a->own_columns + search64(a->new_ghost, 0, a->new_ghosts, a->old_ghost[ghost]));
}
ITEM_SHAPE(find_new_columns);

BODY void renumber_columns(const struct renumber_columns *a, struct span *span)
{
    int64_t ghosts = 0;
    FOR_EACH_SUM (k, span, ghosts) {
        a->to[k] = a->from[k];
        ghosts += a->from[k] >= a->own_columns;
    }
    if (ghosts == 0)
        return;
    FOR_EACH (k, span)
        if (a->from[k] >= a->own_columns)
            a->to[k] = a->new_column[a->from[k] - a->own_columns];
}
SPAN_SHAPE(renumber_columns);

BODY void shift_starts(const struct shift_starts *a, int64_t i)
{
    a->to[i] = a->from[i] + a->shift;
}
ITEM_SHAPE(shift_starts);

#endif
#endif
