#include "base/dist/exchange.h"

#include "base/dist/halo.h"
#include "base/dist/halo_kernels.h"
#include "base/types.h"

#include <stdlib.h>

/* The tables for one device, made when values first lie there. */
struct plan {
    struct halo *halo;
    int32_t *local;
    uint64_t *sorted_local; /* for adding: the same in rising order, and where each one was */
    int64_t *position;
};

struct kr_halo {
    kr_layout *layout;
    int64_t count;
    struct device *home; /* where the list lay; its plan is the source of any other */
    struct plan plans[BACKEND_COUNT];
};

/* ---- Plans ---- */

/* The GPU if any rank has its array there. Collective; NULL on all ranks after a failure. */
static struct device *device_for(kr_context *context, int64_t on_gpu)
{
    reduce_integers(context, &on_gpu, 1, MPI_MAX);
    struct device *device = context_device(context, on_gpu ? BACKEND_CUDA : BACKEND_CPU);
    return all_well(context) ? device : NULL;
}

static void plan_release(struct device *device, struct plan *plan)
{
    halo_destroy(plan->halo);
    device_release(device, plan->local);
    device_release(device, plan->sorted_local);
    device_release(device, plan->position);
    *plan = (struct plan){0};
}

static void *copy_to(struct device *device, kr_type type, const void *from, int64_t count)
{
    void *copy = device_allocate(device, count, kr_type_size(type));
    array_copy(device->context, kr_view_as(type, from, count, 1, 1, count),
               kr_view_as(type, copy, count, 1, 1, count));
    return copy;
}

/* Collective; NULL on all ranks after a failure. */
static struct plan *plan_on(kr_halo *halo, enum backend_id id)
{
    kr_context *context = halo->layout->context;
    struct plan *plan = &halo->plans[id];
    if (plan->halo)
        return plan;
    struct device *device = context_device(context, id);
    if (!all_well(context))
        return NULL;
    const struct plan *source = &halo->plans[halo->home->id];
    int64_t ghosts = neighbours_total(&source->halo->owners);
    plan->local = copy_to(device, KR_INT32, source->local, halo->count);
    plan->halo = halo_create(halo->layout, device, KR_DOUBLE,
                             copy_to(device, KR_INT64, source->halo->ghost_index, ghosts), ghosts);
    if (plan->halo)
        return plan;
    plan_release(device, plan);
    return NULL;
}

static void sort_list(struct plan *plan, int64_t count, int64_t own)
{
    struct device *device = plan->halo->device;
    int64_t limit = own + neighbours_total(&plan->halo->owners);
    uint64_t *local = device_allocate(device, count, sizeof *local);
    int64_t *position = device_allocate(device, count, sizeof *position);
    run_index(fill_sequence, device, over(count), 0, position);
    run_index(key_by_index, device, over(count), {{plan->local, false, 0}, count}, limit, position,
              local);
    device_sort(device, local, position, count, bits_below(limit));
    if (failed(device->context)) {
        device_release(device, position);
        device_release(device, local);
    } else {
        plan->sorted_local = local;
        plan->position = position;
    }
}

kr_halo *exchange_create(kr_layout *layout, kr_array index, int base, const char *name)
{
    kr_context *context = layout->context;
    kr_halo *halo = host_allocate(context, 1, sizeof *halo);
    struct device *device =
        device_for(context, !failed(context) && array_is_on_gpu(context, index));
    if (!device || !halo) {
        free(halo);
        return NULL;
    }
    *halo = (kr_halo){.layout = layout_retain(layout), .count = index.rows, .home = device};
    struct plan *plan = &halo->plans[device->id];
    struct index_list list = index_list_open(layout, device, index, base);
    struct ghosts ghosts;
    plan->local = number_indices(&list, name, &ghosts);
    index_list_close(&list);
    plan->halo = halo_create(layout, device, KR_DOUBLE, ghosts.index, ghosts.count);
    if (plan->halo)
        return halo;
    kr_halo_destroy(halo);
    return NULL;
}

/* ---- Exchanges ---- */

static void update(const kr_halo *halo, const struct plan *plan, struct dense owned,
                   struct dense listed, int64_t columns)
{
    struct halo *inner = plan->halo;
    halo_begin_columns(inner, owned, columns);
    halo_end(inner);
    run(pick_rows, inner->device, type_to_copy(inner->type), over(halo->count), plan->local,
        halo->layout->local_size, columns, owned, halo_ghost_vectors(inner, columns), listed);
}

