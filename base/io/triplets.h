/* A rank's entries in the order of a file, and their conversion to sorted rows. Local. */
#ifndef KR_IO_TRIPLETS_H
#define KR_IO_TRIPLETS_H

#include "base/io/stream.h"

/* All arrays are in the host device's memory. */
struct triplets {
    struct device *host;
    int64_t first_row, rows;
    int64_t count, capacity;
    int32_t *row; /* local */
    kr_array column, value;
    bool by_rows; /* no row so far has come after a later one */
};

struct triplets triplets_create(const kr_layout *rows, kr_type index_type, kr_type type,
                                int64_t capacity);

/* An entry_sink. */
void triplets_append(void *triplets, const struct file_entry *entries, int64_t count);

/* Sorts `column` and `value` by row and column, sums duplicates, and fills `start`. Returns the
 * first local row where a sum has overflowed, or NOT_FOUND. */
int64_t triplets_compress(struct triplets *triplets, int64_t *start);

#endif
