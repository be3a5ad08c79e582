#include "base/formats/block.h"

#include "base/formats/draft_kernels.h"
#include "base/types.h"

/* Reading a storage whose slots hold their own numbers tells where each entry is. Formats only move
 * values, so the numbers can pass as floats, as long as none is taken for a NaN. */
static uint32_t *find_slots(const struct block *block, uint32_t *scratch)
{
    struct device *device = block->device;
    uint32_t *slot = device_allocate(device, block->pattern->entries, sizeof *slot);
    run_index(number_slots, device, over(block->slots), scratch);
    read_slots(block, KR_FLOAT, scratch, slot);
    return slot;
}

/* Both formats with half storage keep the main diagonal first. */
static void add_mirror(const struct block *block, struct draft *draft)
{
    struct device *device = block->device;
    int64_t *end = device_zeros(device, 1, sizeof *end);
    run_index(mark_mirrored, device, over_pattern(block->pattern), block->pattern->rows,
              draft->slot, end);
    draft->diagonal_slots = device_read_int64(device, end, 0);
    device_release(device, end);
    draft->mirror = device_zeros(device, block->slots, kr_type_size(block->type));
}

static bool has_slots_to_list(const struct block *block)
{
    const int64_t first_nan = 0x7f800001;
    return block->slots > 0 && block->slots <= first_nan && !block->rest;
}

static void create_draft(struct block *block)
{
    struct device *device = block->device;
    struct draft *draft = &block->draft;
    size_t size = kr_type_size(block->type);
    if (!has_slots_to_list(block)) {
        draft->value = device_allocate(device, block->pattern->entries, size);
        return;
    }
    draft->value = device_allocate(device, block->slots, size);
    draft->slot = find_slots(block, draft->value);
    device_set_bytes(device, draft->value, 0, block->slots, size);
    if (block->half_stored)
        add_mirror(block, draft);
}

struct draft block_draft(struct block *block)
{
    if (!block)
        return (struct draft){0};
    if (!block->draft.value && require_own_values(block)) {
        create_draft(block);
        if (failed(block->device->context))
            block_discard_draft(block);
    }
    return block->draft;
}

void block_discard_draft(struct block *block)
{
    device_release(block->device, block->draft.value);
    device_release(block->device, block->draft.slot);
    device_release(block->device, block->draft.mirror);
    block->draft = (struct draft){0};
}

int64_t block_draft_bytes(const struct block *block)
{
    const struct draft *draft = &block->draft;
    int64_t size = (int64_t)kr_type_size(block->type);
    if (!draft->slot)
        return draft->value ? block->pattern->entries * size : 0;
    return block->slots * size * (draft->mirror ? 2 : 1) +
           block->pattern->entries * (int64_t)sizeof *draft->slot;
}

void block_inspect_draft(const struct block *block, int64_t *found)
{
    const struct draft *draft = &block->draft;
    if (draft->mirror)
        run(compare_halves, block->device, block->type, over(block->slots), *draft,
            block->symmetry == HERMITIAN, found + SYMMETRY_LOST);
    else if (block->half_stored)
        block_inspect_values(block, draft->value, found);
}

static void rebuild_from_draft(struct block *block)
{
    struct device *device = block->device;
    scalar *values = device_allocate(device, block->pattern->entries, kr_type_size(block->type));
    run(read_draft, device, block->type, over(block->pattern->entries), block->draft, values);
    block_store_values(block, values, true);
    device_release(device, values);
}

/* A plug-in's storage is in the order of the pattern too, but the plug-in points at it. */
void block_accept_draft(struct block *block, bool symmetry_lost)
{
    scalar *values = block->draft.value;
    if (symmetry_lost) {
        rebuild_from_draft(block);
    } else if (!block->draft.slot && block->format != &csr_format) {
        block_store_values(block, values, false);
    } else if (!failed(block->device->context)) {
        block_forget_values(block);
        block->draft.value = block->storage.value;
        block->storage.value = values;
    }
}
