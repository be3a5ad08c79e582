/* The HDIA and DIA formats. */
#include "base/context.h"
#include "base/formats/block.h"
#include "base/formats/hdia_kernels.h"

#include <stdlib.h>

static void destroy(struct block *block)
{
    struct hdia *hdia = block->storage;
    device_release(block->device, hdia->slice_start);
    device_release(block->device, hdia->diagonal);
    device_release(block->device, hdia->value);
    free(hdia);
    block->storage = NULL;
    block->half_stored = false;
}

static struct hdia *create_empty(struct block *block)
{
    struct hdia *hdia = block->storage = host_allocate(block->device->context, 1, sizeof *hdia);
    if (hdia) {
        hdia->rows = block->pattern->rows.count;
        hdia->columns = block->pattern->rows.columns;
    }
    return hdia;
}

/* Takes on `slots` slots before halving, unless they are too many. */
static bool accept(struct block *block, const scalar *values, double slots, double most_fill)
{
    struct hdia *hdia = block->storage;
    if (exceeds_fill(block, slots, most_fill))
        return false;
    enum symmetry symmetry = block_symmetry(block, values);
    hdia->half = block->half_stored = symmetry != GENERAL;
    hdia->hermitian = symmetry == HERMITIAN;
    if (!block_has_room(block, slots * (double)kr_type_size(block->type) / (hdia->half ? 2 : 1)))
        return false;
    hdia->diagonal = device_allocate(block->device, hdia->diagonals, sizeof *hdia->diagonal);
    return true;
}

static void allocate_values(struct block *block, int64_t slots)
{
    struct hdia *hdia = block->storage;
    size_t size = kr_type_size(block->type);
    hdia->value = device_allocate(block->device, slots, size);
    block->storage_bytes =
        slots * (int64_t)size + hdia->diagonals * (int64_t)sizeof *hdia->diagonal;
}

static bool create_dia(struct block *block, const scalar *values, double most_fill)
{
    struct device *device = block->device;
    struct hdia *hdia = create_empty(block);
    if (!hdia)
        return false;
    int64_t marks = (int64_t)hdia->rows + hdia->columns;
    int64_t *before = device_zeros(device, marks + 1, sizeof *before);
    run_index(dia_mark, device, over_pattern(block->pattern), block->pattern->rows, before);
    hdia->diagonals = device_scan(device, before, marks);
    bool accepted = accept(block, values, (double)hdia->diagonals * hdia->rows, most_fill);
    if (accepted) {
        int64_t pitch = pitch_for(hdia->rows);
        run_index(dia_list, device, over(marks), before, pitch, *hdia);
        allocate_values(block, pitch * (hdia->diagonals - (hdia->half ? hdia->diagonals / 2 : 0)));
    } else {
        destroy(block);
    }
    device_release(device, before);
    return accepted;
}

/* Lets the lower diagonals share the lines of the upper ones, and returns the number of lines. */
static int64_t share_lines(struct device *device, const struct hdia *hdia)
{
    int64_t count = 2 * hdia->diagonals;
    int slice_bits = bits_below(divide_up(hdia->rows, SLICE) + 2);
    uint64_t *keys = device_allocate(device, count, sizeof *keys);
    int64_t *owner = device_allocate(device, count, sizeof *owner);
    int64_t *rank = NULL;
    run_index(hdia_line_keys, device, over(hdia->diagonals), hdia->diagonal, slice_bits, keys,
              owner);
    int64_t lines =
        sort_and_rank(device, keys, owner, count, slice_bits + bits_below(hdia->rows), &rank);
    run_index(hdia_place_lines, device, over(count), owner, rank, hdia->diagonal);
    device_release(device, rank);
    device_release(device, owner);
    device_release(device, keys);
    return lines;
}

static bool create_hdia(struct block *block, const scalar *values, double most_fill)
{
    struct device *device = block->device;
    struct hdia *hdia = create_empty(block);
    if (!hdia)
        return false;
    struct launch slices = over_slices(device, hdia->rows);
    hdia->slice_start = device_allocate(device, slices.items + 1, sizeof *hdia->slice_start);
    run_index(hdia_list, device, slices, block->pattern->rows, *hdia);
    hdia->diagonals = device_scan(device, hdia->slice_start, slices.items);
    if (!accept(block, values, (double)hdia->diagonals * SLICE, most_fill)) {
        destroy(block);
        return false;
    }
    run_index(hdia_list, device, slices, block->pattern->rows, *hdia);
    int64_t slots = SLICE * (hdia->half ? share_lines(device, hdia) : hdia->diagonals);
    allocate_values(block, slots);
    block->storage_bytes += slices.items * (int64_t)sizeof *hdia->slice_start;
    /* Some lines are there only to be mirrored, and no row writes them. */
    if (hdia->half)
        device_set_bytes(device, hdia->value, 0, slots, kr_type_size(block->type));
    return true;
}

static void write_values(struct block *block, const scalar *values)
{
    const struct hdia *hdia = block->storage;
    run(hdia_write, block->device, block->type, row_by_row(block->pattern, hdia->rows), *hdia,
        block->pattern->rows, values);
}

static void read_values(const struct block *block, scalar *values)
{
    const struct hdia *hdia = block->storage;
    run(hdia_read, block->device, block->type, row_by_row(block->pattern, hdia->rows), *hdia,
        block->pattern->rows, values);
}

static void multiply(const struct block *block, const struct product *product)
{
    const struct hdia *hdia = block->storage;
    run(hdia_multiply, block->device, block->type,
        summing(row_by_row(block->pattern, hdia->rows), product->sums), *product, *hdia);
}

const struct format hdia_format = {.name = "hdia",
                                   .create = create_hdia,
                                   .destroy = destroy,
                                   .write = write_values,
                                   .read = read_values,
                                   .multiply = multiply,
                                   .analyze = sweep_analyze};

const struct format dia_format = {.name = "dia",
                                  .create = create_dia,
                                  .destroy = destroy,
                                  .write = write_values,
                                  .read = read_values,
                                  .multiply = multiply,
                                  .analyze = sweep_analyze};
