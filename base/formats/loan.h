/* Blocks whose entries stay in the caller's arrays. Krait never writes them. */
#ifndef KR_LOAN_H
#define KR_LOAN_H

#include "base/formats/block.h"

/* The arrays lie on the device, and have the sizes that the rest implies. */
struct loan {
    struct device *device;
    kr_type type;
    int format; /* FORMAT_CSR, FORMAT_BSR, FORMAT_ELL or FORMAT_DIA */
    int32_t rows, columns;
    int64_t first_row;     /* global, for messages */
    int32_t before, after; /* the other ranks' columns; the indices count them too */
    const scalar *value;
    kr_array column; /* ELL: rows by slots; DIA: local offsets, as 32-bit integers on the host */
    int index_base;
    int64_t pitch;  /* ELL and DIA */
    int64_t *start; /* CSR and BSR: checked and counted from 0; the block takes it over */
    int block_size;
    bool blocks_by_columns;
};

/* Checks the indices and the values, and counts the entries in other ranks' columns, which the
 * block skips. NULL after any failure. */
struct block *block_borrow(const struct loan *loan, int64_t *ghost_entries);

/* The pattern of those entries, with global columns and no empty rows. *place is a new array of the
 * block's row for each. */
struct pattern *lent_ghost_pattern(const struct block *block, int32_t **place);

/* A new array of their values. */
scalar *lent_ghost_values(const struct block *block, const struct pattern *ghosts,
                          const int32_t *place);

/* Refuses values that are not finite, and padding that is not zero. */
void check_lent_values(const struct block *block, int64_t first_row);

/* Refuses the first element of `column`, on the device, that is outside [least, end). */
void check_index_range(struct device *device, kr_array column, int base, int64_t least,
                       int64_t end);

#endif
