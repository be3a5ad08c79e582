/* Dense work is cut into tiles, each the job of one thread on the CPU or one block on a GPU. */
#ifndef KR_LU_TILE_H
#define KR_LU_TILE_H

#include "prec/lu/panel.h"

/* The most rows and columns of a tile, where one thread has it and where many share it. */
enum { SOLO_TILE_ROWS = 1024, SOLO_TILE_COLUMNS = 512, SHARED_TILE = 64, SHARED_STRIP_ROWS = 128 };

/* A part of the strip or update number `item` of its batch. */
struct tile {
    int32_t item, row, column;
    int32_t rows, columns; /* CUDA 13.0 miscompiles a pair of 16-bit fields here */
};

/* Up to STRIP columns of a panel, from their diagonal block down. Its tiles cover the rows below
 * that block. */
struct strip {
    int64_t value;
    int32_t pitch, width;
    int32_t column, slot; /* of its first row */
    int32_t first_tile, tiles;
    int32_t height, own_rows; /* of all its rows, and those that are its supernode's columns */
    int64_t partial;          /* where its tiles' sums start in a solve's, for each column */
};

#ifdef TYPED_BODIES
#define TYPE_OF_SCALAR                                                                             \
    (sizeof(real) == sizeof(float) ? (IS_COMPLEX ? KR_COMPLEX_FLOAT : KR_FLOAT)                    \
                                   : (IS_COMPLEX ? KR_COMPLEX_DOUBLE : KR_DOUBLE))

BODY void swap_scalars(scalar *first, scalar *second)
{
    scalar moved = *first;
    *first = *second;
    *second = moved;
}
#endif

#endif
