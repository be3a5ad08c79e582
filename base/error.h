/* The context keeps the first failure of a call. After it allocations return NULL, kernels are
 * skipped and read-backs give zeros, so code runs on to its next vote without checking each step.
 * No rank may leave between two communications without a vote. */
#ifndef KR_ERROR_H
#define KR_ERROR_H

#include "krait_types.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MESSAGE_SIZE = 1024 };

/* Records a failure on this rank, unless there is one already. */
void set_error(kr_context *context, kr_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Forgets a failure that the caller has a remedy for. */
void clear_error(kr_context *context);

/* Whether this rank knows of a failure. Local. */
bool failed(const kr_context *context);

/* Whether a vote has told every rank of a failure, so that all may leave a loop together. */
bool failure_is_shared(const kr_context *context);

/* Gives every rank the failure of the lowest rank that has one. Collective; true if none has. */
bool all_well(kr_context *context);

/* Records the failure of an MPI call. */
void check_mpi(kr_context *context, int code);

/* Records a null argument of a public call, and returns whether there was none. */
bool require_argument(kr_context *context, const void *pointer, const char *name);

#ifdef __cplusplus
}
#endif

#endif
