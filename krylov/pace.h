/* Whether a solve is getting there soon enough to be worth going on with. */
#ifndef KR_PACE_H
#define KR_PACE_H

#include <stdbool.h>

/* A solve is reviewed every `span` iterations, or with 0 never. It is too slow if, at the rate of
 * the last span, it would need more than `spans` more of them. */
struct patience {
    int span;
    double spans;
};

/* A miss is the residual over its goal. */
struct pace {
    struct patience patience;
    int last_review;
    double least_miss, miss_at_review;
};

struct pace pace_begin(struct patience patience, int iterations, double miss);

/* The iteration of the next review, or `maxit` if that comes first. */
int pace_next_review(const struct pace *pace, int maxit);

/* Holds a review if one is due. */
bool pace_is_too_slow(struct pace *pace, int iterations, int maxit);

#endif
