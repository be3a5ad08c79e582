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

void apply_adjoint(struct linear_operator *op, const scalar *x, scalar *z)
{
    apply_fully(
        op, &(struct application){KR_CONJUGATE_TRANSPOSE, 1, one_vector(x), .z = one_vector(z)});
}

void operator_inherit(struct linear_operator *outer, const struct linear_operator *inner)
{
    if (!inner)
        return;
    outer->narrowed |= inner->narrowed;
    outer->varies |= inner->varies;
    outer->needs_host |= inner->needs_host;
}

void operator_destroy(struct linear_operator *op)
{
    if (op)
        op->kind->destroy(op);
}

/* This rank's sums, and after them whether it has failed. */
static void write_message(struct device *device, const struct number *sums, int count,
                          struct number *message)
{
    device_download(device, message, sums, count, sizeof *message);
    message[count] = (struct number){failed(device->context), 0};
}

void download_sums(struct device *device, const struct number *sums, int count,
                   struct number *totals)
{
    struct number message[MOST_SUMS + 1];
    write_message(device, sums, count, message);
    reduce_reals(device->context, (double *)message, 2 * count + 1, MPI_SUM);
    memcpy(totals, message, (size_t)count * sizeof *message);
    if (message[count].re > 0)
        all_well(device->context);
}

void sum_over_ranks(struct device *device, struct number *sums, int count)
{
    if (device->context->ranks == 1)
        return;
    struct number totals[MOST_SUMS];
    download_sums(device, sums, count, totals);
    device_upload(device, sums, totals, count, sizeof *sums);
}

void sum_begin(struct device *device, struct number *sums, int count, struct pending_sums *pending)
{
    kr_context *context = device->context;
    *pending = (struct pending_sums){sums, count, .request = MPI_REQUEST_NULL};
    if (context->ranks == 1)
        return;
    write_message(device, sums, count, pending->message);
    check_mpi(context, MPI_Iallreduce(MPI_IN_PLACE, pending->message, 2 * count + 1, MPI_DOUBLE,
                                      MPI_SUM, context->comm, &pending->request));
}

void sum_end(struct device *device, struct pending_sums *pending)
{
    kr_context *context = device->context;
    if (context->ranks == 1)
        return;
    check_mpi(context, MPI_Wait(&pending->request, MPI_STATUS_IGNORE));
    if (pending->message[pending->count].re > 0)
        all_well(context);
    device_upload(device, pending->sums, pending->message, pending->count, sizeof *pending->sums);
}
