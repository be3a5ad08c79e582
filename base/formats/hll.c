/* The HLL and ELL formats. */
#include "base/context.h"
#include "base/formats/block.h"
#include "base/formats/hll_kernels.h"

#include <stdlib.h>

static void destroy(struct block *block)
{
    struct hll *hll = block->storage;
    device_release(block->device, hll->slice_start);
    device_release(block->device, hll->column);
    device_release(block->device, hll->value);
    free(hll);
    block->storage = NULL;
}

/* Sets the shape of `hll`, and returns its number of slots. */
static int64_t measure(const struct block *block, struct hll *hll, bool sliced)
{
    struct device *device = block->device;
    int64_t slices = divide_up(hll->rows, SLICE);
    int64_t *width = device_allocate(device, slices + 1, sizeof *width);
    int64_t *widest = device_zeros(device, 1, sizeof *widest);
    run_index(hll_slice_widths, device, over_slices(device, hll->rows), block->pattern->rows, width,
              widest);
    if (!sliced)
        hll->width = device_read_int64(device, widest, 0);
    device_release(device, widest);
    if (sliced) {
        hll->slice_start = width;
        hll->pitch = SLICE;
        return device_scan(device, width, slices) * SLICE;
    }
    device_release(device, width);
    hll->pitch = pitch_for(hll->rows);
    return hll->width * hll->pitch;
}

static bool create(struct block *block, bool sliced, double most_fill)
{
    struct device *device = block->device;
    struct hll *hll = block->storage = host_allocate(device->context, 1, sizeof *hll);
    if (!hll)
        return false;
    hll->rows = block->pattern->rows.count;
    int64_t slots = measure(block, hll, sliced);
    size_t slot_size = kr_type_size(block->type) + sizeof *hll->column;
    if (exceeds_fill(block, (double)slots, most_fill) ||
        !block_has_room(block, (double)slots * (double)slot_size)) {
        destroy(block);
        return false;
    }
    hll->column = device_allocate(device, slots, sizeof *hll->column);
    hll->value = device_allocate(device, slots, kr_type_size(block->type));
    block->storage_bytes = slots * (int64_t)slot_size +
                           (sliced ? divide_up(hll->rows, SLICE) * (int64_t)sizeof(int64_t) : 0);
    return true;
}

static bool create_hll(struct block *block, const scalar *values, double most_fill)
{
    (void)values;
    return create(block, true, most_fill);
}

static bool create_ell(struct block *block, const scalar *values, double most_fill)
{
    (void)values;
    return create(block, false, most_fill);
}

static void write_values(struct block *block, const scalar *values)
{
    const struct hll *hll = block->storage;
    run(hll_write, block->device, block->type,
        row_by_row(block->pattern, round_up(hll->rows, SLICE)), *hll, block->pattern->rows, values);
}

static void read_values(const struct block *block, scalar *values)
{
    const struct hll *hll = block->storage;
    run(hll_read, block->device, block->type, row_by_row(block->pattern, hll->rows), *hll,
        block->pattern->rows, values);
}

static void multiply(const struct block *block, const struct product *product)
{
    const struct hll *hll = block->storage;
    run(hll_multiply, block->device, block->type,
        summing(row_by_row(block->pattern, hll->rows), product->sums), *product, *hll);
}

const struct format hll_format = {.name = "hll",
                                  .create = create_hll,
                                  .destroy = destroy,
                                  .write = write_values,
                                  .read = read_values,
                                  .multiply = multiply,
                                  .analyze = sweep_analyze};

const struct format ell_format = {.name = "ell",
                                  .create = create_ell,
                                  .destroy = destroy,
                                  .write = write_values,
                                  .read = read_values,
                                  .multiply = multiply,
                                  .analyze = sweep_analyze};
