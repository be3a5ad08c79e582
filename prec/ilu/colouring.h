/* Greedy multicolouring, on the pattern's device. */
#ifndef KR_COLOURING_H
#define KR_COLOURING_H

#include "base/formats/pattern.h"
#include "prec/ilu/colouring_kernels.h"

/* The rows of colour c have the positions from start[c] up to start[c + 1]. */
struct colours {
    int count; /* 0 if the rows are not grouped into independent sets */
    int32_t start[MOST_COLOURS + 1];
};

/* A new array of each row's position, for a symmetric pattern. A colour keeps its rows' order. */
int32_t *colour_order(const struct pattern *pattern, struct colours *colours);

#endif
