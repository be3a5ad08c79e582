#include "base/operator.h"

#include "base/context.h"
#include "base/types.h"
#include "base/vector_kernels.h"

#include <string.h>

struct dense one_vector(const scalar *data)
{
    return (struct dense){(scalar *)data, 1, 0};
}

scalar *dense_column(struct dense vectors, kr_type type, int64_t column)
{
    return offset_by(vectors.data, type, column * vectors.column_stride);
}

void apply_fully(struct linear_operator *op, const struct application *application)
{
    if (!op->kind->apply(op, application) && application->sums)
        run(dot, op->device, op->type, summing(over(op->rows), application->sums), application->w,
            application->z.data, application->norm);
}

void apply(struct linear_operator *op, const scalar *x, scalar *z)
{
    apply_dot(op, x, z, NULL, NULL);
}

void apply_dot(struct linear_operator *op, const scalar *x, scalar *z, const scalar *w,
               struct number *sums)
{
    apply_fully(op,
                &(struct application){KR_PLAIN, 1, one_vector(x), one_vector(z), sums, w, false});
}

void apply_dot_norm(struct linear_operator *op, const scalar *x, scalar *z, const scalar *w,
                    struct number *sums)
{
    apply_fully(op,
                &(struct application){KR_PLAIN, 1, one_vector(x), one_vector(z), sums, w, true});
}

void operator_destroy(struct linear_operator *op)
{
    if (op)
        op->kind->destroy(op);
}

void download_sums(struct device *device, const struct number *sums, int count,
                   struct number *totals)
{
    kr_context *context = device->context;
    struct number message[MOST_SUMS + 1];
    device_download(device, message, sums, count, sizeof *message);
    message[count] = (struct number){failed(context), 0};
    reduce_reals(context, (double *)message, 2 * count + 1, MPI_SUM);
    memcpy(totals, message, (size_t)count * sizeof *message);
    if (message[count].re > 0)
        all_well(context);
}

void sum_over_ranks(struct device *device, struct number *sums, int count)
{
    if (device->context->ranks == 1)
        return;
    struct number totals[MOST_SUMS];
    download_sums(device, sums, count, totals);
    device_upload(device, sums, totals, count, sizeof *sums);
}
