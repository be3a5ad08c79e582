/* What the calls that make a matrix from a caller's arrays have in common. */
#ifndef KR_INPUT_H
#define KR_INPUT_H

#include "base/dist/indices.h"
#include "base/dist/matrix.h"

struct input {
    kr_layout *rows, *columns;
    struct matrix_settings settings;
    int backend;
    kr_type type;
    struct device *device;
};

/* The context of whichever layout is not NULL; or NULL. */
kr_context *input_context(const kr_layout *rows, const kr_layout *columns);

/* Checks the layouts, of which one may be NULL, and reads the options. Collective. */
struct input input_start(kr_layout *rows, kr_layout *columns, const char *options);

/* Checks that the type of `name` is a scalar one, and the same on all ranks. Collective. */
void input_set_type(struct input *input, kr_type type, const char *name);

/* Checks that `value` has `count` elements, as `expected_by` explains, and chooses the device.
 * Collective; false on all ranks after any failure. */
bool input_take_values(struct input *input, kr_array value, int64_t count, const char *expected_by);

/* Takes over the pattern, the ghosts and the feed. Collective; NULL on all ranks after a failure.
 */
kr_matrix *input_finish(const struct input *input, struct pattern *pattern, struct ghosts ghosts,
                        struct feed feed, const scalar *values);

#endif
