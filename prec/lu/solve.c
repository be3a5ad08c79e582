/* Forward and backward substitution, by the steps of the factorization. */
#include "base/types.h"
#include "prec/frame_kernels.h"
#include "prec/lu/factors.h"
#include "prec/lu/strip_kernels.h"

static struct strip_solve at_step(const struct lu_schedule *s, const struct step *step,
                                  struct strip_solve solve)
{
    solve.strip = s->strip + step->strips.first;
    solve.tile = s->strip_tile + step->tiles.first;
    return solve;
}

/* The exchanges belong to L, which a transposed solve meets on its way back. */
static void substitute(const struct factors *f, bool transposed, struct strip_solve solve)
{
    const struct lu_schedule *s = &f->schedule;
    const scalar *upper = f->upper ? f->upper : f->lower;
    solve.panels = transposed ? upper : f->lower;
    solve.swap = transposed ? NULL : f->swap;
    for (int64_t k = 0; k < s->steps; k++) {
        const struct step *step = &s->step[k];
        run(solve_strips, f->device, f->type, over_stretch(step->strips), at_step(s, step, solve));
        run(eliminate_below, f->device, f->type, over_stretch(step->tiles),
            at_step(s, step, solve));
    }
    solve.panels = transposed ? f->lower : upper;
    solve.swap = transposed ? f->swap : NULL;
    solve.conjugated = !f->upper;
    for (int64_t k = s->steps - 1; k >= 0; k--) {
        const struct step *step = &s->step[k];
        run(sum_below, f->device, f->type, over_stretch(step->tiles), at_step(s, step, solve));
        run(solve_strips_back, f->device, f->type, over_stretch(step->strips),
            at_step(s, step, solve));
    }
}

/* The transpose of a Hermitian matrix is its conjugate. */
static void solve_together(const struct factors *f, const struct weighted *a,
                           const struct application *application, int64_t first,
                           struct strip_solve solve)
{
    bool transposed = f->upper && application->op != KR_PLAIN;
    bool single = f->type != f->given_type;
    bool conjugated = application->op == (f->upper ? KR_CONJUGATE_TRANSPOSE : KR_TRANSPOSE);
    struct frame rows = {single, f->rows.slot, a->left, NULL, conjugated};
    struct frame columns = {single, f->columns.slot, a->right, NULL, conjugated};
    device_set_bytes(f->device, solve.x, 0, solve.columns * f->slots, kr_type_size(f->type));
    for (int j = 0; j < solve.columns; j++)
        run(enter_frame, f->device, f->given_type, over(f->size), transposed ? columns : rows,
            dense_column(application->x, f->given_type, first + j),
            offset_by(solve.x, f->type, j * f->slots));
    substitute(f, transposed, solve);
    for (int j = 0; j < solve.columns; j++)
        run(leave_frame, f->device, f->given_type, summing(over(f->size), application->sums),
            transposed ? rows : columns, offset_by(solve.x, f->type, j * f->slots),
            dense_column(application->z, f->given_type, first + j),
            application->sums ? application->w : NULL, application->norm);
}

void factors_solve(const struct factors *f, const struct weighted *a,
                   const struct application *application)
{
    enum { MOST_TOGETHER = 16 };
    size_t size = kr_type_size(f->type);
    int64_t together = smaller(application->columns, MOST_TOGETHER);
    struct strip_solve solve = {.copy_start = f->copy_start,
                                .copy = f->copy,
                                .x = f->x,
                                .pitch = f->slots,
                                .partial = f->partial};
    if (together > 1) {
        solve.x = device_allocate(f->device, together * f->slots, size);
        solve.partial = device_allocate(f->device, together * f->schedule.most_partial_sums, size);
    }
    for (int64_t first = 0; first < application->columns; first += together) {
        solve.columns = (int)smaller(together, application->columns - first);
        solve_together(f, a, application, first, solve);
    }
    if (together > 1) {
        device_release(f->device, solve.partial);
        device_release(f->device, solve.x);
    }
}
