#include "krylov/task.h"

#include "base/types.h"
#include "base/vector_kernels.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* ---- The input ---- */

/* Measures a vector at its own scale, and refuses one that is not finite. */
static struct norms measure_input(const struct system *system, const scalar *vector,
                                  const char *name, double *scale)
{
    const struct scaling *scaling = &system->scaling;
    struct norms norms = measure_at_own_scale(scaling, vector, scale);
    if (isfinite(norms.plain))
        return norms;
    int64_t row = NOT_FOUND;
    int64_t *slot = findings_create(scaling->device, 1);
    run(find_not_finite, scaling->device, scaling->type, over(scaling->rows), vector, slot);
    findings_collect(scaling->device, slot, 1, &row);
    set_error(system->request->context, KR_ERROR_ARGUMENT,
              "%s is NaN or infinite in row %" PRId64 ", counting from 1", name,
              layout_first_number(system->request->system.rows, row));
    return (struct norms){0, 0};
}

static void project_input(struct task *task)
{
    const struct system *system = task->system;
    double given_scale = task->b_scale;
    nullspace_project(system->nullspace, task->b, system->projected_b);
    nullspace_add_removed(system->nullspace, task->b_removed);
    task->b = system->projected_b;
    task->b_norms = measure_at_own_scale(&system->scaling, task->b, &task->b_scale);
    task->given_norm *= task->b_scale / given_scale;
    if (!task->x_is_zero)
        nullspace_project(system->nullspace, task->x, task->x);
}

bool task_begin(struct task *task, const struct system *system, const scalar *b, scalar *x)
{
    const struct solver_settings *settings = &system->request->settings;
    double x_scale = 1;
    *task = (struct task){system, b, x, .rtol = settings->rtol, .maxit = settings->maxit};
    task->b_norms = measure_input(system, b, "b", &task->b_scale);
    task->given_norm = task->b_norms.plain;
    task->x_is_zero =
        !settings->guess_given || measure_input(system, x, "the guess", &x_scale).plain == 0;
    if (system->nullspace && task->given_norm > 0)
        project_input(task);
    task->best = task_at_zero(task);
    task->x_is_zero |= task->b_norms.plain == 0;
    return all_well(system->request->context) && task->b_norms.plain > 0;
}

/* ---- Quality ---- */

static double inconsistency(const struct task *task, const struct number *removed)
{
    double norm = 0;
    for (int j = 0; task->system->nullspace && j < task->system->nullspace->basis.count; j++)
        norm = hypot(norm, task->b_scale * hypot(removed[j].re, removed[j].im));
    return norm > 0 ? norm / task->given_norm : 0;
}

struct quality task_at_zero(const struct task *task)
{
    double residual = task->b_norms.plain > 0;
    return (struct quality){{residual, residual}, 0, inconsistency(task, task->b_removed)};
}

static struct norms relative_to_b(const struct task *task, struct norms norms)
{
    return (struct norms){norms.plain / task->b_norms.plain,
                          norms.weighted / task->b_norms.weighted};
}

struct norms task_relative_norms(const struct task *task, const scalar *x, double scale)
{
    return relative_to_b(task, measure(&task->system->scaling, x, task->b_scale / scale));
}

/* Where A's left null space is not the declared one, A x has a part in the declared one. Taking it
 * out of the residual too gives the exact solution of any consistent system. */
static struct quality judge_residual(const struct task *task, scalar *r)
{
    const struct system *system = task->system;
    struct quality quality = {0};
    if (system->nullspace) {
        struct number removed[MOST_NULL_VECTORS];
        memcpy(removed, task->b_removed, sizeof removed);
        nullspace_project(system->nullspace, r, r);
        nullspace_add_removed(system->nullspace, removed);
        quality.inconsistency = inconsistency(task, removed);
    }
    quality.residual =
        relative_to_b(task, measure_with(&system->scaling, r, task->b_scale, task->x,
                                         task->b_scale / system->scaling.scale, &quality.x_size));
    quality.x_size /= task->b_norms.weighted;
    if (!isfinite(quality.x_size))
        quality.residual.plain = INFINITY;
    return quality;
}

/* ---- The test ---- */

double worse_of(struct norms norms)
{
    return isfinite(norms.plain) && isfinite(norms.weighted) ? fmax(norms.plain, norms.weighted)
                                                             : INFINITY;
}

/* |A| |x| + |b| relative to |b|. A's largest entry stands for its norm, which can only make the
 * error seem larger. */
static struct norms size_of_terms(const struct task *task, struct quality quality)
{
    double x_norm = quality.x_size * task->b_norms.weighted;
    return (struct norms){1 + task->system->scaling.largest * x_norm / task->b_norms.plain,
                          1 + quality.x_size};
}

static double times_over(struct norms residual, struct norms allowed)
{
    if (worse_of(residual) == 0)
        return 0;
    return worse_of(
        (struct norms){residual.plain / allowed.plain, residual.weighted / allowed.weighted});
}

double backward_error(const struct task *task, struct quality quality)
{
    return worse_of(quality.residual) == 0
               ? 0
               : times_over(quality.residual, size_of_terms(task, quality));
}

/* A huge null vector has a tiny backward error, so the size of x excuses only so much residual. */
struct norms task_goal(const struct task *task, struct quality quality)
{
    const double most_excused = 0.1;
    struct norms unit = {1, 1};
    if (task->system->request->settings.criterion == ON_FIRST_RESIDUAL)
        unit = task->first_residual;
    if (task->system->request->settings.criterion == ON_BACKWARD_ERROR) {
        unit = size_of_terms(task, quality);
        unit.weighted = fmin(unit.weighted, fmax(1, most_excused / task->rtol));
    }
    return (struct norms){task->rtol * unit.plain, task->rtol * unit.weighted};
}

double task_miss(const struct task *task, struct quality quality)
{
    return times_over(quality.residual, task_goal(task, quality));
}

/* A residual that is below the rounding errors of its terms may have passed by chance: for a huge
 * null vector, or in a huge row, it can come out as exactly zero. */
struct quality task_judge(const struct task *task, scalar *r)
{
    const struct system *system = task->system;
    system_residual(system, task->b, task->x, r);
    struct quality quality = judge_residual(task, r);
    if (!system->matrix || task_miss(task, quality) > 1)
        return quality;
    double terms_over_goal = times_over(size_of_terms(task, quality), task_goal(task, quality));
    if (type_epsilon(system->scaling.type) * terms_over_goal <= 1)
        return quality;
    system_accurate_residual(system, task->b, task->x, r);
    return judge_residual(task, r);
}
