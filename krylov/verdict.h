/* The message of a solve that did not converge. */
#ifndef KR_VERDICT_H
#define KR_VERDICT_H

#include "krylov/request.h"

/* What suggests that the matrix has a null space that was not declared. */
enum singularity { NO_SIGN, HUGE_SOLUTION, CONSTANT_NULL_VECTOR };

/* The result's status, with its cause and what to try. `column` counts from 1; 0 is the only one.
 */
struct failure explain_result(const struct request *request, const kr_result *result,
                              enum singularity sign, int64_t column);

#endif
