#include "base/dist/halo.h"

#include "base/dist/halo_kernels.h"
#include "base/operator.h"
#include "base/types.h"

#include <stdlib.h>

/* ---- Buffers ---- */

/* Open MPI and MPICH have this; with another MPI it is NULL. */
int MPIX_Query_cuda_support(void) __attribute__((weak));

/* Whether the device's data must pass through host memory on its way to MPI. */
static bool needs_staging(const struct device *device)
{
    int choice = device->context->gpu_messages;
    if (!is_queued(device) || choice == MESSAGES_STAGED)
        return is_queued(device);
    if (!MPIX_Query_cuda_support)
        return choice != MESSAGES_DIRECT;
    bool aware = MPIX_Query_cuda_support();
    if (!aware && choice == MESSAGES_DIRECT)
        set_error(device->context, KR_ERROR_OPTION,
                  "gpu_messages=direct: this MPI says that it is not CUDA-aware; turn that on in "
                  "MPI, or use gpu_messages=auto");
    return !aware;
}

static scalar *allocate_buffer(const struct halo *halo, const struct neighbours *neighbours)
{
    return (halo->staged ? staging_allocate : device_allocate_shared)(
        halo->device, neighbours_total(neighbours), (size_t)halo->room);
}

static void release_buffers(const struct halo *halo)
{
    device_release(halo->device, halo->ghosts);
    if (halo->staged) {
        staging_release(halo->device, halo->ghost_buffer);
        staging_release(halo->device, halo->shared_buffer);
    } else {
        device_release(halo->device, halo->shared_buffer);
    }
}

bool halo_reserve(struct halo *halo, int64_t columns)
{
    struct device *device = halo->device;
    struct halo grown = *halo;
    grown.room = columns * (int64_t)kr_type_size(halo->type);
    if (grown.room <= halo->room)
        return true;
    neighbours_check_sizes(device->context, &halo->owners, columns);
    grown.shared_buffer = allocate_buffer(&grown, &halo->readers);
    grown.ghosts = grown.ghost_buffer = allocate_buffer(&grown, &halo->owners);
    if (halo->staged)
        grown.ghosts = device_allocate(device, neighbours_total(&halo->owners), (size_t)grown.room);
    if (!all_well(device->context)) {
        release_buffers(&grown);
        return false;
    }
    release_buffers(halo);
    *halo = grown;
    return true;
}

struct dense halo_ghost_vectors(const struct halo *halo, int64_t columns)
{
    return (struct dense){halo->ghosts, columns, 1};
}

/* ---- The plan ---- */

/* The messages and buffers, with no indices yet. Takes over `owners`. */
static struct halo *connect_to(struct device *device, kr_type type, struct neighbours owners)
{
    kr_context *context = device->context;
    struct halo plan = {
        .device = device,
        .type = type,
        .owners = owners,
        .readers = neighbours_discover(context, &owners),
    };
    plan.staged = needs_staging(device);
    plan.requests = host_allocate(context, (size_t)owners.count + (size_t)plan.readers.count,
                                  sizeof(MPI_Request));
    struct halo *halo = host_allocate(context, 1, sizeof *halo);
    if (halo_reserve(&plan, 1) && halo) {
        *halo = plan;
        return halo;
    }
    neighbours_destroy(&plan.readers);
    neighbours_destroy(&plan.owners);
    free(plan.requests);
    free(halo);
    return NULL;
}

/* Groups the ghosts by owner, and gives each one's index on its owner. */
static struct neighbours find_owners(const kr_layout *layout, struct device *device,
                                     const int64_t *ghost_index, int64_t ghosts, int32_t *local)
{
    kr_context *context = layout->context;
    int64_t *global = host_allocate(context, (size_t)ghosts, sizeof *global);
    struct neighbours owners = neighbours_create(context, (int)smaller(ghosts, context->ranks));
    device_download(device, global, ghost_index, ghosts, sizeof *global);
    for (int64_t i = 0; i < ghosts && !failed(context); i++) {
        int owner = layout_owner(layout, global[i]);
        neighbours_append(&owners, owner, 1);
        local[i] = (int32_t)(global[i] - layout->first_of_rank[owner]);
    }
    free(global);
    return owners;
}

static void tell_owners(struct halo *halo, const int32_t *wanted)
{
    kr_context *context = halo->device->context;
    int64_t shared = neighbours_total(&halo->readers);
    int32_t *index = host_allocate(context, (size_t)shared, sizeof *index);
    neighbours_exchange(context, KR_INT32, &halo->owners, wanted, &halo->readers, index);
    halo->shared_index = device_from_host(halo->device, index, shared, sizeof *index);
    free(index);
}

