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

/* Rows of uneven length would leave most of a warp waiting, so several threads share each. Fewer
 * do for packs, whose rows have several threads already. */
static int sharers_for(const struct block *block, const struct panel_task *task, int team,
                       bool packed)
{
    int most = block->device->backend->largest_team / team;
    if (task->matrix.layout != IN_ROWS)
        return 1;
    int wanted = over_pattern(block->pattern).team;
    if (packed)
        wanted = (int)smaller(wanted, 2);
    else if (task->matrix.csr.pieces > 0)
        wanted *= 2;
    return task->of_pieces ? most : (int)smaller(most, wanted);
}

/* In a sliced layout a small team lets a warp read the entries of many rows together. */
static int wide_team(const struct block *block, int64_t packs)
{
    int64_t threads = divide_up(packs, WIDE_PACKS);
    return team_for(block->device,
                    block->storage.layout == IN_ROWS ? threads : smaller(threads, 4));
}

/* For vectors stored by columns, adjacent threads have adjacent rows. Returns the team. */
static int deal_out_bands(const struct block *block, struct panel_task *task, int64_t rows)
{
    const struct storage *matrix = &task->matrix;
    int64_t bands = divide_up(task->panel.columns, STRIDED_COLUMNS);
    int64_t spare_threads =
        matrix->layout == IN_ROWS ? 1 : block->device->threads / (8 * rows * bands);
    int team = team_for(block->device,
                        smaller(spare_threads, smaller(task->panel.columns, STRIDED_COLUMNS)));
    task->bands = (uint32_t)divide_up(bands, team);
    /* A graph gathers from all over x, so it is a band of x that should stay in the cache. */
    if (matrix->layout == IN_ROWS && matrix->csr.pieces > 0)
        task->runs = (uint32_t)divide_up(rows, BAND_ROWS);
    return team;
}

static void launch_task(const struct block *block, struct panel_task task, int64_t rows)
{
    struct device *device = block->device;
    const struct panel_product *panel = &task.panel;
    size_t size = kr_type_size(block->type);
    int64_t packs = panel->columns * (int64_t)size / PACK_BYTES;
    bool packed = (size_t)panel->columns * size % PACK_BYTES == 0 &&
                  divides_into_packs(panel->x, size) && divides_into_packs(panel->y, size) &&
                  divides_into_packs(panel->z, size);
    bool wide = packs > 2 * (int64_t)WIDE_PACKS || (packs >= WIDE_PACKS && rows >= device->threads);
    int team = 1;
    task.bands = 1;
    if (packed)
        team = wide ? wide_team(block, packs) : team_for(device, packs);
    else if (panel->x.column_stride < panel->x.row_stride)
        team = team_for(device, divide_up(panel->columns, 2));
    else
        team = deal_out_bands(block, &task, rows);
    task.sharer_bits = bits_below(sharers_for(block, &task, team, packed));
    struct launch launch = {.items = round_up(rows, BAND_ROWS) * task.bands,
                            .work = (rows + block->pattern->entries / 2) * panel->columns,
                            .team = team << task.sharer_bits};
    if (!packed)
        run(multiply_strided, device, block->type, launch, task);
    else if (wide)
        run(multiply_wide, device, block->type, launch, task);
    else
        run(multiply_packed, device, block->type, launch, task);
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
