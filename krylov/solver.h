#ifndef KR_SOLVER_H
#define KR_SOLVER_H

#include "base/options.h"

extern const struct option solver_options[];

/* Lets KRAIT_OPTIONS hold the keys that other calls than kr_solver_create read. */
void tolerate_other_scopes(struct options *options);

#endif
