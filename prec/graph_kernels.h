#ifndef KR_GRAPH_KERNELS_H
#define KR_GRAPH_KERNELS_H

#include "base/formats/rows.h"

/* Some rows of one triangle, as a matrix of its own. */
struct part {
    int32_t first_row, rows;
    int32_t first_column, columns; /* a range that holds all of its entries */
    bool upper;
    int block;   /* the size of the diagonal blocks that are left out; 0 keeps the diagonal */
    int longest; /* if not 0, a row keeps only this many entries, those nearest the diagonal */
};

/* An item is a row, or the end. */
struct fill_identity {
    struct rows rows;
};
INDEX_KERNEL(fill_identity);

struct find_missing_diagonal {
    struct rows rows;
    int64_t *first;
};
INDEX_KERNEL(find_missing_diagonal);

/* Notes a row with an upper entry that has no mirror image. sums[0] is the count of upper entries
 * less that of lower ones. */
struct find_missing_mirror {
    struct rows rows;
    int64_t *first;
};
INDEX_KERNEL(find_missing_mirror);

struct move_lengths {
    struct rows rows;
    const int32_t *row_position;
    int64_t *length, *longest;
};
INDEX_KERNEL(move_lengths);

/* Fills the rows of `to`, unsorted. */
struct move_columns {
    struct rows from, to;
    const int32_t *row_position, *column_position;
};
INDEX_KERNEL(move_columns);

/* Puts each column after all the smaller ones of its row. Quadratic, so for short rows. */
struct rank_columns {
    struct rows unsorted;
    int32_t *sorted;
};
INDEX_KERNEL(rank_columns);

/* An item is a row of the result, or the end. */
struct spread_nodes {
    struct rows nodes, rows;
    int size;
};
INDEX_KERNEL(spread_nodes);

struct measure_part {
    struct rows rows;
    struct part part;
    int64_t *length;
};
INDEX_KERNEL(measure_part);

struct copy_part_columns {
    struct rows rows, to;
    struct part part;
};
INDEX_KERNEL(copy_part_columns);

struct copy_part_values {
    struct rows rows, to;
    struct part part;
    const scalar *value;
    scalar *copy;
};
TYPED_KERNEL(copy_part_values);

struct entry_range {
    int64_t begin, end;
};

/* The entries that row i of a part takes from the whole. */
BODY struct entry_range entries_of_part(struct rows rows, struct part part, int64_t i)
{
    int32_t row = part.first_row + (int32_t)i;
    int32_t block_first = part.block > 1 ? row - row % part.block : row;
    struct entry_range range = {rows.start[row], rows.start[row + 1]};
    if (part.upper) {
        range.begin = entry_from(rows, row, block_first + part.block);
        range.end = part.longest ? smaller(range.end, range.begin + part.longest) : range.end;
    } else {
        range.end = entry_from(rows, row, block_first + (part.block == 0));
        range.begin = part.longest ? larger(range.begin, range.end - part.longest) : range.begin;
    }
    return range;
}

#ifdef INDEX_BODIES

BODY void fill_identity(const struct fill_identity *a, int64_t row)
{
    a->rows.start[row] = row;
    if (row < a->rows.count)
        a->rows.column[row] = (int32_t)row;
}
ITEM_SHAPE(fill_identity);

BODY void find_missing_diagonal(const struct find_missing_diagonal *a, int64_t row)
{
    if (entry_at(a->rows, row, row) == NO_ENTRY)
        note_first(a->first, row);
}
ITEM_SHAPE(find_missing_diagonal);

BODY void find_missing_mirror(const struct find_missing_mirror *a, struct span *span)
{
    int64_t excess = 0;
    FOR_EACH (row, span) {
        FOR_TEAM (k, a->rows.start[row], a->rows.start[row + 1], team_in(span)) {
            int64_t column = a->rows.column[k];
            excess += (column > row) - (column < row);
            if (column > row && entry_at(a->rows, column, row) == NO_ENTRY)
                note_first(a->first, row);
        }
    }
    struct number sum = {(double)excess, 0};
    contribute(span, 0, sum);
}
SPAN_SHAPE(find_missing_mirror);

BODY void move_lengths(const struct move_lengths *a, struct span *span)
{
    int64_t longest = 0;
    FOR_EACH (row, span) {
        a->length[a->row_position[row]] = row_length(a->rows, row);
        longest = larger(longest, row_length(a->rows, row));
    }
    note_largest_of_all(a->longest, longest);
}
SPAN_SHAPE(move_lengths);

BODY void move_columns(const struct move_columns *a, int64_t row, struct team team)
{
    int64_t shift = a->to.start[a->row_position[row]] - a->from.start[row];
    FOR_TEAM (k, a->from.start[row], a->from.start[row + 1], team)
        a->to.column[k + shift] =
            a->column_position ? a->column_position[a->from.column[k]] : a->from.column[k];
}
TEAM_SHAPE(move_columns);

BODY void rank_columns(const struct rank_columns *a, int64_t row, struct team team)
{
    int64_t begin = a->unsorted.start[row];
    int length = (int)row_length(a->unsorted, row);
    const int32_t *column = a->unsorted.column + begin;
    FOR_TEAM (k, 0, length, team) {
        int rank = 0;
        for (int other = 0; other < length; other++)
            rank += column[other] < column[k];
        a->sorted[begin + rank] = column[k];
    }
}
TEAM_SHAPE(rank_columns);

BODY void spread_nodes(const struct spread_nodes *a, int64_t row, struct team team)
{
    int64_t node = row / a->size;
    int64_t first = a->nodes.start[node];
    int64_t length = row < a->rows.count ? row_length(a->nodes, node) * a->size : 0;
    int64_t begin = first * a->size * a->size + row % a->size * length;
    if (team.lane == 0)
        a->rows.start[row] = begin;
    FOR_TEAM (k, 0, length, team)
        a->rows.column[begin + k] =
            a->nodes.column[first + (int)k / a->size] * a->size + (int)k % a->size;
}
TEAM_SHAPE(spread_nodes);

BODY void measure_part(const struct measure_part *a, int64_t i)
{
    struct entry_range range = entries_of_part(a->rows, a->part, i);
    a->length[i] = range.end - range.begin;
}
ITEM_SHAPE(measure_part);

BODY void copy_part_columns(const struct copy_part_columns *a, int64_t i, struct team team)
{
    int64_t shift = entries_of_part(a->rows, a->part, i).begin - a->to.start[i];
    FOR_TEAM (k, a->to.start[i], a->to.start[i + 1], team)
        a->to.column[k] = a->rows.column[k + shift] - a->part.first_column;
}
TEAM_SHAPE(copy_part_columns);

#endif
#ifdef TYPED_BODIES

BODY void copy_part_values(const struct copy_part_values *a, int64_t i, struct team team)
{
    int64_t shift = entries_of_part(a->rows, a->part, i).begin - a->to.start[i];
    FOR_TEAM (k, a->to.start[i], a->to.start[i + 1], team)
        a->copy[k] = a->value[k + shift];
}
TEAM_SHAPE(copy_part_values);

#endif
#endif
