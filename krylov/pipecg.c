/* Pipelined CG, after Ghysels and Vanroose. Its one reduction a step runs while M and A are
 * applied. The norm in it is that of the step before, so it takes one step more than CG. */
#include "krylov/method.h"
#include "krylov/pipecg_kernels.h"

struct pipecg {
    struct krylov base;
    struct pipecg_vectors v;
    scalar *m, *n;
    struct pipecg_scalars *s;
};

static void prepare(struct krylov *k, const void *settings)
{
    (void)settings;
    struct pipecg *cg = (struct pipecg *)k;
    scalar **vectors[] = {&cg->v.u,   &cg->v.w,    &cg->v.p, &cg->v.Ap,
                          &cg->v.MAp, &cg->v.AMAp, &cg->m,   &cg->n};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = krylov_vectors(k, 1);
    cg->s = krylov_scalars(k, 1, sizeof *cg->s);
}

static void start(struct krylov *k)
{
    struct pipecg *cg = (struct pipecg *)k;
    device_set_bytes(k->device, cg->s, 0, 1, sizeof *cg->s);
    krylov_copy(k, precondition(k, k->r, cg->v.u), cg->v.u);
    apply(k->A, cg->v.u, cg->v.w);
    run_summing(pipecg_begin, k, cg->s->sums, cg->v, k->r);
}

static void step(struct krylov *k)
{
    struct pipecg *cg = (struct pipecg *)k;
    struct pending_sums pending;
    sum_begin(k->device, cg->s->sums, PIPECG_SUMS, &pending);
    scalar *m = precondition(k, cg->v.w, cg->m);
    apply(k->A, m, cg->n);
    sum_end(k->device, &pending);
    /* The reduction left before a callback could fail. */
    if (krylov_needs_host(k))
        all_well(k->device->context);
    run_once(pipecg_coefficients, k, cg->s);
    run_summing(pipecg_update, k, cg->s->sums, cg->s, cg->v, m, cg->n, k->x, k->r);
    run_once(pipecg_decide, k, cg->s, k->progress);
}

const struct method pipecg_method = {.name = "pipecg",
                                     .size = sizeof(struct pipecg),
                                     .needs_hermitian = true,
                                     .needs_definite = true,
                                     .updates_residual = true,
                                     .prepare = prepare,
                                     .start = start,
                                     .step = step};
