#include "krylov/pace.h"

#include "base/kernel.h"

#include <math.h>

struct pace pace_begin(struct patience patience, int iterations, double miss)
{
    return (struct pace){patience, iterations, miss, miss};
}

int pace_next_review(const struct pace *pace, int maxit)
{
    int64_t span = pace->patience.span;
    return span > 0 ? (int)smaller(maxit, pace->last_review + span) : maxit;
}

bool pace_is_too_slow(struct pace *pace, int iterations, int maxit)
{
    struct patience patience = pace->patience;
    int span = iterations - pace->last_review;
    if (patience.span == 0 || span < patience.span)
        return false;
    double miss = fmax(pace->least_miss, 1);
    double rate = log(pace->miss_at_review / miss) / span;
    *pace = pace_begin(patience, iterations, miss);
    return rate * fmin(maxit - iterations, patience.spans * patience.span) < log(miss);
}
