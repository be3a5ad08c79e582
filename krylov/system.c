#include "krylov/system.h"

#include "base/algebra/derived.h"
#include "base/algebra/local_rows.h"
#include "base/types.h"
#include "base/vector_kernels.h"
#include "krylov/policy_kernels.h"
#include "krylov/residual_kernels.h"
#include "krylov/scaling_kernels.h"

#include <math.h>

scalar *system_vectors(const struct system *system, int count)
{
    const struct request *request = system->request;
    return device_allocate(request->device, count * pitch_for(request->system.rows->local_size),
                           kr_type_size(request->system.type));
}

static void follow(const struct system *system, kr_matrix *given, kr_matrix **own)
{
    if (given && !*own)
        *own = system->adjoint ? matrix_transpose(given, KR_CONJUGATE_TRANSPOSE)
                               : matrix_retain(given);
    else if (given && system->adjoint)
        matrix_update_transpose(given, *own);
}

void system_take_matrices(struct system *system)
{
    const kr_system *given = &system->request->system;
    follow(system, given->matrix, &system->matrix);
    if (given->prec_matrix != given->matrix)
        follow(system, given->prec_matrix, &system->prec_matrix);
    else if (system->matrix && !system->prec_matrix)
        system->prec_matrix = matrix_retain(system->matrix);
}

/* By how much the callback stretches a random vector. */
static double size_of_callback(struct system *system)
{
    struct scaling *scaling = &system->scaling;
    kr_context *context = system->request->context;
    scalar *probe = system_vectors(system, 2);
    scalar *image = offset_by(probe, scaling->type, pitch_for(scaling->rows));
    scale_by_size(scaling, 1, 1);
    run(fill_probe, scaling->device, scaling->type, over(scaling->rows),
        system->request->system.rows->first, 0, scaling->weight, probe);
    if (all_well(context))
        callback_call(&system->called, false, probe, image);
    double image_norm = measure(scaling, image, 1).plain;
    double probe_norm = measure(scaling, probe, 1).plain;
    device_release(scaling->device, probe);
    if (!isfinite(image_norm))
        set_error(context, KR_ERROR_CALLBACK,
                  "the multiply callback gave NaN or Inf for a vector of numbers in (-1, 1)");
    return image_norm > 0 && !failed(context) ? image_norm / probe_norm : 1;
}

/* A callback's result is scaled by a pass of its own, so it prefers a scale of one. */
static void scale_callback(struct system *system, double preferred)
{
    const kr_system *given = &system->request->system;
    struct scaling *scaling = &system->scaling;
    system->called = callback_create(scaling->device, scaling->type, scaling->rows, "multiply",
                                     given->multiply, given->user, system->adjoint);
    scale_by_size(scaling, size_of_callback(system), preferred != 0 ? preferred : 1);
    system->called.factor = scaling->scale;
    system->A = &system->called.base;
}

void system_scale(struct system *system, bool prefers_old_scale)
{
    const struct request *request = system->request;
    struct scaling *scaling = &system->scaling;
    double preferred = prefers_old_scale ? scaling->scale : 0;
    scaling_destroy(scaling);
    *scaling =
        scaling_create(request->device, request->system.type, request->system.rows->local_size);
    system->nullspace = request->nullspace.basis.count > 0 ? &request->nullspace : NULL;
    if (system->nullspace && !system->projected_b)
        system->projected_b = system_vectors(system, 1);
    if (!system->matrix) {
        scale_callback(system, preferred);
        return;
    }
    scale_by_rows(scaling, matrix_row_maxima(system->matrix), preferred);
    system->stored = matrix_as_operator(system->matrix, scaling->scale);
    system->A = &system->stored.base;
}

/* |A v| for a unit vector v of a basis, with A's rows at unit size. */
static double image_of(const struct system *system, struct null_basis basis, int j, scalar *v,
                       scalar *image)
{
    const struct scaling *scaling = &system->scaling;
    run(null_vector, scaling->device, scaling->type, over(scaling->rows), basis, j, v);
    apply(system->A, v, image);
    return measure(scaling, image, 1).weighted;
}

bool system_annihilates_constants(const struct system *system, scalar *room, scalar *more_room)
{
    const double rounding_errors = 32;
    struct null_basis constants = basis_of_constants(system->request->system.rows);
    return islessequal(image_of(system, constants, 0, room, more_room),
                       rounding_errors * type_epsilon(system->scaling.type));
}

void system_check_nullspace(const struct system *system)
{
    const struct scaling *scaling = &system->scaling;
    kr_context *context = system->request->context;
    if (!system->nullspace)
        return;
    scalar *vector = system_vectors(system, 1);
    for (int j = 0; j < system->nullspace->basis.count && all_well(context); j++) {
        double left = image_of(system, system->nullspace->basis, j, vector, system->projected_b);
        if (!islessequal(left, sqrt(type_epsilon(scaling->type))))
            set_error(context, KR_ERROR_ARGUMENT,
                      "vector %d of the declared null space is not a null vector of the matrix%s: "
                      "with rows of unit size, |A v| = %.2g |v|. A problem with a Dirichlet row "
                      "needs no nullspace",
                      j + 1, system->adjoint ? "'s transpose" : "", left);
    }
    device_release(scaling->device, vector);
}

void system_destroy(struct system *system)
{
    device_release(system->request->device, system->projected_b);
    scaling_destroy(&system->scaling);
    kr_matrix_destroy(system->prec_matrix);
    kr_matrix_destroy(system->matrix);
}

void system_residual(const struct system *system, const scalar *b, const scalar *x, scalar *r)
{
    const struct scaling *scaling = &system->scaling;
    if (system->matrix) {
        matrix_multiply(system->matrix, KR_PLAIN,
                        &(struct product){kr_real(-1), kr_real(1), x, b, .z = r});
        return;
    }
    callback_call(&system->called, false, x, r);
    run(add_correction, scaling->device, scaling->type, over(scaling->rows), b, r, -1, .z = r);
}

void system_accurate_residual(const struct system *system, const scalar *b, const scalar *x,
                              scalar *r)
{
    kr_matrix *matrix = system->matrix;
    int64_t own = matrix->rows->local_size;
    if (matrix->halo) {
        halo_begin(matrix->halo, x);
        halo_end(matrix->halo);
    }
    struct local_rows held = matrix_hold_rows(matrix);
    if (!failed(matrix->context))
        run(accurate_residual, matrix->device, matrix->type, over(own), held.pattern->rows,
            held.values, b, x, matrix->halo ? matrix->halo->ghosts : NULL, own, r);
    matrix_drop_rows(matrix, &held);
}