struct halo *halo_create(kr_layout *layout, struct device *device, kr_type type,
                         int64_t *ghost_index, int64_t ghosts)
{
    int32_t *wanted = host_allocate(layout->context, (size_t)ghosts, sizeof *wanted);
    struct halo *halo =
        connect_to(device, type, find_owners(layout, device, ghost_index, ghosts, wanted));
    if (halo) {
        halo->ghost_index = ghost_index;
        tell_owners(halo, wanted);
    } else {
        device_release(device, ghost_index);
    }
    free(wanted);
    if (all_well(layout->context))
        return halo;
    halo_destroy(halo);
    return NULL;
}

void halo_destroy(struct halo *halo)
{
    if (!halo)
        return;
    release_buffers(halo);
    device_release(halo->device, halo->shared_index);
    device_release(halo->device, halo->ghost_index);
    neighbours_destroy(&halo->readers);
    neighbours_destroy(&halo->owners);
    free(halo->requests);
    free(halo);
}

int64_t halo_bytes(const struct halo *halo)
{
    if (!halo)
        return 0;
    int64_t ghost_size = (halo->staged ? 2 : 1) * halo->room;
    int64_t shared_size = halo->room;
    if (halo->shared_index) {
        ghost_size += (int64_t)sizeof *halo->ghost_index;
        shared_size += (int64_t)sizeof *halo->shared_index;
    }
    return neighbours_total(&halo->owners) * ghost_size +
           neighbours_total(&halo->readers) * shared_size;
}

const char *halo_message_path(const struct halo *halo)
{
    if (!halo)
        return "none";
    if (!is_queued(halo->device))
        return "host";
    return halo->staged ? "staged" : "direct";
}

/* ---- Messages ---- */

static void post(struct halo *halo, bool reverse)
{
    kr_context *context = halo->device->context;
    if (reverse)
        neighbours_post(context, halo->type, halo->columns, &halo->owners, halo->ghost_buffer,
                        &halo->readers, halo->shared_buffer, halo->requests);
    else
        neighbours_post(context, halo->type, halo->columns, &halo->readers, halo->shared_buffer,
                        &halo->owners, halo->ghost_buffer, halo->requests);
}

/* On the host the buffers are ready now. On a GPU they are ready at the mark, for which the host
 * waits only once the overlapping work is in the queue. */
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

static void copy_ghosts(const struct halo *halo, scalar *to, const scalar *from)
{
    device_copy(halo->device, to, from, neighbours_total(&halo->owners) * halo->columns,
                kr_type_size(halo->type));
}

void halo_begin(struct halo *halo, const scalar *x)
{
    halo_begin_columns(halo, one_vector(x), 1);
}

void halo_begin_columns(struct halo *halo, struct dense x, int64_t columns)
{
    halo->columns = columns;
    run(pack_rows, halo->device, type_to_copy(halo->type),
        over(neighbours_total(&halo->readers) * columns), halo->shared_index, columns, x,
        halo->shared_buffer);
    start_messages(halo, false);
}

void halo_end(struct halo *halo)
{
    finish_messages(halo, false);
    copy_ghosts(halo, halo->ghosts, halo->ghost_buffer);
}

void halo_reverse_begin(struct halo *halo)
{
    halo_reverse_begin_columns(halo, 1);
}

void halo_reverse_begin_columns(struct halo *halo, int64_t columns)
{
    halo->columns = columns;
    copy_ghosts(halo, halo->ghost_buffer, halo->ghosts);
    start_messages(halo, true);
}

const scalar *halo_receive(struct halo *halo)
{
    finish_messages(halo, true);
    return halo->shared_buffer;
}

void halo_reverse_end(struct halo *halo, scalar *z)
{
    halo_reverse_end_columns(halo, one_vector(z));
}

void halo_reverse_end_columns(struct halo *halo, struct dense z)
{
    const scalar *received = halo_receive(halo);
    const int64_t *start = halo->readers.start;
    int64_t columns = halo->columns;
    for (int i = 0; i < halo->readers.count; i++)
        run(add_packed_rows, halo->device, halo->type, over((start[i + 1] - start[i]) * columns),
            halo->shared_index + start[i], columns,
            offset_by(received, halo->type, start[i] * columns), z);
}
