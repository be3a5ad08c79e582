/* Krait's plug-in formats: an application's own matrix product, which every solver can then use.
 * docs/plugins.md is the manual. */
#ifndef KRAIT_PLUGIN_H
#define KRAIT_PLUGIN_H

#include "krait.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One rank's diagonal block, in CSR: indices from 0, columns rising, and at least one entry. The
 * arrays lie in `memory`, and stay where they are until the format's destroy has returned. */
typedef struct {
    kr_type type;
    kr_memory memory;
    int32_t rows, columns;
    int64_t entries;
    int block_size; /* given with the option block_size, or noticed; else 1 */
    const int64_t *row_start;
    const int32_t *column;
    const void *value;
    void *stream; /* on a GPU, the cudaStream_t on which this call must enqueue its work */
} kr_format_block;

/* The functions are local, and may not call Krait. Each returns NULL, or a message that says why
 * it has failed. `state` is what create has set. */
typedef struct {
    const char *name; /* for format=NAME: up to 31 lower-case letters, digits and underscores */
    void *data;       /* for create */

    /* Lays out storage for the pattern. The values are not there yet. */
    const char *(*create)(void *data, const kr_format_block *block, void **state);
    /* Follows create, and every change of the values. May be NULL. */
    const char *(*set_values)(void *state, const kr_format_block *block);
    /* z = A x, on contiguous vectors. On a GPU it may only enqueue work, which a solver may be
     * recording into a graph. */
    const char *(*multiply)(void *state, const kr_format_block *block, const void *x, void *z);
    /* Follows create if that has set a state, even if it failed. May be NULL. */
    void (*destroy)(void *state);
} kr_format;

#pragma GCC visibility push(default)

/* Makes format=NAME valid in this context. Every rank registers the same names in the same order.
 * The struct and the name are copied. */
kr_status kr_format_register(kr_context *context, const kr_format *format);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
