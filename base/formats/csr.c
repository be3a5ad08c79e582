/* CSR: the values in the order of the pattern. */
#include "base/formats/block.h"
#include "base/formats/csr_kernels.h"
#include "base/formats/multiply/csr_kernels.h"

#include "krait.h"

static void list_tiles(struct block *block)
{
    struct device *device = block->device;
    struct csr *csr = &block->storage.csr;
    int64_t rows = block->storage.rows;
    struct launch runs = {.items = divide_up(rows, CUT_ROWS), .work = rows};
    int64_t *tiles = device_allocate(device, runs.items + 1, sizeof *tiles);
    int64_t *pieces = device_allocate(device, runs.items + 1, sizeof *pieces);
    run_index(csr_cut, device, runs, block->storage, tiles, pieces);
    csr->tiles = device_scan(device, tiles, runs.items);
    csr->pieces = device_scan(device, pieces, runs.items);
    csr->tile_row = storage_allocate(block, csr->tiles + 1, sizeof *csr->tile_row);
    csr->piece_row = storage_allocate(block, csr->pieces, sizeof *csr->piece_row);
    csr->piece_start = storage_allocate(block, csr->pieces, sizeof *csr->piece_start);
    csr->piece_sum = storage_allocate(block, csr->pieces, kr_type_size(block->type));
    run_index(csr_cut, device, runs, block->storage, tiles, pieces);
    device_release(device, pieces);
    device_release(device, tiles);
}

/* Tiles of one height need no list, but must suit the longest row. */
void csr_cut_into_tiles(struct block *block, int64_t longest_row)
{
    struct csr *csr = &block->storage.csr;
    int64_t rows = block->storage.rows;
    csr->height = (int)larger(1, smaller(SLICE, TILE_ENTRIES / larger(1, longest_row)));
    csr->tiles = divide_up(rows, csr->height);
    int64_t fewest = larger(divide_up(rows, SLICE), block->pattern->entries / TILE_ENTRIES);
    bool all_run_at_once = csr->tiles * SLICE <= block->device->threads / 2;
    if (longest_row >= PIECED_ROW || (2 * csr->tiles > 3 * fewest && !all_run_at_once))
        list_tiles(block);
}

static bool create(struct block *block, const scalar *values)
{
    (void)values;
    const struct pattern *pattern = block->pattern;
    struct storage *storage = &block->storage;
    storage->layout = IN_ROWS;
    storage->column.word = pattern->rows.column;
    storage->csr = (struct csr){pattern->rows.start};
    storage->value = storage_allocate(block, pattern->entries, kr_type_size(block->type));
    block->surplus_bytes = pattern_bytes(pattern);
    csr_cut_into_tiles(block, block->plan.longest_row);
    return true;
}

static void destroy(struct block *block)
{
    const struct csr *csr = &block->storage.csr;
    if (block->lent)
        device_release(block->device, csr->start);
    device_release(block->device, csr->tile_row);
    device_release(block->device, csr->piece_row);
    device_release(block->device, csr->piece_start);
    device_release(block->device, csr->piece_sum);
}

/* Values that are stored in this order are read where they lie. */
static void transfer(struct block *block, scalar *values, enum direction direction)
{
    (void)direction;
    device_copy(block->device, block->storage.value, values, block->pattern->entries,
                kr_type_size(block->type));
}

static void multiply(const struct block *block, const struct product *product)
{
    const struct csr *csr = &block->storage.csr;
    struct launch launch = {.items = csr->pieces,
                            .work = csr->pieces * TILE_ENTRIES,
                            .team = block->device->backend->largest_team};
    run(csr_sum_pieces, block->device, block->type, launch, block->storage, product->x);
    launch.items = csr->tiles;
    launch.work = block->storage.rows + block->pattern->entries;
    run(csr_multiply, block->device, block->type, summing(launch, product->sums), *product,
        block->storage);
}

const struct format csr_format = {"csr", create, destroy, transfer, multiply, sweep_analyze};
