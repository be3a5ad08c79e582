/* Restarted GMRES, preconditioned on the right. Classical Gram-Schmidt, done twice, keeps the basis
 * orthogonal with two reductions a step. */
#include "base/vector_kernels.h"
#include "krylov/gmres_kernels.h"
#include "krylov/method.h"

struct gmres_settings {
    int restart;
};

static const struct option gmres_options[] = {
    {"restart", OPTION_INTEGER, offsetof(struct gmres_settings, restart), "30", 1, 500,
     .help = "the steps between restarts; each costs one vector of memory"},
    {0}};

/* After the start, r holds the newest basis vector. */
struct gmres {
    struct krylov base;
    struct arnoldi arnoldi;
    scalar *w;
    int steps; /* since the start; only known where the host follows each step */
};

static struct number *numbers(struct krylov *k, int64_t count)
{
    return krylov_scalars(k, count, sizeof(struct number));
}

static void prepare(struct krylov *k, const void *settings)
{
    struct gmres *gmres = (struct gmres *)k;
    int restart = ((const struct gmres_settings *)settings)->restart;
    gmres->w = krylov_vectors(k, 1);
    gmres->arnoldi = (struct arnoldi){.restart = restart,
                                      .size = krylov_scalars(k, 1, sizeof(int)),
                                      .basis = krylov_vectors(k, restart),
                                      .pitch = krylov_pitch(k),
                                      .first_pass = numbers(k, restart + 1),
                                      .second_pass = numbers(k, restart + 1),
                                      .triangle = numbers(k, (int64_t)restart * restart),
                                      .cosine = numbers(k, restart),
                                      .sine = numbers(k, restart),
                                      .right_side = numbers(k, restart + 1)};
}

static void start(struct krylov *k)
{
    struct gmres *gmres = (struct gmres *)k;
    gmres->steps = 0;
    run_and_sum(dot, k, gmres->arnoldi.second_pass, 1, .w = k->r, .z = k->r);
    run_once(gmres_begin, k, gmres->arnoldi);
    run_on_rows(gmres_extend, k, gmres->arnoldi, true, k->r, k->r);
}

/* x is not needed until the finish, so it holds M r meanwhile. */
static void step(struct krylov *k)
{
    struct gmres *gmres = (struct gmres *)k;
    struct arnoldi arnoldi = gmres->arnoldi;
    int sums = (int)smaller(++gmres->steps, arnoldi.restart) + 1;
    if (k->M)
        apply(k->M, k->r, k->x);
    apply(k->A, k->M ? k->x : k->r, gmres->w);
    run_and_sum(gmres_project, k, arnoldi.first_pass, sums, arnoldi, NULL, gmres->w);
    run_and_sum(gmres_project, k, arnoldi.second_pass, sums, arnoldi, arnoldi.first_pass, gmres->w);
    run_on_rows(gmres_extend, k, arnoldi, false, gmres->w, k->r);
    run_once(gmres_decide, k, arnoldi, k->progress);
}

static void finish(struct krylov *k)
{
    struct gmres *gmres = (struct gmres *)k;
    struct launch one_team = {.items = 1, .team = k->device->backend->largest_team};
    run(gmres_solve, k->device, k->type, one_team, gmres->arnoldi);
    run_on_rows(gmres_combine, k, gmres->arnoldi, k->M ? gmres->w : k->x);
    if (k->M)
        apply(k->M, gmres->w, k->x);
}

const struct method gmres_method = {.name = "gmres",
                                    .options = gmres_options,
                                    .size = sizeof(struct gmres),
                                    .prepare = prepare,
                                    .start = start,
                                    .step = step,
                                    .finish = finish};
