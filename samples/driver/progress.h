/* The progress line on a terminal, and Ctrl-C. */
#ifndef PROGRESS_H
#define PROGRESS_H

#include "program.h"

/* One task. Nothing is shown of a short one, nor anywhere but on rank 0's terminal. */
struct progress {
    bool visible;
    double started, next_update;
};

struct progress progress_start(void);

/* Whether it is time for progress_show. */
bool progress_is_due(struct progress *progress);

/* `done` is the share of the work so far, which gives the time left; 0 if it is not known. */
void progress_show(const struct progress *progress, double done, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void progress_erase(void);

/* From now on the first Ctrl-C is only noted. A second one ends the program. */
void defer_interrupt(const struct program *program);
bool was_interrupted(void);

#endif
