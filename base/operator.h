/* An operator applies itself to vectors. Matrices and preconditioners are operators. */
#ifndef KR_OPERATOR_H
#define KR_OPERATOR_H

#include "base/device.h"

#include <mpi.h>
#include <stdio.h>

/* z = op(A) x, on this rank's rows. Columns are contiguous, and z is not x. */
struct application {
    kr_operation op;
    int64_t columns;
    struct dense x, z;
    /* With one column and `sums` set, also wanted: this rank's part of sums[0] = w'z and, with
     * `norm`, of sums[1] = z'z. */
    struct number *sums;
    const scalar *w;
    bool norm;
};

struct linear_operator;

struct operator_class {
    /* Collective, and only enqueues work. Returns whether it has made the sums as well. */
    bool (*apply)(struct linear_operator *self, const struct application *application);
    void (*destroy)(struct linear_operator *self);
    /* The rest may be NULL. A preconditioner's refresh takes the new values of its matrix, which
     * has the same pattern and is now scaled by `scale`. Collective; after a failure, which all
     * ranks share, the operator can only be destroyed. */
    void (*refresh)(struct linear_operator *self, double scale);
    /* Writes whole lines on what was chosen, built and remedied, each after `indent` spaces. */
    void (*describe)(const struct linear_operator *self, FILE *report, int indent);
};

/* The first member of each kind of operator. */
struct linear_operator {
    const struct operator_class *kind;
    struct device *device;
    kr_type type;
    int64_t rows;           /* on this rank */
    const scalar *diagonal; /* set if the operator is this diagonal, which methods can then fuse */
    bool narrowed;          /* it chose by itself to work in less than the vectors' precision */
    bool varies;            /* it is not one fixed linear map, and needs a flexible method */
    bool needs_host;        /* apply waits for the device or calls out, so it cannot be recorded */
};

/* Gives an operator the flags of one that it applies, which may be NULL. */
void operator_inherit(struct linear_operator *outer, const struct linear_operator *inner);

void apply_fully(struct linear_operator *op, const struct application *application);

/* z = A x */
void apply(struct linear_operator *op, const scalar *x, scalar *z);

/* z = A x, and this rank's part of sums[0] = w'z. */
void apply_dot(struct linear_operator *op, const scalar *x, scalar *z, const scalar *w,
               struct number *sums);

/* The same, and sums[1] = z'z. */
void apply_dot_norm(struct linear_operator *op, const scalar *x, scalar *z, const scalar *w,
                    struct number *sums);

void operator_destroy(struct linear_operator *op);

/* One contiguous vector. */
struct dense one_vector(const scalar *data);

scalar *dense_column(struct dense vectors, kr_type type, int64_t column);

/* z = A' x, with the conjugate transpose. */
void apply_adjoint(struct linear_operator *op, const scalar *x, scalar *z);

/* Adds up sums in device memory over the ranks. A failure on any rank rides along, and is then
 * known to all. */
void sum_over_ranks(struct device *device, struct number *sums, int count);

/* The same in two halves, so that work enqueued between them hides the reduction. */
enum { MOST_PENDING_SUMS = 3 };

struct pending_sums {
    struct number *sums;
    int count;
    struct number message[MOST_PENDING_SUMS + 1];
    MPI_Request request;
};

void sum_begin(struct device *device, struct number *sums, int count, struct pending_sums *pending);
void sum_end(struct device *device, struct pending_sums *pending);

/* The same, with the totals in host memory instead. */
void download_sums(struct device *device, const struct number *sums, int count,
                   struct number *totals);

#endif
