/* Kernels that turn a caller's global indices into local ones. */
#ifndef KR_INDEX_KERNELS_H
#define KR_INDEX_KERNELS_H

#include "base/dist/lookup_kernels.h"

/* A caller's indices, of either width, counted from `base`. */
struct indices {
    const void *data;
    bool is_64_bit;
    int base;
};

/* Counted from 0, or negative if it is below the base. */
BODY int64_t index_at(struct indices indices, int64_t k)
{
    int64_t index =
        indices.is_64_bit ? ((const int64_t *)indices.data)[k] : ((const int32_t *)indices.data)[k];
    return index < 0 ? -1 : index - indices.base;
}

/* A rank's own list of `count` indices, and after it those that other ranks sent. */
struct joined_indices {
    struct indices own;
    int64_t count;
    const int64_t *received;
};

BODY int64_t joined_index_at(const struct joined_indices *indices, int64_t k)
{
    return k < indices->count ? index_at(indices->own, k) : indices->received[k - indices->count];
}

/* The local index of a ghost that has no number yet. */
enum { GHOST = -1 };

enum { CHUNK = 256 };

/* The positions, in a list of local indices, of those that are not the rank's own. */
struct foreign {
    int64_t count;
    int64_t *position; /* rising */
    int64_t *before;   /* how many precede each CHUNK of the list, and the end */
};

/* Where the elements of one chunk go when the own ones are put first and the foreign ones after. */
struct parting {
    const int64_t *position;
    int64_t next, end;
};

BODY struct parting parting_of(const struct foreign *foreign, int64_t chunk)
{
    struct parting parting = {foreign->position, 0, 0};
    if (foreign->count > 0) {
        parting.next = foreign->before[chunk];
        parting.end = foreign->before[chunk + 1];
    }
    return parting;
}

/* To be asked with rising k. */
BODY int64_t parted_place(struct parting *parting, int64_t k, int64_t own_count)
{
    while (parting->next < parting->end && parting->position[parting->next] < k)
        parting->next++;
    bool is_foreign = parting->next < parting->end && parting->position[parting->next] == k;
    return is_foreign ? own_count + parting->next : k - parting->next;
}

enum { BAD_INDEX, ANY_GHOST, INDEX_FINDINGS };

/* Gives own indices their local one, and marks the rest as GHOST. Finds the first that is not below
 * `limit`, and whether there is a ghost. */
struct localize_indices {
    struct indices global;
    int64_t first_own, own, limit;
    int32_t *local;
    int64_t *found;
};
INDEX_KERNEL(localize_indices);

/* The same marks, for the user's indices of a listed layout. */
struct find_own_indices {
    struct indices given;
    struct lookup own_rows;
    int64_t first_own;
    int32_t *local;
};
INDEX_KERNEL(find_own_indices);

/* Counts each chunk's foreign indices or, given room for them, lists them. An item is a chunk. */
struct find_foreign {
    const int32_t *local;
    int64_t count, own;
    struct foreign foreign;
};
INDEX_KERNEL(find_foreign);

/* key[j] = the index at position[j], or `limit` if it is out of range. */
struct key_by_index {
    struct joined_indices indices;
    int64_t limit;
    const int64_t *position;
    uint64_t *key;
};
INDEX_KERNEL(key_by_index);

/* Numbers the ghosts after the own indices. An item is a mention of one, in the order of keys. */
struct assign_ghosts {
    const uint64_t *key;
    const int64_t *position, *rank;
    int64_t own;
    int32_t *local;
    int64_t *ghost_index;
};
INDEX_KERNEL(assign_ghosts);

struct globalize_indices {
    const int32_t *local;
    int64_t first_own, own;
    const int64_t *ghost_index;
    int64_t *global;
};
INDEX_KERNEL(globalize_indices);

/* The number of elements of a rising list that are below `value`. One item. */
struct count_below {
    const int64_t *list;
    int64_t count, value;
    int64_t *below;
};
INDEX_KERNEL(count_below);

#ifdef INDEX_BODIES

BODY void count_below(const struct count_below *a, int64_t item)
{
    a->below[item] = search64(a->list, 0, a->count, a->value);
}
ITEM_SHAPE(count_below);

/* Returns how many are foreign. A constant width lets the loop be vectorised. */
BODY int64_t localize_span(const struct localize_indices *a, struct span *span, bool is_64_bit)
{
    struct indices global = {a->global.data, is_64_bit, a->global.base};
    int64_t foreign = 0;
    FOR_EACH_SUM (k, span, foreign) {
        uint64_t own = (uint64_t)(index_at(global, k) - a->first_own);
        a->local[k] = own < (uint64_t)a->own ? (int32_t)own : (int32_t)GHOST;
        foreign += own >= (uint64_t)a->own;
    }
    return foreign;
}

BODY void localize_indices(const struct localize_indices *a, struct span *span)
{
    if (!(a->global.is_64_bit ? localize_span(a, span, true) : localize_span(a, span, false)))
        return;
    note_first(a->found + ANY_GHOST, 0);
    FOR_EACH (k, span)
        if ((uint64_t)index_at(a->global, k) >= (uint64_t)a->limit)
            note_first(a->found + BAD_INDEX, k);
}
SPAN_SHAPE(localize_indices);

BODY void find_own_indices(const struct find_own_indices *a, int64_t k)
{
    int64_t inner = look_up(&a->own_rows, index_at(a->given, k));
    a->local[k] = inner == ABSENT ? (int32_t)GHOST : (int32_t)(inner - a->first_own);
}
ITEM_SHAPE(find_own_indices);

BODY void find_foreign(const struct find_foreign *a, int64_t chunk, struct team team)
{
    int64_t *before = a->foreign.before + chunk;
    if (!a->foreign.position) {
        int count = 0;
        FOR_TEAM (k, chunk * CHUNK, smaller(a->count, (chunk + 1) * CHUNK), team)
            count += (uint32_t)a->local[k] >= a->own;
        count = team_sum(team, count);
        if (team.lane == 0)
            *before = count;
    } else if (team.lane == 0) {
        for (int64_t k = chunk * CHUNK, next = before[0]; next < before[1]; k++)
            if ((uint32_t)a->local[k] >= a->own)
                a->foreign.position[next++] = k;
    }
}
TEAM_SHAPE(find_foreign);

BODY void key_by_index(const struct key_by_index *a, int64_t j)
{
    int64_t index = joined_index_at(&a->indices, a->position[j]);
    a->key[j] = (uint64_t)(index < 0 ? a->limit : smaller(index, a->limit));
}
ITEM_SHAPE(key_by_index);

BODY void assign_ghosts(const struct assign_ghosts *a, int64_t j)
{
    int64_t ghost = a->rank[j + 1] - 1;
    a->local[a->position[j]] = (int32_t)(a->own + ghost);
    if (a->rank[j] == ghost)
        a->ghost_index[ghost] = (int64_t)a->key[j];
}
ITEM_SHAPE(assign_ghosts);

BODY void globalize_indices(const struct globalize_indices *a, int64_t k)
{
    int64_t local = a->local[k];
    a->global[k] = local < a->own ? a->first_own + local : a->ghost_index[local - a->own];
}
ITEM_SHAPE(globalize_indices);

#endif
#endif
