/* Sparse communication: messages between a rank and the few others that it shares data with. */
#ifndef KR_NEIGHBOURS_H
#define KR_NEIGHBOURS_H

#include "base/context.h"

/* Neighbour i is rank[i], and has the elements of a buffer from start[i] up to start[i + 1]. */
struct neighbours {
    int count;
    int *rank; /* rising */
    int64_t *start;
};

/* Room for `most` neighbours, of which there are none yet. */
struct neighbours neighbours_create(kr_context *context, int most);

/* Gives `elements` more to `rank`, which is the last neighbour or a higher rank. */
void neighbours_append(struct neighbours *neighbours, int rank, int64_t elements);

int64_t neighbours_total(const struct neighbours *neighbours);
void neighbours_destroy(struct neighbours *neighbours);

/* The ranks that have this one among their `targets`, and how much each has for it. Only those
 * ranks exchange messages; the rest is one non-blocking barrier. Collective, with a vote. */
struct neighbours neighbours_discover(kr_context *context, const struct neighbours *targets);

/* Refuses messages that MPI cannot count, if each element is `width` values. */
void neighbours_check_sizes(kr_context *context, const struct neighbours *targets, int64_t width);

/* Posts the receives from `sources` and the sends to `targets`, one request for each. An element is
 * `width` values. It posts after a failure too, so that no rank is left waiting. */
void neighbours_post(kr_context *context, kr_type type, int64_t width,
                     const struct neighbours *targets, const void *outgoing,
                     const struct neighbours *sources, void *incoming, MPI_Request *requests);

void neighbours_wait(kr_context *context, const struct neighbours *targets,
                     const struct neighbours *sources, MPI_Request *requests);

/* Posts and waits, if no rank has failed. Collective, with a vote. */
void neighbours_exchange(kr_context *context, kr_type type, const struct neighbours *targets,
                         const void *outgoing, const struct neighbours *sources, void *incoming);

#endif
