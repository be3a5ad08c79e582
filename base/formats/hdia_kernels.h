/* Kernels that build HDIA and DIA. */
#ifndef KR_HDIA_KERNELS_H
#define KR_HDIA_KERNELS_H

#include "base/formats/rows.h"
#include "base/formats/storage.h"

/* ---- DIA's layout ---- */

/* used[column - row + rows] = 1 for every entry. */
struct dia_mark {
    struct rows rows;
    int64_t *used;
};
INDEX_KERNEL(dia_mark);

/* Lists the marked offsets, given the scan of the marks. An item is a mark. */
struct dia_list {
    const int64_t *before;
    int32_t rows;
    int32_t *offset;
};
INDEX_KERNEL(dia_list);

/* ---- HDIA's layout ---- */

/* Counts each slice's diagonals into slice_start or, once there is room for them, lists them.
 * An item is a slice, with a team of SLICE / LANES. */
struct hdia_list {
    struct rows rows;
    struct hdia hdia;
};
INDEX_KERNEL(hdia_list);

/* With half storage, a lower diagonal of a slice mirrors parts of two lines: a line is SLICE slots
 * of an upper diagonal. Lines are stored by offset, then by slice, so that the two are adjacent.
 * This gives each diagonal the keys of its two lines. */
struct hdia_line_keys {
    const struct diagonal *diagonal;
    int slice_bits;
    uint64_t *key;
    int64_t *owner;
};
INDEX_KERNEL(hdia_line_keys);

/* Points each diagonal at its first line. An item is a sorted key. */
struct hdia_place_lines {
    const int64_t *owner, *rank;
    struct diagonal *diagonal;
};
INDEX_KERNEL(hdia_place_lines);

/* ---- Values ---- */

/* Leaves the padding as it is, and skips entries on no stored diagonal; with `left_out`, notes
 * that there are some. */
struct hdia_transfer {
    struct rows rows;
    struct storage matrix;
    scalar *value;
    bool reads;
    int64_t *left_out;
};
TYPED_KERNEL(hdia_transfer);

#ifdef INDEX_BODIES

BODY void dia_mark(const struct dia_mark *a, int64_t row, struct team team)
{
    FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team) {
        int64_t *used = a->used + (a->rows.column[k] - row + a->rows.count);
        if (!peek(used))
            poke(used, 1);
    }
}
TEAM_SHAPE(dia_mark);

BODY void dia_list(const struct dia_list *a, int64_t mark)
{
    if (a->before[mark + 1] > a->before[mark])
        a->offset[a->before[mark]] = (int32_t)(mark - a->rows);
}
ITEM_SHAPE(dia_list);

/* Merges the sorted rows of a slice, and counts its diagonals up to `most`. With a list, puts them
 * there from `index` on. */
BODY int64_t merge_diagonals(struct rows rows, int64_t slice, struct team team, int64_t most,
                             struct diagonal *list, int64_t index)
{
    int64_t first = slice * SLICE + (int64_t)team.lane * LANES;
    int64_t next[LANES];
    int64_t end[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        next[lane] = rows.start[smaller(first + lane, rows.count)];
        end[lane] = rows.start[smaller(first + lane + 1, rows.count)];
    }
    int64_t count = 0;
    for (int32_t taken = INT32_MIN; count < most; count++) {
        int32_t least = INT32_MAX;
        for (int lane = 0; lane < LANES; lane++) {
            int32_t row = (int32_t)(first + lane);
            next[lane] += next[lane] < end[lane] && rows.column[next[lane]] - row == taken;
            if (next[lane] < end[lane])
                least = (int32_t)smaller(least, rows.column[next[lane]] - row);
        }
        taken = team_min(team, least);
        if (taken == INT32_MAX)
            break;
        struct diagonal diagonal = {(index + count - slice) * SLICE, taken, (int32_t)slice};
        if (list && team.lane == 0)
            list[index + count] = diagonal;
    }
    return count;
}

