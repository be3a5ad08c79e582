/* Restarted generalised conjugate residuals, which tolerate an M that varies. The basis spans A
 * times the directions. These stay as M gave them, and a triangle relates the two, which halves the
 * work of orthogonalising. */
#include "base/vector_kernels.h"
#include "krylov/basis.h"
#include "krylov/gcr_kernels.h"

struct gcr {
    struct basis_method base;
    struct gcr_scalars *s;
};

static void prepare(struct krylov *k, const void *settings)
{
    struct gcr *gcr = (struct gcr *)k;
    basis_prepare(k, settings, 0, true);
    gcr->s = krylov_scalars(k, 1, sizeof *gcr->s);
}

static void step(struct krylov *k)
{
    struct gcr *gcr = (struct gcr *)k;
    struct basis basis = gcr->base.basis;
    scalar *w = gcr->base.w;
    const scalar *z = basis_multiply(k);
    run_on_rows(basis_extend, k, basis, z, w, w);
    run_and_sum(dot, k, &gcr->s->alpha, 1, .w = w, .z = k->r);
    run_and_sum(gcr_residual, k, &gcr->s->norm, 1, gcr->s, w, k->r);
    run_once(gcr_decide, k, basis, gcr->s, k->progress);
}

const struct method gcr_method = {.name = "gcr",
                                  .options = basis_options,
                                  .size = sizeof(struct gcr),
                                  .prepare = prepare,
                                  .start = basis_start,
                                  .step = step,
                                  .finish = basis_finish};
