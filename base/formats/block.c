/* The life of a block, and its products. */
#include "base/formats/block.h"

#include "base/context.h"
#include "base/formats/block_kernels.h"
#include "base/types.h"
#include "base/vector_kernels.h"

#include <stdio.h>
#include <stdlib.h>

/* ---- Storage ---- */

void *storage_allocate(struct block *block, int64_t count, size_t size)
{
    block->storage_bytes += count * (int64_t)size;
    return device_allocate(block->device, count, size);
}

void allocate_slots(struct block *block, int64_t slots)
{
    block->slots = slots;
    block->storage.value = storage_allocate(block, slots, kr_type_size(block->type));
}

bool accept_slots(const struct block *block, double slots, double slot_bytes)
{
    char what[96];
    snprintf(what, sizeof what, "format=%s, with its padding,", block->format->name);
    return slots / block->plan.most_fill <= (double)block->pattern->entries &&
           device_has_room(block->device, slots * slot_bytes, what,
                           "use format=auto or format=csr");
}

struct launch over_stored_rows(const struct block *block, int64_t rows)
{
    enum { LARGEST_TEAM = 8 };
    struct launch launch = over_pattern(block->pattern);
    launch.items = rows;
    launch.team = (int)smaller(launch.team, LARGEST_TEAM);
    return launch;
}

static void clear_storage(struct block *block)
{
    if (block->format)
        block->format->destroy(block);
    if (!block->lent)
        device_release(block->device, block->storage.value);
    device_release(block->device, block->storage.place);
    block_discard_draft(block);
    block->storage = (struct storage){.rows = block->pattern->rows.count,
                                      .columns = block->pattern->rows.columns};
    block->slots = block->storage_bytes = block->surplus_bytes = 0;
    block->half_stored = false;
    block->format = NULL;
}

static bool create_storage(struct block *block, const scalar *values)
{
    clear_storage(block);
    block->format = block->plan.format;
    return block->format->create(block, values) || failed(block->device->context);
}

/* ---- Creating and destroying ---- */

struct block *block_allocate(struct pattern *pattern, kr_type type)
{
    struct block *block =
        pattern ? host_allocate(pattern->device->context, 1, sizeof *block) : NULL;
    if (block) {
        *block = (struct block){pattern->device, type, pattern_retain(pattern), .block_size = 1};
        clear_storage(block);
    }
    return block;
}

struct block *block_create_sized(struct pattern *pattern, kr_type type, const scalar *values,
                                 int format, int block_size)
{
    struct block *block = block_allocate(pattern, type);
    if (!block)
        return NULL;
    kr_context *context = block->device->context;
    struct shortlist shortlist = shortlist_formats(block, values, format, block_size);
    for (int i = 0; !failed(context); i++) {
        block->plan = shortlist.plan[i];
        if (create_storage(block, values))
            break;
    }
    if (!failed(context))
        write_first_values(block, values);
    if (block->half_stored)
        block->findings = device_allocate(block->device, VALUE_FINDINGS, sizeof *block->findings);
    if (!failed(context))
        return block;
    block_destroy(block);
    return NULL;
}

struct block *block_create(struct pattern *pattern, kr_type type, const scalar *values, int format)
{
    return block_create_sized(pattern, type, values, format, AUTOMATIC);
}

void block_forget_values(struct block *block)
{
    for (int conjugated = 0; conjugated < 2; conjugated++) {
        block_destroy(block->transposed[conjugated]);
        block->transposed[conjugated] = NULL;
    }
    if (!block->half_stored)
        block->symmetry = UNCHECKED;
}

void block_destroy(struct block *block)
{
    if (!block)
        return;
    block_forget_values(block);
    clear_storage(block);
    block_destroy(block->rest);
    device_release(block->device, block->rest_entry);
    device_release(block->device, block->findings);
    pattern_release(block->pattern);
    free(block);
}

int64_t block_bytes(const struct block *block)
{
    if (!block)
        return 0;
    int64_t rest_entries = block->rest ? block->rest->pattern->entries : 0;
    return (block->pattern->rows.start ? pattern_bytes(block->pattern) : 0) + block->storage_bytes +
           rest_entries * (int64_t)sizeof *block->rest_entry + block_bytes(block->rest) +
           block_draft_bytes(block) + block_bytes(block->transposed[0]) +
           block_bytes(block->transposed[1]);
}

int64_t block_product_bytes(const struct block *block)
{
    return block ? block->storage_bytes + block->surplus_bytes + block_product_bytes(block->rest)
                 : 0;
}

/* ---- New values ---- */

bool require_own_values(const struct block *block)
{
    if (block->lent)
        set_error(block->device->context, KR_ERROR_ARGUMENT,
                  "the matrix is made of lent arrays, which Krait never writes; change them "
                  "yourself and call kr_matrix_values_changed");
    return !failed(block->device->context);
}

