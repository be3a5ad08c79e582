/* A matrix's feed: the way from values in the order first given to the entries of its blocks. */
#ifndef KR_FEED_H
#define KR_FEED_H

#include "base/dist/halo.h"
#include "base/dist/index_kernels.h"
#include "base/dist/merge_kernels.h"
#include "base/formats/draft.h"

struct feed {
    int64_t given;      /* how many values */
    int64_t unused;     /* the room after them in the caller's array */
    struct halo *route; /* to the owners of other ranks' rows; NULL if no rank has such values */
    int64_t *sent;      /* the position of each value that takes it */
    struct sum_map map; /* from the values given and those received to the rank's entries */
    int64_t entries;
    struct foreign ghost_entries;
};

/* Whether the values given on this rank are its entries as they stand. */
bool feed_is_direct(const struct feed *feed);

/* Where the values of a matrix's two blocks are written. */
struct drafts {
    struct draft own, ghost;
};

/* Those of one array, with the own block's entries first. */
struct drafts drafts_in(scalar *values, kr_type type, int64_t own_entries);

/* Sends values along the route, and fills the drafts if they have room. Notes the first entry that
 * is not finite in the slot `first_bad`, unless that is NULL. Collective, without a vote. */
void feed_values(const struct feed *feed, struct device *device, kr_type type, const scalar *given,
                 struct drafts drafts, int64_t *first_bad);

void feed_release(struct device *device, struct feed *feed);
int64_t feed_bytes(const struct feed *feed);

#endif
