#include "krylov/nullspace.h"

#include "base/array.h"
#include "base/operator.h"
#include "base/types.h"
#include "base/vector_kernels.h"
#include "krylov/scaling.h"

#include <math.h>

static struct nullspace empty_nullspace(struct device *device, kr_type type, int64_t rows)
{
    return (struct nullspace){
        device, type, rows,
        .coefficients = device_allocate(device, MOST_NULL_VECTORS, sizeof(struct number))};
}

struct null_basis basis_of_constants(const kr_layout *rows)
{
    return (struct null_basis){1, .constant = 1 / sqrt((double)larger(1, rows->global_size))};
}

struct nullspace nullspace_of_constants(struct device *device, kr_type type, const kr_layout *rows)
{
    struct nullspace nullspace = empty_nullspace(device, type, rows->local_size);
    nullspace.basis = basis_of_constants(rows);
    return nullspace;
}

/* Gram-Schmidt, twice, on the vector after the last of the basis. */
static void add_vector(struct nullspace *nullspace, const struct scaling *scaling, scalar *vector)
{
    kr_context *context = nullspace->device->context;
    struct launch rows = over(nullspace->rows);
    double factor = 1;
    double given = measure_at_own_scale(scaling, vector, &factor).plain;
    run(scale, nullspace->device, nullspace->type, rows, factor, vector, vector);
    for (int pass = 0; pass < 2 && nullspace->basis.count > 0; pass++)
        nullspace_project(nullspace, vector, vector);
    double left = measure(scaling, vector, 1).plain;
    nullspace->basis.count++;
    if (!isgreater(left, sqrt(type_epsilon(nullspace->type)) * given))
        set_error(context, KR_ERROR_ARGUMENT, "column %d of nullspace, counting from 1, %s",
                  nullspace->basis.count,
                  isfinite(given) ? "is zero or depends on those before it" : "holds NaN or Inf");
    else
        run(scale, nullspace->device, nullspace->type, rows, 1 / left, vector, vector);
}

struct nullspace nullspace_of_vectors(struct device *device, kr_array vectors)
{
    kr_type type = vectors.type;
    struct nullspace nullspace = empty_nullspace(device, type, vectors.rows);
    struct null_basis *basis = &nullspace.basis;
    basis->pitch = pitch_for(vectors.rows);
    basis->vectors = device_allocate(device, vectors.columns * basis->pitch, kr_type_size(type));
    array_copy(device->context, vectors,
               kr_view_as(type, basis->vectors, vectors.rows, vectors.columns, 1, basis->pitch));
    struct scaling scaling = scaling_create(device, type, vectors.rows);
    scale_by_size(&scaling, 1, 1);
    while (basis->count < vectors.columns)
        add_vector(&nullspace, &scaling,
                   offset_by(basis->vectors, type, basis->count * basis->pitch));
    scaling_destroy(&scaling);
    return nullspace;
}

void nullspace_destroy(struct nullspace *nullspace)
{
    device_release(nullspace->device, nullspace->basis.vectors);
    device_release(nullspace->device, nullspace->coefficients);
    *nullspace = (struct nullspace){0};
}

void nullspace_project(const struct nullspace *nullspace, const scalar *x, scalar *z)
{
    struct device *device = nullspace->device;
    struct launch rows = over(nullspace->rows);
    run(null_coefficients, device, nullspace->type, summing(rows, nullspace->coefficients),
        nullspace->basis, x);
    sum_over_ranks(device, nullspace->coefficients, nullspace->basis.count);
    run(null_remove, device, nullspace->type, rows, nullspace->basis, nullspace->coefficients, x,
        z);
}

void nullspace_add_removed(const struct nullspace *nullspace, struct number *total)
{
    struct number removed[MOST_NULL_VECTORS];
    device_download(nullspace->device, removed, nullspace->coefficients, nullspace->basis.count,
                    sizeof *removed);
    for (int j = 0; j < nullspace->basis.count; j++)
        total[j] = (struct number){total[j].re + removed[j].re, total[j].im + removed[j].im};
}