void block_inspect_values(const struct block *block, const scalar *values, int64_t *found)
{
    if (require_own_values(block))
        run(inspect_values, block->device, block->type, over_pattern(block->pattern),
            block->pattern->rows, values, block->half_stored, block->symmetry == HERMITIAN,
            found + VALUE_NOT_FINITE, found + SYMMETRY_LOST);
}

/* Lays the storage out anew for these values. After a failure the block is as it was. */
static void replace_storage(struct block *block, const scalar *values)
{
    struct block other = {block->device, block->type, block->pattern, .plan = block->plan};
    create_storage(&other, values);
    if (!failed(block->device->context)) {
        clear_storage(block);
        block->format = other.format;
        block->storage = other.storage;
        block->extra = other.extra;
        block->slots = other.slots;
        block->storage_bytes = other.storage_bytes;
        block->half_stored = other.half_stored;
        block->symmetry = other.symmetry;
    } else {
        clear_storage(&other);
    }
}

void block_store_values(struct block *block, const scalar *values, bool symmetry_lost)
{
    if (block->half_stored && symmetry_lost)
        replace_storage(block, values);
    if (!require_own_values(block))
        return;
    block_forget_values(block);
    block->format->transfer(block, (scalar *)values, INTO_STORAGE);
    transfer_rest(block, (scalar *)values, INTO_STORAGE);
}

void block_set_values(struct block *block, const scalar *values)
{
    struct device *device = block->device;
    bool symmetry_lost = false;
    if (block->half_stored) {
        device_set_bytes(device, block->findings, NOT_FOUND & 0xff, VALUE_FINDINGS,
                         sizeof *block->findings);
        block_inspect_values(block, values, block->findings);
        symmetry_lost = device_read_int64(device, block->findings, SYMMETRY_LOST) != NOT_FOUND;
    }
    block_store_values(block, values, symmetry_lost);
}

/* ---- Products and solves ---- */

static struct block *transpose_block(struct block *block, bool conjugated)
{
    struct device *device = block->device;
    const scalar *held = block_hold_values(block);
    struct entry_map map;
    struct pattern *pattern = pattern_transpose(block->pattern, &map);
    scalar *values = map_values(device, block->type, map, held);
    block_drop_values(block);
    entry_map_release(device, &map);
    if (conjugated)
        run(conjugate_values, device, block->type, over(block->pattern->entries), values);
    struct block *transposed = block_create(pattern, block->type, values, AUTOMATIC);
    device_release(device, values);
    pattern_release(pattern);
    return transposed;
}

/* The block whose plain product is op(block), or NULL after a failure. A stored transpose needs no
 * atomics, so that its sums have a fixed order. */
static struct block *operand(struct block *block, kr_operation op)
{
    bool conjugated = op == KR_CONJUGATE_TRANSPOSE && is_complex_type(block->type);
    if (failed(block->device->context))
        return NULL;
    if (op == KR_PLAIN || block->symmetry == (conjugated ? HERMITIAN : SYMMETRIC))
        return block;
    if (!block->transposed[conjugated])
        block->transposed[conjugated] = transpose_block(block, conjugated);
    return block->transposed[conjugated];
}

void block_multiply(struct block *block, kr_operation op, const struct product *product)
{
    block = operand(block, op);
    if (!block)
        return;
    if (!block->rest) {
        block->format->multiply(block, product);
        return;
    }
    struct product part = {product->alpha, product->beta, product->x, product->y, .z = product->z};
    block->format->multiply(block, &part);
    part.beta = kr_real(1);
    part.y = part.z;
    block_multiply(block->rest, KR_PLAIN, &part);
    if (product->sums)
        run(dot, block->device, block->type, summing(over(block->storage.rows), product->sums),
            product->w, product->z, product->norm);
}

void block_multiply_panel(struct block *block, kr_operation op, const struct panel_product *panel)
{
    block = operand(block, op);
    if (!block)
        return;
    multiply_stored_panel(block, panel);
    if (block->rest)
        multiply_stored_panel(block->rest,
                              &(struct panel_product){panel->alpha, kr_real(1), panel->columns,
                                                      panel->x, panel->z, panel->z});
}

int64_t block_load_sweep(struct block *block, struct triangle_choice choice, struct sweep **sweep)
{
    choice.block = block->block_size;
    if (!block->lent) {
        if (!*sweep)
            *sweep = block->format->analyze(block->pattern, block->type, choice);
        int64_t zero_pivot = sweep_load(*sweep, block_hold_values(block));
        block_drop_values(block);
        return zero_pivot;
    }
    if (!*sweep || analysis_needs_values(&block->storage)) {
        struct sweep *fresh =
            sweep_analyze_lent(block->pattern, &block->storage, block->type, choice);
        if (fresh) {
            sweep_destroy(*sweep);
            *sweep = fresh;
        }
    }
    return sweep_load(*sweep, NULL);
}
