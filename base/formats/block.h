/* A block is a sparse matrix on one device: its true pattern, and its values in one format. */
#ifndef KR_BLOCK_H
#define KR_BLOCK_H

#include "base/formats/pattern.h"
#include "base/formats/product.h"
#include "base/formats/sweep.h"

enum symmetry { UNCHECKED, GENERAL, SYMMETRIC, HERMITIAN };

struct block {
    struct device *device;
    kr_type type;
    struct pattern *pattern;
    const struct format *format;
    void *storage; /* the format's own */
    int64_t storage_bytes;
    bool half_stored;
    enum symmetry symmetry;
    struct block *transposed[2]; /* plain and conjugated, made when first multiplied by */
    const scalar *held_values;
    int holders;
};

/* Values are passed in the order of the pattern's entries. */
struct format {
    const char *name;
    /* Lays out the storage. Returns false, having kept nothing, if it would have more than
     * `most_fill` slots for each entry. */
    bool (*create)(struct block *block, const scalar *values, double most_fill);
    void (*destroy)(struct block *block);
    void (*write)(struct block *block, const scalar *values);
    /* Either of these: the values if they are stored in that order, or a copy of them. */
    const scalar *(*values)(const struct block *block);
    void (*read)(const struct block *block, scalar *values);
    void (*multiply)(const struct block *block, const struct product *product);
    /* Prepares triangular solves; see block_sweep. */
    struct sweep *(*analyze)(struct pattern *pattern, kr_type type, struct triangle_choice choice);
};

extern const struct format csr_format, ell_format, hll_format, dia_format, hdia_format;

/* The index of the format that suits any block. */
enum { FORMAT_CSR = 0 };

/* The name of format `index`, or NULL past the last. */
const char *format_name(const kr_context *context, int index);

/* Copies the values. `format` is an index, or AUTOMATIC. NULL after any failure. */
struct block *block_create(struct pattern *pattern, kr_type type, const scalar *values, int format);
/* Takes new values. The storage is rebuilt if they have lost a symmetry that it relied on. */
void block_set_values(struct block *block, const scalar *values);

void block_destroy(struct block *block);
int64_t block_bytes(const struct block *block);

/* The exact symmetry of these values of the block, found once. */
enum symmetry block_symmetry(struct block *block, const scalar *values);

/* For formats: whether `slots` are more than `most_fill` for each entry. */
bool exceeds_fill(const struct block *block, double slots, double most_fill);

/* Refuses storage that the device has no room for. */
bool block_has_room(const struct block *block, double bytes);

/* The values in the pattern's order, until the matching drop. Nested holds share one copy. */
const scalar *block_hold_values(struct block *block);
void block_drop_values(struct block *block);

void block_multiply(struct block *block, kr_operation op, const struct product *product);

/* A triangular solve with the block's present values. *zero_pivot is a row, or NOT_FOUND. */
struct sweep *block_sweep(struct block *block, struct triangle_choice choice, int64_t *zero_pivot);

/* diagonal[i] = A(i, i), or zero if that is not stored. */
void block_diagonal(struct block *block, scalar *diagonal);

/* Raises largest[i], or largest[place[i]] if there are places, to the magnitudes in row i. */
void block_row_maxima(struct block *block, const int32_t *place, real *largest);

#endif
