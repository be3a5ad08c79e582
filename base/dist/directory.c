#include "base/dist/directory.h"

#include "base/dist/indices.h"
#include "base/dist/neighbours.h"

#include <inttypes.h>
#include <stdlib.h>

struct directory {
    struct lookup residents; /* the indices whose home is this rank, on the host */
    struct lookup own_rows[BACKEND_COUNT];
};

static struct device *host_of(const kr_layout *layout)
{
    return layout->context->devices[BACKEND_CPU];
}

/* ---- Tables ---- */

/* Takes over the keys, which are below `limit`, and their values. */
static struct lookup lookup_create(struct device *device, int64_t *key, int64_t *value,
                                   int64_t count, int64_t limit)
{
    struct lookup lookup = {.count = count, .key = key, .value = value};
    if (count == 0)
        return lookup;
    device_sort(device, (uint64_t *)key, value, count, bits_below(limit));
    lookup.lowest = device_read_int64(device, key, 0);
    lookup.highest = device_read_int64(device, key, count - 1);
    while (bucket_of(&lookup, lookup.highest) >= count)
        lookup.shift++;
    int64_t starts = bucket_of(&lookup, lookup.highest) + 2;
    lookup.bucket_start = device_allocate(device, starts, sizeof *lookup.bucket_start);
    run_index(start_buckets, device, over(starts), lookup);
    return lookup;
}

static void lookup_release(struct device *device, struct lookup *lookup)
{
    device_release(device, lookup->key);
    device_release(device, lookup->value);
    device_release(device, lookup->bucket_start);
    *lookup = (struct lookup){0};
}

struct lookup directory_own_rows(kr_layout *layout, struct device *device)
{
    struct lookup *own = &layout->directory->own_rows[device->id];
    if (own->key)
        return *own;
    int64_t count = layout->local_size;
    int64_t *inner = device_allocate(device, count, sizeof *inner);
    run_index(fill_sequence, device, over(count), layout->first, inner);
    *own = lookup_create(device, device_from_host(device, layout->index, count, sizeof(int64_t)),
                         inner, count, layout->index_limit);
    if (failed(layout->context))
        lookup_release(device, own);
    return *own;
}

/* ---- Sending indices home ---- */

/* Runs of adjacent indices share a home, so that a compact partition talks to few ranks. */
static int home_of(const kr_layout *layout, int64_t index)
{
    enum { RUNS_PER_RANK = 16 };
    int ranks = layout->context->ranks;
    int64_t run = larger(1, layout->global_size / ranks / RUNS_PER_RANK);
    return (int)(scramble((uint64_t)(index / run)) % (uint64_t)ranks);
}

struct trip {
    struct neighbours homes, senders;
    int64_t *order;   /* the position in the list of each index sent */
    int64_t *sent;    /* in that order */
    int64_t *arrived; /* from the senders */
    int64_t arrivals;
};

static struct trip send_home(const kr_layout *layout, const int64_t *index, int64_t count)
{
    kr_context *context = layout->context;
    struct device *host = host_of(layout);
    struct trip trip = {.homes = neighbours_create(context, (int)smaller(count, context->ranks)),
                        .order = device_allocate(host, count, sizeof *trip.order),
                        .sent = device_allocate(host, count, sizeof *trip.sent)};
    int64_t *home = trip.sent;
    for (int64_t i = 0, end = failed(context) ? 0 : count; i < end; i++)
        home[i] = home_of(layout, index[i]);
    run_index(fill_sequence, host, over(count), 0, trip.order);
    device_sort(host, (uint64_t *)home, trip.order, count, bits_below(context->ranks));
    for (int64_t i = 0, end = failed(context) ? 0 : count; i < end; i++) {
        neighbours_append(&trip.homes, (int)home[i], 1);
        trip.sent[i] = index[trip.order[i]];
    }
    trip.senders = neighbours_discover(context, &trip.homes);
    trip.arrivals = neighbours_total(&trip.senders);
    trip.arrived = device_allocate(host, trip.arrivals, sizeof *trip.arrived);
    neighbours_exchange(context, KR_INT64, &trip.homes, trip.sent, &trip.senders, trip.arrived);
    return trip;
}

static void trip_release(struct device *host, struct trip *trip)
{
    device_release(host, trip->arrived);
    device_release(host, trip->sent);
    device_release(host, trip->order);
    neighbours_destroy(&trip->senders);
    neighbours_destroy(&trip->homes);
}

