/* The numeric factorization: the schedule's steps in turn, right-looking. */
#include "base/types.h"
#include "prec/lu/factors.h"
#include "prec/lu/pivot_kernels.h"
#include "prec/lu/strip_kernels.h"

void multiply_and_scatter(const struct factors *f, struct operands operands, struct update update,
                          struct update_room room)
{
    scalar *panel = offset_by(operands.c, f->type, update.c);
    int64_t pitch = update.c_pitch;
    operands.c = room.products;
    operands.beta = kr_real(0);
    update.c = 0;
    update.c_pitch = update.rows;
    run(multiply_large, f->device, f->type, over(1), operands, update);
    run(add_at_places, f->device, f->type, over((int64_t)update.rows * update.columns),
        room.products, update.rows, room.places, panel, pitch);
}

void apply_large_update(const struct factors *f, struct operands operands,
                        struct large_update large, struct update_room room)
{
    if (large.reach == ADJACENT) {
        run(multiply_large, f->device, f->type, over(1), operands, large.update);
        return;
    }
    run_index(find_places, f->device, over(large.update.rows), large.update, f->tables,
              room.places);
    multiply_and_scatter(f, operands, large.update, room);
}

/* panels -= panels other^T, where the batch says. */
static void update(const struct factors *f, const struct batch *batch, scalar *panels,
                   const scalar *other, struct update_room room)
{
    const struct lu_schedule *s = &f->schedule;
    struct operands operands = {
        panels,      other,     panels, KR_PLAIN, f->upper ? KR_TRANSPOSE : KR_CONJUGATE_TRANSPOSE,
        kr_real(-1), kr_real(1)};
    struct stretch adjacent = batch->tiles[ADJACENT];
    struct stretch scattered = batch->tiles[SCATTERED];
    run(multiply_batch, f->device, f->type, over_stretch(adjacent), operands, s->update,
        s->update_tile[ADJACENT] + adjacent.first);
    run(multiply_into_panels, f->device, f->type, over_stretch(scattered), operands, s->update,
        s->update_tile[SCATTERED] + scattered.first, f->tables, room.products);
    for (int64_t k = 0; k < batch->large.count; k++)
        apply_large_update(f, operands, s->large[batch->large.first + k], room);
}

static void take_step(const struct factors *f, const struct step *step, double tiny,
                      int64_t *small_pivots, struct update_room room)
{
    const struct lu_schedule *s = &f->schedule;
    const struct strip *strip = s->strip + step->strips.first;
    const struct tile *tile = s->strip_tile + step->tiles.first;
    scalar *upper = f->upper ? f->upper : f->lower;
    run(factor_strips, f->device, f->type, over_stretch(step->strips), strip, step->widest,
        f->lower, f->upper, f->swap, tiny, small_pivots);
    run(divide_strips, f->device, f->type, over_stretch(step->tiles), strip, tile, f->lower, upper,
        !f->upper, NULL);
    if (f->upper)
        run(divide_strips, f->device, f->type, over_stretch(step->tiles), strip, tile, f->upper,
            f->lower, false, f->swap);
    for (int64_t k = 0; k < step->batches.count; k++) {
        const struct batch *batch = &s->batch[step->batches.first + k];
        update(f, batch, f->lower, upper, room);
        if (f->upper)
            update(f, batch, f->upper, f->lower, room);
    }
}

static void gather_border(const struct factors *f)
{
    struct border border = f->schedule.border;
    scalar *const sets[] = {f->lower, f->upper};
    for (int k = 0; k < (f->upper ? 2 : 1); k++)
        run(add_copies, f->device, f->type, over(border.values),
            offset_by(sets[k], f->type, border.value), border.values, border.copies);
}

static void load(const struct factors *f, struct weighted a, double shift)
{
    struct device *device = f->device;
    device_set_bytes(device, f->lower, 0, f->values, kr_type_size(f->type));
    if (f->upper)
        device_set_bytes(device, f->upper, 0, f->values, kr_type_size(f->type));
    run(load_panels, device, f->given_type, over(a.entries), a, f->rows.position,
        f->columns.position, f->owner, f->node, f->tables, shift, f->type != f->given_type,
        f->lower, f->upper);
}

struct search {
    scalar *copies;
    int64_t *crossed;
};

static struct search begin_search(struct factors *f)
{
    f->wide_swap = device_allocate(f->device, f->size, sizeof *f->wide_swap);
    return (struct search){
        device_allocate(f->device, (int64_t)f->size * STRIP, kr_type_size(f->type)),
        findings_create(f->device, 1)};
}

static void end_search(struct factors *f, struct search search)
{
    int64_t crossed = NOT_FOUND;
    findings_collect(f->device, search.crossed, 1, &crossed);
    device_release(f->device, search.copies);
    if (crossed == NOT_FOUND) {
        device_release(f->device, f->wide_swap);
        f->wide_swap = NULL;
    }
}

int64_t factors_compute(struct factors *f, struct weighted a, struct pivot_rule rule)
{
    enum { STEPS_BETWEEN_LOOKS = 16 };
    struct device *device = f->device;
    const struct lu_schedule *s = &f->schedule;
    struct update_room room = {device_allocate(device, s->workspace, kr_type_size(f->type)),
                               device_allocate(device, s->most_large_rows, sizeof *room.places)};
    int64_t *counter = device_zeros(device, 1, sizeof *counter);
    load(f, a, rule.shift);
    struct search search = rule.searches ? begin_search(f) : (struct search){0};
    for (int64_t k = 1; k <= s->steps && !failed(device->context); k++) {
        const struct step *step = &s->step[k - 1];
        if (step->gathers_border)
            gather_border(f);
        if (rule.searches)
            run(search_supernodes, device, f->type,
                ((struct launch){step->strips.count, .team = device->backend->largest_team}),
                s->strip + step->strips.first, f->lower, f->upper, search.copies, f->wide_swap,
                search.crossed);
        take_step(f, step, rule.tiny, counter, room);
        if (!f->upper && k % STEPS_BETWEEN_LOOKS == 0 && device_read_int64(device, counter, 0) > 0)
            break;
    }
    if (rule.searches)
        end_search(f, search);
    int64_t small_pivots = device_read_int64(device, counter, 0);
    device_release(device, counter);
    device_release(device, room.places);
    device_release(device, room.products);
    return small_pivots;
}
