/* Kernels that pack rows for other ranks, and sort those that arrive into a pattern. */
#ifndef KR_SHIPMENT_KERNELS_H
#define KR_SHIPMENT_KERNELS_H

#include "base/formats/rows.h"

/* The rows that are listed or, without a list, those from `first` on. */
struct row_list {
    const int32_t *listed;
    int64_t first;
};

struct measure_sent_rows {
    struct rows rows;
    struct row_list sent;
    int64_t *length;
};
INDEX_KERNEL(measure_sent_rows);

/* Lists the global column of each entry to send, and which entry it is. */
struct pack_sent_rows {
    struct rows rows;
    struct row_list sent;
    const int64_t *start;
    int64_t first_own, own_columns;
    const int64_t *ghost_index;
    int64_t *global, *source;
};
INDEX_KERNEL(pack_sent_rows);

/* Gives each entry that has arrived its index and the key row << shift | local column. */
struct key_received_rows {
    struct row_list received;
    const int64_t *start, *global;
    int64_t first_own, own_columns;
    const int64_t *ghost_index;
    int64_t ghosts;
    int shift;
    uint64_t *key;
    int64_t *source;
};
INDEX_KERNEL(key_received_rows);

/* From sorted keys. An item is both a row start and an entry, as far as there are such. */
struct fill_received_rows {
    const uint64_t *key;
    int64_t entries;
    int shift;
    struct rows rows;
};
INDEX_KERNEL(fill_received_rows);

#ifdef INDEX_BODIES

BODY int64_t listed_row(struct row_list list, int64_t i)
{
    return list.listed ? list.listed[i] : list.first + i;
}

BODY void measure_sent_rows(const struct measure_sent_rows *a, int64_t i)
{
    a->length[i] = row_length(a->rows, listed_row(a->sent, i));
}
ITEM_SHAPE(measure_sent_rows);

BODY void pack_sent_rows(const struct pack_sent_rows *a, int64_t i, struct team team)
{
    int64_t shift = a->rows.start[listed_row(a->sent, i)] - a->start[i];
    FOR_TEAM (j, a->start[i], a->start[i + 1], team) {
        a->global[j] =
            global_column(a->rows.column[j + shift], a->first_own, a->own_columns, a->ghost_index);
        a->source[j] = j + shift;
    }
}
TEAM_SHAPE(pack_sent_rows);

BODY void key_received_rows(const struct key_received_rows *a, int64_t i, struct team team)
{
    FOR_TEAM (j, a->start[i], a->start[i + 1], team) {
        int64_t column = a->global[j] - a->first_own;
        if (column < 0 || column >= a->own_columns)
            column = a->own_columns + search64(a->ghost_index, 0, a->ghosts, a->global[j]);
        a->key[j] = (uint64_t)(listed_row(a->received, i) << a->shift | column);
        a->source[j] = j;
    }
}
TEAM_SHAPE(key_received_rows);

BODY void fill_received_rows(const struct fill_received_rows *a, int64_t i)
{
    if (i <= a->rows.count)
        a->rows.start[i] = search64((const int64_t *)a->key, 0, a->entries, i << a->shift);
    if (i < a->entries)
        a->rows.column[i] = (int32_t)(a->key[i] & ((UINT64_C(1) << a->shift) - 1));
}
ITEM_SHAPE(fill_received_rows);

#endif
#endif
