/* Preconditioned conjugate gradients. Needs A and M Hermitian and definite. */
#include "krylov/cg_kernels.h"
#include "krylov/method.h"

struct cg {
    struct krylov base;
    scalar *p, *q;
    struct cg_scalars *s;
};

static void prepare(struct krylov *k, const void *settings)
{
    (void)settings;
    struct cg *cg = (struct cg *)k;
    cg->p = krylov_vectors(k, 1);
    cg->q = krylov_vectors(k, 1);
    cg->s = krylov_scalars(k, 1, sizeof *cg->s);
}

static void start(struct krylov *k)
{
    struct cg *cg = (struct cg *)k;
    struct cg_scalars *s = cg->s;
    krylov_zero(k, cg->p);
    device_set_bytes(k->device, s, 0, 1, sizeof *s);
    run_and_sum(cg_residual, k, s->next, 2, s, krylov_diagonal(k), NULL, k->r);
    device_copy(k->device, &s->rho, &s->next[1], 1, sizeof s->rho);
}

/* A diagonal M is applied inside the kernels. Any other puts z in q, which is free until then. */
static void step(struct krylov *k)
{
    struct cg *cg = (struct cg *)k;
    struct cg_scalars *s = cg->s;
    scalar *z = krylov_needs_apply(k) ? cg->q : k->r;
    if (krylov_needs_apply(k)) {
        apply_dot(k->M, k->r, z, k->r, &s->rho);
        sum_over_ranks(k->device, &s->rho, 1);
    }
    run_on_rows(cg_direction, k, s, krylov_diagonal(k), z, cg->p, k->x);
    apply_dot(k->A, cg->p, cg->q, cg->p, &s->curvature);
    sum_over_ranks(k->device, &s->curvature, 1);
    run_and_sum(cg_residual, k, s->next, 2, s, krylov_diagonal(k), cg->q, k->r);
    run_once(cg_decide, k, s, k->progress);
}

static void finish(struct krylov *k)
{
    struct cg *cg = (struct cg *)k;
    run_on_rows(cg_catch_up, k, cg->s, cg->p, k->x);
    device_set_bytes(k->device, &cg->s->alpha, 0, 1, sizeof cg->s->alpha);
}

const struct method cg_method = {.name = "cg",
                                 .size = sizeof(struct cg),
                                 .needs_hermitian = true,
                                 .updates_residual = true,
                                 .prepare = prepare,
                                 .start = start,
                                 .step = step,
                                 .finish = finish};
