/* What a listed layout knows of the user's indices. Each index has a home rank, found by hashing,
 * that knows its inner index; so no rank holds more than about its share of them. */
#ifndef KR_DIRECTORY_H
#define KR_DIRECTORY_H

#include "base/dist/layout.h"
#include "base/dist/lookup_kernels.h"

/* The layout in which this rank owns a checked vector of indices. Collective; NULL on all ranks
 * after any failure. */
kr_layout *layout_listed(kr_context *context, kr_array array, int base);

/* From the user's index of each own row to its inner one. Built on first use; local. */
struct lookup directory_own_rows(kr_layout *layout, struct device *device);

/* Replaces the user's indices, in host memory, by inner ones or ABSENT. Collective. */
void directory_ask(const kr_layout *layout, int64_t *index, int64_t count);

void directory_destroy(kr_layout *layout);

#endif
