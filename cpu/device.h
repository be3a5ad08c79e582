/* The OpenMP back end's device, and how it runs a kernel. */
#ifndef KR_CPU_DEVICE_H
#define KR_CPU_DEVICE_H

#include "base/device.h"

enum { MOST_SPARES = 32 };

struct cpu_device {
    struct device base;
    size_t used_bytes;
    bool may_keep_spares, keeps_spares;
    int spares;
    void *spare[MOST_SPARES]; /* large blocks that the running call has freed */
    int node_ranks;
    struct number *sums; /* MOST_SUMS for each thread */
};

/* The threads that share an item: always one. */
struct team {
    int lane, size;
};

/* A run of adjacent items, and the sums of the thread that has it. */
struct span {
    int64_t begin, end;
    struct number *sums;
    int slots; /* how many of them are in use */
};

typedef void span_function(const void *arguments, struct span *span);

/* Whether the device's skip flag is set. */
bool cpu_skips(const struct device *device);

/* The threads that are worth waking for `work` elements. */
int cpu_threads_for(const struct device *device, int64_t work);

/* Calls `function` on spans that cover the items. Each thread has one fixed range of them. */
void cpu_run(struct device *device, struct launch launch, span_function *function,
             const void *arguments);

/* The same on one thread, so that the items run in order. */
void cpu_run_in_order(struct device *device, struct launch launch, span_function *function,
                      const void *arguments);

/* The same stage by stage, with the threads sharing each. */
void cpu_run_in_stages(struct device *device, struct launch launch, span_function *function,
                       const void *arguments);

void *cpu_allocate(struct device *device, size_t bytes);
void cpu_release(struct device *device, void *memory);
void cpu_keep_spares(struct device *device);
void cpu_free_spares(struct device *device);
size_t cpu_used_bytes(struct device *device);
size_t cpu_available_bytes(struct device *device);

void cpu_scan(struct device *device, int64_t *values, int64_t count);
void cpu_sort(struct device *device, uint64_t *keys, int64_t *values, int64_t count, int bits);

#endif
