/* Host memory. Set-up allocates and frees many large arrays, and the first touch of their pages
 * costs more than the work on them. So large arrays lie in huge pages, and until its end a call
 * keeps those that it frees and moves them into the next array. Its peak is no higher for that. */
#include "cpu/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

/* Fills the cache line before an array. */
struct header {
    char *start;
    size_t bytes; /* from the start; with a huge page or more, they are a mapping of their own */
};

/* A spare is whole huge pages, and begins with their number. */
static size_t *pages_in(void *spare)
{
    return spare;
}

/* MPI libraries hook mremap, and UCX's hook until 2023 lost the new address. So this goes to the
 * kernel, and leaves the old range mapped for munmap, whose hook tells MPI that it has gone. */
static bool move_page(char *from, char *to)
{
    enum { KEEP_MAPPED = 4 }; /* MREMAP_DONTUNMAP, which older headers lack */
    long flags = MREMAP_MAYMOVE | MREMAP_FIXED | KEEP_MAPPED;
    return syscall(SYS_mremap, from, (long)HUGE_PAGE, (long)HUGE_PAGE, flags, to) != -1;
}

/* Moves spare pages to the start of a new mapping. One by one, since a move cannot span the
 * mappings that an array was pieced together from. */
static bool move_spares(struct cpu_device *cpu, char *to, size_t pages)
{
    bool moves = true;
    while (pages > 0 && cpu->spares > 0 && moves) {
        char *spare = cpu->spare[--cpu->spares];
        size_t held = *pages_in(spare);
        size_t taken = held < pages ? held : pages;
        for (size_t page = 0; page < taken && moves; page++, to += HUGE_PAGE)
            moves = move_page(spare + page * HUGE_PAGE, to);
        munmap(spare, taken * HUGE_PAGE);
        pages -= taken;
        if (taken < held)
            *pages_in(cpu->spare[cpu->spares++] = spare + taken * HUGE_PAGE) = held - taken;
    }
    return moves;
}

/* `bytes` is whole pages. The mapping starts on a huge page. */
static char *map_pages(struct cpu_device *cpu, size_t bytes)
{
    char *wider =
        mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wider == MAP_FAILED)
        return NULL;
    size_t lead = -(uintptr_t)wider % HUGE_PAGE;
    if (lead > 0)
        munmap(wider, lead);
    char *start = wider + lead;
    munmap(start + bytes, HUGE_PAGE - lead);
    madvise(start, bytes, MADV_HUGEPAGE);
    if (move_spares(cpu, start, bytes / HUGE_PAGE))
        return start;
    /* Linux before 5.7 cannot move pages so. */
    munmap(start, bytes);
    cpu->may_keep_spares = false;
    cpu_free_spares(&cpu->base);
    return map_pages(cpu, bytes);
}

/* A quarter of a huge page costs as much to touch in small pages as all of it does. */
static size_t in_pages(size_t bytes)
{
    size_t page = bytes % HUGE_PAGE > HUGE_PAGE / 4 ? HUGE_PAGE : (size_t)sysconf(_SC_PAGESIZE);
    return (bytes + page - 1) / page * page;
}

/* Large arrays start at different places in their pages, so as to fall in different cache sets. */
static size_t stagger(const struct device *device)
{
    enum { PLACES = 16, LINES_APART = 67 };
    return (size_t)(device->allocations % PLACES) * LINES_APART * CACHE_LINE;
}

void *cpu_allocate(struct device *device, size_t bytes)
{
    struct cpu_device *cpu = (struct cpu_device *)device;
    size_t lead = CACHE_LINE;
    struct header header = {NULL, lead + bytes};
    if (header.bytes >= HUGE_PAGE) {
        lead += stagger(device);
        header.bytes = in_pages(lead + bytes);
        header.start = map_pages(cpu, header.bytes);
    } else if (posix_memalign((void **)&header.start, CACHE_LINE, header.bytes) != 0) {
        return NULL;
    }
    if (!header.start)
        return NULL;
    memcpy(header.start + lead - CACHE_LINE, &header, sizeof header);
    cpu->used_bytes += header.bytes;
    return header.start + lead;
}

void cpu_release(struct device *device, void *memory)
{
    struct cpu_device *cpu = (struct cpu_device *)device;
    struct header header;
    memcpy(&header, (char *)memory - CACHE_LINE, sizeof header);
    cpu->used_bytes -= header.bytes;
    if (header.bytes < HUGE_PAGE) {
        free(header.start);
        return;
    }
    size_t kept = cpu->keeps_spares && cpu->spares < MOST_SPARES ? header.bytes / HUGE_PAGE : 0;
    if (kept * HUGE_PAGE < header.bytes)
        munmap(header.start + kept * HUGE_PAGE, header.bytes - kept * HUGE_PAGE);
    if (kept > 0)
        *pages_in(cpu->spare[cpu->spares++] = header.start) = kept;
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
    for (; cpu->spares > 0; cpu->spares--) {
        void *spare = cpu->spare[cpu->spares - 1];
        munmap(spare, *pages_in(spare) * HUGE_PAGE);
    }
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
