/* The numeric half of a factorization. These calls are local. */
#ifndef KR_FACTOR_H
#define KR_FACTOR_H

#include "prec/ilu/structure.h"
#include "prec/pivot_kernels.h"

/* What to factor: scale * matrix, in `type`. */
struct factor_input {
    struct block *matrix;
    double scale;
    kr_type type;
    const struct ilu_settings *settings;
    const struct structure *structure;
    const struct sweep *levels; /* of the nodes' lower triangle, or NULL for the natural order */
};

/* D (I + L)(I + U), and what it took. */
struct factors {
    struct pattern *pattern;
    scalar *value;        /* of L + I + U */
    scalar *inverse;      /* of D, with each node's block by rows */
    int64_t bad_position; /* of a pivot that no remedy has cured, or NOT_FOUND */
    bool indefinite;      /* and that was because the diagonal is not all of one sign */
    int64_t substituted;  /* tiny pivots */
    double shift;         /* relative to the diagonal, with which IC restarted */
};

struct factors factor_on_pattern(struct factor_input input);
struct factors factor_with_threshold(struct factor_input input);
void factors_release(struct device *device, struct factors *factors);

#endif
