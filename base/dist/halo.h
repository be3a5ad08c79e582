/* The halo exchange: ghosts are copies of the vector entries that other ranks own. */
#ifndef KR_HALO_H
#define KR_HALO_H

#include "base/dist/layout.h"
#include "base/dist/neighbours.h"

struct halo {
    struct device *device;
    kr_type type;
    struct neighbours owners;             /* of this rank's ghosts */
    struct neighbours readers;            /* that have ghosts of this rank's entries */
    int64_t *ghost_index;                 /* global and rising, on the device */
    int32_t *shared_index;                /* the entries that the readers want, on the device */
    scalar *ghosts;                       /* on the device */
    scalar *ghost_buffer, *shared_buffer; /* in staging memory */
    MPI_Request *requests;
};

/* Takes over `ghost_index`. Collective; NULL on all ranks after any failure. */
struct halo *halo_create(kr_layout *layout, struct device *device, kr_type type,
                         int64_t *ghost_index, int64_t ghosts);
void halo_destroy(struct halo *halo);
int64_t halo_bytes(const struct halo *halo);

/* Updates halo->ghosts from x. Work enqueued between the two calls overlaps the messages. */
void halo_begin(struct halo *halo, const scalar *x);
void halo_end(struct halo *halo);

/* The reverse: adds halo->ghosts to their owners' entries of z, in the order of the ranks. */
void halo_reverse_begin(struct halo *halo);
void halo_reverse_end(struct halo *halo, scalar *z);

#endif
