/* Restarted GMRES, preconditioned on the right. The flexible form keeps M times each basis vector,
 * and so tolerates an M that varies. */
#include "base/vector_kernels.h"
#include "krylov/basis.h"
#include "krylov/gmres_kernels.h"

/* After the start, r holds the newest basis vector. */
struct gmres {
    struct basis_method base;
    struct rotation *rotations;
};

static void prepare(struct krylov *k, const void *settings)
{
    struct gmres *gmres = (struct gmres *)k;
    basis_prepare(k, settings, 1, k->method == &fgmres_method);
    gmres->rotations = krylov_scalars(k, gmres->base.basis.restart, sizeof *gmres->rotations);
}

static void start(struct krylov *k)
{
    struct basis basis = ((struct basis_method *)k)->basis;
    basis_start(k);
    run_and_sum(dot, k, basis.second_pass, 1, .w = k->r, .z = k->r);
    run_once(gmres_begin, k, basis);
    run_on_rows(basis_extend, k, basis, NULL, k->r, k->r);
}

static void step(struct krylov *k)
{
    struct gmres *gmres = (struct gmres *)k;
    const scalar *z = basis_multiply(k);
    run_on_rows(basis_extend, k, gmres->base.basis, z, gmres->base.w, k->r);
    run_once(gmres_decide, k, gmres->base.basis, gmres->rotations, k->progress);
}

const struct method gmres_method = {.name = "gmres",
                                    .options = basis_options,
                                    .size = sizeof(struct gmres),
                                    .prepare = prepare,
                                    .start = start,
                                    .step = step,
                                    .finish = basis_finish};

const struct method fgmres_method = {.name = "fgmres",
                                     .options = basis_options,
                                     .size = sizeof(struct gmres),
                                     .prepare = prepare,
                                     .start = start,
                                     .step = step,
                                     .finish = basis_finish};
