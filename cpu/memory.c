/* Host memory. Set-up allocates and frees many large arrays, and the first touch of their pages
 * costs more than the work on them. So until its end a call keeps what it frees, to use again. */
#include "cpu/device.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, LARGE_BYTES = 2 * HUGE_PAGE };

static size_t distance_from(size_t bytes, void *spare)
{
    size_t size = malloc_usable_size(spare);
    return size > bytes ? size - bytes : bytes - size;
}

/* Takes the spare that is nearest in size off the list. */
static void *take_spare(struct cpu_device *cpu, size_t bytes)
{
    int best = 0;
    for (int i = 1; i < cpu->spares; i++)
        if (distance_from(bytes, cpu->spare[i]) < distance_from(bytes, cpu->spare[best]))
            best = i;
    void *spare = cpu->spare[best];
    cpu->spare[best] = cpu->spare[--cpu->spares];
    return spare;
}

/* realloc moves a large block's pages without copying them. What it must add is first given back
 * from the other spares, so that keeping them does not raise the peak. */
static void *reuse_spare(struct cpu_device *cpu, size_t bytes)
{
    void *spare = take_spare(cpu, bytes);
    for (size_t covered = malloc_usable_size(spare); covered < bytes && cpu->spares > 0;) {
        void *other = take_spare(cpu, bytes - covered);
        covered += malloc_usable_size(other);
        free(other);
    }
    void *memory = realloc(spare, bytes);
    if (memory && (uintptr_t)memory % CACHE_LINE == 0)
        return memory;
    free(memory ? memory : spare);
    return NULL;
}

void *cpu_allocate(struct device *device, size_t bytes)
{
    struct cpu_device *cpu = (struct cpu_device *)device;
    char *memory = bytes >= LARGE_BYTES && cpu->spares > 0 ? reuse_spare(cpu, bytes) : NULL;
    if (!memory && posix_memalign((void **)&memory, CACHE_LINE, bytes) != 0)
        return NULL;
    size_t size = malloc_usable_size(memory);
    cpu->used_bytes += size;
    /* Huge pages cut the cost of first touch several times over. The advice covers every page of
     * the block, since realloc cannot move a mapping that it has split. */
    if (bytes >= LARGE_BYTES) {
        size_t lead = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
        madvise(memory - lead, lead + size, MADV_HUGEPAGE);
    }
    return memory;
}

void cpu_release(struct device *device, void *memory)
{
    struct cpu_device *cpu = (struct cpu_device *)device;
    size_t size = malloc_usable_size(memory);
    cpu->used_bytes -= size;
    if (cpu->keeps_spares && size >= LARGE_BYTES && cpu->spares < MOST_SPARES)
        cpu->spare[cpu->spares++] = memory;
    else
        free(memory);
}

void cpu_keep_spares(struct device *device)
{
    struct cpu_device *cpu = (struct cpu_device *)device;
    cpu->keeps_spares = cpu->may_keep_spares;
}

void cpu_free_spares(struct device *device)
{
    struct cpu_device *cpu = (struct cpu_device *)device;
    cpu->keeps_spares = false;
    while (cpu->spares > 0)
        free(cpu->spare[--cpu->spares]);
}

size_t cpu_used_bytes(struct device *device)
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

/* What the kernel could hand out without swapping, or SIZE_MAX if it does not say. */
static size_t free_on_node(void)
{
    static const char key[] = "MemAvailable:";
    size_t bytes = SIZE_MAX;
    char line[128];
    FILE *file = fopen("/proc/meminfo", "re");
    while (file && bytes == SIZE_MAX && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            bytes = 1024 * strtoull(line + strlen(key), NULL, 10);
    if (file)
        fclose(file);
    return bytes;
}

/* This rank's share of the node's free memory, within its limits. */
size_t cpu_available_bytes(struct device *device)
{
    size_t node = least(free_on_node(),
                        least(container_limit("/sys/fs/cgroup/memory.max"),
                              container_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes")));
    struct rlimit address_space = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &address_space);
    return least(node / (size_t)((struct cpu_device *)device)->node_ranks, address_space.rlim_cur);
}