static void add(const kr_halo *halo, struct plan *plan, struct dense owned, struct dense listed,
                int64_t columns)
{
    struct halo *inner = plan->halo;
    int64_t own = halo->layout->local_size;
    if (!plan->position)
        sort_list(plan, halo->count, own);
    /* A rank that has failed would send rubbish for the others to add. */
    if (!all_well(inner->device->context))
        return;
    run(sum_listed_rows, inner->device, inner->type, over(halo->count), plan->sorted_local,
        plan->position, halo->count, own, columns, owned, halo_ghost_vectors(inner, columns),
        listed);
    halo_reverse_begin_columns(inner, columns);
    halo_reverse_end_columns(inner, owned);
}

/* Checks the arrays and chooses the back end for all ranks, with one reduction if all is well. */
static enum backend_id agree_on_arrays(const kr_halo *halo, kr_array owned, kr_array listed,
                                       bool adds)
{
    kr_context *context = halo->layout->context;
    check_vectors(context, owned, "owned", owned.type, halo->layout->local_size, owned.columns,
                  "the layout's local size");
    check_vectors(context, listed, "listed", owned.type, halo->count, owned.columns,
                  "the length of the halo's list");
    if (adds && !is_scalar_type(owned.type))
        set_error(context, KR_ERROR_ARGUMENT, "only real or complex values can be added");
    if (!failed(context) && arrays_overlap(owned, listed))
        set_error(context, KR_ERROR_ARGUMENT, "owned and listed overlap");
    bool on_gpu =
        !failed(context) && (array_is_on_gpu(context, owned) || array_is_on_gpu(context, listed));
    int64_t shape = failed(context) ? -1 : owned.columns * (KR_INT64 + 1) + owned.type;
    enum { HIGHEST, NOT_LOWEST, ON_GPU, VOTES };
    int64_t votes[VOTES] = {shape, ~shape, on_gpu};
    reduce_integers(context, votes, VOTES, MPI_MAX);
    if (votes[HIGHEST] != ~votes[NOT_LOWEST] && all_well(context))
        set_error(context, KR_ERROR_ARGUMENT,
                  "the type or the number of columns differs between ranks");
    return votes[ON_GPU] ? BACKEND_CUDA : BACKEND_CPU;
}

void exchange_values(kr_halo *halo, kr_array owned, kr_array listed, bool adds)
{
    enum backend_id id = agree_on_arrays(halo, owned, listed, adds);
    struct plan *plan = failed(halo->layout->context) ? NULL : plan_on(halo, id);
    if (!plan)
        return;
    plan->halo->type = owned.type;
    if (!halo_reserve(plan->halo, owned.columns))
        return;
    struct staged owned_here = stage(plan->halo->device, owned, adds ? READ | WRITE : READ);
    struct staged listed_here = stage(plan->halo->device, listed, adds ? READ : WRITE);
    if (adds)
        add(halo, plan, owned_here.vectors, listed_here.vectors, owned.columns);
    else
        update(halo, plan, owned_here.vectors, listed_here.vectors, owned.columns);
    unstage(&listed_here);
    unstage(&owned_here);
}

/* ---- The public calls ---- */

kr_status kr_halo_create(kr_layout *layout, kr_array index, const char *options, kr_halo **halo)
{
    if (halo)
        *halo = NULL;
    if (!layout)
        return KR_ERROR_ARGUMENT;
    kr_context *context = layout->context;
    begin_call(context);
    require_argument(context, halo, "halo");
    int base = read_index_base(context, options);
    check_indices(context, index, "index");
    kr_halo *created = exchange_create(layout, index, base, "index");
    if (halo)
        *halo = created;
    return end_local_call(context);
}

kr_status kr_halo_update(kr_halo *halo, kr_array owned, kr_array listed)
{
    if (!halo)
        return KR_ERROR_ARGUMENT;
    begin_call(halo->layout->context);
    exchange_values(halo, owned, listed, false);
    return end_call(halo->layout->context);
}

kr_status kr_halo_add(kr_halo *halo, kr_array listed, kr_array owned)
{
    if (!halo)
        return KR_ERROR_ARGUMENT;
    begin_call(halo->layout->context);
    exchange_values(halo, owned, listed, true);
    return end_call(halo->layout->context);
}

void kr_halo_destroy(kr_halo *halo)
{
    if (!halo)
        return;
    for (int id = 0; id < BACKEND_COUNT; id++)
        plan_release(halo->layout->context->devices[id], &halo->plans[id]);
    kr_layout_destroy(halo->layout);
    free(halo);
}
