#include "base/algebra/shipment.h"

#include "base/algebra/ghosts.h"
#include "base/algebra/local_rows.h"
#include "base/algebra/shipment_kernels.h"

#include <stdlib.h>

/* The rows at one end of a shipment, and the ranks at the other. */
struct end {
    const struct neighbours *ranks; /* an element is a row */
    struct row_list rows;
};

/* A new array of what arrives. Both arrays are on the device. Collective, with a vote. */
static void *exchange(struct device *device, kr_type type, const struct neighbours *targets,
                      const void *outgoing, const struct neighbours *sources)
{
    kr_context *context = device->context;
    size_t size = kr_type_size(type);
    int64_t arriving = neighbours_total(sources);
    void *incoming = device_allocate(device, arriving, size);
    if (!is_queued(device)) {
        neighbours_exchange(context, type, targets, outgoing, sources, incoming);
        return incoming;
    }
    void *sent = host_allocate(context, (size_t)neighbours_total(targets), size);
    void *received = host_allocate(context, (size_t)arriving, size);
    device_download(device, sent, outgoing, neighbours_total(targets), size);
    neighbours_exchange(context, type, targets, sent, sources, received);
    device_upload(device, incoming, received, arriving, size);
    free(received);
    free(sent);
    return incoming;
}

/* Turns the lengths of an end's rows into a new array of starts, and counts each rank's entries. */
static int64_t *start_rows(struct device *device, struct end end, const int64_t *length,
                           struct neighbours *entries)
{
    kr_context *context = device->context;
    int64_t rows = neighbours_total(end.ranks);
    int64_t *start = device_allocate(device, rows + 1, sizeof *start);
    device_copy(device, start, length, rows, sizeof *start);
    device_scan(device, start, rows);
    int64_t *on_host = host_allocate(context, (size_t)rows + 1, sizeof *on_host);
    device_download(device, on_host, start, rows + 1, sizeof *start);
    *entries = neighbours_create(context, end.ranks->count);
    for (int i = 0; i < end.ranks->count && on_host && !failed(context); i++)
        neighbours_append(entries, end.ranks->rank[i],
                          on_host[end.ranks->start[i + 1]] - on_host[end.ranks->start[i]]);
    neighbours_check_sizes(context, entries, 1);
    free(on_host);
    return start;
}

static struct entry_map map_of(struct device *device, const struct neighbours *entries)
{
    int64_t count = neighbours_total(entries);
    return (struct entry_map){count, device_allocate(device, count, sizeof(int64_t)), NULL};
}

/* Sorts the entries that have arrived with these global columns into `rows` rows. */
static void unpack(struct shipment *shipment, struct end to, const int64_t *start,
                   const int64_t *global, const kr_layout *columns, int64_t rows)
{
    struct device *device = shipment->device;
    struct local_rows *received = &shipment->received;
    shipment->unpacking = map_of(device, &shipment->sources);
    int64_t entries = shipment->unpacking.entries;
    int64_t width = columns->local_size + received->ghosts;
    int shift = bits_below(width);
    uint64_t *key = device_allocate(device, entries, sizeof *key);
    run_index(key_received_rows, device, over_rows(device, neighbours_total(to.ranks), entries),
              to.rows, start, global, columns->first, columns->local_size, received->ghost_index,
              received->ghosts, shift, key, shipment->unpacking.source);
    device_sort(device, key, shipment->unpacking.source, entries, shift + bits_below(rows));
    received->pattern = pattern_create(device, rows, width,
                                       device_allocate(device, rows + 1, sizeof(int64_t)), entries);
    if (received->pattern)
        run_index(fill_received_rows, device, over(larger(rows + 1, entries)), key, entries, shift,
                  received->pattern->rows);
    device_release(device, key);
}

