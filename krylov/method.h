/* What a Krylov method is, and what the driver gives it. */
#ifndef KR_METHOD_H
#define KR_METHOD_H

#include "base/operator.h"
#include "base/options.h"
#include "krylov/progress.h"

/* A method solves A x = r, from x = 0. A and r are scaled to be near one in size. */
struct krylov {
    const struct method *method;
    struct device *device;
    kr_type type;
    int64_t rows;
    struct linear_operator *A;
    struct linear_operator *M; /* NULL for no preconditioner */
    scalar *x, *r;
    struct progress *progress;

    /* The rest is the loop's own. */
    struct allocation *allocations;
    struct graph *graph;
};

/* A method's own struct begins with a struct krylov. Its functions only enqueue work. */
struct method {
    const char *name;
    const struct option *options; /* may be NULL */
    size_t size;
    bool needs_hermitian;
    bool updates_residual; /* keeps r equal to the residual, and can carry on after finish */
    void (*prepare)(struct krylov *krylov, const void *settings);
    void (*start)(struct krylov *krylov);
    void (*step)(struct krylov *krylov);
    /* Brings x up to date; may be NULL. The driver then takes x, and sets it to zero again. */
    void (*finish)(struct krylov *krylov);
};

extern const struct method cg_method, bicgstab_method, gmres_method;

/* Method number `index` and its name, or NULL past the last. */
const struct method *method_at(int index);
const char *method_name(const kr_context *context, int index);

/* ---- For methods ---- */

/* Device memory that lives as long as the method does. Scalars are zeroed; vectors are not. */
void *krylov_scalars(struct krylov *krylov, int64_t count, size_t size);
scalar *krylov_vectors(struct krylov *krylov, int64_t count);

/* The distance between the vectors of one krylov_vectors. */
int64_t krylov_pitch(const struct krylov *krylov);

void krylov_zero(const struct krylov *krylov, scalar *vector);

/* M's diagonal if it is no more than that, so that a kernel can apply it; or else NULL. */
const scalar *krylov_diagonal(const struct krylov *krylov);

/* Whether M is something that no kernel of a method can apply. */
bool krylov_needs_apply(const struct krylov *krylov);

/* Enqueues a kernel over the rows; with run_and_sum, one whose sums all ranks then share. */
#define run_on_rows(name, krylov, ...)                                                             \
    run(name, (krylov)->device, (krylov)->type, over((krylov)->rows), __VA_ARGS__)
#define run_and_sum(name, krylov, sums, count, ...)                                                \
    (run(name, (krylov)->device, (krylov)->type, summing(over((krylov)->rows), sums),              \
         __VA_ARGS__),                                                                             \
     sum_over_ranks((krylov)->device, sums, count))
#define run_once(name, krylov, ...)                                                                \
    run(name, (krylov)->device, (krylov)->type, over(1), __VA_ARGS__)

/* ---- For the driver ---- */

/* Local; NULL after any failure. */
struct krylov *krylov_create(const struct method *method, const void *settings,
                             struct linear_operator *A, struct linear_operator *M);
void krylov_destroy(struct krylov *krylov);

void krylov_set_operators(struct krylov *krylov, struct linear_operator *A,
                          struct linear_operator *M);

/* Steps from the state `from` until the method stops, finishes, and returns the state then. */
struct progress krylov_iterate(struct krylov *krylov, struct progress from);

#endif
