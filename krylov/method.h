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
    double M_factor; /* for a method that depends on M's size: with no M, this undoes A's scale */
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
    bool needs_hermitian, needs_definite;
    bool needs_adjoint;    /* applies the conjugate transposes of A and M too */
    bool updates_residual; /* keeps r equal to the residual, and can carry on after finish */
    /* Allocates, before M is known. It may set r, to have it beside other vectors. */
    void (*prepare)(struct krylov *krylov, const void *settings);
    void (*start)(struct krylov *krylov);
    /* What M's apply writes must not be needed by a later step: a copy runs even after the stop. */
    void (*step)(struct krylov *krylov);
    /* Brings x up to date; may be NULL. The driver then takes x, and sets it to zero again. */
    void (*finish)(struct krylov *krylov);
    /* Reads back an estimate of the condition number of M A, or 0; may be NULL. */
    double (*condition)(struct krylov *krylov);
};

extern const struct method cg_method, fcg_method, pipecg_method, minres_method, bicgstab_method,
    bicgstabl_method, bicg_method, cgs_method, gmres_method, fgmres_method, gcr_method,
    richardson_method;

/* Method number `index` and its name, or NULL past the last. */
const struct method *method_at(int index);
const char *method_name(const kr_context *context, int index);

/* ---- For methods ---- */

/* Device memory that lives as long as the method does. Scalars are zeroed; vectors are not. */
void *krylov_scalars(struct krylov *krylov, int64_t count, size_t size);
scalar *krylov_vectors(struct krylov *krylov, int64_t count);

/* The distance between the vectors of one krylov_vectors, and vector j of them. */
int64_t krylov_pitch(const struct krylov *krylov);
scalar *krylov_vector(const struct krylov *krylov, scalar *vectors, int64_t j);

void krylov_zero(const struct krylov *krylov, scalar *vector);
void krylov_copy(const struct krylov *krylov, const scalar *from, scalar *to);

/* M's diagonal if it is no more than that, so that a kernel can apply it; or else NULL. */
const scalar *krylov_diagonal(const struct krylov *krylov);

/* Whether M is something that no kernel of a method can apply. */
bool krylov_needs_apply(const struct krylov *krylov);

/* Whether a step waits for the device or calls the user's code. */
bool krylov_needs_host(const struct krylov *krylov);

/* Returns M x, which is in `room`; or x itself if there is no M. */
scalar *precondition(const struct krylov *krylov, scalar *x, scalar *room);

/* The same, and *sum = x'Mx over all ranks. */
scalar *precondition_dot(const struct krylov *krylov, scalar *x, scalar *room, struct number *sum);

/* z = A x, and *sum = w'z over all ranks. */
void multiply_dot(const struct krylov *krylov, const scalar *x, scalar *z, const scalar *w,
                  struct number *sum);

/* Enqueues a kernel over the rows; with run_and_sum, one whose sums all ranks then share. */
#define run_on_rows(name, krylov, ...)                                                             \
    run(name, (krylov)->device, (krylov)->type, over((krylov)->rows), __VA_ARGS__)
#define run_summing(name, krylov, sums, ...)                                                       \
    run(name, (krylov)->device, (krylov)->type, summing(over((krylov)->rows), sums), __VA_ARGS__)
#define run_and_sum(name, krylov, sums, count, ...)                                                \
    (run_summing(name, krylov, sums, __VA_ARGS__), sum_over_ranks((krylov)->device, sums, count))
#define run_once(name, krylov, ...)                                                                \
    run(name, (krylov)->device, (krylov)->type, over(1), __VA_ARGS__)

/* ---- For the driver ---- */

/* Local; NULL after any failure. */
struct krylov *krylov_create(const struct method *method, const void *settings,
                             struct linear_operator *A);
void krylov_destroy(struct krylov *krylov);

/* Also forgets the recorded steps, which hold the addresses and scale of the old operators. */
void krylov_set_operators(struct krylov *krylov, struct linear_operator *A,
                          struct linear_operator *M);

/* Sees the state after each step. Collective. */
struct observer {
    bool (*wants_stop)(struct observer *self, const struct progress *state);
    bool may_miss_steps; /* so that it costs next to nothing */
};

/* Steps from the state `from` until the method stops, finishes, and returns the state then.
 * `observer` may be NULL. */
struct progress krylov_iterate(struct krylov *krylov, struct progress from,
                               struct observer *observer);

#endif
