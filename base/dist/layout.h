/* A layout says which rank owns which global indices. Inside the library each rank owns one range
 * of them; a listed layout also keeps the user's own index of each row (see indices.h). */
#ifndef KR_LAYOUT_H
#define KR_LAYOUT_H

#include "base/context.h"

/* Local indices are 32-bit, with room to round a count up to a whole slice. */
#define MOST_LOCAL_SIZE (INT32_MAX - 4 * SLICE)
#define MOST_GLOBAL_SIZE (INT64_C(1) << 62)

struct kr_layout {
    int references;
    kr_context *context;
    int64_t *first_of_rank; /* and the global size after them */
    int64_t global_size, local_size, first;
    int64_t index_limit; /* above all of the user's indices; the global size if there are no gaps */

    /* Zero on all ranks unless the layout is listed. */
    int64_t *index;      /* the user's, of each own row; from 0, on the host */
    int64_t fingerprint; /* of all ranks' lists */
    struct directory *directory;
};

/* Collective; NULL on all ranks after any failure. */
kr_layout *layout_contiguous(kr_context *context, int64_t local_size);

/* Spreads `global_size` indices evenly. */
kr_layout *layout_even(kr_context *context, int64_t global_size);

kr_layout *layout_retain(kr_layout *layout);
int layout_owner(const kr_layout *layout, int64_t global_index);
bool layouts_match(const kr_layout *first, const kr_layout *second);

/* The number by which a message names a local index: the user's global one, counted from 1. */
int64_t layout_number(const kr_layout *layout, int64_t local_index);

/* The lowest number that any rank has found, given its local index or NOT_FOUND. Collective. */
int64_t layout_first_number(const kr_layout *layout, int64_t local_index);

#endif
