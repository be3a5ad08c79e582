/* Makes a matrix from triplets in any order, for any rank's rows. */
#ifndef KR_TRIPLETS_H
#define KR_TRIPLETS_H

#include "base/dist/input.h"

struct triplets {
    kr_array row, column, value;
    /* Writes how a message names the row or column index of triplet k. */
    void (*name_index)(const struct triplets *self, int64_t k, bool is_row, char *name,
                       size_t size);
    const void *source; /* for that function */
};

/* The name of an element's row or column index number `place`. */
void name_element_index(char *name, size_t size, bool is_row, int64_t place, int64_t element);

/* Collective; NULL on all ranks after any failure. */
kr_matrix *matrix_from_triplets(const struct input *input, const struct triplets *triplets);

#endif