BODY void hdia_list(const struct hdia_list *a, int64_t slice, struct team team)
{
    struct diagonal *list = a->hdia.diagonal;
    int64_t count = merge_diagonals(a->rows, slice, team, INT64_MAX, list,
                                    list ? a->hdia.slice_start[slice] : 0);
    if (!list && team.lane == 0)
        a->hdia.slice_start[slice] = count;
}
TEAM_SHAPE(hdia_list);

/* The row whose slot the diagonal's first row reads, counted from one slice before row 0. */
BODY int64_t first_source_row(struct diagonal diagonal)
{
    return (diagonal.slice + INT64_C(1)) * SLICE + smaller(diagonal.offset, 0);
}

BODY void hdia_line_keys(const struct hdia_line_keys *a, int64_t index)
{
    struct diagonal diagonal = a->diagonal[index];
    uint64_t distance = (uint64_t)larger(diagonal.offset, -diagonal.offset) << a->slice_bits;
    a->key[2 * index] = distance | (uint64_t)slice_of(first_source_row(diagonal));
    a->key[2 * index + 1] = distance | (uint64_t)slice_of(first_source_row(diagonal) + SLICE - 1);
    a->owner[2 * index] = index;
    a->owner[2 * index + 1] = NO_ENTRY;
}
ITEM_SHAPE(hdia_line_keys);

BODY void hdia_place_lines(const struct hdia_place_lines *a, int64_t j)
{
    if (a->owner[j] == NO_ENTRY)
        return;
    struct diagonal *diagonal = a->diagonal + a->owner[j];
    int64_t line = a->rank[j + 1] - 1;
    diagonal->base = (line - diagonal->slice) * SLICE + place_in_slice(first_source_row(*diagonal));
}
ITEM_SHAPE(hdia_place_lines);

#endif
#ifdef TYPED_BODIES

BODY void move_entry(const struct hdia_transfer *a, const struct diagonal *diagonal, int64_t row,
                     int64_t k)
{
    scalar *slot = a->matrix.value + diagonal->base + row;
    if (a->reads)
        a->value[k] = conjugate_if(a->matrix.hdia.hermitian && diagonal->offset < 0, *slot);
    else
        *slot = a->value[k];
}

/* A CPU's way with a row that has an entry on each diagonal, as most have. It is told of the lines
 * that later rows need, since it follows only so many streams by itself. */
BODY bool transfer_full_row(const struct hdia_transfer *a, int64_t row)
{
    enum { ROWS_IN_LINE = 64 / sizeof(scalar), DISTANCE = 256 };
    const struct hdia *hdia = &a->matrix.hdia;
    const struct diagonal *diagonal = first_diagonal(hdia, row);
    int count = diagonals_of(hdia, row);
    int64_t begin = a->rows.start[row];
    for (int j = 0; j < count && row % ROWS_IN_LINE == 0; j++)
        fetch_ahead(a->matrix.value + diagonal[j].base + row, DISTANCE);
    if (row_length(a->rows, row) != count)
        return false;
    for (int j = 0; j < count; j++) {
        if (a->rows.column[begin + j] - row != diagonal[j].offset)
            return false;
        if (a->reads || !hdia->half || diagonal[j].offset >= 0)
            move_entry(a, diagonal + j, row, begin + j);
    }
    return true;
}

BODY void hdia_transfer(const struct hdia_transfer *a, int64_t row, struct team team)
{
    if (LANES > 1 && transfer_full_row(a, row))
        return;
    const struct hdia *hdia = &a->matrix.hdia;
    int64_t begin = a->rows.start[row];
    FOR_TEAM (k, begin, a->rows.start[row + 1], team) {
        int64_t offset = a->rows.column[k] - row;
        if (offset < 0 && hdia->half && !a->reads)
            continue;
        const struct diagonal *diagonal = diagonal_holding(hdia, row, k - begin, offset);
        if (diagonal)
            move_entry(a, diagonal, row, k);
        else if (a->left_out)
            note_first(a->left_out, 0);
    }
}
TEAM_SHAPE(hdia_transfer);

#endif
#endif
