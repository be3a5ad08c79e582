/* BiCGStab, preconditioned on the right. */
#include "base/vector_kernels.h"
#include "krylov/bicgstab_kernels.h"
#include "krylov/method.h"

struct bicgstab {
    struct krylov base;
    scalar *shadow, *p, *v, *t, *Mp, *Mr;
    struct bicgstab_scalars *s;
};

static void prepare(struct krylov *k, const void *settings)
{
    (void)settings;
    struct bicgstab *b = (struct bicgstab *)k;
    b->shadow = krylov_vectors(k, 1);
    b->p = krylov_vectors(k, 1);
    b->v = krylov_vectors(k, 1);
    b->t = krylov_vectors(k, 1);
    b->Mp = krylov_vectors(k, 1);
    b->Mr = krylov_vectors(k, 1);
    b->s = krylov_scalars(k, 1, sizeof *b->s);
}

static void start(struct krylov *k)
{
    struct bicgstab *b = (struct bicgstab *)k;
    krylov_zero(k, b->p);
    krylov_zero(k, b->v);
    device_set_bytes(k->device, b->s, 0, 1, sizeof *b->s);
    krylov_copy(k, k->r, b->shadow);
    run_and_sum(dot, k, &b->s->rho, 1, .w = k->r, .z = k->r);
}

static void step(struct krylov *k)
{
    struct bicgstab *b = (struct bicgstab *)k;
    struct bicgstab_scalars *s = b->s;
    scalar *Mp = k->M ? b->Mp : b->p;
    scalar *Mr = k->M ? b->Mr : k->r;

    run_on_rows(bicgstab_direction, k, s, krylov_diagonal(k), k->r, b->v, b->p, Mp);
    if (krylov_needs_apply(k))
        apply(k->M, b->p, Mp);
    multiply_dot(k, Mp, b->v, b->shadow, &s->shadow_v);

    run_on_rows(bicgstab_half_step, k, s, krylov_diagonal(k), b->v, k->r, Mr);
    if (krylov_needs_apply(k))
        apply(k->M, k->r, Mr);
    apply_dot_norm(k->A, Mr, b->t, k->r, s->t_sums);
    sum_over_ranks(k->device, s->t_sums, 2);

    run_and_sum(bicgstab_full_step, k, s->next, 2, s, b->shadow, Mp, Mr, b->t, k->x, k->r);
    run_once(bicgstab_decide, k, s, k->progress);
}

const struct method bicgstab_method = {.name = "bicgstab",
                                       .size = sizeof(struct bicgstab),
                                       .updates_residual = true,
                                       .prepare = prepare,
                                       .start = start,
                                       .step = step};
