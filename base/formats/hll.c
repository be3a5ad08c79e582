/* The HLL and ELL formats. */
#include "base/formats/block.h"
#include "base/formats/hll_kernels.h"
#include "base/formats/multiply/hll_kernels.h"

#include "base/types.h"

static void destroy(struct block *block)
{
    const struct storage *storage = &block->storage;
    if (!block->lent)
        device_release(block->device, storage->column.word);
    device_release(block->device, storage->hll.slice_start);
    device_release(block->device, storage->hll.window);
}

static struct launch over_whole_slices(const struct block *block)
{
    return over_stored_rows(block, round_up(block->storage.rows, SLICE));
}

static bool fill_columns(struct block *block, int64_t slots)
{
    struct storage *storage = &block->storage;
    size_t size = kr_type_size(block->type);
    if (!accept_slots(block, (double)slots, (double)(size + sizeof(int32_t))))
        return false;
    storage->column.word = storage_allocate(block, slots, sizeof(int32_t));
    allocate_slots(block, slots);
    run_index(hll_write_columns, block->device, over_whole_slices(block), block->pattern->rows,
              *storage);
    return true;
}

static bool create_ell(struct block *block, const scalar *values)
{
    (void)values;
    struct storage *storage = &block->storage;
    int64_t width = block->plan.longest_row;
    storage->layout = IN_SLICES;
    storage->hll = (struct hll){pitch_for(storage->rows), width, width};
    return fill_columns(block, width * storage->hll.pitch);
}

/* Rows of like length share a slice. They move only within short runs, which keeps x in cache. */
static void sort_rows(struct block *block)
{
    struct device *device = block->device;
    struct storage *storage = &block->storage;
    int64_t rows = storage->rows;
    int run_bits = bits_below(SORTED_RUN);
    int length_bits = bits_below(storage->hll.longest + 1);
    uint64_t *keys = device_allocate(device, rows, sizeof *keys);
    int64_t *order = device_allocate(device, rows, sizeof *order);
    run_index(hll_sort_keys, device, over(rows), block->pattern->rows, *storage, run_bits,
              length_bits, keys, order);
    device_sort(device, keys, order, rows, length_bits + bits_below((rows >> run_bits) + 1));
    storage->place = storage_allocate(block, rows, sizeof *storage->place);
    run_index(hll_place_rows, device, over(rows), order, storage->place);
    device_release(device, order);
    device_release(device, keys);
}

/* A small product is bound by latency, to which the windows add. Where rows are a CPU's SIMD lanes,
 * gathering the windows costs more than their bytes save. */
static bool windows_may_pay(const struct block *block)
{
    const struct device *device = block->device;
    return block->pattern->entries > 4 * (int64_t)device->threads &&
           (device->backend->largest_team > 1 || is_complex_type(block->type));
}

static void find_windows(struct block *block)
{
    struct device *device = block->device;
    struct hll *hll = &block->storage.hll;
    struct launch slices = over_slices(device, block->storage.rows);
    struct number narrow_slots = {0, 0};
    struct number *sum = device_allocate(device, 1, sizeof *sum);
    hll->window = device_allocate(device, slices.items * WINDOWS, sizeof *hll->window);
    run_index(hll_find_windows, device, summing(slices, sum), block->pattern->rows, block->storage);
    device_download(device, &narrow_slots, sum, 1, sizeof *sum);
    device_release(device, sum);
    int64_t cost = slices.items * WINDOWS * (int64_t)sizeof *hll->window;
    int64_t saving = (int64_t)narrow_slots.re * (int64_t)sizeof(uint16_t);
    if (saving > 2 * cost) {
        block->storage_bytes += cost;
        block->surplus_bytes = -saving;
    } else {
        device_release(device, hll->window);
        hll->window = NULL;
    }
}

static bool create_hll(struct block *block, const scalar *values)
{
    (void)values;
    struct device *device = block->device;
    struct storage *storage = &block->storage;
    struct hll *hll = &storage->hll;
    struct launch slices = over_slices(device, storage->rows);
    storage->layout = IN_SLICES;
    *hll = (struct hll){SLICE, block->plan.longest_row};
    if (block->plan.sorts_rows)
        sort_rows(block);
    hll->slice_start = storage_allocate(block, slices.items + 1, sizeof *hll->slice_start);
    run_index(hll_slice_widths, device, slices, block->pattern->rows, *storage, hll->slice_start);
    int64_t slots = device_scan(device, hll->slice_start, slices.items) * SLICE;
    if (windows_may_pay(block))
        find_windows(block);
    return fill_columns(block, slots);
}

static void transfer(struct block *block, scalar *values, enum direction direction)
{
    run(hll_transfer, block->device, block->type, over_whole_slices(block), block->pattern->rows,
        block->storage, values, direction == OUT_OF_STORAGE);
}

static void multiply(const struct block *block, const struct product *product)
{
    run(hll_multiply, block->device, block->type,
        summing(row_by_row(block->pattern, block->storage.rows), product->sums), *product,
        block->storage);
}

const struct format hll_format = {"hll", create_hll, destroy, transfer, multiply, sweep_analyze};
const struct format ell_format = {"ell", create_ell, destroy, transfer, multiply, sweep_analyze};
