#include "krylov/basis.h"

const struct option basis_options[] = {
    {"restart", OPTION_INTEGER, offsetof(struct basis_settings, restart), "30", 1, 500,
     .help = "the steps between restarts; each costs one vector, or two in a flexible method"},
    {0}};

static struct number *numbers(struct krylov *k, int64_t count)
{
    return krylov_scalars(k, count, sizeof(struct number));
}

void basis_prepare(struct krylov *k, const void *settings, int lead, bool flexible)
{
    struct basis_method *self = (struct basis_method *)k;
    int restart = ((const struct basis_settings *)settings)->restart;
    self->w = krylov_vectors(k, 1);
    self->basis = (struct basis){.restart = restart,
                                 .lead = lead,
                                 .size = krylov_scalars(k, 1, sizeof(int)),
                                 .vectors = krylov_vectors(k, restart),
                                 .sources = flexible ? krylov_vectors(k, restart) : NULL,
                                 .pitch = krylov_pitch(k),
                                 .first_pass = numbers(k, restart + 1),
                                 .second_pass = numbers(k, restart + 1),
                                 .triangle = numbers(k, (int64_t)restart * restart),
                                 .right_side = numbers(k, restart + 1)};
}

void basis_start(struct krylov *k)
{
    struct basis_method *self = (struct basis_method *)k;
    self->steps = 0;
    device_set_bytes(k->device, self->basis.size, 0, 1, sizeof *self->basis.size);
}

/* x is not needed until the finish, so it holds M r meanwhile. */
const scalar *basis_multiply(struct krylov *k)
{
    struct basis_method *self = (struct basis_method *)k;
    struct basis basis = self->basis;
    int sums = 1 + (int)smaller(self->steps++ + basis.lead, basis.restart);
    const scalar *z = precondition(k, k->r, k->x);
    apply(k->A, z, self->w);
    run_and_sum(basis_project, k, basis.first_pass, sums, basis, NULL, self->w);
    run_and_sum(basis_project, k, basis.second_pass, sums, basis, basis.first_pass, self->w);
    return z;
}

void basis_finish(struct krylov *k)
{
    struct basis_method *self = (struct basis_method *)k;
    struct launch one_team = {.items = 1, .team = k->device->backend->largest_team};
    bool needs_M = k->M && !self->basis.sources;
    run(basis_solve, k->device, k->type, one_team, self->basis);
    run_on_rows(basis_combine, k, self->basis, needs_M ? self->w : k->x);
    if (needs_M)
        apply(k->M, self->w, k->x);
}
