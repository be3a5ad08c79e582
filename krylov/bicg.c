/* Biconjugate gradients, and CGS, which squares their polynomial and so needs no transpose. */
#include "base/vector_kernels.h"
#include "krylov/bicg_kernels.h"
#include "krylov/method.h"

struct bicg {
    struct krylov base;
    scalar *shadow, *p, *q;
    scalar *shadow_p, *shadow_q; /* BiCG's */
    scalar *u, *v, *room;        /* CGS's */
    struct bicg_scalars *s;
};

static struct bicg *allocate(struct krylov *k)
{
    struct bicg *b = (struct bicg *)k;
    b->shadow = krylov_vectors(k, 1);
    b->p = krylov_vectors(k, 1);
    b->q = krylov_vectors(k, 1);
    b->s = krylov_scalars(k, 1, sizeof *b->s);
    return b;
}

static struct bicg *begin(struct krylov *k)
{
    struct bicg *b = (struct bicg *)k;
    device_set_bytes(k->device, b->s, 0, 1, sizeof *b->s);
    krylov_copy(k, k->r, b->shadow);
    krylov_zero(k, b->p);
    return b;
}

/* ---- BiCG ---- */

static void prepare_bicg(struct krylov *k, const void *settings)
{
    (void)settings;
    struct bicg *b = allocate(k);
    b->shadow_p = krylov_vectors(k, 1);
    b->shadow_q = krylov_vectors(k, 1);
}

static void start_bicg(struct krylov *k)
{
    krylov_zero(k, begin(k)->shadow_p);
}

/* The preconditioned residuals go in the two q, which are free until the products. */
static void step_bicg(struct krylov *k)
{
    struct bicg *b = (struct bicg *)k;
    struct bicg_scalars *s = b->s;
    scalar *z = precondition(k, k->r, b->q);
    if (k->M)
        apply_adjoint(k->M, b->shadow, b->shadow_q);
    run_and_sum(dot, k, &s->rho, 1, .w = b->shadow, .z = z);
    run_on_rows(bicg_direction, k, s, z, k->M ? b->shadow_q : b->shadow, b->p, b->shadow_p);
    apply_adjoint(k->A, b->shadow_p, b->shadow_q);
    multiply_dot(k, b->p, b->q, b->shadow_p, &s->sigma);
    run_and_sum(bicg_advance, k, s->next, 1, s, b->p, b->q, k->x, k->r, b->shadow, b->shadow_q);
    run_once(bicg_decide, k, s, k->progress);
}

const struct method bicg_method = {.name = "bicg",
                                   .size = sizeof(struct bicg),
                                   .needs_adjoint = true,
                                   .updates_residual = true,
                                   .prepare = prepare_bicg,
                                   .start = start_bicg,
                                   .step = step_bicg};

/* ---- CGS, preconditioned on the right ---- */

static void prepare_cgs(struct krylov *k, const void *settings)
{
    (void)settings;
    struct bicg *b = allocate(k);
    b->u = krylov_vectors(k, 1);
    b->v = krylov_vectors(k, 1);
    b->room = krylov_vectors(k, 1);
}

static void start_cgs(struct krylov *k)
{
    struct bicg *b = begin(k);
    krylov_zero(k, b->q);
    run_and_sum(dot, k, &b->s->rho, 1, .w = k->r, .z = k->r);
}

static void step_cgs(struct krylov *k)
{
    struct bicg *b = (struct bicg *)k;
    struct bicg_scalars *s = b->s;
    run_on_rows(cgs_direction, k, s, k->r, b->q, b->u, b->p);
    multiply_dot(k, precondition(k, b->p, b->room), b->v, b->shadow, &s->sigma);
    run_on_rows(cgs_half_step, k, s, b->v, b->q, b->u);
    scalar *Mu = precondition(k, b->u, b->room);
    apply(k->A, Mu, b->v);
    run_and_sum(bicg_advance, k, s->next, 2, s, Mu, b->v, k->x, k->r, b->shadow, NULL);
    run_once(bicg_decide, k, s, k->progress);
}

const struct method cgs_method = {.name = "cgs",
                                  .size = sizeof(struct bicg),
                                  .updates_residual = true,
                                  .prepare = prepare_cgs,
                                  .start = start_cgs,
                                  .step = step_cgs};
