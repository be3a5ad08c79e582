/* Products with a distributed matrix. The halo exchange overlaps the diagonal block's product. */
#include "base/array.h"
#include "base/dist/halo_kernels.h"
#include "base/dist/matrix.h"
#include "base/vector_kernels.h"

static struct launch over_boundary(const kr_matrix *matrix)
{
    return over(matrix->ghost->pattern->rows.count);
}

/* The ghost part can bring w'z up to date, but not z'z without cancellation. */
static bool multiply_plain(kr_matrix *matrix, const struct product *product)
{
    struct product own = *product;
    own.sums = product->norm ? NULL : product->sums;
    halo_begin(matrix->halo, product->x);
    block_multiply(matrix->local, KR_PLAIN, &own);
    halo_end(matrix->halo);
    block_multiply(matrix->ghost, KR_PLAIN,
                   &(struct product){.alpha = product->alpha,
                                     .x = matrix->halo->ghosts,
                                     .z = matrix->boundary_vector});
    if (over_boundary(matrix).items > 0)
        run(scatter_add, matrix->device, matrix->type, summing(over_boundary(matrix), own.sums),
            matrix->boundary_row, matrix->boundary_vector, product->z, own.sums ? own.w : NULL,
            own.sums);
    return own.sums != NULL;
}

static bool multiply_transposed(kr_matrix *matrix, kr_operation op, const struct product *product)
{
    struct product own = *product;
    own.sums = NULL;
    run(gather, matrix->device, matrix->type, over_boundary(matrix), matrix->boundary_row,
        product->x, matrix->boundary_vector);
    block_multiply(matrix->ghost, op,
                   &(struct product){.alpha = product->alpha,
                                     .x = matrix->boundary_vector,
                                     .z = matrix->halo->ghosts});
    halo_reverse_begin(matrix->halo);
    block_multiply(matrix->local, op, &own);
    halo_reverse_end(matrix->halo, product->z);
    return false;
}

bool matrix_multiply(kr_matrix *matrix, kr_operation op, const struct product *product)
{
    if (matrix->halo)
        return op == KR_PLAIN ? multiply_plain(matrix, product)
                              : multiply_transposed(matrix, op, product);
    block_multiply(matrix->local, op, product);
    return true;
}

/* ---- Many vectors: one pass over the matrix, and one message for each neighbour ---- */

static void multiply_panel_plain(kr_matrix *matrix, const struct panel_product *panel)
{
    halo_begin_columns(matrix->halo, panel->x, panel->columns);
    block_multiply_panel(matrix->local, KR_PLAIN, panel);
    halo_end(matrix->halo);
    block_multiply_panel(matrix->ghost, KR_PLAIN,
                         &(struct panel_product){panel->alpha, kr_real(1), panel->columns,
                                                 halo_ghost_vectors(matrix->halo, panel->columns),
                                                 panel->z, panel->z, matrix->boundary_row});
}

static void multiply_panel_transposed(kr_matrix *matrix, kr_operation op,
                                      const struct panel_product *panel)
{
    int64_t columns = panel->columns;
    int64_t count = over_boundary(matrix).items * columns;
    scalar *boundary = device_allocate(matrix->device, count, kr_type_size(matrix->type));
    run(pack_rows, matrix->device, matrix->type, over(count), matrix->boundary_row, columns,
        panel->x, boundary);
    block_multiply_panel(matrix->ghost, op,
                         &(struct panel_product){.alpha = panel->alpha,
                                                 .columns = columns,
                                                 .x = {boundary, columns, 1},
                                                 .z = halo_ghost_vectors(matrix->halo, columns)});
    device_release(matrix->device, boundary);
    halo_reverse_begin_columns(matrix->halo, columns);
    block_multiply_panel(matrix->local, op, panel);
    halo_reverse_end_columns(matrix->halo, panel->z);
}

/* matrix_multiply with any number of vectors, in any layout. Collective. */
static void matrix_multiply_panel(kr_matrix *matrix, kr_operation op,
                                  const struct panel_product *panel)
{
    if (panel->columns == 1 && panel->x.row_stride == 1 && panel->z.row_stride == 1 &&
        (!panel->y.data || panel->y.row_stride == 1))
        matrix_multiply(matrix, op,
                        &(struct product){panel->alpha, panel->beta, panel->x.data, panel->y.data,
                                          .z = panel->z.data});
    else if (!matrix->halo)
        block_multiply_panel(matrix->local, op, panel);
    else if (panel->columns == 0 || !halo_reserve(matrix->halo, panel->columns))
        return;
    else if (op == KR_PLAIN)
        multiply_panel_plain(matrix, panel);
    else
        multiply_panel_transposed(matrix, op, panel);
}

