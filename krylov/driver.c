#include "krylov/driver.h"

#include "base/types.h"
#include "base/vector_kernels.h"
#include "krylov/scaling_kernels.h"

#include <math.h>

/* A solve is a series of legs. In each the method watches one cheap norm, and after each the driver
 * recomputes the residual and decides how to go on. The iterate is the task's own x. */
struct course {
    struct observer observer;
    struct driver *driver;
    struct task *task;
    struct krylov *krylov;
    struct quality now;
    enum { BEST_IS_ZERO, BEST_IS_SAVED, BEST_IS_NOW } best;

    bool weighted;       /* which norm the method watches */
    double r_scale;      /* the method's r is the residual times this */
    double own_b_norm;   /* b's norm in the method's units */
    double miss_per_own; /* turns the method's residual into a miss, roughly */
    struct progress state;
    bool confirmed; /* the last leg has shown that x is no inflated null vector */

    double watched_at_restart, miss_to_beat;
    int stalls; /* restarts that have gained nothing since the last real gain */
    struct pace pace;
};

enum { MOST_STALLS = 3 };

/* The recurrence has drifted if it is this much below the true residual. */
static const double DRIFT = 2;
/* The method changes to the other norm if that lags by this much. */
static const double LAG = 100;
/* A restart has gained if it has brought the residual down to this share: for a real gain, and for
 * a cycle of a restarted method to be still moving. */
static const double GAIN = 0.5, CYCLE_GAIN = 0.999;
/* The backward error is at rounding level below this many epsilons. */
static const double ROUNDING_LEVEL = 64;
/* The reduction asked of a leg that is only to find something out. */
static const double SHORT_LEG = 1e-2;
/* The size of an x that is not confirmed excuses a residual of this many times rtol. */
static const double MOST_EXCUSED = 100;

/* ---- The operators ---- */

void driver_create(struct driver *driver, const struct system *system, const struct method *method,
                   const void *settings)
{
    *driver = (struct driver){krylov_create(method, settings, system->A), .system = system};
    if (driver->krylov && system->nullspace && method->needs_adjoint)
        driver->filter_room = krylov_vectors(driver->krylov, 1);
}

void driver_destroy(struct driver *driver)
{
    krylov_destroy(driver->krylov);
    *driver = (struct driver){0};
}

static struct linear_operator *filtered(const struct driver *driver, struct filter *filter,
                                        enum filter_kind kind, struct linear_operator *inner)
{
    const struct system *system = driver->system;
    *filter = (struct filter){
        .kind = kind, inner, system->scaling.weight, system->nullspace, driver->filter_room};
    return filter_operator(filter, system->A);
}

/* A diagonal M cannot magnify the null space, and is left for the method to fuse. */
void driver_bind(struct driver *driver, struct linear_operator *M)
{
    const struct system *system = driver->system;
    driver->A = system->A;
    driver->M = M;
    if (system->nullspace)
        driver->A = filtered(driver, &driver->projected_A, PROJECT_AFTER, system->A);
    if (system->nullspace && M && !M->diagonal)
        driver->M = filtered(driver, &driver->projected_M, PROJECT_AFTER, M);
    driver->krylov->M_factor = M ? 1 : 1 / system->scaling.scale;
    krylov_set_operators(driver->krylov, driver->A, driver->M);
}

static void choose_operators(struct driver *driver, bool weighted)
{
    struct krylov *k = driver->krylov;
    if (weighted == (k->A != driver->A))
        return;
    if (!weighted) {
        krylov_set_operators(k, driver->A, driver->M);
        return;
    }
    if (!driver->filter_room)
        driver->filter_room = krylov_vectors(k, 1);
    all_well(k->device->context);
    krylov_set_operators(k, filtered(driver, &driver->weighted_A, WEIGH_AFTER, driver->A),
                         filtered(driver, &driver->weighted_M, UNWEIGH_BEFORE, driver->M));
}

/* ---- The iterate ---- */

static bool stops_on_backward_error(const struct task *task)
{
    return task->system->request->settings.criterion == ON_BACKWARD_ERROR;
}

static double miss(const struct course *course)
{
    return task_miss(course->task, course->now);
}

/* A singular system has an x of tiny backward error whatever b is: a huge null vector. So an x that
 * passes only by its size must be confirmed by one more leg. */
static bool is_done(const struct course *course)
{
    const struct task *task = course->task;
    return miss(course) <= 1 && (!stops_on_backward_error(task) || course->confirmed ||
                                 course->now.residual.weighted <= MOST_EXCUSED * task->rtol);
}

