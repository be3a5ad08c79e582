/* Gives the ghost columns of several local rows one numbering. All of it is local. */
#ifndef KR_GHOSTS_H
#define KR_GHOSTS_H

#include "base/dist/matrix.h"

/* Rows that have nothing but ghosts: those of `a`, and those among `count` global columns, which
 * are on the device in any order. */
struct local_rows unite_ghosts(struct device *device, const kr_layout *columns, struct local_rows a,
                               const int64_t *global, int64_t count);

/* A new pattern that starts with the rows of `a` in the numbering of `wider`, whose ghosts include
 * those of `a`, and has room for more. Rows stay sorted if the ghosts of `a` rise. */
struct pattern *widen_pattern(struct local_rows a, struct local_rows wider, int64_t more_rows,
                              int64_t more_entries);

/* The same with no more, and shared if nothing changes. */
struct pattern *renumber_ghosts(struct local_rows a, struct local_rows wider);

/* The rows of `a` and then those of `wider`, in that numbering too. */
struct pattern *stack_rows(struct local_rows a, struct local_rows wider);

#endif
