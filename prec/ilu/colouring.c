#include "prec/ilu/colouring.h"

int32_t *colour_order(const struct pattern *pattern, struct colours *colours)
{
    struct device *device = pattern->device;
    int32_t rows = pattern->rows.count;
    int32_t *colour = device_zeros(device, rows, sizeof *colour);
    int64_t *highest = device_zeros(device, 1, sizeof *highest);
    run_index(colour_rows, device, over(rows), pattern->rows, colour, highest);
    int count = (int)device_read_int64(device, highest, 0);
    device_release(device, highest);

    uint64_t *keys = device_allocate(device, rows, sizeof *keys);
    run_index(rank_colours, device, over(rows), colour, count, keys);
    device_sort(device, keys, NULL, rows, bits_below(count));
    int32_t *position = colour;
    int32_t *start = device_allocate(device, MOST_COLOURS, sizeof *start);
    run_index(place_colours, device, over(rows), keys, position, start);
    device_download(device, colours->start, start, count, sizeof *start);
    device_release(device, start);
    device_release(device, keys);
    colours->start[count] = rows;
    colours->count = count < MOST_COLOURS ? count : 0;
    return position;
}
