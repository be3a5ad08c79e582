/* Follows a solve, for its plot, its progress line and Ctrl-C. */
#ifndef WATCH_H
#define WATCH_H

#include "history.h"
#include "program.h"
#include "progress.h"

struct watch {
    struct history history;
    struct progress progress;
    double tolerance; /* only for the estimate of the time left */
};

void watch_start(struct watch *watch, const struct program *program);

/* A kr_monitor. */
int watch_iteration(void *watch, int iteration, double residual);

#endif
