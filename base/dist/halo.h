/* The halo exchange: ghosts are copies of the vector entries that other ranks own. */
#ifndef KR_HALO_H
#define KR_HALO_H

#include "base/dist/layout.h"
#include "base/dist/neighbours.h"

struct halo {
    struct device *device;
    kr_type type;
    struct neighbours owners;  /* of this rank's ghosts */
    struct neighbours readers; /* that have ghosts of this rank's entries */
    int64_t *ghost_index;      /* global and rising, on the device */
    int32_t *shared_index;     /* the entries that the readers want, on the device */
    scalar *ghosts;            /* on the device; the columns of one ghost are adjacent */

    scalar *ghost_buffer, *shared_buffer; /* what MPI reads and writes */
    bool staged;                          /* these are host memory, and the device is a GPU */
    int64_t room;                         /* the bytes that each ghost has in them */
    int64_t columns;                      /* of the exchange under way */
    MPI_Request *requests;
};

/* Takes over `ghost_index`. Collective; NULL on all ranks after any failure. */
struct halo *halo_create(kr_layout *layout, struct device *device, kr_type type,
                         int64_t *ghost_index, int64_t ghosts);

void halo_destroy(struct halo *halo);
int64_t halo_bytes(const struct halo *halo);

/* What kr_matrix_info.messages says of a halo, which may be NULL. */
const char *halo_message_path(const struct halo *halo);

/* Makes room for `columns` vectors, which may move halo->ghosts; one vector always has room.
 * Collective, with a vote if it has to grow. After false, on all ranks, exchange nothing. */
bool halo_reserve(struct halo *halo, int64_t columns);

/* halo->ghosts as `columns` vectors. */
struct dense halo_ghost_vectors(const struct halo *halo, int64_t columns);

/* Updates halo->ghosts from x, which may hold integers, with one message for each neighbour. Work
 * enqueued between begin and end overlaps the messages. */
void halo_begin(struct halo *halo, const scalar *x);
void halo_begin_columns(struct halo *halo, struct dense x, int64_t columns);
void halo_end(struct halo *halo);

/* The reverse: adds halo->ghosts to their owners' entries of z, in the order of the ranks. */
void halo_reverse_begin(struct halo *halo);
void halo_reverse_begin_columns(struct halo *halo, int64_t columns);
void halo_reverse_end(struct halo *halo, scalar *z);
void halo_reverse_end_columns(struct halo *halo, struct dense z);

/* Ends the reverse without adding. Kernels can read what has arrived until the next exchange. */
const scalar *halo_receive(struct halo *halo);

/* The scalar type whose kernels can copy values of `type`, which may be integers. */
static inline kr_type type_to_copy(kr_type type)
{
    if (type == KR_INT32)
        return KR_FLOAT;
    return type == KR_INT64 ? KR_DOUBLE : type;
}

#endif
