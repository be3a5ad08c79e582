#include "history.h"

#include <float.h>
#include <math.h>

static struct span merge(struct span first, struct span second)
{
    return (struct span){second.iteration, fmin(first.lowest, second.lowest),
                         fmax(first.highest, second.highest), second.last};
}

double level_of(double residual)
{
    return residual > 0 ? log10(residual) : -DBL_DECIMAL_DIG;
}

void history_add(struct history *history, int iteration, double residual)
{
    if (!isfinite(residual))
        return;
    struct span *span = history->span;
    if (history->count > 0 &&
        history->earlier_iterations + iteration < span[history->count - 1].iteration)
        history->earlier_iterations = span[history->count - 1].iteration;
    double level = level_of(residual);
    struct span point = {history->earlier_iterations + iteration, level, level, level};
    if (history->points++ % (INT64_C(1) << history->merges) != 0) {
        span[history->count - 1] = merge(span[history->count - 1], point);
        return;
    }
    if (history->count == MOST_SPANS) {
        for (int i = 0; i < MOST_SPANS; i += 2)
            span[i / 2] = merge(span[i], span[i + 1]);
        history->count /= 2;
        history->merges++;
    }
    span[history->count++] = point;
}
