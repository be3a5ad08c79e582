/* Products with many vectors: which kernel runs, and how its threads share the columns. */
#include "base/formats/block.h"
#include "base/formats/multiply/columns_kernels.h"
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
    return team;
}

static struct launch over_task(const struct block *block, const struct panel_task *task,
                               int64_t rows, int team)
{
    return (struct launch){.items = round_up(rows, BAND_ROWS) * task->bands,
                           .work = (rows + block->pattern->entries / 2) * task->panel.columns,
                           .team = team << task->sharer_bits};
}

static void launch_packed(const struct block *block, struct panel_task task, int64_t rows)
{
    enum { FEWEST_BROAD = 16, BROADEST_TEAM = 16 };
    struct device *device = block->device;
    size_t size = kr_type_size(block->type);
    int64_t packs = task.panel.columns * (int64_t)size / PACK_BYTES;
    task.packed_results =
        divides_into_packs(task.panel.y, size) && divides_into_packs(task.panel.z, size);
    if (packs >= FEWEST_BROAD && is_queued(device)) {
        int team = team_for(device, smaller(BROADEST_TEAM, divide_up(packs, BROAD_PACKS)));
        run(multiply_broad, device, block->type, over_task(block, &task, rows, team), task);
        return;
    }
    /* Small teams let a warp read whole sectors of a slice, but a small matrix needs the threads.
     */
    int64_t fewest_wide =
        task.matrix.layout == IN_SLICES || !is_queued(device) ? WIDE_PACKS : 2 * WIDE_PACKS;
    bool wide =
        packs > 2 * (int64_t)WIDE_PACKS || (packs >= fewest_wide && rows >= device->threads);
    int team = team_for(device, wide ? divide_up(packs, WIDE_PACKS) : packs);
    task.sharer_bits = bits_below(sharers_for(block, &task, team, true));
    if (wide)
        run(multiply_wide, device, block->type, over_task(block, &task, rows, team), task);
    else
        run(multiply_packed, device, block->type, over_task(block, &task, rows, team), task);
}

static void launch_task(const struct block *block, struct panel_task task, int64_t rows)
{
    const struct panel_product *panel = &task.panel;
    size_t size = kr_type_size(block->type);
    task.bands = 1;
    if ((size_t)panel->columns * size % PACK_BYTES == 0 && divides_into_packs(panel->x, size)) {
        launch_packed(block, task, rows);
        return;
    }
    int team = panel->x.column_stride < panel->x.row_stride
                   ? team_for(block->device, divide_up(panel->columns, 2))
                   : deal_out_bands(block, &task, rows);
    task.sharer_bits = bits_below(sharers_for(block, &task, team, false));
    run(multiply_strided, block->device, block->type, over_task(block, &task, rows, team), task);
}

static void multiply_shared_out(const struct block *block, const struct panel_product *panel)
{
    const struct storage *storage = &block->storage;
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

static bool is_by_columns(struct dense vectors)
{
    return !vectors.data || vectors.row_stride == 1;
}

static bool has_simd_rows(const struct block *block, const struct panel_product *panel)
{
    enum layout layout = block->storage.layout;
    return !is_queued(block->device) && (layout == IN_SLICES || layout == IN_DIAGONALS) &&
           is_by_columns(panel->x) && is_by_columns(panel->y) && is_by_columns(panel->z);
}

static void multiply_by_columns(const struct block *block, const struct panel_product *panel)
{
    enum { CACHED_BYTES = 128 << 10 };
    int64_t rows = block->storage.rows;
    int64_t row_bytes = 1 + block_product_bytes(block) / rows;
    struct launch launch = row_by_row(block->pattern, rows);
    launch.work *= panel->columns;
    run(multiply_columns, block->device, block->type, launch, *panel, block->storage,
        round_up(1 + CACHED_BYTES / row_bytes, SLICE));
}

/* An irregular matrix gathers a sector of x for each entry and each column, unless x is stored by
 * rows. A copy in that order pays on a GPU, once the product outlasts a launch. */
static bool gains_by_rows(const struct block *block, const struct panel_product *panel)
{
    const struct storage *storage = &block->storage;
    int64_t entries = block->pattern->entries;
    return is_queued(block->device) &&
           (storage->layout == IN_ROWS || storage->layout == IN_SLICES) && panel->columns > 1 &&
           panel->x.row_stride < panel->x.column_stride &&
           entries > 4 * larger(storage->columns, block->device->threads);
}

static void multiply_by_rows(const struct block *block, struct panel_product panel)
{
    struct device *device = block->device;
    size_t size = kr_type_size(block->type);
    int64_t rows = block->storage.columns;
    scalar *copy = device_allocate(device, rows * panel.columns, size);
    struct launch launch = {
        .items = rows,
        .team = team_for(device, smaller(panel.columns, SECTOR_BYTES / (int64_t)size))};
    run(copy_to_rows, device, block->type, launch, panel.x, panel.columns, copy);
    panel.x = (struct dense){copy, panel.columns, 1};
    multiply_shared_out(block, &panel);
    device_release(device, copy);
}

void multiply_stored_panel(const struct block *block, const struct panel_product *panel)
{
    if (block->storage.rows == 0 || panel->columns == 0)
        return;
    if (has_simd_rows(block, panel))
        multiply_by_columns(block, panel);
    else if (gains_by_rows(block, panel))
        multiply_by_rows(block, *panel);
    else
        multiply_shared_out(block, panel);
}
