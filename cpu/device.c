/* The OpenMP back end: its memory and its table. */
#include "cpu/device.h"

#include "base/context.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, COPY_PIECE = 1 << 18 };

static void *allocate(struct device *device, size_t bytes)
{
    char *memory = NULL;
    if (posix_memalign((void **)&memory, CACHE_LINE, bytes) != 0)
        return NULL;
    ((struct cpu_device *)device)->used_bytes += malloc_usable_size(memory);
    /* Huge pages cut the cost of first touch, which set-up is full of, several times over. */
    if (bytes >= (size_t)2 * HUGE_PAGE) {
        size_t lead = -(uintptr_t)memory % HUGE_PAGE;
        madvise(memory + lead, (bytes - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    }
    return memory;
}

static void release(struct device *device, void *memory)
{
    ((struct cpu_device *)device)->used_bytes -= malloc_usable_size(memory);
    free(memory);
}

static size_t used_bytes(struct device *device)
{
    return ((struct cpu_device *)device)->used_bytes;
}

/* The number in one of a container's files, or SIZE_MAX if there is none. */
static size_t container_limit(const char *path)
{
    char text[32] = "";
    FILE *file = fopen(path, "re");
    size_t limit = file && fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    if (file)
        fclose(file);
    return limit ? limit : SIZE_MAX;
}

static size_t least(size_t first, size_t second)
{
    return first < second ? first : second;
}

/* This rank's share of the node's memory, within its limits. The page cache gives way, so it counts
 * as free. */
static size_t available_bytes(struct device *device)
{
    struct sysinfo memory;
    sysinfo(&memory);
    size_t node = least(memory.totalram * memory.mem_unit,
                        least(container_limit("/sys/fs/cgroup/memory.max"),
                              container_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes")));
    struct rlimit address_space = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &address_space);
    return least(node / (size_t)((struct cpu_device *)device)->node_ranks, address_space.rlim_cur);
}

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
    free(((struct cpu_device *)device)->sums);
    free(device);
}

static const struct backend cpu_backend = {
    .name = "cpu",
    .memory = KR_HOST,
    .largest_team = 1,
    .close = close_device,
    .allocate = allocate,
    .allocate_shared = allocate,
    .release = release,
    .allocate_staging = allocate,
    .release_staging = release,
    .available_bytes = available_bytes,
    .used_bytes = used_bytes,
    .set_bytes = set_bytes,
    .copy = copy,
    .upload = copy,
    .download = copy,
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
        .sums = sums};
    return &cpu->base;
}
