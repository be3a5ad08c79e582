/* MINRES, after Paige and Saunders. Needs A Hermitian, and M Hermitian and definite. It minimises
 * the residual in M's norm; one more recurrence gives the residual itself. */
#include "krylov/method.h"
#include "krylov/minres_kernels.h"

struct minres {
    struct krylov base;
    struct minres_vectors v;
    scalar *q; /* A times the basis vector, then M times the next Lanczos vector */
    struct minres_scalars *s;
};

static void prepare(struct krylov *k, const void *settings)
{
    (void)settings;
    struct minres *m = (struct minres *)k;
    scalar **vectors[] = {&m->v.basis,     &m->v.lanczos,       &m->v.lanczos_old,
                          &m->v.direction, &m->v.direction_old, &m->q};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = krylov_vectors(k, 1);
    m->s = krylov_scalars(k, 1, sizeof *m->s);
}

static void start(struct krylov *k)
{
    struct minres *m = (struct minres *)k;
    device_set_bytes(k->device, m->s, 0, 1, sizeof *m->s);
    scalar *z = precondition_dot(k, k->r, m->q, &m->s->beta_square);
    run_once(minres_begin, k, m->s);
    run_on_rows(minres_first_vectors, k, m->s, m->v, k->r, z);
}

static void step(struct krylov *k)
{
    struct minres *m = (struct minres *)k;
    struct minres_scalars *s = m->s;
    multiply_dot(k, m->v.basis, m->q, m->v.basis, &s->alpha);
    run_on_rows(minres_lanczos, k, s, m->v, m->q);
    scalar *z = precondition_dot(k, m->v.lanczos, m->q, &s->beta_square);
    run_once(minres_rotate, k, s);
    run_and_sum(minres_update, k, &s->norm, 1, s, m->v, z, k->x, k->r);
    run_once(minres_decide, k, s, k->progress);
}

const struct method minres_method = {.name = "minres",
                                     .size = sizeof(struct minres),
                                     .needs_hermitian = true,
                                     .updates_residual = true,
                                     .prepare = prepare,
                                     .start = start,
                                     .step = step};
