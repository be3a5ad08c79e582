/* Kernels that sort each row's contributions by column, and merge those to one entry. */
#ifndef KR_MERGE_KERNELS_H
#define KR_MERGE_KERNELS_H

#include "base/formats/rows.h"

/* Positions in an array. They take 32 bits where that is enough, which every refill gains by. */
struct positions {
    void *data;
    bool is_wide;
};

BODY int64_t position_at(struct positions positions, int64_t k)
{
    return positions.is_wide ? ((const int64_t *)positions.data)[k]
                             : ((const uint32_t *)positions.data)[k];
}

/* Entry k is the sum of the input at source[j], for j from group[k] up to group[k + 1]. With no
 * groups it is the input at source[k], and with no sources the input at k. */
struct sum_map {
    struct positions source, group;
};

/* Row i has the contributions from start[i] up to start[i + 1]. Each is a key with its column above
 * the `shift` bits of its position in the input, so that no two are equal. */
struct keyed_rows {
    const int64_t *start;
    int64_t *key; /* followed by RANKED_AT_ONCE more that may be read */
    int shift;
};

enum {
    RANKED_AT_ONCE = 8,
    LONG_ROW = 512 /* beyond this a radix sort beats comparing all pairs */
};

/* Finds whether any row repeats a column or is out of the global order, in which the first
 * `lower_ghosts` ghosts precede the own columns. */
struct find_disorder {
    struct rows rows;
    int64_t own, lower_ghosts;
    int64_t *found;
};
INDEX_KERNEL(find_disorder);

/* For contributions that lie row by row already. */
struct key_in_place {
    const int32_t *column;
    struct keyed_rows rows;
};
INDEX_KERNEL(key_in_place);

/* length[row] = the row's length if it is long, or else 0. */
struct measure_long_rows {
    const int64_t *start;
    int64_t *length;
};
INDEX_KERNEL(measure_long_rows);

/* Copies the keys of long rows out, with their rows, or back. An item is one of those keys. */
struct move_long_rows {
    struct keyed_rows rows;
    int64_t row_count;
    const int64_t *long_start;
    int64_t *key, *row;
    bool back;
};
INDEX_KERNEL(move_long_rows);

/* Writes each row's columns and sources in order, and counts its distinct columns. A key's place is
 * the number of smaller ones, which takes no branches; long rows must be in order already. */
struct sort_rows {
    struct keyed_rows rows;
    int32_t *column;
    struct positions source;
    int64_t *distinct;
};
INDEX_KERNEL(sort_rows);

/* Makes an entry of each run of equal columns. An item is a row. */
struct merge_repeats {
    const int64_t *start;
    const int32_t *column;
    struct rows merged;
    struct positions group;
};
INDEX_KERNEL(merge_repeats);

#ifdef INDEX_BODIES

BODY void set_position(struct positions positions, int64_t k, int64_t position)
{
    if (positions.is_wide)
        ((int64_t *)positions.data)[k] = position;
    else
        ((uint32_t *)positions.data)[k] = (uint32_t)position;
}

BODY int64_t global_order(const struct find_disorder *a, int64_t k)
{
    int64_t ghost = a->rows.column[k] - a->own;
    return (uint64_t)ghost < (uint64_t)a->lower_ghosts ? ghost - a->lower_ghosts : ghost + a->own;
}

BODY void find_disorder(const struct find_disorder *a, struct span *span)
{
    bool in_order = peek(a->found) == NOT_FOUND;
    FOR_EACH (row, span) {
        FOR_TEAM (k, a->rows.start[row] + 1, a->rows.start[row + 1], team_in(span))
            in_order &= global_order(a, k - 1) < global_order(a, k);
        if (!in_order) {
            note_first(a->found, 0);
            return;
        }
    }
}
SPAN_SHAPE(find_disorder);

BODY void key_in_place(const struct key_in_place *a, struct span *span)
{
    FOR_EACH_SIMD (k, span)
        a->rows.key[k] = (int64_t)a->column[k] << a->rows.shift | k;
}
SPAN_SHAPE(key_in_place);

BODY void measure_long_rows(const struct measure_long_rows *a, int64_t row)
{
    int64_t length = a->start[row + 1] - a->start[row];
    a->length[row] = length > LONG_ROW ? length : 0;
}
ITEM_SHAPE(measure_long_rows);

BODY void move_long_rows(const struct move_long_rows *a, int64_t j)
{
    if (!a->back)
        a->row[j] = search64(a->long_start, 0, a->row_count, j + 1) - 1;
    int64_t *in_row = a->rows.key + a->rows.start[a->row[j]] + j - a->long_start[a->row[j]];
    if (a->back)
        *in_row = a->key[j];
    else
        a->key[j] = *in_row;
}
ITEM_SHAPE(move_long_rows);

BODY void place_key(const struct sort_rows *a, int64_t place, int64_t key)
{
    a->column[place] = (int32_t)(key >> a->rows.shift);
    set_position(a->source, place, key & ((INT64_C(1) << a->rows.shift) - 1));
}

BODY void sort_short_row(const struct sort_rows *a, int64_t begin, int length, struct team team)
{
    enum { WIDTH = LANES > 1 ? RANKED_AT_ONCE : 1 };
    const int64_t *key = a->rows.key + begin;
    FOR_TEAM (batch, 0, divide_up(length, WIDTH), team) {
        const int64_t *ranked = key + batch * WIDTH;
        int64_t rank[WIDTH] = {0};
        for (int j = 0; j < length; j++)
            FOR_FIRST_LANES (lane, WIDTH)
                rank[lane] += key[j] < ranked[lane];
        for (int lane = 0; lane < smaller(WIDTH, length - batch * WIDTH); lane++)
            place_key(a, begin + rank[lane], ranked[lane]);
    }
}

BODY void sort_rows(const struct sort_rows *a, struct span *span)
{
    struct team team = team_in(span);
    FOR_EACH (row, span) {
        int64_t begin = a->rows.start[row];
        int64_t end = a->rows.start[row + 1];
        if (end - begin <= LONG_ROW)
            sort_short_row(a, begin, (int)(end - begin), team);
        else
            FOR_TEAM (k, begin, end, team)
                place_key(a, k, a->rows.key[k]);
        team_synchronize(team);
        int changes = 0;
        FOR_TEAM (k, begin + 1, end, team)
            changes += a->column[k] != a->column[k - 1];
        changes = team_sum(team, changes);
        if (team.lane == 0)
            a->distinct[row] = changes + (end > begin);
    }
}
SPAN_SHAPE(sort_rows);

/* Without branches: each contribution overwrites the end of the group that it is in. */
BODY void merge_repeats(const struct merge_repeats *a, int64_t row)
{
    int64_t entry = a->merged.start[row] - 1;
    int32_t previous = -1;
    for (int64_t k = a->start[row], end = a->start[row + 1]; k < end; k++) {
        entry += a->column[k] != previous;
        a->merged.column[entry] = previous = a->column[k];
        set_position(a->group, entry + 1, k + 1);
    }
    if (row == 0)
        set_position(a->group, 0, 0);
}
ITEM_SHAPE(merge_repeats);

#endif
#endif