static double in_watched_norm(const struct course *course, struct norms norms)
{
    return course->weighted ? norms.weighted : norms.plain;
}

static double watched(const struct course *course)
{
    return in_watched_norm(course, course->now.residual);
}

static double epsilon(const struct course *course)
{
    return type_epsilon(course->krylov->type);
}

static bool is_at_rounding_level(const struct course *course)
{
    return isfinite(miss(course)) && course->now.residual.weighted / (course->now.x_size + 1) <=
                                         ROUNDING_LEVEL * epsilon(course);
}

/* In single precision the solution on a fine grid is itself above a thousandth of 1 / epsilon. */
static bool has_exploded(const struct course *course)
{
    double share = is_single_precision(course->krylov->type) ? 0.1 : 1e-3;
    return !isless(course->now.x_size * epsilon(course), share);
}

/* Judges the guess, and drops one so large that its residual overflows. */
static void judge_guess(struct course *course)
{
    struct task *task = course->task;
    if (!task->x_is_zero)
        course->now = task_judge(task, course->krylov->x);
    task->x_is_zero |= !isfinite(worse_of(course->now.residual));
    if (task->x_is_zero)
        course->now = task_at_zero(task);
    course->best = task->x_is_zero ? BEST_IS_ZERO : BEST_IS_NOW;
    task->best = course->now;
    if (task->first_residual.plain == 0)
        task->first_residual = course->now.residual;
}

/* The size of the method's x, on the footing of a quality's x_size. */
static double size_of_correction(const struct course *course)
{
    const struct task *task = course->task;
    return measure(&task->system->scaling, course->krylov->x, task->b_scale / course->r_scale)
               .plain /
           task->b_norms.weighted;
}

/* Adds the method's x to the iterate, and leaves the new residual in its place. */
static void take_correction(struct course *course)
{
    struct driver *driver = course->driver;
    struct task *task = course->task;
    struct krylov *k = course->krylov;
    bool saves = course->best == BEST_IS_NOW;
    if (saves && !driver->best)
        driver->best = krylov_vectors(k, 1);
    if (saves && !failed(k->device->context))
        course->best = BEST_IS_SAVED;
    if (task->system->nullspace)
        nullspace_project(task->system->nullspace, k->x, k->x);
    run_on_rows(add_correction, k, task->x_is_zero ? NULL : task->x, k->x,
                task->system->scaling.scale / course->r_scale, task->x,
                saves ? driver->best : NULL);
    task->x_is_zero = false;
    course->now = task_judge(task, k->x);
}

/* Lower is better, and x = 0 has 1. Rounding in one huge row can keep the plain residual above
 * that, for an x that solves every row to its own scale. */
static double badness(const struct task *task, struct quality quality)
{
    double worse = worse_of(quality.residual);
    return quality.residual.weighted <= task->rtol ? fmin(worse, GAIN) : worse;
}

/* When it is cut short, CG's last iterate is the best in the norm that it minimises, whatever its
 * residual. */
static bool is_best(const struct course *course)
{
    const struct task *task = course->task;
    bool cut_short = course->state.stop == STOP_MONITOR ||
                     (course->state.stop == STOP_LIMIT && task->iterations >= task->maxit);
    if (!isfinite(miss(course)) || failed(course->krylov->device->context))
        return false;
    return is_done(course) || badness(task, course->now) < badness(task, task->best) ||
           (cut_short && course->krylov->method->needs_definite && !task->x_exploded);
}

static void return_to_best(const struct course *course)
{
    kr_context *context = course->krylov->device->context;
    kr_status failure = set_failure_aside(context);
    if (course->best == BEST_IS_SAVED)
        krylov_copy(course->krylov, course->driver->best, course->task->x);
    restore_failure(context, failure);
    course->task->x_is_zero = course->best == BEST_IS_ZERO;
}

/* ---- Legs ---- */

/* Only a method that can carry on is stopped for a review. The others restart often. */
static int next_limit(const struct course *course)
{
    int maxit = course->task->maxit;
    return course->krylov->method->updates_residual ? pace_next_review(&course->pace, maxit)
                                                    : maxit;
}

/* Asks the method to bring its residual from `size` to `margin` times the goal. No leg is asked for
 * more than the precision can give, so that a hopeless tolerance is found out soon. A backward
 * error has no goal until the size of x is known. */
