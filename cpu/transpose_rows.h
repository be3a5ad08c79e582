/* The transpose on the CPU: a counting sort, in which each range of rows has its own counts. */

#include "cpu/row_parts.h"

/* Turns each part's count of a column into the count of the parts before it. */
static void add_up_parts(int32_t *counts, int parts, struct rows to)
{
#pragma omp parallel for schedule(static) num_threads(parts)
    for (int64_t column = 0; column < to.count; column++) {
        int32_t total = 0;
        for (int64_t part = 0; part < parts; part++) {
            int32_t count = counts[part * to.count + column];
            counts[part * to.count + column] = total;
            total += count;
        }
        to.start[column] = total;
    }
}

static void scatter_rows(struct transpose_rows a, int64_t first, int64_t end, int32_t *placed)
{
    for (int64_t row = first; row < end; row++)
        for (int64_t k = a.from.start[row], row_end = a.from.start[row + 1]; k < row_end; k++) {
            int32_t column = a.from.column[k];
            int64_t place = a.to.start[column] + placed[column]++;
            a.to.column[place] = (int32_t)row;
            if (a.source)
                a.source[place] = k;
        }
}

void LAUNCHER(transpose_rows)(struct device *device, struct launch launch, const void *arguments)
{
    const struct transpose_rows a = *(const struct transpose_rows *)arguments;
    int64_t columns = a.from.columns;
    /* The counts may take as much memory as the result. */
    int parts = (int)smaller(cpu_threads_for(device, launch.items), 1 + 3 * launch.items / columns);
    int32_t *counts = device_zeros(device, parts * columns, sizeof *counts);
    if (!counts)
        return;
#pragma omp parallel for schedule(static) num_threads(parts)
    for (int part = 0; part < parts; part++) {
        int64_t end = a.from.start[part_of_rows(a.from, part + 1, parts)];
        for (int64_t k = a.from.start[part_of_rows(a.from, part, parts)]; k < end; k++)
            counts[part * columns + a.from.column[k]]++;
    }
    add_up_parts(counts, parts, a.to);
    device_scan(device, a.to.start, columns);
    if (!failed(device->context)) {
#pragma omp parallel for schedule(static) num_threads(parts)
        for (int part = 0; part < parts; part++)
            scatter_rows(a, part_of_rows(a.from, part, parts),
                         part_of_rows(a.from, part + 1, parts), counts + part * columns);
    }
    device_release(device, counts);
}
