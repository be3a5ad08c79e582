/* The message of a solve that did not converge. */
#ifndef KR_VERDICT_H
#define KR_VERDICT_H

#include "krylov/request.h"

/* The result's status, with its cause and what to try. `column` counts from 1; 0 is the only one.
 */
struct failure explain_result(const struct request *request, const kr_result *result,
                              bool x_exploded, int64_t column);

#endif
