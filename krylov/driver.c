#include "krylov/driver.h"

#include "base/types.h"
#include "krylov/scaling_kernels.h"

#include <math.h>

/* A solve is a series of legs. In each the method watches one cheap norm, and after each the driver
 * recomputes the residual and decides how to go on. */
struct course {
    struct driver *driver;
    struct task *task;
    struct krylov *krylov;
    bool weighted;         /* which norm the method watches */
    struct norms residual; /* of the trial, relative to b's */
    double x_size;         /* of the trial, on the same footing as the weighted residual */
    double r_scale;        /* the method's r is the residual times this */
    struct progress state;
    double watched_at_restart, miss_to_beat;
    int stalls; /* restarts that have gained nothing since the last real gain */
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

void driver_create(struct driver *driver, const struct scaling *scaling,
                   const struct method *method, const void *settings, struct linear_operator *M)
{
    *driver = (struct driver){scaling, matrix_as_operator(scaling->matrix, scaling->scale), .M = M};
    driver->krylov = krylov_create(method, settings, &driver->A.base, M);
    if (driver->krylov)
        driver->trial = krylov_vectors(driver->krylov, 1);
}

void driver_destroy(struct driver *driver)
{
    krylov_destroy(driver->krylov);
    operator_destroy(driver->M);
    *driver = (struct driver){0};
}

/* ---- Judging the trial ---- */

static double worse_of(struct norms residual)
{
    return isfinite(residual.plain) && isfinite(residual.weighted)
               ? fmax(residual.plain, residual.weighted)
               : INFINITY;
}

/* How many times the tolerance the trial's residual is. */
static double miss(const struct course *course)
{
    return worse_of(course->residual) / course->task->rtol;
}

static double watched(const struct course *course)
{
    return course->weighted ? course->residual.weighted : course->residual.plain;
}

static double epsilon(const struct course *course)
{
    return type_epsilon(course->krylov->type);
}

/* The norms of x / scale, relative to b's. */
static struct norms relative_norms(const struct course *course, const scalar *x, double scale)
{
    const struct task *task = course->task;
    struct norms norms = measure(course->driver->scaling, x, task->b_scale / scale);
    return (struct norms){norms.plain / task->b_norms.plain,
                          norms.weighted / task->b_norms.weighted};
}

static void copy_vector(const struct course *course, scalar *to, const scalar *from)
{
    const struct krylov *k = course->krylov;
    device_copy(k->device, to, from, k->rows, kr_type_size(k->type));
}

/* Measures the trial and its true residual, which it leaves in the method's x. */
static void judge(struct course *course)
{
    const struct driver *driver = course->driver;
    const struct task *task = course->task;
    matrix_multiply(
        driver->scaling->matrix, KR_PLAIN,
        &(struct product){kr_real(-1), kr_real(1), driver->trial, task->b, .z = course->krylov->x});
    course->residual = relative_norms(course, course->krylov->x, 1);
    course->x_size =
        measure(driver->scaling, driver->trial, task->b_scale / driver->scaling->scale).plain /
        task->b_norms.weighted;
    if (!isfinite(course->x_size))
        course->residual.plain = INFINITY;
}

static void return_to_best(struct course *course)
{
    copy_vector(course, course->driver->trial, course->task->x);
    if (course->task->x_is_zero) {
        copy_vector(course, course->krylov->x, course->task->b);
        course->residual = (struct norms){1, 1};
        course->x_size = 0;
    } else {
        judge(course);
    }
    course->task->residual = course->residual;
}

/* At the iteration limit the last iterate of a Hermitian method is the best in the norm that it
 * minimises, whatever its residual. */
static void keep_if_best(struct course *course)
{
    struct task *task = course->task;
    bool last_is_best = course->state.stop == STOP_LIMIT && course->krylov->method->needs_hermitian;
    if (isfinite(miss(course)) &&
        (last_is_best || worse_of(course->residual) < worse_of(task->residual))) {
        copy_vector(course, task->x, course->driver->trial);
        task->residual = course->residual;
        task->x_is_zero = false;
    }
}

static bool is_at_rounding_level(const struct course *course)
{
    return isfinite(miss(course)) &&
           course->residual.weighted / (course->x_size + 1) <= ROUNDING_LEVEL * epsilon(course);
}

/* ---- Legs ---- */

/* Asks the method to bring its residual from `size` down by `factor`. No leg is asked for more than
 * the precision can give, so that a hopeless tolerance is found out soon. */
static void aim(struct course *course, double size, double factor)
{
    course->state = (struct progress){.iterations = course->task->iterations,
                                      .limit = course->task->maxit,
                                      .threshold = size * fmax(factor, epsilon(course)),
                                      .ceiling = fmax(size, 1) / epsilon(course),
                                      .residual = size};
}

static void choose_operators(struct course *course)
{
    struct driver *driver = course->driver;
    if (!course->weighted) {
        krylov_set_operators(course->krylov, &driver->A.base, driver->M);
        return;
    }
    if (!driver->weighted_M.workspace) {
        driver->weighted_A = weigh_matrix(driver->scaling, &driver->A.base);
        driver->weighted_M =
            weigh_preconditioner(driver->scaling, driver->M, krylov_vectors(course->krylov, 1));
    }
    krylov_set_operators(course->krylov, &driver->weighted_A.base, &driver->weighted_M.base);
}

/* Starts the method afresh from the true residual. `margin` aims below the tolerance. */
static void restart(struct course *course, double margin)
{
    struct krylov *k = course->krylov;
    const struct task *task = course->task;
    double size =
        watched(course) * (course->weighted ? task->b_norms.weighted : task->b_norms.plain);
    course->r_scale = normalizer(size / task->b_scale);
    choose_operators(course);
    run_on_rows(weigh, k, k->x, course->weighted ? course->driver->scaling->weight : NULL, false,
                course->r_scale, k->r);
    krylov_zero(k, k->x);
    k->method->start(k);
    aim(course, size * (course->r_scale / task->b_scale), margin / miss(course));
    course->watched_at_restart = watched(course);
}

static void carry_on(struct course *course)
{
    krylov_zero(course->krylov, course->krylov->x);
    aim(course, course->state.residual, GAIN / miss(course));
}

static void run_leg(struct course *course)
{
    struct krylov *k = course->krylov;
    struct task *task = course->task;
    course->state = krylov_iterate(k, course->state);
    task->iterations = course->state.iterations;
    run_on_rows(add_correction, k, k->x, course->driver->scaling->scale / course->r_scale,
                course->driver->trial);
    judge(course);
    task->x_exploded |= !isless(course->x_size * epsilon(course), 1e-3);
    keep_if_best(course);
}

/* ---- Deciding how to go on ---- */

/* A method that minimises its residual cannot see rows that the norm it watches hardly counts. CG
 * is not such a method: a scaling of the rows is its preconditioner's business. */
static bool should_change_norm(const struct course *course, bool stalled)
{
    return !course->krylov->method->needs_hermitian &&
           (stalled || watched(course) <= course->task->rtol) &&
           worse_of(course->residual) > LAG * watched(course);
}

/* Whether the method's own residual is still true in each norm that fails, so that only its
 * threshold was too loose. A restart would throw away what it has learnt. */
static bool can_carry_on(const struct course *course)
{
    if (course->state.stop != STOP_THRESHOLD || !course->krylov->method->updates_residual ||
        course->weighted || course->state.residual == 0 || should_change_norm(course, false))
        return false;
    struct norms own = relative_norms(course, course->krylov->r, course->r_scale);
    double rtol = course->task->rtol;
    return course->residual.plain <= fmax(rtol, DRIFT * own.plain) &&
           course->residual.weighted <= fmax(rtol, DRIFT * own.weighted);
}

/* Counts a stall if the legs since the last restart have gained nothing. */
static bool has_stalled(struct course *course)
{
    if (miss(course) < GAIN * course->miss_to_beat) {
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
    if (is_at_rounding_level(course) && worse_of(course->task->residual) < sqrt(GAIN) &&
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

/* Sets up the next leg, or returns why there is none. */
static kr_status go_on(struct course *course)
{
    enum stop stop = course->state.stop;
    if (stop == STOP_INDEFINITE || stop == STOP_DIVERGED || !isfinite(miss(course)))
        return reason_for_giving_up(course);
    if (course->task->iterations >= course->task->maxit)
        return KR_ITERATION_LIMIT;
    if (can_carry_on(course)) {
        carry_on(course);
        return KR_OK;
    }
    bool stalled = has_stalled(course);
    if (course->stalls >= MOST_STALLS)
        return reason_for_giving_up(course);
    course->weighted ^= should_change_norm(course, stalled);
    restart(course, stop == STOP_CYCLE ? 1 : GAIN);
    return KR_OK;
}

kr_status driver_solve(struct driver *driver, struct task *task)
{
    kr_context *context = driver->scaling->matrix->context;
    struct course course = {driver, task, .krylov = driver->krylov};
    return_to_best(&course);
    if (!all_well(context) || miss(&course) <= 1)
        return KR_OK;
    if (!isfinite(miss(&course))) {
        /* The guess is so large that its residual overflows. */
        krylov_zero(course.krylov, task->x);
        task->x_is_zero = true;
        return_to_best(&course);
    }
    if (task->iterations >= task->maxit)
        return KR_ITERATION_LIMIT;
    course.miss_to_beat = miss(&course);
    restart(&course, 1);
    kr_status status = KR_OK;
    while (status == KR_OK) {
        run_leg(&course);
        if (!all_well(context) || miss(&course) <= 1)
            break;
        status = go_on(&course);
    }
    return status;
}
