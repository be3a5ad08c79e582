#include "krylov/policy.h"

#include "base/types.h"
#include "krylov/policy_kernels.h"

#include <math.h>

/* ---- Looking at the matrix ---- */

static bool diagonal_has_one_sign(const struct scaling *scaling, scalar *workspace)
{
    kr_matrix *matrix = scaling->matrix;
    struct number counts[2];
    block_diagonal(matrix->local, workspace);
    run(count_signs, matrix->device, matrix->type,
        summing(over(matrix->rows->local_size), scaling->sums), workspace);
    download_sums(matrix->device, scaling->sums, 2, counts);
    return fmax(counts[0].re, counts[1].re) == (double)matrix->rows->global_size;
}

/* Compares v'Au with the conjugate of u'Av for two random vectors. Unlike a comparison of entries,
 * this passes a matrix that assembly has left unsymmetric by rounding, and needs no transpose. */
static bool is_nearly_hermitian(const struct scaling *scaling, scalar *u, scalar *v,
                                scalar *product)
{
    const double rounding_errors = 32;
    kr_matrix *matrix = scaling->matrix;
    struct matrix_operator A = matrix_as_operator(matrix, scaling->scale);
    struct launch rows = over(matrix->rows->local_size);
    run(fill_probe, matrix->device, matrix->type, rows, matrix->rows->first, 0, scaling->weight, u);
    run(fill_probe, matrix->device, matrix->type, rows, matrix->rows->first, 1, scaling->weight, v);
    apply_dot(&A.base, u, product, v, &scaling->sums[0]);
    apply_dot(&A.base, v, product, u, &scaling->sums[1]);
    struct number sums[2];
    download_sums(matrix->device, scaling->sums, 2, sums);
    return islessequal(hypot(sums[0].re - sums[1].re, sums[0].im + sums[1].im),
                       rounding_errors * type_epsilon(matrix->type) *
                           sqrt((double)matrix->rows->global_size));
}

static bool may_be_definite(const struct scaling *scaling)
{
    const kr_matrix *matrix = scaling->matrix;
    int64_t pitch = pitch_for(matrix->rows->local_size);
    scalar *vectors = device_allocate(matrix->device, 3 * pitch, kr_type_size(matrix->type));
    bool definite = diagonal_has_one_sign(scaling, vectors) &&
                    is_nearly_hermitian(scaling, vectors, offset_by(vectors, matrix->type, pitch),
                                        offset_by(vectors, matrix->type, 2 * pitch));
    device_release(matrix->device, vectors);
    return definite;
}

/* ---- The plan ---- */

static void add(struct plan *plan, struct attempt chosen, const struct method *method,
                const struct preconditioner *prec)
{
    struct attempt attempt = {chosen.method ? chosen.method : method,
                              chosen.prec ? chosen.prec : prec};
    for (int i = 0; i < plan->count; i++)
        if (plan->attempt[i].method == attempt.method && plan->attempt[i].prec == attempt.prec)
            return;
    plan->attempt[plan->count++] = attempt;
}

struct plan make_plan(const struct scaling *scaling, struct attempt chosen)
{
    struct plan plan = {0};
    /* On a GPU, a sweep in the natural order costs more than the iterations that it saves. */
    bool sweeps_are_slow = is_queued(scaling->matrix->device);
    if (chosen.method && chosen.prec) {
        add(&plan, chosen, NULL, NULL);
        return plan;
    }
    if ((chosen.method && chosen.method->needs_hermitian) || may_be_definite(scaling)) {
        if (!sweeps_are_slow)
            add(&plan, chosen, &cg_method, &ic_preconditioner);
        add(&plan, chosen, &cg_method, &jacobi_preconditioner);
    }
    add(&plan, chosen, &bicgstab_method, &ilu_preconditioner);
    add(&plan, chosen, &gmres_method, &ilu_preconditioner);
    add(&plan, chosen, &bicgstab_method, &jacobi_preconditioner);
    add(&plan, chosen, &gmres_method, &no_preconditioner);
    return plan;
}

bool is_worth_another_attempt(kr_status status)
{
    return status == KR_STAGNATED || status == KR_DIVERGED || status == KR_BREAKDOWN ||
           status == KR_INDEFINITE;
}
