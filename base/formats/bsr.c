/* The BSR format. Its own blocks are stored by columns, where adjacent rows are adjacent. */
#include "base/formats/block.h"
#include "base/formats/bsr_kernels.h"
#include "base/formats/multiply/bsr_kernels.h"

#include "krait.h"

struct pattern *pattern_of_blocks(const struct pattern *pattern, int size)
{
    struct device *device = pattern->device;
    int32_t rows = pattern->rows.count / size;
    int32_t columns = pattern->rows.columns / size;
    struct launch launch = {
        .items = rows,
        .work = rows + pattern->entries,
        .team = (int)smaller(device->backend->largest_team, INT64_C(1) << bits_below(size))};
    int64_t *start = device_allocate(device, rows + 1, sizeof *start);
    run_index(bsr_list, device, launch, pattern->rows, {rows, columns, start}, size);
    struct pattern *blocks =
        pattern_create(device, rows, columns, start, device_scan(device, start, rows));
    if (blocks)
        run_index(bsr_list, device, launch, pattern->rows, blocks->rows, size);
    return blocks;
}

/* The block's extra is the pattern of the blocks. */
static bool create(struct block *block, const scalar *values)
{
    (void)values;
    struct storage *storage = &block->storage;
    int size = block->block_size;
    size_t bytes = kr_type_size(block->type);
    const struct pattern *blocks = block->extra = pattern_of_blocks(block->pattern, size);
    if (!blocks || !accept_slots(block, (double)blocks->entries * size * size, (double)bytes))
        return false;
    int64_t slots = blocks->entries * size * size;
    storage->layout = IN_BLOCKS;
    storage->column.word = blocks->rows.column;
    storage->bsr = (struct bsr){blocks->rows.start, blocks->entries, size, 1, size};
    allocate_slots(block, slots);
    if (slots > block->pattern->entries)
        device_set_bytes(block->device, storage->value, 0, slots, bytes);
    block->storage_bytes += pattern_bytes(blocks);
    return true;
}

static void destroy(struct block *block)
{
    if (block->lent)
        device_release(block->device, block->storage.bsr.start);
    pattern_release(block->extra);
    block->extra = NULL;
}

static void transfer(struct block *block, scalar *values, enum direction direction)
{
    run(bsr_transfer, block->device, block->type, over_stored_rows(block, block->storage.rows),
        block->pattern->rows, block->storage, values, direction == OUT_OF_STORAGE);
}

static void multiply(const struct block *block, const struct product *product)
{
    const struct storage *storage = &block->storage;
    int64_t blocks_met = storage->bsr.blocks * storage->bsr.size;
    struct launch launch = over_rows(block->device, storage->rows, blocks_met);
    launch.work = blocks_met * storage->bsr.size;
    /* Once the rows fill the device, smaller teams waste less on adding up. */
    if (launch.team > 1 && launch.items * launch.team > 2 * (int64_t)block->device->threads)
        launch.team /= 2;
    run(bsr_multiply, block->device, block->type, summing(launch, product->sums), *product,
        *storage);
}

const struct format bsr_format = {"bsr", create, destroy, transfer, multiply, sweep_analyze};
