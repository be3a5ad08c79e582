/* A block is a sparse matrix on one device: its true pattern, and its values in one format. */
#ifndef KR_BLOCK_H
#define KR_BLOCK_H

#include "base/formats/draft.h"
#include "base/formats/pattern.h"
#include "base/formats/plan.h"
#include "base/formats/product.h"
#include "base/formats/sweep.h"

enum symmetry { UNCHECKED, GENERAL, SYMMETRIC, HERMITIAN };

struct block {
    struct device *device;
    kr_type type;
    struct pattern *pattern; /* of a lent block, only the counts until block_need_pattern */
    int block_size;          /* the rows of a node, given or noticed, in any format; else 1 */
    bool lent;               /* the entries stay in the caller's arrays */

    const struct format *format;
    struct format_plan plan;
    struct storage storage;
    void *extra;   /* what the format keeps on the host */
    int64_t slots; /* the values in the storage, unless they are in the order of the pattern */
    int64_t storage_bytes;
    int64_t surplus_bytes; /* what a product reads beyond those; negative if it reads less */
    bool half_stored;
    struct block *rest;  /* in CSR, the few entries that the plan leaves out of the format */
    int64_t *left_out;   /* while the block is made, a finding that there are such entries */
    int64_t *rest_entry; /* their numbers in the pattern */

    enum symmetry symmetry;
    int64_t *findings;           /* for block_set_values, if half stored */
    struct draft draft;          /* kept from its first use */
    struct block *transposed[2]; /* plain and conjugated, made when first multiplied by */
    const scalar *held_values;
    int holders;
};

enum direction { INTO_STORAGE, OUT_OF_STORAGE };

/* Values are passed in the order of the pattern's entries. */
struct format {
    const char *name;
    /* Lays out the storage as the block's plan says, or returns false if it would have too much
     * padding. destroy follows either way. */
    bool (*create)(struct block *block, const scalar *values);
    /* Releases all but the storage's values and places. */
    void (*destroy)(struct block *block);
    void (*transfer)(struct block *block, scalar *values, enum direction direction);
    void (*multiply)(const struct block *block, const struct product *product);
    /* Prepares triangular solves; see block_load_sweep. */
    struct sweep *(*analyze)(struct pattern *pattern, kr_type type, struct triangle_choice choice);
};

extern const struct format csr_format, ell_format, hll_format, dia_format, hdia_format, bsr_format;

/* The formats that the context has registered follow these. CSR suits any block. */
enum { FORMAT_CSR, FORMAT_ELL, FORMAT_HLL, FORMAT_DIA, FORMAT_HDIA, FORMAT_BSR, BUILT_IN_FORMATS };

/* Format number `index`, and its name; NULL past the last. The context may be NULL. */
const struct format *format_at(const kr_context *context, int index);
const char *format_name(const kr_context *context, int index);

/* Copies the values. `format` is an index, or AUTOMATIC. NULL after any failure. */
struct block *block_create(struct pattern *pattern, kr_type type, const scalar *values, int format);

/* The same with a known block size, unless that is below 1. */
struct block *block_create_sized(struct pattern *pattern, kr_type type, const scalar *values,
                                 int format, int block_size);

void block_destroy(struct block *block);

/* What the block holds, and what one plain product reads of it. It may be NULL. */
int64_t block_bytes(const struct block *block);
int64_t block_product_bytes(const struct block *block);

/* Lists a lent block's pattern, if that has not been done. Holding its values does so too. */
void block_need_pattern(struct block *block);

/* ---- Values ---- */

/* Refuses to change a lent block. */
bool require_own_values(const struct block *block);

/* Takes new values. The storage is rebuilt if they have lost a symmetry that it relied on. */
void block_set_values(struct block *block, const scalar *values);

enum { VALUE_NOT_FINITE, SYMMETRY_LOST, VALUE_FINDINGS };