void directory_ask(const kr_layout *layout, int64_t *index, int64_t count)
{
    kr_context *context = layout->context;
    struct trip trip = send_home(layout, index, count);
    for (int64_t i = 0, end = failed(context) ? 0 : trip.arrivals; i < end; i++)
        trip.arrived[i] = look_up(&layout->directory->residents, trip.arrived[i]);
    neighbours_exchange(context, KR_INT64, &trip.senders, trip.arrived, &trip.homes, trip.sent);
    for (int64_t i = 0, end = failed(context) ? 0 : count; i < end; i++)
        index[trip.order[i]] = trip.sent[i];
    trip_release(host_of(layout), &trip);
}

/* ---- Making a listed layout ---- */

static void register_rows(kr_layout *layout)
{
    kr_context *context = layout->context;
    struct device *host = host_of(layout);
    struct trip trip = send_home(layout, layout->index, layout->local_size);
    int64_t *inner = device_allocate(host, trip.arrivals, sizeof *inner);
    for (int64_t i = 0, end = failed(context) ? 0 : layout->local_size; i < end; i++)
        trip.sent[i] = layout->first + trip.order[i];
    neighbours_exchange(context, KR_INT64, &trip.homes, trip.sent, &trip.senders, inner);
    layout->directory->residents =
        lookup_create(host, trip.arrived, inner, trip.arrivals, layout->index_limit);
    trip.arrived = NULL;
    trip_release(host, &trip);
}

static void refuse_repeats(const kr_layout *layout, int base)
{
    const struct lookup *residents = &layout->directory->residents;
    for (int64_t i = 1; i < residents->count && !failed(layout->context); i++)
        if (residents->key[i] == residents->key[i - 1])
            set_error(layout->context, KR_ERROR_ARGUMENT,
                      "the index %" PRId64 " is listed by rank %d and again by rank %d; each index "
                      "has one owner, so leave ghosts out",
                      residents->key[i] + base, layout_owner(layout, residents->value[i - 1]),
                      layout_owner(layout, residents->value[i]));
}

/* Copies the indices, and finds their limit and their fingerprint over all ranks. */
static void read_indices(kr_layout *layout, kr_array array, int base)
{
    kr_context *context = layout->context;
    struct staged staged = stage(host_of(layout), array, READ);
    struct indices given = staged_indices(staged, base);
    uint64_t fingerprint = 0;
    for (int64_t i = 0, end = failed(context) ? 0 : layout->local_size; i < end; i++) {
        int64_t index = layout->index[i] = index_at(given, i);
        if (index < 0 || index >= MOST_GLOBAL_SIZE) {
            set_error(context, KR_ERROR_ARGUMENT,
                      "index[%" PRId64 "] is %" PRId64
                      "; with index_base=%d an index must be at least %d, and below 2^62",
                      i, given_index(host_of(layout), given, i), base, base);
            break;
        }
        layout->index_limit = larger(layout->index_limit, index + 1);
        fingerprint ^= scramble(scramble((uint64_t)(layout->first + i) + 1) + (uint64_t)index);
    }
    unstage(&staged);
    layout->fingerprint = (int64_t)fingerprint;
    reduce_integers(context, &layout->index_limit, 1, MPI_MAX);
    reduce_integers(context, &layout->fingerprint, 1, MPI_BXOR);
}

kr_layout *layout_listed(kr_context *context, kr_array array, int base)
{
    kr_layout *layout = layout_contiguous(context, array.rows);
    if (!layout)
        return NULL;
    layout->index_limit = 0;
    layout->index = host_allocate(context, (size_t)array.rows, sizeof *layout->index);
    layout->directory = host_allocate(context, 1, sizeof *layout->directory);
    read_indices(layout, array, base);
    if (all_well(context)) {
        register_rows(layout);
        refuse_repeats(layout, base);
    }
    if (all_well(context))
        return layout;
    kr_layout_destroy(layout);
    return NULL;
}

kr_status kr_layout_from_indices(kr_context *context, kr_array index, const char *options,
                                 kr_layout **layout)
{
    if (layout)
        *layout = NULL;
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_call(context);
    require_argument(context, layout, "layout");
    int base = read_index_base(context, options);
    check_indices(context, index, "index");
    kr_layout *created = layout_listed(context, index, base);
    if (layout)
        *layout = created;
    return end_local_call(context);
}

void directory_destroy(kr_layout *layout)
{
    if (!layout->directory)
        return;
    lookup_release(host_of(layout), &layout->directory->residents);
    for (int id = 0; id < BACKEND_COUNT; id++)
        lookup_release(layout->context->devices[id], &layout->directory->own_rows[id]);
    free(layout->directory);
}
