/* Rows that travel between ranks: their pattern once, and their values often. */
#ifndef KR_SHIPMENT_H
#define KR_SHIPMENT_H

#include "base/dist/matrix.h"

struct shipment {
    struct device *device;
    struct neighbours targets, sources; /* an element is an entry */
    struct entry_map packing, unpacking;
    struct local_rows received; /* no values; its ghosts include those of the rows sent from */
};

/* `ghost_row` lists rows of other ranks: global and rising, on the device. Both calls are
 * collective, and give NULL on all ranks after a failure. */

/* Receives those rows of A, in that order. */
struct shipment *ship_from_owners(struct local_rows a, kr_layout *rows, const kr_layout *columns,
                                  const int64_t *ghost_row, int64_t ghost_rows);

/* Sends away those rows, which follow the own ones in A, and receives parts of the own rows. No two
 * ranks may send the same position. */
struct shipment *ship_to_owners(struct local_rows a, kr_layout *rows, const kr_layout *columns,
                                const int64_t *ghost_row, int64_t ghost_rows);

/* From the values of A to those of the received rows. Collective. */
void ship_values(const struct shipment *shipment, kr_type type, const scalar *a, scalar *received);

int64_t shipment_bytes(const struct shipment *shipment);
void shipment_destroy(struct shipment *shipment);

#endif
