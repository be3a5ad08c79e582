/* Kernels that sort and transpose patterns. */
#ifndef KR_PATTERN_KERNELS_H
#define KR_PATTERN_KERNELS_H

#include "base/formats/rows.h"

/* Gives each entry its index and the key row << shift | column. */
struct make_entry_keys {
    struct rows rows;
    int shift;
    uint64_t *key;
    int64_t *source;
};
INDEX_KERNEL(make_entry_keys);

/* is_new[j] = whether sorted key j differs from the one before. */
struct mark_new_keys {
    const uint64_t *key;
    int64_t *is_new;
};
INDEX_KERNEL(mark_new_keys);

/* Makes an entry of each distinct key. An item is a key, or the end. */
struct merge_equal_keys {
    const uint64_t *key;
    const int64_t *rank;
    int64_t count;
    int shift;
    int32_t *column;
    int64_t *group;
};
INDEX_KERNEL(merge_equal_keys);

/* start[row] = rank[unsorted_start[row]] */
struct start_merged_rows {
    const int64_t *unsorted_start, *rank;
    int64_t *start;
};
INDEX_KERNEL(start_merged_rows);

/* Fills `to` and, if it is set, the entry of `from` that each of its own is. An item is an entry.
 */
struct transpose_rows {
    struct rows from, to;
    int64_t *source;
};
INDEX_KERNEL(transpose_rows);

struct gather_entries {
    const int64_t *source, *group;
    const scalar *input;
    scalar *value;
};
TYPED_KERNEL(gather_entries);

#ifdef INDEX_BODIES

BODY int64_t low_bits(uint64_t key, int bits)
{
    return (int64_t)(key & ((UINT64_C(1) << bits) - 1));
}

BODY void make_entry_keys(const struct make_entry_keys *a, int64_t row, struct team team)
{
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team) {
        a->key[k] = (uint64_t)row << a->shift | (uint64_t)a->rows.column[k];
        a->source[k] = k;
    }
}
TEAM_SHAPE(make_entry_keys);

BODY void mark_new_keys(const struct mark_new_keys *a, int64_t j)
{
    a->is_new[j] = j == 0 || a->key[j] != a->key[j - 1];
}
ITEM_SHAPE(mark_new_keys);

BODY void merge_equal_keys(const struct merge_equal_keys *a, int64_t j)
{
    if (j < a->count && a->rank[j + 1] == a->rank[j])
        return;
    if (j < a->count)
        a->column[a->rank[j]] = (int32_t)low_bits(a->key[j], a->shift);
    if (a->group)
        a->group[a->rank[j]] = j;
}
ITEM_SHAPE(merge_equal_keys);

BODY void start_merged_rows(const struct start_merged_rows *a, int64_t row)
{
    a->start[row] = a->rank[a->unsorted_start[row]];
}
ITEM_SHAPE(start_merged_rows);

#include OWN_VERSION(transpose_rows)

#endif
#ifdef TYPED_BODIES

BODY void gather_entries(const struct gather_entries *a, int64_t k)
{
    int64_t begin = a->group ? a->group[k] : k;
    int64_t end = a->group ? a->group[k + 1] : k + 1;
    scalar sum = a->input[a->source[begin]];
    for (int64_t j = begin + 1; j < end; j++)
        sum += a->input[a->source[j]];
    a->value[k] = sum;
}
ITEM_SHAPE(gather_entries);

#endif
#endif
