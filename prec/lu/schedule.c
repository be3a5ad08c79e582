#include "prec/lu/schedule.h"

#include <stdlib.h>
#include <string.h>

/* The multiplications of a dense product that take as long as one element of a sparse one. */
enum { DENSE_ADVANTAGE = 16 };

struct tiling {
    int rows, columns, strip_rows;
    int64_t large; /* the multiplications from which an update is left to the back end's BLAS */
};

/* A thread's tile is a call of BLAS already, and the larger the faster while all threads have one.
 */
static struct tiling tiling_for(const struct device *device)
{
    enum { FEW_THREADS = 4 };
    if (device->backend->largest_team > 1)
        return (struct tiling){SHARED_TILE, SHARED_TILE, SHARED_STRIP_ROWS, INT64_C(1) << 30};
    int cut = device->threads > FEW_THREADS ? 2 : 1;
    return (struct tiling){SOLO_TILE_ROWS / cut, SOLO_TILE_COLUMNS / cut, SOLO_TILE_ROWS / 2 / cut,
                           INT64_MAX};
}

struct list {
    char *items;
    int64_t count, room;
};

struct builder {
    kr_context *context;
    const struct supernodes *s;
    struct tiling tiling;
    struct list steps, batches, large, strips, strip_tiles, updates, update_tiles[REACHES];
    struct step step;     /* the one that is open */
    struct batch batch;   /* likewise */
    int32_t copies_taken; /* of the border's panel, by that batch */
};

static void append(struct builder *b, struct list *list, const void *item, size_t size)
{
    if (list->count == list->room) {
        int64_t room = larger(64, 4 * list->room);
        char *items = host_allocate(b->context, (size_t)room, size);
        if (!items)
            return;
        if (list->items)
            memcpy(items, list->items, (size_t)list->count * size);
        free(list->items);
        *list = (struct list){items, list->count, room};
    }
    memcpy(list->items + (size_t)list->count++ * size, item, size);
}

/* ---- Updates ---- */

/* Cuts rows [first, end) of some columns into tiles, and returns how many. */
static int32_t add_tiles(struct builder *b, struct list *list, struct tile tile, int32_t end,
                         int rows)
{
    int32_t count = 0;
    for (; tile.row < end; tile.row += rows, count++) {
        tile.rows = (int32_t)smaller(rows, end - tile.row);
        append(b, list, &tile, sizeof tile);
    }
    return count;
}

static void add_update(struct builder *b, struct update update, enum reach reach)
{
    int64_t multiplications = (int64_t)update.rows * update.columns * update.depth;
    if (multiplications >= b->tiling.large) {
        append(b, &b->large, &(struct large_update){update, reach}, sizeof(struct large_update));
        b->batch.large.count++;
        return;
    }
    struct stretch *tiles = &b->batch.tiles[reach];
    for (int32_t j = 0; j < update.columns; j += b->tiling.columns) {
        struct tile tile = {(int32_t)b->updates.count, j, j,
                            .columns = (int32_t)smaller(b->tiling.columns, update.columns - j)};
        tiles->count += add_tiles(b, &b->update_tiles[reach], tile, update.rows, b->tiling.rows);
    }
    tiles->work += multiplications / DENSE_ADVANTAGE + (int64_t)update.rows * update.columns;
    append(b, &b->updates, &update, sizeof update);
}

/* The product of a panel's columns [first, first + depth), from row `place` down, with their rows
 * [place, end). Its target is still to be set. */
static struct update product_of(const struct supernode *source, int32_t first, int32_t depth,
                                int32_t place, int32_t end)
{
    int64_t corner = source->value + (int64_t)first * source->height + place;
    return (struct update){.a = corner,
                           .b = corner,
                           .a_pitch = source->height,
                           .b_pitch = source->height,
                           .rows = source->height - place,
                           .columns = end - place,
                           .depth = depth,
                           .lower_only = true,
                           .first_place = place,
                           .source = source->blocks};
}

static void aim_at(struct builder *b, struct update update, const struct supernode *target)
{
    struct block_tables tables = {b->s->block_row, b->s->block_place};
    update.target = target->blocks;
    update.c_pitch = target->height;
    int32_t first = target_place(&update, tables, 0);
    bool adjacent = target_place(&update, tables, update.rows - 1) == first + update.rows - 1;
    update.c += target->value + (adjacent ? (int64_t)first * target->height + first : 0);
    add_update(b, update, adjacent ? ADJACENT : SCATTERED);
}

