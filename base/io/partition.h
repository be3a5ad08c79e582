/* Partitioning with METIS. */
#ifndef KR_IO_PARTITION_H
#define KR_IO_PARTITION_H

#include "base/problem.h"

/* A new array of the rank that should own each of this rank's rows, for a square problem on the
 * host. Rank 0 gathers the whole pattern. Collective; NULL on all ranks after a failure. */
int *partition_with_metis(const kr_problem *problem);

#endif
