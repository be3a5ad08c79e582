/* A supernode is adjacent columns of L that have the same rows. Its panel holds them densely, by
 * columns, with the supernode's own rows on top. U is held transposed, in a second set of panels of
 * the same shapes; for Cholesky it is the conjugate of the first. */
#ifndef KR_LU_PANEL_H
#define KR_LU_PANEL_H

#include "base/kernel.h"

enum {
    WIDEST_PANEL = 1024,
    STRIP = 128 /* the columns of a panel that are factored together, and that share pivots */
};

/* A panel's blocks are its runs of adjacent rows. Block b starts with the matrix's row[b], which
 * is number place[b] of the panel's rows. */
struct block_table {
    int32_t first, count;
};

struct block_tables {
    const int32_t *row, *place;
};

struct supernode {
    int64_t value; /* where its panel starts */
    int32_t column, width, height;
    int32_t slot; /* the rows of all panels before it */
    int32_t parent;
    int32_t head; /* the first of the supernodes that a wider one was cut into */
    struct block_table blocks;
};

/* to[b] + (value - from[b]) for the block b that holds `value`. */
BODY int32_t look_up_in_blocks(struct block_table table, const int32_t *from, const int32_t *to,
                               int32_t value)
{
    int64_t block = search32(from, table.first + 1, table.first + table.count, value + 1) - 1;
    return to[block] + (value - from[block]);
}

BODY int32_t row_at_place(struct block_tables tables, struct block_table panel, int32_t place)
{
    return look_up_in_blocks(panel, tables.place, tables.row, place);
}

/* The panel must have the row. */
BODY int32_t place_of_row(struct block_tables tables, struct block_table panel, int32_t row)
{
    return look_up_in_blocks(panel, tables.row, tables.place, row);
}

#endif
