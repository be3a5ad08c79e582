/* A block's values in the order of its pattern, and what is found from them. */
#include "base/formats/block.h"

#include "base/formats/block_kernels.h"
#include "base/types.h"
#include "base/vector_kernels.h"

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

static bool stores_values_in_order(const struct block *block)
{
    const struct storage *storage = &block->storage;
    return storage->layout == IN_ROWS && storage->before + storage->after == 0;
}

const scalar *block_hold_values(struct block *block)
{
    block_need_pattern(block);
    if (stores_values_in_order(block))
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

void block_drop_values(struct block *block)
{
    if (stores_values_in_order(block) || --block->holders > 0)
        return;
    device_release(block->device, block->held_values);
    block->held_values = NULL;
}

static scalar *scaled_copy(const struct block *block, const scalar *values, int64_t count,
                           double factor, kr_type type)
{
    scalar *copy = device_allocate(block->device, count, kr_type_size(type));
    if (type == block->type)
        run(scale, block->device, type, over(count), factor, values, copy);
    else
        run_index(narrow_reals, block->device, over(is_complex_type(type) ? 2 * count : count),
                  factor, values, copy);
    return copy;
}

/* Scaling the storage before it is read out moves the fewest bytes, and needs no held copy. */
scalar *block_scaled_values(struct block *block, double scale, kr_type type)
{
    int64_t entries = block->pattern->entries;
    if (block->slots == 0 || block->rest || block->held_values) {
        scalar *values = scaled_copy(block, block_hold_values(block), entries, scale, type);
        block_drop_values(block);
        return values;
    }
    scalar *values = device_allocate(block->device, entries, kr_type_size(type));
    scalar *slots = scaled_copy(block, block->storage.value, block->slots, scale, type);
    read_slots(block, type, slots, values);
    device_release(block->device, slots);
    return values;
}

void read_slots(const struct block *block, kr_type type, scalar *slots, scalar *values)
{
    struct block other = *block;
    other.type = type;
    other.storage.value = slots;
    block->format->transfer(&other, values, OUT_OF_STORAGE);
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
