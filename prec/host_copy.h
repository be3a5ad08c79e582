/* A sparse matrix as the host sees it, for the steps that are sequential by nature. */
#ifndef KR_HOST_COPY_H
#define KR_HOST_COPY_H

#include "base/formats/pattern.h"

struct host_copy {
    struct rows rows;
    void *value;
    bool owned; /* false if the matrix was on the host already */
};

/* `values` may be NULL, and has elements of `size` bytes. Not to be read after a failure. */
struct host_copy host_copy_of(const struct pattern *pattern, const void *values, size_t size);
void host_copy_release(struct host_copy *copy);

/* A new array, for free; NULL for none, and after a failure. */
void *host_copy_of_array(struct device *device, const void *array, int64_t count, size_t size);

#endif
