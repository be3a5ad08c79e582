/* A direct solver reads its factors once for many vectors. So a group of right-hand sides is solved
 * together first, and the driver then takes each result as a guess, to judge like any other. */
#ifndef KR_HEAD_START_H
#define KR_HEAD_START_H

#include "krylov/task.h"

enum { HEAD_START_COLUMNS = 16 };

/* Starts zeroed but for `b`, and lasts for one call. */
struct head_start {
    kr_array b;
    int64_t column;                /* that is being solved */
    int64_t first, end;            /* the columns that have been tried */
    int steps[HEAD_START_COLUMNS]; /* that each has had; zero if they did it no good */
    scalar *vectors;
};

/* Gives the task its guess, if it is of a kind that can use one. M is the direct solver. */
void head_start_give(struct head_start *ahead, struct linear_operator *M, struct task *task);
void head_start_release(struct device *device, struct head_start *ahead);

#endif
