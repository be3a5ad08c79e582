/* Threaded prefix sums and radix sort. */
#include "cpu/device.h"

#include <string.h>

enum { MOST_DIGIT_BITS = 11 };

static int64_t part_begin(int64_t count, int part, int parts)
{
    return smaller(count, part * divide_up(count, parts));
}

static void scan_serially(int64_t *values, int64_t count, int64_t sum)
{
    for (int64_t i = 0; i < count; i++) {
        int64_t value = values[i];
        values[i] = sum;
        sum += value;
    }
}

void cpu_scan(struct device *device, int64_t *values, int64_t count)
{
    int parts = cpu_threads_for(device, count / 8);
    int64_t *before = device_zeros(device, parts, sizeof *before);
    if (!before)
        return;
#pragma omp parallel num_threads(parts)
    {
#pragma omp for schedule(static)
        for (int part = 0; part < parts - 1; part++) {
            int64_t sum = 0;
            int64_t end = part_begin(count, part + 1, parts);
            for (int64_t i = part_begin(count, part, parts); i < end; i++)
                sum += values[i];
            before[part] = sum;
        }
#pragma omp single
        scan_serially(before, parts, 0);
#pragma omp for schedule(static)
        for (int part = 0; part < parts; part++) {
            int64_t begin = part_begin(count, part, parts);
            scan_serially(values + begin, part_begin(count, part + 1, parts) - begin, before[part]);
        }
    }
    device_release(device, before);
}

struct pairs {
    uint64_t *keys;
    int64_t *values;
};

/* One stable pass by the digit at `shift`. `next` has room for `digits` counts for each part. */
static void sort_by_digit(struct pairs from, struct pairs to, int64_t count, int shift,
                          int64_t digits, int64_t *next, int parts)
{
    uint64_t mask = (uint64_t)digits - 1;
    memset(next, 0, (size_t)(digits * parts) * sizeof *next);
#pragma omp parallel num_threads(parts)
    {
#pragma omp for schedule(static)
        for (int part = 0; part < parts; part++) {
            int64_t *mine = next + part * digits;
            int64_t end = part_begin(count, part + 1, parts);
            for (int64_t i = part_begin(count, part, parts); i < end; i++)
                mine[from.keys[i] >> shift & mask]++;
        }
#pragma omp single
        for (int64_t digit = 0, sum = 0; digit < digits; digit++)
            for (int part = 0; part < parts; part++) {
                int64_t members = next[part * digits + digit];
                next[part * digits + digit] = sum;
                sum += members;
            }
#pragma omp for schedule(static)
        for (int part = 0; part < parts; part++) {
            int64_t *mine = next + part * digits;
            int64_t end = part_begin(count, part + 1, parts);
            for (int64_t i = part_begin(count, part, parts); i < end; i++) {
                int64_t place = mine[from.keys[i] >> shift & mask]++;
                to.keys[place] = from.keys[i];
                if (from.values)
                    to.values[place] = from.values[i];
            }
        }
    }
}

void cpu_sort(struct device *device, uint64_t *keys, int64_t *values, int64_t count, int bits)
{
    int parts = cpu_threads_for(device, count);
    int digit_bits = (int)divide_up(bits, divide_up(bits, MOST_DIGIT_BITS));
    int64_t *next = device_allocate(device, (int64_t)parts << digit_bits, sizeof *next);
    struct pairs spare = {device_allocate(device, count, sizeof *keys),
                          values ? device_allocate(device, count, sizeof *values) : NULL};
    struct pairs from = {keys, values};
    struct pairs to = spare;
    for (int shift = 0; shift < bits && !failed(device->context); shift += digit_bits) {
        sort_by_digit(from, to, count, shift, INT64_C(1) << smaller(digit_bits, bits - shift), next,
                      parts);
        struct pairs sorted = to;
        to = from;
        from = sorted;
    }
    device_copy(device, keys, from.keys, count, sizeof *keys);
    if (values)
        device_copy(device, values, from.values, count, sizeof *values);
    device_release(device, spare.values);
    device_release(device, spare.keys);
    device_release(device, next);
}
