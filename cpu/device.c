/* The OpenMP back end: its copies and its table. */
#include "cpu/device.h"

#include "base/context.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COPY_PIECE = 1 << 18 };

/* With several memory nodes, a page must first be touched by the thread that will use it. */
static const char SECOND_MEMORY_NODE[] = "/sys/devices/system/node/node1";

/* Copies or fills in parallel, which also puts each page near the thread that will use it. */
static void write_bytes(struct device *device, char *to, const char *from, int byte, size_t bytes)
{
    int64_t pieces = divide_up((int64_t)bytes, COPY_PIECE);
    int threads = (int)smaller(device->threads, pieces);
#pragma omp parallel for schedule(static) num_threads(threads) if (threads > 1)
    for (int64_t piece = 0; piece < pieces; piece++) {
        int64_t offset = piece * COPY_PIECE;
        size_t length = (size_t)smaller(COPY_PIECE, (int64_t)bytes - offset);
        if (from)
            memcpy(to + offset, from + offset, length);
        else
            memset(to + offset, byte, length);
    }
}

static void set_bytes(struct device *device, void *memory, int byte, size_t bytes)
{
    write_bytes(device, memory, NULL, byte, bytes);
}

static void copy(struct device *device, void *to, const void *from, size_t bytes)
{
    write_bytes(device, to, from, 0, bytes);
}

static void close_device(struct device *device)
{
    cpu_free_spares(device);
    free(((struct cpu_device *)device)->sums);
    free(device);
}

static const struct backend cpu_backend = {
    .name = "cpu",
    .memory = KR_HOST,
    .largest_team = 1,
    .close = close_device,
    .allocate = cpu_allocate,
    .allocate_shared = cpu_allocate,
    .release = cpu_release,
    .allocate_staging = cpu_allocate,
    .release_staging = cpu_release,
    .available_bytes = cpu_available_bytes,
    .used_bytes = cpu_used_bytes,
    .set_bytes = set_bytes,
    .copy = copy,
    .upload = copy,
    .download = copy,
    .enter = cpu_keep_spares,
    .leave = cpu_free_spares,
    .scan = cpu_scan,
    .sort = cpu_sort,
};

struct device *cpu_open(kr_context *context, struct placement placement)
{
    struct number *sums =
        host_allocate(context, (size_t)placement.threads * MOST_SUMS, sizeof *sums);
    struct cpu_device *cpu = host_allocate(context, 1, sizeof *cpu);
    if (!cpu) {
        free(sums);
        return NULL;
    }
    *cpu = (struct cpu_device){
        .base = {&cpu_backend, BACKEND_CPU, context, .threads = placement.threads},
        .node_ranks = placement.node_ranks,
        .may_keep_spares = placement.threads == 1 || access(SECOND_MEMORY_NODE, F_OK) != 0,
        .sums = sums};
    return &cpu->base;
}
