/* Preconditioned conjugate gradients. Needs A and M Hermitian and definite. The flexible form makes
 * each direction conjugate to the last one explicitly, and so tolerates an M that varies. */
#include "base/context.h"
#include "base/vector_kernels.h"
#include "krylov/cg_kernels.h"
#include "krylov/lanczos.h"
#include "krylov/method.h"

#include <stdlib.h>

struct cg_settings {
    int condition;
};

static const struct option cg_options[] = {
    {"condition", OPTION_CHOICE, offsetof(struct cg_settings, condition), "off",
     .choices = "off|on", .help = "estimate the preconditioned matrix's condition number"},
    {0}};

struct cg {
    struct krylov base;
    scalar *p, *q;
    scalar *z; /* in the plain form this is q, which is free until the product */
    struct cg_scalars *s;
    struct cg_record *records;
};

static void allocate(struct cg *cg, bool flexible)
{
    struct krylov *k = &cg->base;
    cg->p = krylov_vectors(k, 1);
    cg->q = krylov_vectors(k, 1);
    cg->z = flexible ? krylov_vectors(k, 1) : cg->q;
    cg->s = krylov_scalars(k, 1, sizeof *cg->s);
}

static void prepare(struct krylov *k, const void *settings)
{
    struct cg *cg = (struct cg *)k;
    allocate(cg, false);
    if (((const struct cg_settings *)settings)->condition)
        cg->records = krylov_scalars(k, CG_MOST_RECORDS, sizeof *cg->records);
}

static void prepare_flexible(struct krylov *k, const void *settings)
{
    (void)settings;
    allocate((struct cg *)k, true);
}

static bool is_flexible(const struct krylov *k)
{
    return k->method == &fcg_method && krylov_needs_apply(k);
}

static void start(struct krylov *k)
{
    struct cg *cg = (struct cg *)k;
    struct cg_scalars *s = cg->s;
    device_set_bytes(k->device, s, 0, 1, sizeof *s);
    if (is_flexible(k))
        krylov_zero(k, cg->q);
    if (krylov_needs_apply(k))
        return;
    run_and_sum(cg_residual, k, s->next, 2, s, krylov_diagonal(k), NULL, k->r);
    device_copy(k->device, &s->rho, &s->next[1], 1, sizeof s->rho);
}

/* A diagonal M is applied inside the kernels. */
static void step(struct krylov *k)
{
    struct cg *cg = (struct cg *)k;
    struct cg_scalars *s = cg->s;
    bool flexible = is_flexible(k);
    scalar *z = krylov_needs_apply(k) ? cg->z : k->r;
    if (krylov_needs_apply(k)) {
        struct number *sum = flexible ? &s->overlap : &s->rho;
        apply_dot(k->M, k->r, z, flexible ? cg->q : k->r, sum);
        sum_over_ranks(k->device, sum, 1);
    }
    run_on_rows(cg_direction, k, s, krylov_diagonal(k), z, cg->p, k->x, flexible);
    if (flexible)
        run_summing(dot, k, &s->rho, .w = k->r, .z = cg->p);
    apply_dot(k->A, cg->p, cg->q, cg->p, &s->curvature);
    sum_over_ranks(k->device, flexible ? &s->rho : &s->curvature, flexible ? 2 : 1);
    run_and_sum(cg_residual, k, s->next, 2, s, krylov_diagonal(k), cg->q, k->r);
    run_once(cg_decide, k, s, k->progress, cg->records);
}

static void finish(struct krylov *k)
{
    struct cg *cg = (struct cg *)k;
    run_on_rows(cg_catch_up, k, cg->s, cg->p, k->x);
    device_set_bytes(k->device, &cg->s->alpha, 0, 1, sizeof cg->s->alpha);
}

static double condition(struct krylov *k)
{
    struct cg *cg = (struct cg *)k;
    if (!cg->records)
        return 0;
    int steps = 0;
    device_download(k->device, &steps, &cg->s->steps, 1, sizeof steps);
    struct cg_record *records = host_allocate(k->device->context, (size_t)steps, sizeof *records);
    device_download(k->device, records, cg->records, steps, sizeof *records);
    double estimate = records && steps > 0 ? lanczos_condition(records, steps) : 0;
    free(records);
    return estimate;
}

const struct method cg_method = {.name = "cg",
                                 .options = cg_options,
                                 .size = sizeof(struct cg),
                                 .needs_hermitian = true,
                                 .needs_definite = true,
                                 .updates_residual = true,
                                 .prepare = prepare,
                                 .start = start,
                                 .step = step,
                                 .finish = finish,
                                 .condition = condition};

const struct method fcg_method = {.name = "fcg",
                                  .size = sizeof(struct cg),
                                  .needs_hermitian = true,
                                  .needs_definite = true,
                                  .updates_residual = true,
                                  .prepare = prepare_flexible,
                                  .start = start,
                                  .step = step,
                                  .finish = finish};
