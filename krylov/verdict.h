/* The message of a solve that did not converge. */
#ifndef KR_VERDICT_H
#define KR_VERDICT_H

#include "krait.h"

#include <stdbool.h>

/* Records the result's status in the context, with its cause and what to try. */
void explain_result(kr_context *context, const kr_result *result, double rtol, bool x_exploded);

#endif
