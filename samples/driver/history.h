/* The residuals of a solve, in bounded memory however long it runs. */
#ifndef HISTORY_H
#define HISTORY_H

#include <stdint.h>

enum { MOST_SPANS = 1024 };

/* Some successive points, as logarithms to base 10. */
struct span {
    int64_t iteration; /* of the last */
    double lowest, highest, last;
};

/* Starts zeroed. Iterations add up over attempts and right-hand sides. */
struct history {
    struct span span[MOST_SPANS];
    int count;
    int merges; /* a span holds 2^merges points */
    int64_t points, earlier_iterations;
};

/* The logarithm that is drawn. Zero lies just below what rounding can tell from it. */
double level_of(double residual);

void history_add(struct history *history, int iteration, double residual);

#endif
