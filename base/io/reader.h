/* A matrix file of any format, as a header and a stream of checked entries. Local. */
#ifndef KR_IO_READER_H
#define KR_IO_READER_H

#include "base/crowding.h"
#include "base/io/decimal.h"
#include "base/io/input.h"

/* A reader gives indices from 0. */
struct file_entry {
    int64_t row, column;
    double re, im;
};

enum symmetry { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN };

struct file_header {
    int64_t rows, columns;
    int64_t entries; /* that are stored: one triangle, unless the matrix is general */
    enum symmetry symmetry;
    bool is_complex;
    bool is_dense;       /* entries have no indices, and go down each column in turn */
    int64_t rhs_columns; /* right-hand sides that follow the matrix */
};

/* What the caller will do with the entries. */
struct file_request {
    const char *path;
    int type;            /* the kr_type that must hold them, or AUTOMATIC */
    int64_t vector_rows; /* the rows that vectors must have, or AUTOMATIC for a matrix */
    struct watcher watcher;
};

struct reader;

struct file_format {
    size_t size; /* of its state, which starts with a struct reader */
    /* Whether a file that starts with these lines is of this format; NULL for the last resort. */
    bool (*recognises)(struct lines start);
    void (*read_header)(struct reader *);
    /* Puts some more entries in the batch, with the file's own indices, and returns their count.
     * Zero is the end. */
    int64_t (*read_batch)(struct reader *);
    /* The line that gave entry `k` of the batch. */
    int64_t (*line_of)(const struct reader *, int64_t k);
    /* These may be NULL. start_rhs turns the header into that of the right-hand sides. */
    void (*start_rhs)(struct reader *);
    void (*release)(struct reader *);
};

extern const struct file_format matrix_market, harwell_boeing, boeing_vectors;

struct reader {
    const struct file_format *format;
    struct file_request request;
    struct input input;
    struct decimals decimals;
    struct file_header header;
    int64_t size_line;     /* where the sizes are declared; 0 if they are not */
    bool symmetry_assumed; /* the file does not say that it is general */
    struct file_entry *batch;
    int64_t capacity;
    int64_t entries_read;
    int64_t next_row, next_column;  /* of a dense matrix */
    int64_t lower_line, upper_line; /* where each strict triangle was first met, or 0 */
};

/* Reads the header. NULL after any failure. */
struct reader *reader_open(kr_context *context, struct file_request request);

/* Fills reader->batch and returns its length: zero at the end, and after any failure. */
int64_t reader_next(struct reader *reader);

/* Goes on from the end of the matrix to its right-hand sides, as a matrix with a header too. */
void reader_start_rhs(struct reader *reader);

void reader_close(struct reader *reader);

/* The threads for a pass over a batch. Every pass gives a thread about the same part of it, which
 * then stays in that core's cache: handing it to another core costs as much as parsing it. */
static inline int batch_threads(const kr_context *context, int64_t entries)
{
    enum { LEAST_SHARED = 1 << 13 };
    return entries < LEAST_SHARED || cores_are_crowded() ? 1 : reading_threads(context);
}

/* For formats: makes room for `count` entries in the batch. */
bool reader_reserve(struct reader *reader, int64_t count);

#endif
