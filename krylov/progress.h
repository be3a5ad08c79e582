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
    STOP_DIVERGED
};

/* Once `stop` is set, kernels do nothing. Only the last kernel of a step may set it, so that an
 * iteration can be carried on. */
struct progress {
    int stop; /* an enum stop */
    int iterations, limit;
    double threshold, ceiling; /* for the residual's norm */
    double residual;           /* the method's own estimate of that */
};

#ifdef TYPED_BODIES

/* Ends a step. `trouble` is what stops the method if the residual does not, or RUNNING. */
BODY void conclude_step(struct progress *progress, double residual, enum stop trouble)
{
    progress->iterations++;
    progress->residual = residual;
    if (!isfinite(residual) || residual > progress->ceiling)
        progress->stop = STOP_DIVERGED;
    else if (residual <= progress->threshold)
        progress->stop = STOP_THRESHOLD;
    else if (trouble != RUNNING)
        progress->stop = trouble;
    else if (progress->iterations >= progress->limit)
        progress->stop = STOP_LIMIT;
}

#endif
#endif