static void ship_pattern(struct shipment *shipment, struct local_rows a, const kr_layout *columns,
                         struct end from, struct end to, int64_t received_rows)
{
    struct device *device = shipment->device;
    int64_t rows = neighbours_total(from.ranks);
    int64_t *length = device_allocate(device, rows, sizeof *length);
    run_index(measure_sent_rows, device, over(rows), a.pattern->rows, from.rows, length);
    int64_t *received_length = exchange(device, KR_INT64, from.ranks, length, to.ranks);
    int64_t *start = start_rows(device, from, length, &shipment->targets);
    int64_t *received_start = start_rows(device, to, received_length, &shipment->sources);
    device_release(device, received_length);
    device_release(device, length);

    shipment->packing = map_of(device, &shipment->targets);
    int64_t *global = device_allocate(device, shipment->packing.entries, sizeof *global);
    run_index(pack_sent_rows, device, over_rows(device, rows, shipment->packing.entries),
              a.pattern->rows, from.rows, start, columns->first, columns->local_size, a.ghost_index,
              global, shipment->packing.source);
    int64_t *received = exchange(device, KR_INT64, &shipment->targets, global, &shipment->sources);
    device_release(device, global);
    device_release(device, start);

    shipment->received =
        unite_ghosts(device, columns, a, received, neighbours_total(&shipment->sources));
    unpack(shipment, to, received_start, received, columns, received_rows);
    device_release(device, received);
    device_release(device, received_start);
}

static struct shipment *ship(struct local_rows a, kr_layout *rows, const kr_layout *columns,
                             const int64_t *ghost_row, int64_t ghost_rows, bool to_owners)
{
    kr_context *context = rows->context;
    struct shipment *shipment = host_allocate(context, 1, sizeof *shipment);
    if (!all_well(context) || !shipment) {
        free(shipment);
        return NULL;
    }
    struct device *device = shipment->device = a.pattern->device;
    struct halo *halo =
        halo_create(rows, device, KR_INT32, copy_ghosts(device, ghost_row, ghost_rows), ghost_rows);
    if (halo) {
        struct end own = {&halo->readers, {.listed = halo->shared_index}};
        struct end ghost = {&halo->owners, {.first = to_owners ? rows->local_size : 0}};
        if (to_owners)
            ship_pattern(shipment, a, columns, ghost, own, rows->local_size);
        else
            ship_pattern(shipment, a, columns, own, ghost, ghost_rows);
    }
    halo_destroy(halo);
    if (all_well(context))
        return shipment;
    shipment_destroy(shipment);
    return NULL;
}

struct shipment *ship_from_owners(struct local_rows a, kr_layout *rows, const kr_layout *columns,
                                  const int64_t *ghost_row, int64_t ghost_rows)
{
    return ship(a, rows, columns, ghost_row, ghost_rows, false);
}

struct shipment *ship_to_owners(struct local_rows a, kr_layout *rows, const kr_layout *columns,
                                const int64_t *ghost_row, int64_t ghost_rows)
{
    return ship(a, rows, columns, ghost_row, ghost_rows, true);
}

void ship_values(const struct shipment *shipment, kr_type type, const scalar *a, scalar *received)
{
    struct device *device = shipment->device;
    scalar *outgoing = map_values(device, type, shipment->packing, a);
    scalar *incoming = exchange(device, type, &shipment->targets, outgoing, &shipment->sources);
    map_values_into(device, type, shipment->unpacking, incoming, received);
    device_release(device, incoming);
    device_release(device, outgoing);
}

int64_t shipment_bytes(const struct shipment *shipment)
{
    if (!shipment)
        return 0;
    int64_t indices =
        shipment->packing.entries + shipment->unpacking.entries + shipment->received.ghosts;
    return indices * (int64_t)sizeof(int64_t) + pattern_bytes(shipment->received.pattern);
}

void shipment_destroy(struct shipment *shipment)
{
    if (!shipment)
        return;
    local_rows_release(shipment->device, &shipment->received);
    entry_map_release(shipment->device, &shipment->unpacking);
    entry_map_release(shipment->device, &shipment->packing);
    neighbours_destroy(&shipment->sources);
    neighbours_destroy(&shipment->targets);
    free(shipment);
}
