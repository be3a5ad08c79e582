/* BiCGStab(l), after Sleijpen and Fokkema, preconditioned on the right. An iteration is l steps of
 * BiCG and then a least-squares polynomial of degree l, which can damp complex eigenvalues. */
#include "base/vector_kernels.h"
#include "krylov/bicgstabl_kernels.h"
#include "krylov/method.h"

struct bicgstabl_settings {
    int degree;
};

static const struct option bicgstabl_options[] = {
    {"degree", OPTION_INTEGER, offsetof(struct bicgstabl_settings, degree), "2", 1, MOST_DEGREE,
     .help = "l; an iteration takes 2 l products, and there are 2 l + 5 vectors"},
    {0}};

/* Until the finish, x holds the vector that M turns into the solution. */
struct bicgstabl {
    struct krylov base;
    struct powers powers;
    scalar *shadow, *room;
};

static void prepare(struct krylov *k, const void *settings)
{
    struct bicgstabl *b = (struct bicgstabl *)k;
    int degree = ((const struct bicgstabl_settings *)settings)->degree;
    k->r = krylov_vectors(k, degree + 1);
    b->powers = (struct powers){degree, krylov_pitch(k), k->r, krylov_vectors(k, degree + 1),
                                krylov_scalars(k, 1, sizeof *b->powers.s)};
    b->shadow = krylov_vectors(k, 1);
    b->room = krylov_vectors(k, 1);
}

static void start(struct krylov *k)
{
    struct bicgstabl *b = (struct bicgstabl *)k;
    device_set_bytes(k->device, b->powers.s, 0, 1, sizeof *b->powers.s);
    krylov_zero(k, b->powers.u);
    krylov_copy(k, k->r, b->shadow);
    run_and_sum(dot, k, b->powers.s->rho, 1, .w = k->r, .z = k->r);
}

/* Vector j + 1 = A M times vector j, and *sum is its product with the shadow. */
static void raise_power(struct bicgstabl *b, scalar *vectors, int j, struct number *sum)
{
    struct krylov *k = &b->base;
    scalar *preconditioned = precondition(k, krylov_vector(k, vectors, j), b->room);
    if (sum)
        multiply_dot(k, preconditioned, krylov_vector(k, vectors, j + 1), b->shadow, sum);
    else
        apply(k->A, preconditioned, krylov_vector(k, vectors, j + 1));
}

static void step(struct krylov *k)
{
    struct bicgstabl *b = (struct bicgstabl *)k;
    struct powers powers = b->powers;
    struct bicgstabl_scalars *s = powers.s;
    for (int j = 0; j < powers.degree; j++) {
        run_on_rows(bicgstabl_direction, k, powers, j);
        raise_power(b, powers.u, j, &s->sigma[j + 1]);
        run_on_rows(bicgstabl_residual, k, powers, j, k->x);
        raise_power(b, powers.r, j, j + 1 < powers.degree ? &s->rho[j + 1] : NULL);
    }
    run_and_sum(bicgstabl_gram, k, s->gram, gram_row(powers.degree + 1), powers);
    run_once(bicgstabl_minimise, k, powers);
    run_and_sum(bicgstabl_combine, k, s->next, 2, powers, b->shadow, k->x);
    run_once(bicgstabl_decide, k, powers, k->progress);
}

static void finish(struct krylov *k)
{
    krylov_copy(k, precondition(k, k->x, ((struct bicgstabl *)k)->room), k->x);
}

const struct method bicgstabl_method = {.name = "bicgstabl",
                                        .options = bicgstabl_options,
                                        .size = sizeof(struct bicgstabl),
                                        .updates_residual = true,
                                        .prepare = prepare,
                                        .start = start,
                                        .step = step,
                                        .finish = finish};
