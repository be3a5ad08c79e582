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
    const scalar *value;
    kr_array column; /* ELL: rows by slots; DIA: the offsets, as 32-bit integers on the host */
    int index_base;
    int64_t pitch;  /* ELL and DIA */
    int64_t *start; /* CSR and BSR: checked and counted from 0; the block takes it over */
    int block_size;
    bool blocks_by_columns;
};

/* Checks the indices and the values. NULL after any failure. */
struct block *block_borrow(const struct loan *loan);

/* Refuses values that are not finite, and padding that is not zero. */
void check_lent_values(const struct block *block);

/* Refuses the first element of `column`, on the device, that is outside [least, end). */
void check_index_range(struct device *device, kr_array column, int base, int64_t least,
                       int64_t end);

#endif
