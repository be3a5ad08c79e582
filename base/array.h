/* The caller's arrays: checking views, and bringing them to the device that works on them. */
#ifndef KR_ARRAY_H
#define KR_ARRAY_H

#include "base/context.h"

/* Checks that a view is well formed. `name` is the argument's name. */
bool check_array(kr_context *context, kr_array array, const char *name);

/* The same, for vectors of this type and shape. `expected_by` explains the number of rows. */
bool check_vectors(kr_context *context, kr_array array, const char *name, kr_type type,
                   int64_t rows, int64_t columns, const char *expected_by);

/* Whether two views cover some of the same memory, and whether they are the same view. */
bool arrays_overlap(kr_array first, kr_array second);
bool arrays_coincide(kr_array first, kr_array second);

bool array_is_on_gpu(kr_context *context, kr_array array);

/* Copies between checked views of one shape and type. */
void array_copy(kr_context *context, kr_array from, kr_array to);

kr_array array_column(kr_array array, int64_t column);

enum access { READ = 1, WRITE = 2 };

/* A caller's array as a device sees it: the array itself if it lies there, or else a copy. */
struct staged {
    struct dense vectors;
    struct device *device;
    kr_array original;
    enum access access;
    void *copy;
};

/* With contiguous columns, or with whatever strides the array has. */
struct staged stage(struct device *device, kr_array array, enum access access);
struct staged stage_strided(struct device *device, kr_array array, enum access access);

/* Writes a copy back, if it was staged for writing and nothing failed, and frees it. */
void unstage(struct staged *staged);

/* Checks a coefficient for a matrix of this type, and makes it readable on the device. */
kr_scalar stage_coefficient(struct device *device, kr_type type, kr_scalar value, const char *name);

#endif
