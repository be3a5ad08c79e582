/* HDIA keeps, for each slice of rows, the diagonals that it touches. DIA is the case of one slice.
 * With half storage a lower diagonal reads the slots of its mirror image. */
#ifndef KR_HDIA_KERNELS_H
#define KR_HDIA_KERNELS_H

#include "base/formats/product.h"
#include "base/formats/rows.h"

/* The entry (row, row + offset) is at value[base + row]. */
struct __attribute__((aligned(16))) diagonal {
    int64_t base;
    int32_t offset;
    int32_t slice;
};

struct hdia {
    int32_t rows, columns;
    int64_t diagonals;
    int64_t *slice_start;      /* HDIA: each slice's first diagonal; NULL for DIA */
    struct diagonal *diagonal; /* by slice, then by offset */
    scalar *value;
    bool half, hermitian;
};

/* ---- DIA's layout ---- */

/* used[column - row + rows] = 1 for every entry. */
struct dia_mark {
    struct rows rows;
    int64_t *used;
};
INDEX_KERNEL(dia_mark);

/* Lists the marked diagonals, given the scan of the marks. An item is a mark. */
struct dia_list {
    const int64_t *before;
    int64_t pitch;
    struct hdia hdia;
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

struct hdia_write {
    struct hdia hdia;
    struct rows rows;
    const scalar *value;
};
TYPED_KERNEL(hdia_write);

struct hdia_read {
    struct hdia hdia;
    struct rows rows;
    scalar *value;
};
TYPED_KERNEL(hdia_read);

/* Moves one value for each stored slot, and the vectors. A mirrored slot comes from the cache. */
struct hdia_multiply {
    struct product product;
    struct hdia hdia;
};
TYPED_KERNEL(hdia_multiply);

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
    int64_t index = a->before[mark];
    if (a->before[mark + 1] == index)
        return;
    int64_t offset = mark - a->hdia.rows;
    int64_t base = index * a->pitch;
    if (a->hdia.half) {
        int64_t upper = offset < 0 ? a->hdia.diagonals - 1 - index : index;
        base = (upper - a->hdia.diagonals / 2) * a->pitch + smaller(offset, 0);
    }
    struct diagonal diagonal = {base, (int32_t)offset, 0};
    a->hdia.diagonal[index] = diagonal;
}
ITEM_SHAPE(dia_list);

