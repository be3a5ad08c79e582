/* How each built-in format lays out a matrix, as kernels see it. */
#ifndef KR_STORAGE_H
#define KR_STORAGE_H

#include "base/kernel.h"

/* Column indices from `base`, 2^shift words apart. Of a 64-bit index only the low word is read. */
struct columns {
    const int32_t *word;
    int shift;
    uint32_t base;
};

BODY int32_t column_from(struct columns columns, int32_t word)
{
    return (int32_t)((uint32_t)word - columns.base);
}

BODY const int32_t *column_word(struct columns columns, int64_t k)
{
    return columns.word + (k << columns.shift);
}

BODY int32_t column_at(struct columns columns, int64_t k)
{
    return column_from(columns, *column_word(columns, k));
}

/* ---- CSR ---- */

enum {
    TILE_ENTRIES = 256,
    PIECED_ROW = 2 * TILE_ENTRIES /* a row of this length is summed in pieces of TILE_ENTRIES */
};

/* The unit of work is a tile: one row, or up to SLICE rows with up to TILE_ENTRIES in all. */
struct csr {
    const int64_t *start;
    int64_t tiles, pieces;
    int height;        /* the rows of each tile, if they are not listed */
    int32_t *tile_row; /* each tile's first row, and the row count after them */
    int32_t *piece_row;
    int64_t *piece_start;
    scalar *piece_sum;     /* workspace */
    unsigned *pieces_done; /* the same, at each row's first piece; zero between products */
};

BODY int64_t piece_end(const struct csr *csr, int64_t piece)
{
    return smaller(csr->piece_start[piece] + TILE_ENTRIES, csr->start[csr->piece_row[piece] + 1]);
}

BODY int64_t first_piece(const struct csr *csr, int64_t row)
{
    return search32(csr->piece_row, 0, csr->pieces, row);
}

/* ---- HLL keeps each slice of rows as a small ELL matrix. ELL is the case of one slice. ---- */

/* A slice is narrow if WINDOWS short ranges cover its columns. Its indices are then 16-bit codes,
 * a window and a place in it, and fill only the first half of their room. */
enum { WINDOW_BITS = 12, WINDOWS = 1 << (16 - WINDOW_BITS), WIDE = -1 };

/* Slot k of a row is at first_slot(row) + k * pitch. Padding is a zero in a valid column. */
struct hll {
    int64_t pitch;
    int64_t longest;      /* longer rows are stored as empty ones */
    int64_t width;        /* ELL: the slots of every row */
    int64_t *slice_start; /* HLL: the slots of a row of each earlier slice, summed; else NULL */
    int32_t *window;      /* HLL: each slice's WINDOWS; the first is WIDE if it has none */
};

BODY int64_t first_slot(const struct hll *hll, int64_t row)
{
    return hll->slice_start ? hll->slice_start[slice_of(row)] * SLICE + place_in_slice(row) : row;
}

BODY int slots_of(const struct hll *hll, int64_t row)
{
    const int64_t *start = hll->slice_start;
    return (int)(start ? start[slice_of(row) + 1] - start[slice_of(row)] : hll->width);
}

/* The windows of a row's slice, or NULL. Each is kept less its first code. */
BODY const int32_t *windows_of(const struct hll *hll, int64_t row)
{
    const int32_t *window = hll->window ? hll->window + slice_of(row) * WINDOWS : NULL;
    return window && window[0] != WIDE ? window : NULL;
}

/* The codes of a narrow slice, placed so that they are indexed by slot. */
BODY uint16_t *codes_of(struct columns columns, int64_t first_slot_of_row)
{
    return (uint16_t *)columns.word + slice_of(first_slot_of_row) * SLICE;
}

BODY int32_t decode_column(const int32_t *window, int code)
{
    return window[code >> WINDOW_BITS] + code;
}

/* ---- HDIA keeps the diagonals that each slice touches. DIA is the case of one slice. ---- */

/* The entry (row, row + offset) is at value[base + row]. */
struct __attribute__((aligned(16))) diagonal {
    int64_t base;
    int32_t offset;
    int32_t slice;
};

/* With half storage a lower diagonal reads the slots of its mirror image. */
struct hdia {
    int64_t diagonals;
    int64_t *slice_start;      /* HDIA: each slice's first diagonal; NULL for DIA */
    struct diagonal *diagonal; /* by slice, then by offset */
    bool half, hermitian;
};

BODY const struct diagonal *first_diagonal(const struct hdia *hdia, int64_t row)
{
    return hdia->diagonal + (hdia->slice_start ? hdia->slice_start[slice_of(row)] : 0);
}

BODY int diagonals_of(const struct hdia *hdia, int64_t row)
{
    const int64_t *start = hdia->slice_start;
    return (int)(start ? start[slice_of(row) + 1] - start[slice_of(row)] : hdia->diagonals);
}

/* The diagonal of a row's entry number `place`, or NULL. In a full row it has that number too. */
BODY const struct diagonal *diagonal_holding(const struct hdia *hdia, int64_t row, int64_t place,
                                             int64_t offset)
{
    const struct diagonal *diagonal = first_diagonal(hdia, row);
    int begin = 0;
    int end = diagonals_of(hdia, row);
    for (int probe = (int)smaller(place, end - 1); begin < end; probe = (begin + end) >> 1) {
        if (diagonal[probe].offset == offset)
            return diagonal + probe;
        if (diagonal[probe].offset < offset)
            begin = probe + 1;
        else
            end = probe;
    }
    return NULL;
}

/* ---- BSR: compressed rows of dense square blocks ---- */

/* Element (i, j) of block k is at value[k * size * size + i * row_step + j * column_step]. */
struct bsr {
    const int64_t *start;
    int64_t blocks;
    int size, row_step, column_step;
};

/* ---- Any of them ---- */

enum layout { IN_ROWS, IN_SLICES, IN_DIAGONALS, IN_BLOCKS };

struct storage {
    enum layout layout;
    int32_t rows, columns;
    bool lent; /* the values and the column indices are the caller's */
    /* The other ranks' columns, on either side. Lent rows have terms there, which are skipped. */
    int32_t before, after;
    int32_t *place; /* the matrix's row for each stored row, or NULL if they are the same */
    struct columns column;
    scalar *value;
    union {
        struct csr csr;
        struct hll hll;
        struct hdia hdia;
        struct bsr bsr;
    };
};

BODY bool has_column(const struct storage *m, int32_t column)
{
    return (uint32_t)column < (uint32_t)m->columns;
}

BODY int64_t placed(const int32_t *place, int64_t row)
{
    return place ? place[row] : row;
}

#endif
