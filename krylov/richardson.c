/* Richardson's iteration, x += damping M r: a preconditioner as a solver by itself. */
#include "krylov/method.h"
#include "krylov/richardson_kernels.h"

struct richardson_settings {
    double damping;
};

static const struct option richardson_options[] = {
    {"damping", OPTION_REAL, offsetof(struct richardson_settings, damping), "1", -1e100, 1e100,
     .help = "the factor of each correction"},
    {0}};

struct richardson {
    struct krylov base;
    double damping;
    scalar *z, *Az;
    struct number *norm;
};

static void prepare(struct krylov *k, const void *settings)
{
    struct richardson *self = (struct richardson *)k;
    self->damping = ((const struct richardson_settings *)settings)->damping;
    self->z = krylov_vectors(k, 1);
    self->Az = krylov_vectors(k, 1);
    self->norm = krylov_scalars(k, 1, sizeof *self->norm);
}

static void start(struct krylov *k)
{
    (void)k;
}

static void step(struct krylov *k)
{
    struct richardson *self = (struct richardson *)k;
    double damping = self->damping * k->M_factor;
    scalar *z = precondition(k, k->r, self->z);
    apply(k->A, z, self->Az);
    run_and_sum(richardson_advance, k, self->norm, 1, damping, z, self->Az, k->x, k->r);
    run_once(richardson_decide, k, self->norm, k->progress);
}

const struct method richardson_method = {.name = "richardson",
                                         .options = richardson_options,
                                         .size = sizeof(struct richardson),
                                         .updates_residual = true,
                                         .prepare = prepare,
                                         .start = start,
                                         .step = step};