static void update_ancestors(struct builder *b, const struct supernode *source)
{
    const int32_t *row = b->s->row + source->slot;
    for (int32_t place = source->width, end = 0; place < source->height; place = end) {
        const struct supernode *target = &b->s->node[b->s->owner[row[place]]];
        end = (int32_t)search32(row, place, source->height, target->column + target->width);
        struct update update = product_of(source, 0, source->width, place, end);
        if (target->column == b->s->border.column)
            update.c = b->copies_taken++ * b->s->border.values;
        aim_at(b, update, target);
    }
}

static void close_batch(struct builder *b)
{
    struct batch *batch = &b->batch;
    if (batch->tiles[ADJACENT].count + batch->tiles[SCATTERED].count + batch->large.count > 0) {
        append(b, &b->batches, batch, sizeof *batch);
        b->step.batches.count++;
    }
    *batch = (struct batch){{{b->update_tiles[ADJACENT].count}, {b->update_tiles[SCATTERED].count}},
                            {b->large.count}};
    b->copies_taken = 0;
}

/* ---- Steps ---- */

static void close_step(struct builder *b)
{
    if (b->step.strips.count > 0)
        append(b, &b->steps, &b->step, sizeof b->step);
    b->step = (struct step){{b->strips.count}, {b->strip_tiles.count}, {b->batches.count}};
}

static void add_strip(struct builder *b, const struct supernode *node, int32_t first)
{
    struct step *step = &b->step;
    int32_t width = (int32_t)smaller(STRIP, node->width - first);
    int32_t height = node->height - first;
    struct strip strip = {node->value + (int64_t)first * node->height + first,
                          node->height,
                          width,
                          node->column + first,
                          node->slot + first,
                          (int32_t)step->tiles.count,
                          .height = height,
                          .own_rows = node->width - first,
                          .partial = step->partial_sums};
    strip.tiles = add_tiles(b, &b->strip_tiles, (struct tile){(int32_t)step->strips.count, width},
                            height, b->tiling.strip_rows);
    append(b, &b->strips, &strip, sizeof strip);
    step->strips.count++;
    step->strips.work += (int64_t)width * width;
    step->tiles.count += strip.tiles;
    step->partial_sums += (int64_t)strip.tiles * width;
    step->tiles.work += (int64_t)width * (height - width);
    step->gathers_border |= strip.column == b->s->border.column;
    step->widest = (int)larger(step->widest, width);
    if (first + width < node->width)
        aim_at(b, product_of(node, first, width, first + width, node->width), node);
}

/* Supernodes, chained through `next`. */
struct chains {
    int32_t *next;
    uint64_t *colours; /* of the supernodes so far that have each row */
};

enum { COLOURS = 64, END = -1 };

/* The first colour that no row of the supernode has yet, which they all then get; or COLOURS. */
static int take_colour(const struct supernodes *s, const struct supernode *node, uint64_t *colours)
{
    const int32_t *row = s->row + node->slot;
    int64_t end = search32(row, node->width, node->height, s->border.column);
    uint64_t taken = 0;
    for (int32_t place = node->width; place < end; place++)
        taken |= colours[row[place]];
    if (taken == UINT64_MAX)
        return COLOURS;
    int colour = __builtin_ctzll(~taken);
    for (int32_t place = node->width; place < end; place++)
        colours[row[place]] |= UINT64_C(1) << colour;
    return colour;
}

/* Makes a batch of each colour, for the chain's supernodes until the colours run out. Returns the
 * rest of the chain. */
static int32_t update_by_colour(struct builder *b, struct chains chains, int32_t k)
{
    const struct supernodes *s = b->s;
    int32_t first[COLOURS];
    memset(first, END, sizeof first);
    for (int colour = 0;
         k != END && (colour = take_colour(s, &s->node[k], chains.colours)) < COLOURS;) {
        int32_t next = chains.next[k];
        chains.next[k] = first[colour];
        first[colour] = k;
        k = next;
    }
    for (int colour = 0; colour < COLOURS && first[colour] != END; colour++) {
        for (int32_t member = first[colour]; member != END; member = chains.next[member]) {
            const struct supernode *node = &s->node[member];
            update_ancestors(b, node);
            if (b->copies_taken > 0 && b->copies_taken == s->border.copies)
                close_batch(b);
            for (int32_t place = node->width; place < node->height; place++)
                chains.colours[s->row[node->slot + place]] = 0;
        }
        close_batch(b);
    }
    return k;
}

