/* Problems from files. */
#ifndef KR_IO_READ_H
#define KR_IO_READ_H

#include "base/problem.h"

/* Leaves the arrays on the host. Collective. After a failure the caller destroys the problem. */
void problem_read(kr_context *context, const char *path, struct problem_settings settings,
                  kr_problem *problem);

#endif
