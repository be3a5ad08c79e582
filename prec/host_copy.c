#include "prec/host_copy.h"

#include "base/context.h"

#include <stdlib.h>

void *host_copy_of_array(struct device *device, const void *array, int64_t count, size_t size)
{
    void *copy = array ? host_allocate(device->context, (size_t)count, size) : NULL;
    if (copy)
        device_download(device, copy, array, count, size);
    return copy;
}

struct host_copy host_copy_of(const struct pattern *pattern, const void *values, size_t size)
{
    struct device *device = pattern->device;
    struct rows rows = pattern->rows;
    if (!is_queued(device))
        return (struct host_copy){rows, (void *)values, false};
    rows.start =
        host_copy_of_array(device, rows.start, rows.count + INT64_C(1), sizeof *rows.start);
    rows.column = host_copy_of_array(device, rows.column, pattern->entries, sizeof *rows.column);
    return (struct host_copy){rows, host_copy_of_array(device, values, pattern->entries, size),
                              true};
}

void host_copy_release(struct host_copy *copy)
{
    if (!copy->owned)
        return;
    free(copy->rows.start);
    free(copy->rows.column);
    free(copy->value);
}
