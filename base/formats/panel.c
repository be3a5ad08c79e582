/* Products with many vectors: which kernel runs, and how its threads share the columns. */
#include "base/formats/block.h"
#include "base/formats/multiply/panel_kernels.h"

#include "krait.h"

static bool divides_into_packs(struct dense vectors, size_t size)
{
    return !vectors.data ||
           (vectors.column_stride == 1 && (uintptr_t)vectors.data % PACK_BYTES == 0 &&
            (size_t)vectors.row_stride * size % PACK_BYTES == 0);
}

static int team_for(const struct device *device, int64_t threads)
{
    return (int)smaller(device->backend->largest_team, INT64_C(1) << bits_below(threads));
}

static void launch_task(const struct block *block, struct panel_task task, int64_t rows)
{
    struct device *device = block->device;
    const struct panel_product *panel = &task.panel;
    size_t size = kr_type_size(block->type);
    bool packed = (size_t)panel->columns * size % PACK_BYTES == 0 &&
                  divides_into_packs(panel->x, size) && divides_into_packs(panel->y, size) &&
                  divides_into_packs(panel->z, size);
    int team = 1;
    task.bands = 1;
    if (packed) {
        team = team_for(device, panel->columns * (int64_t)size / PACK_BYTES);
    } else if (panel->x.column_stride < panel->x.row_stride) {
        team = team_for(device, divide_up(panel->columns, 2));
    } else {
        /* Adjacent threads should have adjacent rows, as far as there are rows for them. */
        task.bands = (uint32_t)divide_up(panel->columns, STRIDED_COLUMNS);
        team = team_for(device, smaller(smaller(panel->columns, STRIDED_COLUMNS),
                                        device->threads / (8 * rows * task.bands)));
        task.bands = (uint32_t)divide_up(task.bands, team);
    }
    struct launch launch = {.items = round_up(rows, BAND_ROWS) * task.bands,
                            .work = (rows + block->pattern->entries / 2) * panel->columns,
                            .team = team};
    if (packed)
        run(multiply_packed, device, block->type, launch, task);
    else
        run(multiply_strided, device, block->type, launch, task);
}

void multiply_stored_panel(const struct block *block, const struct panel_product *panel)
{
    const struct storage *storage = &block->storage;
    if (storage->rows == 0 || panel->columns == 0)
        return;
    struct panel_task task = {*panel, *storage};
    if (storage->place)
        task.panel.place = storage->place;
    scalar *piece_sum = NULL;
    if (storage->layout == IN_ROWS && storage->csr.pieces > 0) {
        task.piece_sum = piece_sum = device_allocate(
            block->device, storage->csr.pieces * panel->columns, kr_type_size(block->type));
        struct panel_product pieces = {.alpha = kr_real(1),
                                       .columns = panel->columns,
                                       .x = panel->x,
                                       .z = {piece_sum, panel->columns, 1}};
        launch_task(block, (struct panel_task){pieces, *storage, .of_pieces = true},
                    storage->csr.pieces);
    }
    launch_task(block, task, storage->rows);
    device_release(block->device, piece_sum);
}
