#include "base/crowding.h"

#include <math.h>
#include <omp.h>

/* It describes an OpenMP team, and that belongs to the calling thread, not to a context. */
static _Thread_local struct {
    double lost; /* seconds, by recent regions that one thread would have done sooner */
    double last_region, alone_for, alone_until;
} crowding;

/* Losses are forgiven as time and regions pass, so that a quiet machine's never add up. The
 * time alone starts short, in case it was a hiccup, and doubles while the losses come straight
 * back. */
void note_parallel_region(double started, double busy)
{
    const double least_stall = 5e-4;
    const double most_lost = 0.01;
    const double longest_alone = 0.25;
    double now = omp_get_wtime();
    double stall = fmin(now - started - busy, most_lost / 2);
    double forgiven = fmin((started - crowding.last_region) / 4, least_stall);
    crowding.lost =
        fmax(0, fmin(crowding.lost, most_lost) - forgiven) + (stall > least_stall ? stall : 0);
    crowding.last_region = now;
    if (crowding.lost <= most_lost)
        return;
    bool again = started - crowding.alone_until < 2 * most_lost;
    crowding.alone_for =
        again ? fmin(fmax(2 * crowding.alone_for, most_lost), longest_alone) : most_lost;
    crowding.alone_until = now + crowding.alone_for;
}

bool cores_are_crowded(void)
{
    return omp_get_wtime() < crowding.alone_until;
}