static void add_level(struct builder *b, struct chains chains, int32_t head)
{
    for (int32_t first = 0, widest = 1; first < widest; first += STRIP) {
        close_step(b);
        for (int32_t k = head; k != END; k = chains.next[k]) {
            const struct supernode *node = &b->s->node[k];
            widest = (int32_t)larger(widest, node->width);
            if (first < node->width)
                add_strip(b, node, first);
        }
        close_batch(b);
    }
    while (head != END)
        head = update_by_colour(b, chains, head);
}

static void add_levels(struct builder *b)
{
    const struct supernodes *s = b->s;
    size_t count = (size_t)s->count;
    uint64_t *colours = host_allocate(b->context, (size_t)s->size, sizeof *colours);
    int32_t *work = host_allocate(b->context, 3 * count, sizeof *work);
    if (work) {
        struct chains chains = {work, colours};
        int32_t *depth = work + count;
        int32_t *head = memset(work + 2 * count, END, count * sizeof *head);
        for (int32_t k = s->count - 1; k >= 0; k--) {
            depth[k] = s->node[k].parent == NO_PARENT ? 0 : depth[s->node[k].parent] + 1;
            chains.next[k] = head[depth[k]];
            head[depth[k]] = k;
        }
        for (int32_t level = s->count - 1; level >= 0; level--)
            if (head[level] != END)
                add_level(b, chains, head[level]);
        close_step(b);
    }
    free(work);
    free(colours);
}

/* ---- The schedule ---- */

static void *move_to(struct device *device, struct list list, size_t size)
{
    void *copy = device_from_host(device, list.items, list.count, size);
    free(list.items);
    return copy;
}

struct lu_schedule schedule_create(struct device *device, const struct supernodes *s)
{
    struct builder b = {device->context, s, tiling_for(device)};
    add_levels(&b);
    struct lu_schedule schedule = {
        .steps = b.steps.count,
        .step = (struct step *)b.steps.items,
        .batch = (struct batch *)b.batches.items,
        .large = (struct large_update *)b.large.items,
        .border = s->border,
        .strip = move_to(device, b.strips, sizeof(struct strip)),
        .update = move_to(device, b.updates, sizeof(struct update)),
        .strip_tile = move_to(device, b.strip_tiles, sizeof(struct tile)),
        .update_tile = {move_to(device, b.update_tiles[ADJACENT], sizeof(struct tile)),
                        move_to(device, b.update_tiles[SCATTERED], sizeof(struct tile))}};
    if (device->backend->largest_team == 1 && b.update_tiles[SCATTERED].count > 0)
        schedule.workspace = (int64_t)device->threads * SOLO_TILE_ROWS * SOLO_TILE_COLUMNS;
    for (int64_t k = 0; k < schedule.steps; k++)
        schedule.most_partial_sums =
            larger(schedule.most_partial_sums, schedule.step[k].partial_sums);
    for (int64_t k = 0; k < b.large.count; k++) {
        const struct update *update = &schedule.large[k].update;
        if (schedule.large[k].reach == ADJACENT)
            continue;
        schedule.workspace = larger(schedule.workspace, (int64_t)update->rows * update->columns);
        schedule.most_large_rows = larger(schedule.most_large_rows, update->rows);
    }
    return schedule;
}

void schedule_release(struct device *device, struct lu_schedule *schedule)
{
    free(schedule->step);
    free(schedule->batch);
    free(schedule->large);
    void *arrays[] = {schedule->strip, schedule->update, schedule->strip_tile,
                      schedule->update_tile[ADJACENT], schedule->update_tile[SCATTERED]};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        device_release(device, arrays[i]);
    *schedule = (struct lu_schedule){0};
}

struct launch over_stretch(struct stretch stretch)
{
    return (struct launch){.items = stretch.count, .work = stretch.work};
}