/* ---- The matrix as an operator ---- */

static bool apply_matrix(struct linear_operator *base, const struct application *application)
{
    struct matrix_operator *self = (struct matrix_operator *)base;
    kr_scalar alpha = kr_real(self->scale);
    if (application->columns == 1)
        return matrix_multiply(self->matrix, application->op,
                               &(struct product){.alpha = alpha,
                                                 .x = application->x.data,
                                                 .z = application->z.data,
                                                 .sums = application->sums,
                                                 .w = application->w,
                                                 .norm = application->norm});
    matrix_multiply_panel(self->matrix, application->op,
                          &(struct panel_product){.alpha = alpha,
                                                  .columns = application->columns,
                                                  .x = application->x,
                                                  .z = application->z});
    return false;
}

struct matrix_operator matrix_as_operator(kr_matrix *matrix, double scale)
{
    static const struct operator_class kind = {.apply = apply_matrix};
    return (struct matrix_operator){
        {&kind, matrix->device, matrix->type, matrix->rows->local_size, NULL}, matrix, scale};
}

/* ---- The public call ---- */

static void check_operands(const kr_matrix *matrix, kr_operation op, kr_array x, const kr_array *y,
                           kr_array z)
{
    static const char *const counts[] = {"the matrix's local column count",
                                         "the matrix's local row count"};
    kr_context *context = matrix->context;
    bool plain = op == KR_PLAIN;
    int64_t x_rows = (plain ? matrix->columns : matrix->rows)->local_size;
    int64_t z_rows = (plain ? matrix->rows : matrix->columns)->local_size;
    if ((unsigned)op > KR_CONJUGATE_TRANSPOSE)
        set_error(context, KR_ERROR_ARGUMENT, "op is not a kr_operation");
    check_vectors(context, x, "x", matrix->type, x_rows, x.columns, counts[!plain]);
    check_vectors(context, z, "z", matrix->type, z_rows, x.columns, counts[plain]);
    if (y)
        check_vectors(context, *y, "y", matrix->type, z_rows, x.columns, counts[plain]);
    if (failed(context))
        return;
    if (arrays_overlap(x, z))
        set_error(context, KR_ERROR_ARGUMENT, "x and z overlap; a product cannot work in place");
    else if (y && arrays_overlap(*y, z) && !arrays_coincide(*y, z))
        set_error(context, KR_ERROR_ARGUMENT, "y and z overlap without being the same");
}

/* Whether no rank has failed and all will send the same messages. One reduction when so. */
static bool ranks_agree(kr_context *context, kr_operation op, int64_t columns)
{
    int64_t shape = failed(context) ? -1 : columns * (KR_CONJUGATE_TRANSPOSE + 1) + op;
    if (!same_on_all_ranks(context, shape) && all_well(context))
        set_error(context, KR_ERROR_ARGUMENT, "op or the number of columns differs between ranks");
    return !failed(context);
}

kr_status kr_multiply(kr_matrix *matrix, kr_operation op, kr_scalar alpha, kr_array x,
                      kr_scalar beta, kr_array y, kr_array z)
{
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    kr_context *context = matrix->context;
    struct device *device = matrix->device;
    kr_type type = matrix->type;
    begin_call(context);
    alpha = stage_coefficient(device, type, alpha, "alpha");
    beta = stage_coefficient(device, type, beta, "beta");
    bool reads_y = beta.at || beta.re != 0 || beta.im != 0;
    check_operands(matrix, op, x, reads_y ? &y : NULL, z);
    if (!ranks_agree(context, op, x.columns))
        return end_call(context);

    struct staged xs = stage_strided(device, x, READ);
    struct staged ys = stage_strided(device, reads_y ? y : (kr_array){0}, READ);
    struct staged zs = stage_strided(device, z, WRITE);
    matrix_multiply_panel(
        matrix, op,
        &(struct panel_product){alpha, beta, x.columns, xs.vectors, ys.vectors, zs.vectors});
    unstage(&zs);
    unstage(&ys);
    unstage(&xs);
    return end_call(context);
}
