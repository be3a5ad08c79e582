/* Partitioning and renumbering a problem. */
#ifndef KR_IO_RENUMBER_H
#define KR_IO_RENUMBER_H

#include "base/problem.h"

/* Moves and reorders the rows of a problem on the host, as the settings ask. Its layout then lists
 * the source's own indices, which its columns keep too. Collective. */
void problem_renumber(kr_problem *problem, struct problem_settings settings);

#endif
