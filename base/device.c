#include "base/device.h"

#include <dlfcn.h>
#include <string.h>

struct device *open_device(kr_context *context, enum backend_id id, struct placement placement)
{
    if (id == BACKEND_CPU)
        return cpu_open(context, placement);
#ifdef KRAIT_CUDA
    return cuda_open(context, placement);
#else
    set_error(context, KR_ERROR_DEVICE,
              "backend=cuda: this Krait was built without CUDA; use backend=cpu, or rebuild it "
              "where nvcc is installed");
    return NULL;
#endif
}

#ifndef KRAIT_CUDA
int gpu_holding(struct gpu_probe *probe, const void *pointer)
{
    (void)probe;
    (void)pointer;
    return NO_GPU;
}

void range_begin(const char *name)
{
    (void)name;
}

void range_end(void)
{
}
#endif

void dispatch(struct device *device, launcher *const *launchers, kr_type type, struct launch launch,
              const void *arguments)
{
    if (!failed(device->context) && (launch.items > 0 || launch.sums))
        launchers[device->id * SCALAR_TYPE_COUNT + type](device, launch, arguments);
}

struct launch over_rows(const struct device *device, int64_t rows, int64_t entries)
{
    enum { ENTRIES_PER_THREAD = 4 };
    int team = 1;
    while (team < device->backend->largest_team && rows * team * ENTRIES_PER_THREAD < entries)
        team *= 2;
    return (struct launch){.items = rows, .work = rows + entries, .team = team};
}

struct launch over_slices(const struct device *device, int64_t rows)
{
    return (struct launch){
        .items = divide_up(rows, SLICE), .work = rows, .team = device->backend->largest_team};
}

/* ---- Memory ---- */

static void *allocate_with(struct device *device, void *(*allocate)(struct device *, size_t),
                           const char *kind, int64_t count, size_t size)
{
    if (failed(device->context))
        return NULL;
    size_t bytes = 0;
    bool too_large = __builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX;
    void *memory = too_large ? NULL : allocate(device, bytes ? bytes : 1);
    device->allocations++;
    if (!memory)
        set_error(device->context, KR_ERROR_MEMORY,
                  "out of %s memory: could not allocate %.4g MB; use more ranks or nodes", kind,
                  1e-6 * (double)count * (double)size);
    return memory;
}

void *device_allocate(struct device *device, int64_t count, size_t size)
{
    return allocate_with(device, device->backend->allocate, is_queued(device) ? "GPU" : "host",
                         count, size);
}

void *device_allocate_shared(struct device *device, int64_t count, size_t size)
{
    return allocate_with(device, device->backend->allocate_shared,
                         is_queued(device) ? "GPU" : "host", count, size);
}

void *staging_allocate(struct device *device, int64_t count, size_t size)
{
    return allocate_with(device, device->backend->allocate_staging, "host", count, size);
}

void *device_zeros(struct device *device, int64_t count, size_t size)
{
    void *memory = device_allocate(device, count, size);
    device_set_bytes(device, memory, 0, count, size);
    return memory;
}

void *device_from_host(struct device *device, const void *from, int64_t count, size_t size)
{
    void *memory = device_allocate(device, count, size);
    device_upload(device, memory, from, count, size);
    return memory;
}

void device_release(struct device *device, const void *memory)
{
    if (memory)
        device->backend->release(device, (void *)memory);
}

void staging_release(struct device *device, void *memory)
{
    if (memory)
        device->backend->release_staging(device, memory);
}

bool device_has_room(struct device *device, double bytes, const char *what, const char *advice)
{
    /* Asking costs more than building a small structure does. */
    const double worth_asking = 256e6;
    if (bytes > worth_asking && !failed(device->context)) {
        double available = (double)device->backend->available_bytes(device);
        if (bytes > available)
            set_error(device->context, KR_ERROR_MEMORY,
                      "%s would take %.3g GB, and %.3g GB is free; %s", what, 1e-9 * bytes,
                      1e-9 * available, advice);
    }
    return !failed(device->context);
}

bool find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

/* ---- Moving data ---- */

static bool has_work(const struct device *device, int64_t count)
{
    return count > 0 && !failed(device->context);
}

void device_set_bytes(struct device *device, void *memory, int byte, int64_t count, size_t size)
{
    if (has_work(device, count))
        device->backend->set_bytes(device, memory, byte, (size_t)count * size);
}

void device_copy(struct device *device, void *to, const void *from, int64_t count, size_t size)
{
    if (has_work(device, count) && to != from)
        device->backend->copy(device, to, from, (size_t)count * size);
}

void device_upload(struct device *device, void *to, const void *from, int64_t count, size_t size)
{
    if (has_work(device, count) && to != from)
        device->backend->upload(device, to, from, (size_t)count * size);
}

void device_download(struct device *device, void *to, const void *from, int64_t count, size_t size)
{
    if (has_work(device, count) && to != from)
        device->backend->download(device, to, from, (size_t)count * size);
    if (failed(device->context) && to && count > 0)
        memset(to, 0, (size_t)count * size);
}

int64_t device_read_int64(struct device *device, const int64_t *array, int64_t index)
{
    int64_t value = 0;
    if (array)
        device_download(device, &value, array + index, 1, sizeof value);
    return value;
}

int64_t device_scan(struct device *device, int64_t *values, int64_t count)
{
    if (failed(device->context))
        return 0;
    device_set_bytes(device, values + count, 0, 1, sizeof *values);
    device->backend->scan(device, values, count + 1);
    return device_read_int64(device, values, count);
}

void device_sort(struct device *device, uint64_t *keys, int64_t *values, int64_t count, int bits)
{
    if (has_work(device, count) && bits > 0)
        device->backend->sort(device, keys, values, count, bits);
}

/* ---- Waiting ---- */

void device_mark(struct device *device, enum mark mark)
{
    if (is_queued(device))
        device->backend->mark(device, mark);
}

void device_wait(struct device *device, enum mark mark)
{
    if (is_queued(device))
        device->backend->wait(device, mark);
}

void device_synchronize(struct device *device)
{
    device_mark(device, MARK_ALL);
    device_wait(device, MARK_ALL);
}

/* ---- Findings ---- */

int64_t *findings_create(struct device *device, int count)
{
    int64_t *slots = device_allocate(device, count, sizeof *slots);
    device_set_bytes(device, slots, NOT_FOUND & 0xff, count, sizeof *slots);
    return slots;
}

void findings_collect(struct device *device, int64_t *slots, int count, int64_t *found)
{
    device_download(device, found, slots, count, sizeof *slots);
    for (int i = 0; i < count && failed(device->context); i++)
        found[i] = NOT_FOUND;
    device_release(device, slots);
}
