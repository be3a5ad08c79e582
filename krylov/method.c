/* The table of methods, their workspace, and the loop that steps them. */
#include "krylov/method.h"

#include "base/context.h"

#include <stdlib.h>

const struct method *method_at(int index)
{
    static const struct method *const all[] = {&cg_method, &bicgstab_method, &gmres_method};
    return index < (int)(sizeof all / sizeof *all) ? all[index] : NULL;
}

const char *method_name(const kr_context *context, int index)
{
    (void)context;
    return method_at(index) ? method_at(index)->name : NULL;
}

/* ---- Workspace ---- */

struct allocation {
    void *memory;
    struct allocation *next;
};

static void *allocate(struct krylov *krylov, int64_t count, size_t size)
{
    struct allocation *allocation = host_allocate(krylov->device->context, 1, sizeof *allocation);
    if (!allocation)
        return NULL;
    *allocation =
        (struct allocation){device_allocate(krylov->device, count, size), krylov->allocations};
    krylov->allocations = allocation;
    return allocation->memory;
}

void *krylov_scalars(struct krylov *krylov, int64_t count, size_t size)
{
    void *memory = allocate(krylov, count, size);
    device_set_bytes(krylov->device, memory, 0, count, size);
    return memory;
}

int64_t krylov_pitch(const struct krylov *krylov)
{
    return pitch_for(krylov->rows);
}

scalar *krylov_vectors(struct krylov *krylov, int64_t count)
{
    return allocate(krylov, count * krylov_pitch(krylov), kr_type_size(krylov->type));
}

void krylov_zero(const struct krylov *krylov, scalar *vector)
{
    device_set_bytes(krylov->device, vector, 0, krylov->rows, kr_type_size(krylov->type));
}

const scalar *krylov_diagonal(const struct krylov *krylov)
{
    return krylov->M ? krylov->M->diagonal : NULL;
}

bool krylov_needs_apply(const struct krylov *krylov)
{
    return krylov->M && !krylov->M->diagonal;
}

struct krylov *krylov_create(const struct method *method, const void *settings,
                             struct linear_operator *A, struct linear_operator *M)
{
    kr_context *context = A->device->context;
    struct krylov *krylov = host_allocate(context, 1, method->size);
    if (!krylov)
        return NULL;
    *krylov = (struct krylov){method, A->device, A->type, A->rows, .A = A, .M = M};
    krylov->x = krylov_vectors(krylov, 1);
    krylov->r = krylov_vectors(krylov, 1);
    krylov->progress = krylov_scalars(krylov, 1, sizeof *krylov->progress);
    method->prepare(krylov, settings);
    if (!failed(context))
        return krylov;
    krylov_destroy(krylov);
    return NULL;
}

void krylov_set_operators(struct krylov *krylov, struct linear_operator *A,
                          struct linear_operator *M)
{
    if (krylov->graph && (A != krylov->A || M != krylov->M)) {
        krylov->device->backend->forget(krylov->device, krylov->graph);
        krylov->graph = NULL;
    }
    krylov->A = A;
    krylov->M = M;
}

void krylov_destroy(struct krylov *krylov)
{
    if (!krylov)
        return;
    krylov_set_operators(krylov, NULL, NULL);
    while (krylov->allocations) {
        struct allocation *allocation = krylov->allocations;
        krylov->allocations = allocation->next;
        device_release(krylov->device, allocation->memory);
        free(allocation);
    }
    free(krylov);
}

/* ---- The loop ---- */

/* Enough steps to hide the cost of launching a batch, and few to waste once the method stops. */
static void enqueue_batch(void *argument)
{
    enum { SMALL_ROWS = 500000, SMALL_BATCH = 4 };
    struct krylov *krylov = argument;
    for (int step = 0; step < (krylov->rows < SMALL_ROWS ? SMALL_BATCH : 1); step++)
        krylov->method->step(krylov);
}

/* Replays a recorded batch of steps. The host reads the state after one batch while the next runs,
 * so the device never waits for it. */
static struct progress iterate_from_graph(struct krylov *krylov)
{
    struct device *device = krylov->device;
    struct progress *polled = device->mailbox;
    _Static_assert(2 * sizeof *polled <= MAILBOX_BYTES, "the mailbox holds two states");
    if (!krylov->graph)
        krylov->graph = device->backend->record(device, enqueue_batch, krylov);
    for (int batch = 0; !failed(device->context); batch++) {
        int current = batch % 2;
        device->backend->replay(device, krylov->graph);
        device_copy(device, &polled[current], krylov->progress, 1, sizeof *polled);
        device_mark(device, MARK_EVEN_BATCH + current);
        if (batch == 0)
            continue;
        device_wait(device, MARK_EVEN_BATCH + !current);
        if (polled[!current].stop != RUNNING)
            return polled[!current];
    }
    return (struct progress){0};
}

/* Every rank has the same sums, and so stops at the same step. A rank that has failed goes on to
 * the next sum, which tells the others. */
static struct progress iterate_step_by_step(struct krylov *krylov)
{
    kr_context *context = krylov->device->context;
    struct progress state = {0};
    while (state.stop == RUNNING && !failure_is_shared(context)) {
        krylov->method->step(krylov);
        device_download(krylov->device, &state, krylov->progress, 1, sizeof state);
    }
    return state;
}

struct progress krylov_iterate(struct krylov *krylov, struct progress from)
{
    struct device *device = krylov->device;
    device_upload(device, krylov->progress, &from, 1, sizeof from);
    if (!all_well(device->context))
        return from;
    const int *outer_skip = device->skip;
    device->skip = &krylov->progress->stop;
    bool can_record = is_queued(device) && device->context->ranks == 1;
    struct progress state = can_record ? iterate_from_graph(krylov) : iterate_step_by_step(krylov);
    device->skip = outer_skip;
    if (krylov->method->finish)
        krylov->method->finish(krylov);
    return state;
}
