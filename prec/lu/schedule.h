/* The order of a factorization's dense work, as batches of independent tiles. Both back ends follow
 * it, and differ only in the size of a tile.
 *
 * The supernodes at one depth of the tree go together, a strip of each at a step. A step's first
 * batch updates the rest of those supernodes. After their last step they update their ancestors, in
 * batches of supernodes that have no row in common but the border's, so the order of every sum is
 * fixed. */
#ifndef KR_LU_SCHEDULE_H
#define KR_LU_SCHEDULE_H

#include "prec/lu/supernodes.h"
#include "prec/lu/update_kernels.h"

struct stretch {
    int64_t first, count;
    int64_t work; /* as in struct launch */
};

/* An update is ADJACENT if its rows are that in the target too, and otherwise SCATTERED. */
enum reach { ADJACENT, SCATTERED, REACHES };

struct batch {
    struct stretch tiles[REACHES];
    struct stretch large; /* updates that are not cut into tiles */
};

/* The tiles name their strips, and the strips their tiles, from the first of the step. */
struct step {
    struct stretch strips, tiles, batches;
    int widest;
    bool gathers_border; /* the copies of its panel, before anything else */
    int64_t partial_sums;
};

struct large_update {
    struct update update;
    enum reach reach;
};

struct lu_schedule {
    /* On the host. */
    int64_t steps;
    struct step *step;
    struct batch *batch;
    struct large_update *large;
    struct border border;
    int64_t most_partial_sums;          /* of one step */
    int64_t workspace, most_large_rows; /* that the scattered updates need */

    /* On the device. */
    struct strip *strip;
    struct update *update;
    struct tile *strip_tile, *update_tile[REACHES];
};

/* Local. Not to be followed after a failure. */
struct lu_schedule schedule_create(struct device *device, const struct supernodes *s);
void schedule_release(struct device *device, struct lu_schedule *schedule);

/* A launch of a stretch's items. */
struct launch over_stretch(struct stretch stretch);

#endif
