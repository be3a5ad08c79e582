/* The Jacobi preconditioner: the inverse of the diagonal. */
#include "base/vector_kernels.h"
#include "prec/jacobi_kernels.h"
#include "prec/prec.h"

#include <stdlib.h>

static bool apply_jacobi(struct linear_operator *self, const struct application *application)
{
    for (int64_t j = 0; j < application->columns; j++)
        run(multiply_pointwise, self->device, self->type, over(self->rows), self->diagonal,
            dense_column(application->x, self->type, j),
            dense_column(application->z, self->type, j), application->op == KR_CONJUGATE_TRANSPOSE);
    return false;
}

static void destroy(struct linear_operator *self)
{
    device_release(self->device, self->diagonal);
    free(self);
}

static struct linear_operator *create(struct prec_input input, const void *settings)
{
    (void)settings;
    static const struct operator_class kind = {apply_jacobi, destroy};
    kr_matrix *matrix = input.matrix;
    struct device *device = matrix->device;
    int64_t rows = matrix->rows->local_size;
    scalar *diagonal = device_allocate(device, rows, kr_type_size(matrix->type));
    int64_t *slot = findings_create(device, 1);
    int64_t zero_pivot = NOT_FOUND;
    block_diagonal(matrix->local, diagonal);
    run(invert_diagonal, device, matrix->type, over(rows), diagonal, input.scale, slot);
    findings_collect(device, slot, 1, &zero_pivot);

    struct linear_operator *self = host_allocate(matrix->context, 1, sizeof *self);
    if (!accept_pivots(matrix, "jacobi", zero_pivot, "zero or missing diagonal entry",
                       "Try prec=auto.")) {
        device_release(device, diagonal);
        free(self);
        return NULL;
    }
    *self = (struct linear_operator){&kind, device, matrix->type, rows, diagonal};
    return self;
}

const struct preconditioner jacobi_preconditioner = {"jacobi", NULL, create};
