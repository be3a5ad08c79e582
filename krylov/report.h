/* What a solver tells about itself: its description, and files from which a solve can be replayed.
 */
#ifndef KR_REPORT_H
#define KR_REPORT_H

#include "krylov/engine.h"

/* Text for free, or NULL if there is no memory. Local, and leaves the context's message alone. */
char *describe_engines(const struct engine *plain, const struct engine *adjoint);

/* Obeys the dump option for solve `number`. Collective; returns whether no rank has failed. */
bool dump_system(const struct request *request, kr_operation op, kr_array b, kr_array x,
                 int number);

#endif
