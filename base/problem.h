/* Problems: systems from files and from the gallery, as CSR arrays. */
#ifndef KR_PROBLEM_H
#define KR_PROBLEM_H

#include "base/dist/layout.h"
#include "base/io/watcher.h"

enum partition { PARTITION_BLOCKS, PARTITION_BOXES, PARTITION_METIS };

struct problem_settings {
    int backend;   /* an enum backend_id, or AUTOMATIC */
    int type;      /* a kr_type, or AUTOMATIC */
    int partition; /* an enum partition */
    int rcm;
    struct watcher watcher;
};

extern const struct option problem_options[];

/* The narrowest type that holds the problem's global columns. */
kr_type column_index_type(const kr_problem *problem);

/* A vector of the problem on its device, which kr_problem_destroy will free. */
kr_array problem_array(struct device *device, kr_type type, int64_t length);

#endif
