/* CSR: the values in the order of the pattern. */
#include "base/formats/block.h"
#include "base/formats/csr_kernels.h"
#include "base/formats/multiply/csr_kernels.h"
#include "base/vector_kernels.h"

#include "krait.h"

static void list_tiles(struct block *block)
{
    struct device *device = block->device;
    struct csr *csr = &block->storage.csr;
    int64_t rows = block->storage.rows;
    struct launch runs = {.items = divide_up(rows, CUT_ROWS), .work = rows};
    int64_t *before = device_allocate(device, runs.items + 1, sizeof *before);
    run_index(csr_cut, device, runs, block->storage, before);
    int64_t both = device_scan(device, before, runs.items);
    csr->tiles = both % PIECE_WEIGHT;
    csr->pieces = both / PIECE_WEIGHT;
    csr->tile_row = storage_allocate(block, csr->tiles + 1, sizeof *csr->tile_row);
    if (csr->pieces > 0) {
        csr->piece_row = storage_allocate(block, csr->pieces, sizeof *csr->piece_row);
        csr->piece_start = storage_allocate(block, csr->pieces, sizeof *csr->piece_start);
        csr->piece_sum = storage_allocate(block, csr->pieces, kr_type_size(block->type));
        csr->pieces_done = storage_allocate(block, csr->pieces, sizeof *csr->pieces_done);
    }
    run_index(csr_cut, device, runs, block->storage, before);
    device_release(device, before);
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
    device_release(block->device, csr->pieces_done);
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
    struct device *device = block->device;
    struct product first = *product;
    first.sums = csr->pieces > 0 ? NULL : product->sums;
    struct launch launch = {.items = csr->pieces + csr->tiles,
                            .work = block->storage.rows + block->pattern->entries,
                            .team = device->backend->largest_team};
    run(csr_multiply, device, block->type, summing(launch, first.sums), first, block->storage);
    if (product->sums != first.sums)
        run(dot, device, block->type, summing(over(block->storage.rows), product->sums), product->w,
            product->z, product->norm);
}

const struct format csr_format = {"csr", create, destroy, transfer, multiply, sweep_analyze};
