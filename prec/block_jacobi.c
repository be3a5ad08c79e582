/* Point-block Jacobi: the inverse of the small dense blocks on the diagonal. */
#include "base/types.h"
#include "prec/block_jacobi_kernels.h"
#include "prec/blocks.h"
#include "prec/prec.h"

#include <stdlib.h>

struct block_jacobi_settings {
    int block;
};

static const struct option block_jacobi_options[] = {
    {"block", OPTION_INTEGER, offsetof(struct block_jacobi_settings, block), "auto", 1,
     LARGEST_BLOCK, .help = "the rows of each block; auto takes the matrix's nodes"},
    {0}};

struct block_jacobi {
    struct linear_operator base;
    struct prec_input input;
    int size;
    struct block *inverse;
};

static bool apply_blocks(struct linear_operator *base, const struct application *a)
{
    for (int64_t j = 0; j < a->columns; j++)
        block_multiply(((struct block_jacobi *)base)->inverse, a->op,
                       &(struct product){kr_real(1), .x = dense_column(a->x, base->type, j),
                                         .z = dense_column(a->z, base->type, j), .sums = a->sums,
                                         .w = a->w, .norm = a->norm});
    return true;
}

static void destroy(struct linear_operator *base)
{
    block_destroy(((struct block_jacobi *)base)->inverse);
    free(base);
}

static void refresh(struct linear_operator *base, double scale)
{
    struct block_jacobi *self = (struct block_jacobi *)base;
    struct device *device = base->device;
    struct block *matrix = self->input.matrix->local;
    scalar *values = device_allocate(device, base->rows * self->size, kr_type_size(base->type));
    struct pivot_rule rule = {.tiny = type_epsilon(base->type),
                              .found = findings_create(device, 1)};
    run(invert_diagonal_blocks, device, base->type, over(base->rows / self->size),
        matrix->pattern->rows, block_hold_values(matrix), scale, self->size, values, rule);
    block_drop_values(matrix);
    block_diagonal_load(&self->inverse, device, base->type, base->rows, self->size, values);
    device_release(device, values);
    int64_t singular = NOT_FOUND;
    findings_collect(device, rule.found, 1, &singular);
    accept_pivots(self->input, "pbjacobi", singular, "singular diagonal block", "Try prec=auto.");
}

static void describe(const struct linear_operator *base, FILE *report, int indent)
{
    fprintf(report, "%*spbjacobi: blocks of %d\n", indent, "",
            ((const struct block_jacobi *)base)->size);
}

static struct linear_operator *create(struct prec_input input, const void *settings)
{
    static const struct operator_class kind = {
        .apply = apply_blocks, .destroy = destroy, .refresh = refresh, .describe = describe};
    int size = choose_block_size(input.matrix, "pbjacobi",
                                 ((const struct block_jacobi_settings *)settings)->block);
    struct block_jacobi *self = prec_allocate(input, &kind, sizeof *self);
    if (!self)
        return NULL;
    self->input = input;
    self->size = size;
    refresh(&self->base, input.scale);
    return prec_if_all_well(&self->base);
}

const struct preconditioner point_block_preconditioner = {"pbjacobi", block_jacobi_options,
                                                          .create = create};
