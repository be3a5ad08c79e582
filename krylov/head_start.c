#include "krylov/head_start.h"

#include "base/array.h"
#include "base/types.h"
#include "base/vector_kernels.h"
#include "krylov/scaling_kernels.h"

enum { MOST_STEPS = 4 };
enum role { SOLUTIONS, RESIDUALS, CORRECTIONS, ROLES };

static struct dense vectors_for(const struct head_start *ahead, const struct scaling *scaling,
                                enum role role)
{
    int64_t pitch = pitch_for(scaling->rows);
    return (struct dense){
        offset_by(ahead->vectors, scaling->type, pitch * role * HEAD_START_COLUMNS), 1, pitch};
}

/* Iterative refinement, while it gains much on some column that is not yet done. */
static void refine(struct head_start *ahead, struct linear_operator *M, const struct task *task,
                   struct dense b)
{
    const double worthwhile_gain = 1e-2;
    const struct scaling *s = &task->system->scaling;
    struct dense x = vectors_for(ahead, s, SOLUTIONS);
    struct dense r = vectors_for(ahead, s, RESIDUALS);
    struct dense z = vectors_for(ahead, s, CORRECTIONS);
    int columns = (int)(ahead->end - ahead->first);
    double r_scale[HEAD_START_COLUMNS];
    double b_size[HEAD_START_COLUMNS];
    double allowed = 1;
    for (int step = 0;; step++, allowed *= worthwhile_gain) {
        bool goes_on = false;
        for (int j = 0; j < columns; j++) {
            const scalar *residual = dense_column(step ? r : b, s->type, j);
            if (step > 0)
                system_residual(task->system, dense_column(b, s->type, j),
                                dense_column(x, s->type, j), dense_column(r, s->type, j));
            double size = measure_at_own_scale(s, residual, &r_scale[j]).plain;
            size /= r_scale[j];
            b_size[j] = step ? b_size[j] : size;
            bool done = size <= task->rtol * b_size[j];
            bool gains = size <= allowed * b_size[j];
            ahead->steps[j] = done || gains ? step : 0;
            goes_on |= gains && !done;
            run(scale, s->device, s->type, over(s->rows), r_scale[j], residual,
                dense_column(r, s->type, j));
        }
        if (!goes_on || step == MOST_STEPS)
            return;
        apply_fully(M, &(struct application){KR_PLAIN, columns, r, .z = z});
        for (int j = 0; j < columns; j++)
            run(add_correction, s->device, s->type, over(s->rows),
                step ? dense_column(x, s->type, j) : NULL, dense_column(z, s->type, j),
                s->scale / r_scale[j], dense_column(x, s->type, j));
    }
}

static void solve_group(struct head_start *ahead, struct linear_operator *M,
                        const struct task *task)
{
    ahead->first = ahead->column;
    ahead->end = smaller(ahead->b.columns, ahead->first + HEAD_START_COLUMNS);
    if (!ahead->vectors)
        ahead->vectors = system_vectors(task->system, ROLES * HEAD_START_COLUMNS);
    kr_array group = array_column(ahead->b, ahead->first);
    group.columns = ahead->end - ahead->first;
    struct staged b = stage(M->device, group, READ);
    refine(ahead, M, task, b.vectors);
    unstage(&b);
}

/* A gathered solver takes its vectors one by one anyway. */
static bool can_use_guess(const struct task *task)
{
    const struct request *request = task->system->request;
    return request->context->ranks == 1 &&
           (!request->monitored || request->settings.monitor_is_sampled) &&
           !task->system->nullspace && !request->settings.guess_given &&
           request->settings.criterion == ON_RESIDUAL && task->maxit > MOST_STEPS;
}

void head_start_give(struct head_start *ahead, struct linear_operator *M, struct task *task)
{
    const struct scaling *s = &task->system->scaling;
    if (ahead->column >= ahead->end && ahead->column + 1 < ahead->b.columns && can_use_guess(task))
        solve_group(ahead, M, task);
    int64_t j = ahead->column - ahead->first;
    if (ahead->column >= ahead->end || ahead->steps[j] == 0 || failed(s->device->context))
        return;
    device_copy(s->device, task->x, dense_column(vectors_for(ahead, s, SOLUTIONS), s->type, j),
                s->rows, kr_type_size(s->type));
    task->x_is_zero = false;
    task->iterations = ahead->steps[j];
}

void head_start_release(struct device *device, struct head_start *ahead)
{
    device_release(device, ahead->vectors);
}
