#include "base/dist/halo.h"

#include "base/types.h"
#include "base/vector_kernels.h"

#include <stdlib.h>

/* Groups the ghosts by owner, and returns each one's index on its owner. */
static int32_t *find_owners(struct halo *halo, const kr_layout *layout, int64_t ghosts)
{
    kr_context *context = layout->context;
    int64_t *global = host_allocate(context, (size_t)ghosts, sizeof *global);
    int32_t *local = host_allocate(context, (size_t)ghosts, sizeof *local);
    halo->owners = neighbours_create(context, (int)smaller(ghosts, context->ranks));
    device_download(halo->device, global, halo->ghost_index, ghosts, sizeof *global);
    for (int64_t i = 0; i < ghosts && !failed(context); i++) {
        int owner = layout_owner(layout, global[i]);
        neighbours_append(&halo->owners, owner, 1);
        local[i] = (int32_t)(global[i] - layout->first_of_rank[owner]);
    }
    free(global);
    return local;
}

static void plan(struct halo *halo, const kr_layout *layout, int64_t ghosts)
{
    kr_context *context = layout->context;
    struct device *device = halo->device;
    int32_t *wanted = find_owners(halo, layout, ghosts);
    halo->readers = neighbours_discover(context, &halo->owners);
    int64_t shared = neighbours_total(&halo->readers);
    int32_t *shared_index = host_allocate(context, (size_t)shared, sizeof *shared_index);
    neighbours_exchange(context, KR_INT32, &halo->owners, wanted, &halo->readers, shared_index);
    halo->shared_index = device_from_host(device, shared_index, shared, sizeof *shared_index);
    free(shared_index);
    free(wanted);

    size_t size = kr_type_size(halo->type);
    halo->shared_buffer = staging_allocate(device, shared, size);
    halo->ghost_buffer = staging_allocate(device, ghosts, size);
    halo->ghosts = is_queued(device) ? device_allocate(device, ghosts, size) : halo->ghost_buffer;
    halo->requests = host_allocate(
        context, (size_t)halo->owners.count + (size_t)halo->readers.count, sizeof(MPI_Request));
}

struct halo *halo_create(kr_layout *layout, struct device *device, kr_type type,
                         int64_t *ghost_index, int64_t ghosts)
{
    kr_context *context = layout->context;
    struct halo *halo = host_allocate(context, 1, sizeof *halo);
    if (!all_well(context) || !halo) {
        device_release(device, ghost_index);
        free(halo);
        return NULL;
    }
    *halo = (struct halo){.device = device, .type = type, .ghost_index = ghost_index};
    plan(halo, layout, ghosts);
    if (all_well(context))
        return halo;
    halo_destroy(halo);
    return NULL;
}

void halo_destroy(struct halo *halo)
{
    if (!halo)
        return;
    struct device *device = halo->device;
    if (is_queued(device))
        device_release(device, halo->ghosts);
    staging_release(device, halo->ghost_buffer);
    staging_release(device, halo->shared_buffer);
    device_release(device, halo->shared_index);
    device_release(device, halo->ghost_index);
    neighbours_destroy(&halo->readers);
    neighbours_destroy(&halo->owners);
    free(halo->requests);
    free(halo);
}

int64_t halo_bytes(const struct halo *halo)
{
    if (!halo)
        return 0;
    size_t size = kr_type_size(halo->type);
    size_t ghost_size = sizeof(int64_t) + (is_queued(halo->device) ? 2 : 1) * size;
    return neighbours_total(&halo->owners) * (int64_t)ghost_size +
           neighbours_total(&halo->readers) * (int64_t)(sizeof(int32_t) + size);
}

static void post(struct halo *halo, bool reverse)
{
    kr_context *context = halo->device->context;
    if (reverse)
        neighbours_post(context, halo->type, &halo->owners, halo->ghost_buffer, &halo->readers,
                        halo->shared_buffer, halo->requests);
    else
        neighbours_post(context, halo->type, &halo->readers, halo->shared_buffer, &halo->owners,
                        halo->ghost_buffer, halo->requests);
}

/* On the host the outgoing buffer is ready now. On a GPU it is ready at the mark, for which the
 * host waits only once the overlapping work is in the queue. */
static void start_messages(struct halo *halo, bool reverse)
{
    if (is_queued(halo->device))
        device_mark(halo->device, MARK_HALO);
    else
        post(halo, reverse);
}

static void finish_messages(struct halo *halo, bool reverse)
{
    if (is_queued(halo->device)) {
        device_wait(halo->device, MARK_HALO);
        post(halo, reverse);
    }
    neighbours_wait(halo->device->context, &halo->owners, &halo->readers, halo->requests);
}

void halo_begin(struct halo *halo, const scalar *x)
{
    run(gather, halo->device, halo->type, over(neighbours_total(&halo->readers)),
        halo->shared_index, x, halo->shared_buffer);
    start_messages(halo, false);
}

void halo_end(struct halo *halo)
{
    finish_messages(halo, false);
    device_copy(halo->device, halo->ghosts, halo->ghost_buffer, neighbours_total(&halo->owners),
                kr_type_size(halo->type));
}

void halo_reverse_begin(struct halo *halo)
{
    device_copy(halo->device, halo->ghost_buffer, halo->ghosts, neighbours_total(&halo->owners),
                kr_type_size(halo->type));
    start_messages(halo, true);
}

void halo_reverse_end(struct halo *halo, scalar *z)
{
    finish_messages(halo, true);
    const int64_t *start = halo->readers.start;
    for (int i = 0; i < halo->readers.count; i++)
        run(scatter_add, halo->device, halo->type, over(start[i + 1] - start[i]),
            .index = halo->shared_index + start[i],
            .x = offset_by(halo->shared_buffer, halo->type, start[i]), .z = z);
}