/* Merges the sorted rows of a slice. */
BODY void hdia_list(const struct hdia_list *a, int64_t slice, struct team team)
{
    int64_t first = slice * SLICE + (int64_t)team.lane * LANES;
    int64_t next[LANES];
    int64_t end[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        next[lane] = a->rows.start[smaller(first + lane, a->rows.count)];
        end[lane] = a->rows.start[smaller(first + lane + 1, a->rows.count)];
    }
    int64_t index = a->hdia.diagonal ? a->hdia.slice_start[slice] : 0;
    for (int32_t taken = INT32_MIN;; index++) {
        int32_t least = INT32_MAX;
        for (int lane = 0; lane < LANES; lane++) {
            int32_t row = (int32_t)(first + lane);
            next[lane] += next[lane] < end[lane] && a->rows.column[next[lane]] - row == taken;
            if (next[lane] < end[lane])
                least = (int32_t)smaller(least, a->rows.column[next[lane]] - row);
        }
        taken = team_min(team, least);
        if (taken == INT32_MAX)
            break;
        struct diagonal diagonal = {(index - slice) * SLICE, taken, (int32_t)slice};
        if (a->hdia.diagonal && team.lane == 0)
            a->hdia.diagonal[index] = diagonal;
    }
    if (!a->hdia.diagonal && team.lane == 0)
        a->hdia.slice_start[slice] = index;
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

BODY const struct diagonal *first_diagonal(const struct hdia *hdia, int64_t row)
{
    return hdia->diagonal + (hdia->slice_start ? hdia->slice_start[slice_of(row)] : 0);
}

BODY int diagonals_of(const struct hdia *hdia, int64_t row)
{
    const int64_t *start = hdia->slice_start;
    return (int)(start ? start[slice_of(row) + 1] - start[slice_of(row)] : hdia->diagonals);
}

BODY void hdia_write(const struct hdia_write *a, int64_t row)
{
    const struct diagonal *diagonal = first_diagonal(&a->hdia, row);
    int64_t k = a->rows.start[row];
    int64_t end = a->rows.start[row + 1];
    for (int left = diagonals_of(&a->hdia, row); left > 0; left--, diagonal++) {
        bool present = k < end && a->rows.column[k] == row + diagonal->offset;
        if (!a->hdia.half || diagonal->offset >= 0)
            a->hdia.value[diagonal->base + row] = present ? a->value[k] : ZERO;
        k += present;
    }
}
ITEM_SHAPE(hdia_write);

BODY void hdia_read(const struct hdia_read *a, int64_t row)
{
    const struct diagonal *diagonal = first_diagonal(&a->hdia, row);
    for (int64_t k = a->rows.start[row], end = a->rows.start[row + 1]; k < end; k++, diagonal++) {
        while (row + diagonal->offset != a->rows.column[k])
            diagonal++;
        a->value[k] = conjugate_if(a->hdia.hermitian && diagonal->offset < 0,
                                   a->hdia.value[diagonal->base + row]);
    }
}
ITEM_SHAPE(hdia_read);

/* Adds `count` diagonals to a group's sums. Away from the matrix's edges nothing is checked. */
BODY void add_diagonals(const struct hdia_multiply *a, const struct diagonal *diagonal, int count,
                        int64_t first, bool near_edge, scalar *sum)
{
    const struct hdia *hdia = &a->hdia;
    for (; count > 0; count -= BATCH, diagonal += BATCH) {
        FOR_LANES (lane) {
            int64_t row = first + lane;
            scalar entry[BATCH];
            scalar x[BATCH];
            UNROLL
            for (int b = 0; b < BATCH; b++) {
                bool live = b == 0 || b < count;
                struct diagonal d = diagonal[live ? b : 0];
                /* A column before the first wraps round to beyond the last. */
                uint32_t column = (uint32_t)row + (uint32_t)d.offset;
                if (near_edge)
                    live &= column < (uint32_t)hdia->columns && (LANES == 1 || row < hdia->rows);
                entry[b] = live ? hdia->value[d.base + row] : ZERO;
                x[b] = live ? a->product.x[near_edge ? column : row + d.offset] : ZERO;
                entry[b] = conjugate_if(hdia->hermitian && d.offset < 0, entry[b]);
            }
            UNROLL
            for (int b = 0; b < BATCH; b++)
                sum[lane] += padded_product(entry[b], x[b]);
        }
    }
}

BODY void hdia_multiply(const struct hdia_multiply *a, struct span *span)
{
    const struct hdia *hdia = &a->hdia;
    struct finisher finisher;
    begin_product(&a->product, &finisher);
    FOR_EACH_GROUP (first, span) {
        scalar sum[LANES];
        FOR_LANES (lane)
            sum[lane] = ZERO;
        const struct diagonal *diagonal = first_diagonal(hdia, first);
        int count = diagonals_of(hdia, first);
        if (LANES > 1 && count > 0 && first + diagonal[0].offset >= 0 &&
            first + LANES <=
                smaller(hdia->rows, (int64_t)hdia->columns - diagonal[count - 1].offset))
            add_diagonals(a, diagonal, count, first, false, sum);
        else
            add_diagonals(a, diagonal, count, first, true, sum);
        finish_group(&a->product, &finisher, first, hdia->rows, sum);
    }
    end_product(&a->product, &finisher, span);
}
SPAN_SHAPE(hdia_multiply);

#endif
#endif
