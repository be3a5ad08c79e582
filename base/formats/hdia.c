/* The HDIA and DIA formats. */
#include "base/context.h"
#include "base/formats/block.h"
#include "base/formats/hdia_kernels.h"
#include "base/formats/multiply/hdia_kernels.h"

#include <stdlib.h>

static void destroy(struct block *block)
{
    device_release(block->device, block->storage.hdia.slice_start);
    device_release(block->device, block->storage.hdia.diagonal);
    free(block->extra);
    block->extra = NULL;
}

/* Takes on `slots` slots before halving, unless they are too many. */
static bool accept(struct block *block, const scalar *values, double slots)
{
    struct hdia *hdia = &block->storage.hdia;
    enum symmetry symmetry = block_symmetry(block, values);
    hdia->half = block->half_stored = symmetry != GENERAL;
    hdia->hermitian = symmetry == HERMITIAN;
    return accept_slots(block, slots, (double)kr_type_size(block->type) / (hdia->half ? 2 : 1));
}

static void allocate_values(struct block *block, int64_t slots)
{
    allocate_slots(block, slots);
    device_set_bytes(block->device, block->storage.value, 0, slots, kr_type_size(block->type));
}

/* ---- DIA ---- */

static int compare_offsets(const void *first, const void *second)
{
    int32_t a = ((const struct diagonal *)first)->offset;
    int32_t b = ((const struct diagonal *)second)->offset;
    return (a > b) - (a < b);
}

/* With half storage the offsets rise, and are symmetric about zero. The block's extra is the list
 * of diagonals, which is never shorter than a stencil. */
void dia_lay_out(struct block *block, const int32_t *offset, int64_t diagonals, int64_t pitch)
{
    struct hdia *hdia = &block->storage.hdia;
    struct diagonal *list = block->extra = host_allocate(
        block->device->context, (size_t)larger(diagonals, STENCIL_DIAGONALS), sizeof *list);
    if (!list)
        return;
    for (int64_t i = 0; i < diagonals; i++) {
        list[i] = (struct diagonal){i * pitch, offset[i]};
        if (hdia->half)
            list[i].base =
                (larger(i, diagonals - 1 - i) - diagonals / 2) * pitch + smaller(offset[i], 0);
    }
    qsort(list, (size_t)diagonals, sizeof *list, compare_offsets);
    hdia->diagonals = diagonals;
    hdia->diagonal = storage_allocate(block, diagonals, sizeof *list);
    device_upload(block->device, hdia->diagonal, list, diagonals, sizeof *list);
}

static void keep_diagonals(struct block *block, const int32_t *offset, int64_t diagonals)
{
    int64_t pitch = pitch_for(block->storage.rows);
    dia_lay_out(block, offset, diagonals, pitch);
    allocate_values(block, pitch * (diagonals - (block->half_stored ? diagonals / 2 : 0)));
}

static bool keep_all_diagonals(struct block *block, const scalar *values)
{
    struct device *device = block->device;
    struct rows rows = block->pattern->rows;
    int64_t marks = (int64_t)rows.count + rows.columns;
    int64_t *before = device_zeros(device, marks + 1, sizeof *before);
    run_index(dia_mark, device, over_pattern(block->pattern), rows, before);
    int64_t diagonals = device_scan(device, before, marks);
    bool accepted = accept(block, values, (double)diagonals * rows.count);
    if (accepted) {
        int32_t *listed = device_allocate(device, diagonals, sizeof *listed);
        int32_t *offset = host_allocate(device->context, (size_t)diagonals, sizeof *offset);
        run_index(dia_list, device, over(marks), before, rows.count, listed);
        device_download(device, offset, listed, diagonals, sizeof *offset);
        keep_diagonals(block, offset, diagonals);
        free(offset);
        device_release(device, listed);
    }
    device_release(device, before);
    return accepted;
}

static bool create_dia(struct block *block, const scalar *values)
{
    const struct offsets *chosen = &block->plan.offsets;
    block->storage.layout = IN_DIAGONALS;
    block->storage.hdia = (struct hdia){0};
    if (chosen->count == 0)
        return keep_all_diagonals(block, values);
    if (!accept(block, values, (double)chosen->count * block->storage.rows))
        return false;
    keep_diagonals(block, chosen->offset, chosen->count);
    return true;
}

/* ---- HDIA ---- */

/* Lets the lower diagonals share the lines of the upper ones, and returns the number of lines. */
static int64_t share_lines(struct device *device, const struct hdia *hdia, int64_t rows)
{
    int64_t count = 2 * hdia->diagonals;
    int slice_bits = bits_below(divide_up(rows, SLICE) + 2);
    uint64_t *keys = device_allocate(device, count, sizeof *keys);
    int64_t *owner = device_allocate(device, count, sizeof *owner);
    int64_t *rank = NULL;
    run_index(hdia_line_keys, device, over(hdia->diagonals), hdia->diagonal, slice_bits, keys,
              owner);
    int64_t lines = sort_and_rank(device, keys, owner, count, slice_bits + bits_below(rows), &rank);
    run_index(hdia_place_lines, device, over(count), owner, rank, hdia->diagonal);
    device_release(device, rank);
    device_release(device, owner);
    device_release(device, keys);
    return lines;
}

static bool create_hdia(struct block *block, const scalar *values)
{
    struct device *device = block->device;
    struct rows rows = block->pattern->rows;
    struct hdia *hdia = &block->storage.hdia;
    struct launch slices = over_slices(device, rows.count);
    block->storage.layout = IN_DIAGONALS;
    *hdia = (struct hdia){0, storage_allocate(block, slices.items + 1, sizeof *hdia->slice_start)};
    run_index(hdia_list, device, slices, rows, *hdia);
    hdia->diagonals = device_scan(device, hdia->slice_start, slices.items);
    if (!accept(block, values, (double)hdia->diagonals * SLICE))
        return false;
    hdia->diagonal = storage_allocate(block, hdia->diagonals, sizeof *hdia->diagonal);
    run_index(hdia_list, device, slices, rows, *hdia);
    allocate_values(block,
                    SLICE * (hdia->half ? share_lines(device, hdia, rows.count) : hdia->diagonals));
    return true;
}

/* ---- Both ---- */

static void transfer(struct block *block, scalar *values, enum direction direction)
{
    run(hdia_transfer, block->device, block->type, over_stored_rows(block, block->storage.rows),
        block->pattern->rows, block->storage, values, direction == OUT_OF_STORAGE, block->left_out);
}

/* Diagonals move so few bytes that it counts to spare the reading of z before it is written. */
static void multiply(const struct block *block, const struct product *given)
{
    const int64_t beyond_cache = 24 << 20; /* for each thread */
    struct product product = *given;
    product.streams = block->storage_bytes > beyond_cache * block->device->threads;
    const struct storage *storage = &block->storage;
    const struct stencil *stencil = block->extra;
    struct launch launch = summing(row_by_row(block->pattern, storage->rows), product.sums);
    if (!stencil || storage->hdia.diagonals > STENCIL_DIAGONALS) {
        run(hdia_multiply, block->device, block->type, launch, product, *storage);
        return;
    }
    int abreast = rows_abreast(block->device->backend->largest_team > 1, kr_type_size(block->type));
    if (abreast > 1)
        launch.items = divide_up(launch.items, (int64_t)abreast * SLICE) * SLICE;
    run(stencil_multiply, block->device, block->type, launch, product, *storage, *stencil);
}

const struct format hdia_format = {"hdia", create_hdia, destroy, transfer, multiply, sweep_analyze};
const struct format dia_format = {"dia", create_dia, destroy, transfer, multiply, sweep_analyze};
