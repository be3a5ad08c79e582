/* OpenMP's threads spin while they wait. If one of them has lost its core to another program, each
 * parallel region takes a time slice of the scheduler, some milliseconds. While that goes on, short
 * work is better done by the calling thread alone. No result may depend on this. */
#ifndef KR_CROWDING_H
#define KR_CROWDING_H

#include <stdbool.h>

/* Tells of a region that has just ended. `started` is by omp_get_wtime, and `busy` is the sum of
 * its threads' working times. */
void note_parallel_region(double started, double busy);

bool cores_are_crowded(void);

#endif
