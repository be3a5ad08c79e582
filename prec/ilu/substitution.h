/* Solves with (I + L)(I + U), in place. */
#ifndef KR_SUBSTITUTION_H
#define KR_SUBSTITUTION_H

#include "prec/ilu/structure.h"

#include <stdio.h>

struct substitution;

/* For factors on this pattern or, if `transposed`, for their transpose. NULL after a failure, which
 * substitution_load ignores. `format` is the matrix's own. */
struct substitution *substitution_create(struct pattern *pattern, kr_type type, bool transposed,
                                         const struct structure *structure,
                                         const struct ilu_settings *settings,
                                         const struct format *format);
void substitution_destroy(struct substitution *self);

/* Takes values in the order of the pattern. */
void substitution_load(struct substitution *self, const scalar *values);
void substitution_solve(struct substitution *self, scalar *x);

/* The forward sweep, if there is one. */
const struct sweep *substitution_levels(const struct substitution *self);

void substitution_describe(const struct substitution *self, FILE *report, int indent);

#endif
