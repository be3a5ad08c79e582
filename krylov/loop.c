/* The loop that steps a method until it stops. */
#include "base/context.h"
#include "krylov/method.h"

/* ---- On one GPU ---- */

/* Enough steps to hide the cost of launching a batch, and few to waste once the method stops. */
static int steps_per_batch(const struct krylov *krylov)
{
    enum { ROWS_PER_BATCH = 1 << 23, MOST_STEPS = 8 };
    if (krylov_needs_apply(krylov))
        return 1;
    return (int)larger(1, smaller(MOST_STEPS, ROWS_PER_BATCH / larger(1, krylov->rows)));
}

static void enqueue_steps(struct krylov *krylov, int steps)
{
    struct device *device = krylov->device;
    _Static_assert(2 * sizeof(struct progress) <= MAILBOX_BYTES, "the mailbox holds two states");
    for (int step = 0; step < steps; step++)
        krylov->method->step(krylov);
    device->skip = NULL;
    run_index(report_progress, device, over(1), krylov->progress, device->mailbox);
    device->skip = &krylov->progress->stop;
}

static void enqueue_batch(void *krylov)
{
    enqueue_steps(krylov, steps_per_batch(krylov));
}

/* With no graph yet, the first step is launched as it is. It keeps the device busy during the
 * recording, and lets the operators build what they build on first use. */
static void send_batch(struct krylov *krylov, int batch)
{
    struct device *device = krylov->device;
    if (!krylov->graph && batch > 0 && !failed(device->context))
        krylov->graph = device->backend->record(device, enqueue_batch, krylov);
    if (krylov->graph)
        device->backend->replay(device, krylov->graph);
    else
        enqueue_steps(krylov, 1);
    device_mark(device, MARK_EVEN_BATCH + batch % 2);
}

/* Whether a batch that does as well as the last one will about reach the end. */
static bool is_near_the_end(struct progress before, struct progress now)
{
    return now.residual * now.residual <= 2 * now.threshold * before.residual ||
           now.limit - now.iterations <= now.iterations - before.iterations;
}

/* The host reads the state after one batch while the next runs, so the device never waits for it.
 * Near the end it stops sending ahead, as even a skipped step of a large problem takes time. An
 * observer's stop takes effect after the batches that are under way. */
static struct progress iterate_from_graph(struct krylov *krylov, struct progress state,
                                          struct observer *observer)
{
    struct device *device = krylov->device;
    const struct progress *reported = device->mailbox;
    int ahead = state.limit - state.iterations > 1 ? 2 : 1;
    bool stopping = false;
    for (int seen = 0, sent = 0; state.stop == RUNNING && !failed(device->context); seen++) {
        while (!stopping && sent < seen + ahead)
            send_batch(krylov, sent++);
        device_wait(device, MARK_EVEN_BATCH + seen % 2);
        ahead = is_near_the_end(state, reported[seen % 2]) ? 1 : 2;
        state = reported[seen % 2];
        stopping = stopping || (observer && observer->wants_stop(observer, &state));
        if (stopping && (seen + 1 == sent || state.stop != RUNNING))
            state.stop = STOP_MONITOR;
    }
    return state;
}

/* ---- Everywhere else ---- */

/* On several ranks an observer costs a reduction. */
static bool is_observed(const kr_context *context, const struct observer *observer, int iteration)
{
    enum { STEPS_PER_SAMPLE = 8 };
    if (!observer || failure_is_shared(context))
        return false;
    return !observer->may_miss_steps || context->ranks == 1 || iteration % STEPS_PER_SAMPLE == 0;
}

/* Every rank has the same sums, and so stops at the same step. A rank that has failed goes on to
 * the next sum, which tells the others. */
static struct progress iterate_step_by_step(struct krylov *krylov, struct progress state,
                                            struct observer *observer)
{
    kr_context *context = krylov->device->context;
    while (state.stop == RUNNING && !failure_is_shared(context)) {
        krylov->method->step(krylov);
        device_download(krylov->device, &state, krylov->progress, 1, sizeof state);
        if (is_observed(context, observer, state.iterations) &&
            observer->wants_stop(observer, &state))
            state.stop = STOP_MONITOR;
    }
    return state;
}

struct progress krylov_iterate(struct krylov *krylov, struct progress from,
                               struct observer *observer)
{
    struct device *device = krylov->device;
    from.stop = RUNNING;
    from.reports = 0;
    run_index(set_progress, device, over(1), from, krylov->progress);
    const int *outer_skip = device->skip;
    device->skip = &krylov->progress->stop;
    bool can_record = is_queued(device) && device->context->ranks == 1 &&
                      (!observer || observer->may_miss_steps) && !krylov_needs_host(krylov);
    struct progress state = can_record ? iterate_from_graph(krylov, from, observer)
                                       : iterate_step_by_step(krylov, from, observer);
    device->skip = outer_skip;
    if (krylov->method->finish)
        krylov->method->finish(krylov);
    return state;
}
