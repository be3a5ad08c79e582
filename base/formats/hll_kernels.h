/* Kernels that build HLL and ELL. Their rows are in the stored order, in whole slices. */
#ifndef KR_HLL_KERNELS_H
#define KR_HLL_KERNELS_H

#include "base/formats/plan.h"
#include "base/formats/rows.h"
#include "base/formats/storage.h"

/* width[slice] = its longest row. An item is a slice. */
struct hll_slice_widths {
    struct rows rows;
    struct storage matrix;
    int64_t *width;
};
INDEX_KERNEL(hll_slice_widths);

/* Keys that order each run of 2^run_bits rows by falling length. */
struct hll_sort_keys {
    struct rows rows;
    struct storage matrix;
    int run_bits, length_bits;
    uint64_t *key;
    int64_t *row;
};
INDEX_KERNEL(hll_sort_keys);

struct hll_place_rows {
    const int64_t *row;
    int32_t *place;
};
INDEX_KERNEL(hll_place_rows);

/* Covers each slice's columns with windows, from the left. An item is a slice. The launch's sum is
 * the slots of the narrow ones. */
struct hll_find_windows {
    struct rows rows;
    struct storage matrix;
};
INDEX_KERNEL(hll_find_windows);

struct hll_write_columns {
    struct rows rows;
    struct storage matrix;
};
INDEX_KERNEL(hll_write_columns);

struct hll_transfer {
    struct rows rows;
    struct storage matrix;
    scalar *value;
    bool reads;
};
TYPED_KERNEL(hll_transfer);

struct held_range {
    int64_t begin, length;
};

/* The entries that a stored row holds. */
BODY struct held_range held_entries(struct rows rows, const struct storage *m, int64_t stored)
{
    struct held_range range = {0, 0};
    if (stored < rows.count) {
        int64_t row = placed(m->place, stored);
        range.begin = rows.start[row];
        range.length = row_length(rows, row) > m->hll.longest ? 0 : row_length(rows, row);
    }
    return range;
}

#if defined(INDEX_BODIES) || defined(TYPED_BODIES)

/* Sorted rows are met in no order that a CPU could foresee, so each asks for one of the next run.
 */
BODY void fetch_later_row(struct rows rows, const struct storage *m, int64_t stored,
                          const void *array, int64_t size)
{
    int64_t row = stored + SORTED_RUN;
    if (m->place && row < rows.count)
        fetch_range_ahead((const char *)array + rows.start[row] * size,
                          row_length(rows, row) * size, 0);
}

#endif
#ifdef INDEX_BODIES

BODY void hll_slice_widths(const struct hll_slice_widths *a, int64_t slice, struct team team)
{
    int width = 0;
    FOR_TEAM (row, slice * SLICE, (slice + 1) * SLICE, team)
        width = (int)larger(width, held_entries(a->rows, &a->matrix, row).length);
    width = team_max(team, width);
    if (team.lane == 0)
        a->width[slice] = width;
}
TEAM_SHAPE(hll_slice_widths);

BODY void hll_sort_keys(const struct hll_sort_keys *a, int64_t row)
{
    int64_t shortfall = a->matrix.hll.longest - held_entries(a->rows, &a->matrix, row).length;
    a->key[row] = (uint64_t)(row >> a->run_bits << a->length_bits | shortfall);
    a->row[row] = row;
}
ITEM_SHAPE(hll_sort_keys);

BODY void hll_place_rows(const struct hll_place_rows *a, int64_t stored)
{
    a->place[stored] = (int32_t)a->row[stored];
}
ITEM_SHAPE(hll_place_rows);

BODY bool cover_slice(const struct hll_find_windows *a, int64_t slice, struct team team)
{
    int32_t *window = a->matrix.hll.window + slice * WINDOWS;
    int64_t next[LANES];
    int64_t end[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        struct held_range range =
            held_entries(a->rows, &a->matrix, slice * SLICE + (int64_t)team.lane * LANES + lane);
        next[lane] = range.begin;
        end[lane] = range.begin + range.length;
    }
    int64_t covered = 0;
    for (int w = 0;; w++) {
        int32_t least = INT32_MAX;
        for (int lane = 0; lane < LANES; lane++) {
            next[lane] = search_onward(a->rows.column, next[lane], end[lane], covered);
            if (next[lane] < end[lane])
                least = (int32_t)smaller(least, a->rows.column[next[lane]]);
        }
        least = team_min(team, least);
        if (least == INT32_MAX || w == WINDOWS)
            return least == INT32_MAX && w > 0;
        if (team.lane == 0)
            window[w] = least - (w << WINDOW_BITS);
        covered = (int64_t)least + (1 << WINDOW_BITS);
    }
}

BODY void hll_find_windows(const struct hll_find_windows *a, struct span *span)
{
    struct number narrow_slots = {0, 0};
    FOR_EACH (slice, span) {
        if (cover_slice(a, slice, team_in(span)))
            narrow_slots.re += LANES * slots_of(&a->matrix.hll, slice * SLICE);
        else if (team_in(span).lane == 0)
            a->matrix.hll.window[slice * WINDOWS] = WIDE;
    }
    contribute(span, 0, narrow_slots);
}
SPAN_SHAPE(hll_find_windows);

BODY void hll_write_columns(const struct hll_write_columns *a, int64_t row, struct team team)
{
    const struct storage *m = &a->matrix;
    struct held_range range = held_entries(a->rows, m, row);
    const int32_t *window = windows_of(&m->hll, row);
    int64_t first = first_slot(&m->hll, row);
    int w = 0;
    fetch_later_row(a->rows, m, row, a->rows.column, sizeof(int32_t));
    FOR_TEAM (k, 0, slots_of(&m->hll, row), team) {
        int32_t index = k < range.length ? a->rows.column[range.begin + k] : 0;
        if (!window) {
            ((int32_t *)m->column.word)[first + k * m->hll.pitch] = index;
            continue;
        }
        while (k < range.length && ((int64_t)index - window[w]) >> WINDOW_BITS > w)
            w++;
        codes_of(m->column, first)[first + k * SLICE] =
            (uint16_t)(k < range.length ? index - window[w] : 0);
    }
}
TEAM_SHAPE(hll_write_columns);

#endif
#ifdef TYPED_BODIES

BODY void hll_transfer(const struct hll_transfer *a, int64_t row, struct team team)
{
    const struct storage *m = &a->matrix;
    struct held_range range = held_entries(a->rows, m, row);
    scalar *slot = m->value + first_slot(&m->hll, row);
    fetch_later_row(a->rows, m, row, a->value, sizeof(scalar));
    if (a->reads) {
        FOR_TEAM (k, 0, range.length, team)
            a->value[range.begin + k] = slot[k * m->hll.pitch];
    } else {
        FOR_TEAM (k, 0, slots_of(&m->hll, row), team)
            slot[k * m->hll.pitch] = k < range.length ? a->value[range.begin + k] : ZERO;
    }
}
TEAM_SHAPE(hll_transfer);

#endif
#endif