static void aim(struct course *course, double size, double margin)
{
    const struct task *task = course->task;
    bool explores =
        is_at_rounding_level(course) || (task->x_is_zero && stops_on_backward_error(task));
    double factor = fmax(margin / miss(course), explores ? SHORT_LEG : epsilon(course));
    if (miss(course) <= 1)
        factor = explores ? SHORT_LEG : GAIN * GAIN;
    course->miss_per_own = miss(course) / size;
    course->state = (struct progress){.iterations = task->iterations,
                                      .threshold = size * factor,
                                      .ceiling = fmax(size, 1) / epsilon(course),
                                      .residual = size,
                                      .least = size};
}

/* Starts the method afresh from the true residual. */
static void restart(struct course *course, double margin)
{
    struct krylov *k = course->krylov;
    const struct task *task = course->task;
    double b_norm = in_watched_norm(course, task->b_norms);
    course->r_scale = normalizer(watched(course) * b_norm / task->b_scale);
    course->own_b_norm = b_norm * (course->r_scale / task->b_scale);
    choose_operators(course->driver, course->weighted);
    run_on_rows(weigh, k, task->x_is_zero ? task->b : k->x,
                course->weighted ? task->system->scaling.weight : NULL, false, course->r_scale,
                k->r);
    k->method->start(k);
    aim(course, watched(course) * course->own_b_norm, margin);
    course->watched_at_restart = watched(course);
}

static bool monitor_wants_stop(struct observer *observer, const struct progress *state)
{
    const struct course *course = (const struct course *)observer;
    const struct request *request = course->task->system->request;
    int64_t stop = 0;
    if (request->system.monitor && !failed(request->context)) {
        struct suspension suspension;
        suspend_call(request->context, &suspension);
        stop = request->system.monitor(request->system.user, state->iterations,
                                       state->residual / course->own_b_norm) != 0;
        resume_call(request->context, &suspension, "monitor", 0);
    }
    reduce_integers(request->context, &stop, 1, MPI_MAX);
    return stop;
}

struct leg_start {
    bool passed;
    double residual, own_residual;
};

/* Whether a leg has lowered the residual with hardly a change in x. At rounding level only the
 * method's own residual can fall, and does so easily for an inflated x; so more is asked there, and
 * also that no earlier x has done better. */
static bool has_settled(const struct course *course, struct leg_start before, double change)
{
    const struct task *task = course->task;
    if (!is_at_rounding_level(course))
        return watched(course) <= GAIN * before.residual && change <= 0.1 * course->now.x_size;
    return course->state.residual <= 2 * SHORT_LEG * before.own_residual &&
           change <= 1e-3 * course->now.x_size && !task->x_exploded &&
           course->now.residual.weighted <= DRIFT * task->best.residual.weighted;
}

static void run_leg(struct course *course)
{
    struct krylov *k = course->krylov;
    struct task *task = course->task;
    struct leg_start before = {miss(course) <= 1, watched(course), course->state.residual};
    krylov_zero(k, k->x);
    course->state.limit = next_limit(course);
    course->state = krylov_iterate(k, course->state,
                                   task->system->request->monitored ? &course->observer : NULL);
    task->iterations = (int)larger(task->iterations, course->state.iterations);
    if (k->method->condition)
        task->condition = fmax(task->condition, k->method->condition(k));
    double change = stops_on_backward_error(task) ? size_of_correction(course) : INFINITY;
    take_correction(course);
    task->x_exploded |= has_exploded(course);
    course->confirmed =
        before.passed && !course->driver->known_singular && has_settled(course, before, change);
    course->pace.least_miss = fmin(course->pace.least_miss,
                                   fmin(miss(course), course->state.least * course->miss_per_own));
    if (is_best(course)) {
        course->best = BEST_IS_NOW;
        task->best = course->now;
    }
}

/* ---- Deciding how to go on ---- */

/* Whether the norm that is watched has done what it can, and the other is far behind. */
static bool other_norm_lags(const struct course *course, bool stalled)
{
    double own_miss =
        watched(course) / in_watched_norm(course, task_goal(course->task, course->now));
    return (stalled || own_miss <= 1) && miss(course) > LAG * own_miss;
}

/* A method cannot see rows that the norm it watches hardly counts. Most then change to the other
 * norm. A Hermitian one cannot, so it is rid of the rounding errors of the rows that are done. */
static void uncover_rows(struct course *course)
{
    struct krylov *k = course->krylov;
    const struct scaling *scaling = &course->task->system->scaling;
    if (!k->method->needs_hermitian) {
        course->weighted = !course->weighted;
    } else if (!is_at_rounding_level(course)) {
        run_on_rows(drop_settled_rows, k, scaling->weight, course->task->x,
                    ROUNDING_LEVEL / 4 * epsilon(course) / scaling->scale, k->x);
        course->now.residual = task_relative_norms(course->task, k->x, 1);
    }
}

