/* Spreads a kernel's items over threads and adds up their sums in a fixed order. */
#include "cpu/device.h"

#include "base/crowding.h"

#include <omp.h>

enum {
    SPAN_ITEMS = 1024,     /* few enough that a kernel's second loop finds its data in cache */
    WORK_PER_STAGE = 1500, /* with less for each thread, the barrier costs more than it saves */
    WORK_PER_THREAD = 8192 /* with less, waking a thread costs more than it saves */
};

bool cpu_skips(const struct device *device)
{
    return device->skip && *device->skip;
}

/* It depends on no timing, since it fixes the order of sums. */
static int parts_for(const struct device *device, int64_t work)
{
    return (int)larger(1, smaller(device->threads, work / WORK_PER_THREAD));
}

int cpu_threads_for(const struct device *device, int64_t work)
{
    enum { WORK_OF_A_TIME_SLICE = 1 << 22 };
    int parts = parts_for(device, work);
    bool alone = parts > 1 && work < WORK_OF_A_TIME_SLICE && cores_are_crowded();
    return alone ? 1 : parts;
}

/* Runs one of `parts` equal ranges, and returns the number of sums that it made. An empty range
 * still runs once, so that its sums are set. */
static int run_part(struct cpu_device *cpu, struct launch launch, int part, int parts,
                    span_function *function, const void *arguments)
{
    int64_t length = round_up(divide_up(launch.items, parts), SLICE);
    int64_t end = smaller(launch.items, (part + 1) * length);
    struct span span = {.end = smaller(end, part * length),
                        .sums = launch.sums ? cpu->sums + (int64_t)part * MOST_SUMS : NULL};
    do {
        span.begin = span.end;
        span.end = smaller(end, span.begin + SPAN_ITEMS);
        function(arguments, &span);
    } while (span.end < end);
    return span.slots;
}

static void run_parts(struct device *device, struct launch launch, int parts,
                      span_function *function, const void *arguments)
{
    if (cpu_skips(device))
        return;
    struct cpu_device *cpu = (struct cpu_device *)device;
    int slots = 0;
    if (parts == 1 || cpu_threads_for(device, larger(launch.items, launch.work)) == 1) {
        for (int part = 0; part < parts; part++)
            slots = run_part(cpu, launch, part, parts, function, arguments);
    } else {
        double started = omp_get_wtime();
        double busy = 0;
#pragma omp parallel for schedule(static) num_threads(parts) reduction(+ : busy) lastprivate(slots)
        for (int part = 0; part < parts; part++) {
            double part_started = omp_get_wtime();
            slots = run_part(cpu, launch, part, parts, function, arguments);
            busy += omp_get_wtime() - part_started;
        }
        note_parallel_region(started, busy);
    }
    for (int slot = 0; slot < slots; slot++) {
        struct number total = {0, 0};
        for (int part = 0; part < parts; part++) {
            total.re += cpu->sums[part * MOST_SUMS + slot].re;
            total.im += cpu->sums[part * MOST_SUMS + slot].im;
        }
        launch.sums[slot] = total;
    }
}

void cpu_run(struct device *device, struct launch launch, span_function *function,
             const void *arguments)
{
    int parts = parts_for(device, larger(launch.items, launch.work));
    run_parts(device, launch, parts, function, arguments);
}

void cpu_run_in_order(struct device *device, struct launch launch, span_function *function,
                      const void *arguments)
{
    run_parts(device, launch, 1, function, arguments);
}

void cpu_run_in_stages(struct device *device, struct launch launch, span_function *function,
                       const void *arguments)
{
    int64_t useful = launch.stages ? launch.work / launch.stages / WORK_PER_STAGE : 1;
    int threads = (int)smaller(cpu_threads_for(device, launch.work), useful);
    if (threads <= 1 || cpu_skips(device)) {
        cpu_run_in_order(device, launch, function, arguments);
        return;
    }
#pragma omp parallel num_threads(threads)
    for (int64_t stage = 0; stage < launch.stages; stage++) {
        int64_t first = launch.stage_start[stage];
        int64_t items = launch.stage_start[stage + 1] - first;
        int part = omp_get_thread_num();
        int parts = omp_get_num_threads();
        struct span span = {first + items * part / parts, first + items * (part + 1) / parts, NULL,
                            0};
        function(arguments, &span);
#pragma omp barrier
    }
}
