/* Jacobi, the inverse of the diagonal, and l1-Jacobi, which divides by the rows' 1-norms. */
#include "base/vector_kernels.h"
#include "prec/jacobi_kernels.h"
#include "prec/prec.h"

#include <stdlib.h>

struct jacobi {
    struct linear_operator base;
    struct prec_input input;
    bool l1;
    scalar *inverse;
};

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

static void add_magnitudes(struct block *block, const int32_t *place, scalar *diagonal)
{
    run(grow_diagonal, block->device, block->type, over_pattern(block->pattern),
        block->pattern->rows, block_hold_values(block), place, diagonal);
    block_drop_values(block);
}

static void refresh(struct linear_operator *base, double scale)
{
    struct jacobi *self = (struct jacobi *)base;
    kr_matrix *matrix = self->input.matrix;
    block_diagonal(matrix->local, self->inverse);
    if (self->l1)
        add_magnitudes(matrix->local, NULL, self->inverse);
    if (self->l1 && matrix->ghost)
        add_magnitudes(matrix->ghost, matrix->boundary_row, self->inverse);
    int64_t *slot = findings_create(base->device, 1);
    int64_t zero_pivot = NOT_FOUND;
    run(invert_diagonal, base->device, base->type, over(base->rows), self->inverse, scale, slot);
    findings_collect(base->device, slot, 1, &zero_pivot);
    if (self->l1)
        accept_pivots(self->input, "l1jacobi", zero_pivot, "no nonzero entry",
                      "The matrix is singular.");
    else
        accept_pivots(self->input, "jacobi", zero_pivot, "zero or missing diagonal entry",
                      "Try prec=auto.");
}

static struct linear_operator *create(struct prec_input input, bool l1)
{
    static const struct operator_class kind = {
        .apply = apply_jacobi, .destroy = destroy, .refresh = refresh};
    struct jacobi *self = prec_allocate(input, &kind, sizeof *self);
    if (!self)
        return NULL;
    self->input = input;
    self->l1 = l1;
    self->base.diagonal = self->inverse =
        device_allocate(self->base.device, self->base.rows, kr_type_size(self->base.type));
    refresh(&self->base, input.scale);
    return prec_if_all_well(&self->base);
}

static struct linear_operator *create_jacobi(struct prec_input input, const void *settings)
{
    (void)settings;
    return create(input, false);
}

static struct linear_operator *create_l1_jacobi(struct prec_input input, const void *settings)
{
    (void)settings;
    return create(input, true);
}

const struct preconditioner jacobi_preconditioner = {"jacobi", .create = create_jacobi};
const struct preconditioner l1_jacobi_preconditioner = {"l1jacobi", .create = create_l1_jacobi};
