/* The state of an iteration that lives on the device, and the test that ends it. */
#ifndef KR_PROGRESS_H
#define KR_PROGRESS_H

#include "base/kernel.h"

enum stop {
    RUNNING,
    STOP_THRESHOLD,
    STOP_LIMIT,
    STOP_CYCLE, /* the method needs a restart as a matter of course */
    STOP_BREAKDOWN,
    STOP_INDEFINITE,
    STOP_DIVERGED,
    STOP_MONITOR
};

/* Once `stop` is set, kernels do nothing. Only the last kernel of a step may set it, so that an
 * iteration can be carried on. */
struct progress {
    int stop; /* an enum stop */
    int iterations, limit;
    int reports;               /* that have gone to the host */
    double threshold, ceiling; /* for the residual's norm */
    double residual, least;    /* the method's own estimate of that, and its lowest so far */
};

/* Unlike an upload, this does not wait for the device. */
struct set_progress {
    struct progress state;
    struct progress *progress;
};
INDEX_KERNEL(set_progress);

/* Writes the state to each of two slots in turn, so that the host can read the other. */
struct report_progress {
    struct progress *progress, *slots;
};
INDEX_KERNEL(report_progress);

#ifdef INDEX_BODIES

BODY void set_progress(const struct set_progress *a, int64_t item)
{
    (void)item;
    *a->progress = a->state;
}
ITEM_SHAPE(set_progress);

BODY void report_progress(const struct report_progress *a, int64_t item)
{
    (void)item;
    struct progress state = *a->progress;
    a->slots[state.reports % 2] = state;
    a->progress->reports = state.reports + 1;
}
ITEM_SHAPE(report_progress);

#endif
#ifdef TYPED_BODIES

/* Ends a step. `trouble` is what stops the method if the residual does not, or RUNNING. */
BODY void conclude_step(struct progress *progress, double residual, enum stop trouble)
{
    progress->iterations++;
    progress->residual = residual;
    progress->least = fmin(progress->least, residual);
    if (!isfinite(residual) || residual > progress->ceiling)
        progress->stop = STOP_DIVERGED;
    else if (residual <= progress->threshold)
        progress->stop = STOP_THRESHOLD;
    else if (trouble != RUNNING)
        progress->stop = trouble;
    else if (progress->iterations >= progress->limit)
        progress->stop = STOP_LIMIT;
}

/* The trouble with a coefficient that the next step cannot do without. */
BODY enum stop breakdown_if_zero(wide coefficient)
{
    return is_zero(narrow(coefficient)) ? STOP_BREAKDOWN : RUNNING;
}

/* numerator / denominator, or zero where that would not be a finite real. */
BODY real real_ratio(double numerator, double denominator)
{
    double ratio = denominator != 0 ? numerator / denominator : 0;
    return isfinite((real)ratio) ? (real)ratio : 0;
}

/* The same for two sums. */
BODY wide ratio_of(const struct number *numerator, const struct number *denominator)
{
    return safe_ratio(get_number(numerator), get_number(denominator));
}

#endif
#endif