/* Whether the method's own residual is still true in each norm that fails, so that only its
 * threshold was too loose. A restart would throw away what it has learnt. */
static bool can_carry_on(const struct course *course)
{
    const struct method *method = course->krylov->method;
    double near_underflow = is_single_precision(course->krylov->type) ? 1e-12 : 1e-100;
    if (course->state.stop != STOP_THRESHOLD || !method->updates_residual || course->weighted ||
        course->state.residual < near_underflow ||
        (!method->needs_hermitian && other_norm_lags(course, false)))
        return false;
    struct norms own = task_relative_norms(course->task, course->krylov->r, course->r_scale);
    struct norms goal = miss(course) > 1 ? task_goal(course->task, course->now) : (struct norms){0};
    return course->now.residual.plain <= fmax(goal.plain, DRIFT * own.plain) &&
           course->now.residual.weighted <= fmax(goal.weighted, DRIFT * own.weighted);
}

static bool has_gained(const struct course *course)
{
    return miss(course) < GAIN * course->miss_to_beat;
}

/* Counts a stall if the legs since the last restart have gained nothing. */
static bool has_stalled(struct course *course)
{
    if (has_gained(course)) {
        course->miss_to_beat = miss(course);
        course->stalls = 0;
        return false;
    }
    bool moving = course->state.stop == STOP_CYCLE &&
                  watched(course) < CYCLE_GAIN * course->watched_at_restart;
    course->stalls += !moving;
    return !moving;
}

static kr_status reason_for_giving_up(const struct course *course)
{
    if (is_at_rounding_level(course) && badness(course->task, course->task->best) < sqrt(GAIN) &&
        !course->task->x_exploded)
        return KR_PRECISION_LIMIT;
    switch (course->state.stop) {
    case STOP_INDEFINITE:
        return KR_INDEFINITE;
    case STOP_BREAKDOWN:
        return KR_BREAKDOWN;
    default:
        return course->state.stop == STOP_DIVERGED || !isfinite(miss(course)) ? KR_DIVERGED
                                                                              : KR_STAGNATED;
    }
}

/* Sets up the next leg, or returns why there is none. Rounding can make a recurrence that has done
 * its work look indefinite, so that is believed only if nothing was gained since the last
 * restart. */
static kr_status go_on(struct course *course)
{
    enum stop stop = course->state.stop;
    if (stop == STOP_MONITOR)
        return KR_STOPPED;
    double least = fmin(watched(course), in_watched_norm(course, course->task->best.residual));
    bool gained = has_gained(course) || least < GAIN * course->watched_at_restart;
    if (!isfinite(miss(course)) || ((stop == STOP_INDEFINITE || stop == STOP_DIVERGED) && !gained))
        return reason_for_giving_up(course);
    if (course->task->iterations >= course->task->maxit)
        return KR_ITERATION_LIMIT;
    if (pace_is_too_slow(&course->pace, course->task->iterations, course->task->maxit))
        return reason_for_giving_up(course);
    if (stop == STOP_LIMIT)
        return KR_OK;
    if (can_carry_on(course)) {
        aim(course, course->state.residual, GAIN);
        return KR_OK;
    }
    bool stalled = has_stalled(course);
    if (course->stalls >= MOST_STALLS)
        return reason_for_giving_up(course);
    if (other_norm_lags(course, stalled))
        uncover_rows(course);
    restart(course, stop == STOP_CYCLE ? 1 : GAIN);
    return KR_OK;
}

kr_status driver_solve(struct driver *driver, struct task *task, struct patience patience)
{
    kr_context *context = driver->krylov->device->context;
    struct course course = {
        {monitor_wants_stop, task->system->request->settings.monitor_is_sampled},
        driver,
        task,
        driver->krylov};
    judge_guess(&course);
    if (failure_is_shared(context) || is_done(&course))
        return KR_OK;
    if (task->iterations >= task->maxit)
        return KR_ITERATION_LIMIT;
    course.miss_to_beat = miss(&course);
    course.pace = pace_begin(patience, task->iterations, miss(&course));
    restart(&course, 1);
    kr_status status = KR_OK;
    while (status == KR_OK) {
        run_leg(&course);
        if (!all_well(context) || is_done(&course))
            break;
        status = go_on(&course);
    }
    return_to_best(&course);
    return status;
}
