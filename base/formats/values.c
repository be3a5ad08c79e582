/* A block's values in the order of its pattern, and what is found from them. */
#include "base/formats/block.h"

#include "base/formats/block_kernels.h"
#include "krait.h"

static enum symmetry find_symmetry(const struct block *block, const scalar *values)
{
    struct device *device = block->device;
    const struct pattern *pattern = block->pattern;
    if (pattern->rows.count != pattern->rows.columns)
        return GENERAL;
    struct asymmetry found = {0};
    struct asymmetry *slots = device_zeros(device, 1, sizeof *slots);
    if (slots)
        run(compare_with_transpose, device, block->type,
            summing(over_pattern(pattern), &slots->excess), pattern->rows, values, slots);
    device_download(device, &found, slots, 1, sizeof found);
    device_release(device, slots);
    if (failed(device->context))
        return UNCHECKED;
    if (found.excess.re != 0)
        return GENERAL;
    if (!found.not_symmetric)
        return SYMMETRIC;
    return found.not_hermitian ? GENERAL : HERMITIAN;
}

enum symmetry block_symmetry(struct block *block, const scalar *values)
{
    if (block->symmetry == UNCHECKED)
        block->symmetry = find_symmetry(block, values);
    return block->symmetry == UNCHECKED ? GENERAL : block->symmetry;
}

const scalar *block_hold_values(struct block *block)
{
    block_need_pattern(block);
    if (block->storage.layout == IN_ROWS)
        return block->storage.value;
    block->holders++;
    if (!block->held_values) {
        scalar *values =
            device_allocate(block->device, block->pattern->entries, kr_type_size(block->type));
        if (block->lent)
            read_lent_values(block, values);
        else
            block->format->transfer(block, values, OUT_OF_STORAGE);
        transfer_rest(block, values, OUT_OF_STORAGE);
        block->held_values = values;
    }
    return block->held_values;
}

void block_discard_held_values(struct block *block)
{
    device_release(block->device, block->held_values);
    block->held_values = NULL;
}

void block_drop_values(struct block *block)
{
    if (block->storage.layout != IN_ROWS && --block->holders == 0)
        block_discard_held_values(block);
}

void block_diagonal(struct block *block, scalar *diagonal)
{
    for (const struct block *part = block; part; part = part->rest)
        run(take_diagonal, block->device, block->type,
            row_by_row(part->pattern, part->storage.rows), part->storage, part != block, diagonal);
}

void block_row_maxima(struct block *block, const int32_t *place, real *largest)
{
    for (const struct block *part = block; part; part = part->rest) {
        struct launch launch = over_pattern(part->pattern);
        if (part->storage.layout != IN_ROWS)
            launch.team = 1;
        run(raise_row_maxima, block->device, block->type, launch, part->storage, place, largest);
    }
}