/* The same in two steps, neither of which reads anything back. The first notes its findings, the
 * first such entry for each, and changes nothing. Only a lost symmetry allocates. */
void block_inspect_values(const struct block *block, const scalar *values, int64_t *found);
void block_store_values(struct block *block, const scalar *values, bool symmetry_lost);

/* The same for values that are written into the block's draft, which only the first use allocates.
 * The inspection is for symmetry alone. A NULL block has an empty draft. */
struct draft block_draft(struct block *block);
void block_inspect_draft(const struct block *block, int64_t *found);
void block_accept_draft(struct block *block, bool symmetry_lost);
void block_discard_draft(struct block *block);
int64_t block_draft_bytes(const struct block *block);

/* Forgets all that was derived from the values. */
void block_forget_values(struct block *block);

/* The exact symmetry of these values of the block, found once. */
enum symmetry block_symmetry(struct block *block, const scalar *values);

/* The values in the pattern's order, until the matching drop. Nested holds share one copy. */
const scalar *block_hold_values(struct block *block);
void block_drop_values(struct block *block);

/* A new array of the values in the pattern's order, times `scale`, in the block's type or that in
 * single precision. */
scalar *block_scaled_values(struct block *block, double scale, kr_type type);

/* diagonal[i] = A(i, i), or zero if that is not stored. */
void block_diagonal(struct block *block, scalar *diagonal);

/* Raises largest[i], or largest[place[i]] if there are places, to the magnitudes in row i. */
void block_row_maxima(struct block *block, const int32_t *place, real *largest);

/* ---- Products and solves ---- */

void block_multiply(struct block *block, kr_operation op, const struct product *product);

/* Only a block in CSR takes a panel with places. */
void block_multiply_panel(struct block *block, kr_operation op, const struct panel_product *panel);

/* Gives a triangular solve the block's present values, analysing it first if *sweep is NULL.
 * Returns the first row with a zero pivot, or NOT_FOUND. */
int64_t block_load_sweep(struct block *block, struct triangle_choice choice, struct sweep **sweep);

/* ---- For formats ---- */

/* A block with no storage yet. */
struct block *block_allocate(struct pattern *pattern, kr_type type);

/* Room that counts as the block's storage. */
void *storage_allocate(struct block *block, int64_t count, size_t size);

/* Room for the storage's values, where they have an order of their own. */
void allocate_slots(struct block *block, int64_t slots);

/* Whether the plan allows this many slots. Refuses them if the device has no room. */
bool accept_slots(const struct block *block, double slots, double slot_bytes);

/* A launch with a team for each row, small enough that a warp fills whole sectors of a slice. */
struct launch over_stored_rows(const struct block *block, int64_t rows);

void multiply_stored_panel(const struct block *block, const struct panel_product *panel);

/* The first write of the values. It gathers what the storage does not hold into block->rest. */
void write_first_values(struct block *block, const scalar *values);
void transfer_rest(struct block *block, scalar *values, enum direction direction);

/* Puts an array that is laid out as the storage's slots are, of any type, in the pattern's order.
 */
void read_slots(const struct block *block, kr_type type, scalar *slots, scalar *values);

/* Parts of formats that lent blocks share. Offsets are distinct, and diagonal i starts at
 * value[i * pitch]. */
void csr_cut_into_tiles(struct block *block, int64_t longest_row);
void dia_lay_out(struct block *block, const int32_t *offset, int64_t diagonals, int64_t pitch);
void read_lent_values(const struct block *block, scalar *values);

/* A pattern for the rows that are marked with ones, with these lengths and columns still to be
 * filled. Takes over both arrays, which have a spare element. *place lists those rows. */
struct pattern *pattern_of_some_rows(struct device *device, int64_t rows, int64_t columns,
                                     int64_t *lengths, int64_t *marks, int32_t **place);

/* The pattern of the size x size blocks that have an entry. `size` divides both dimensions. */
struct pattern *pattern_of_blocks(const struct pattern *pattern, int size);

#endif
