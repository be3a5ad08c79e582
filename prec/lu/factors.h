/* A supernodal factorization on one device. Everything here is local. */
#ifndef KR_LU_FACTORS_H
#define KR_LU_FACTORS_H

#include "base/operator.h"
#include "prec/lu/entry_kernels.h"
#include "prec/lu/schedule.h"

/* Of the matrix's rows, or of its columns: where each is in the factors, and in a solve's vector.
 */
struct numbering {
    int32_t *position, *slot;
};

/* Starts zeroed but for the first three fields. The arrays are on the device. */
struct factors {
    struct device *device;
    kr_type given_type;
    double narrow_from; /* the multiplications from which the panels are in single precision */

    kr_type type; /* of the panels */
    bool analysed;
    int32_t size, supernodes;
    int64_t values, slots;
    double multiplications; /* for one set of panels */
    struct numbering rows, columns;
    struct supernode *node;
    int32_t *owner, *copy_start, *copy;
    struct block_tables tables;
    struct lu_schedule schedule;

    scalar *lower, *upper; /* no upper panels for Cholesky */
    int32_t *swap;
    int32_t *wide_swap;  /* set if a search has taken pivots from beyond their strips */
    bool *weak;          /* the columns whose pivots have made LU's entries grow */
    scalar *x, *partial; /* for a solve with one column */
};

/* On the host: each row's pivot column, or NULL for the diagonal; and the rows in the order of
 * their elimination, or NULL for nested dissection. */
struct pivots {
    int32_t *column, *order;
};

/* ---- analysis.c ---- */

/* For a pattern on the host. Refuses factors that the device has no room for. */
void factors_analyse(struct factors *f, struct rows pattern, struct pivots pivots, bool cholesky);

/* The floating-point operations of one factorization. */
double factors_operations(const struct factors *f, bool cholesky);

/* Allocates the panels that are missing, or refuses them. */
void factors_make_room(struct factors *f, bool cholesky);

/* Gives up single precision for good, and the panels with it. The analysis stays. */
void factors_widen(struct factors *f);

/* Leaves the first three fields. */
void factors_clear(struct factors *f);

/* ---- numeric.c ---- */

struct pivot_rule {
    double shift;  /* added to the diagonal */
    double tiny;   /* LU raises a smaller pivot, and Cholesky gives up */
    bool searches; /* whole supernodes; factors with wide swaps serve only improve_pivots */
};

/* Returns how many pivots were tiny. */
int64_t factors_compute(struct factors *f, struct weighted a, struct pivot_rule rule);

/* Room for a scattered update, of the sizes that the schedule gives. */
struct update_room {
    scalar *products;
    int32_t *places;
};

/* Makes a product by the back end's BLAS, and adds it to its target at the room's places. */
void multiply_and_scatter(const struct factors *f, struct operands operands, struct update update,
                          struct update_room room);

/* A scattered one takes beta as one. */
void apply_large_update(const struct factors *f, struct operands operands,
                        struct large_update large, struct update_room room);

/* ---- delay.c ---- */

/* Whether no weak pivot has made the entries of LU's factors grow beyond this, or so far as to
 * lose half their digits. Sets `weak`. */
bool factors_judge(struct factors *f, double most_growth);

/* The pivots of factors that have been judged, with the weak ones moved `levels` supernodes up the
 * tree. */
struct pivots improve_pivots(const struct factors *f, int levels);
void pivots_release(struct pivots *pivots);

/* ---- solve.c ---- */

/* Z = op(A)^-1 X for the matrix before its weights. Only enqueues work. */
void factors_solve(const struct factors *f, const struct weighted *a,
                   const struct application *application);

#endif
