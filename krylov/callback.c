#include "krylov/callback.h"

#include "base/types.h"
#include "base/vector_kernels.h"

/* The function may communicate, so a rank that has failed calls it until all know. */
void callback_call(const struct callback *callback, bool adjoint, const scalar *x, scalar *z)
{
    const struct linear_operator *base = &callback->base;
    kr_context *context = base->device->context;
    if (failure_is_shared(context))
        return;
    kr_operation op = KR_PLAIN;
    if (adjoint != callback->adjoint)
        op = is_complex_type(base->type) ? KR_CONJUGATE_TRANSPOSE : KR_TRANSPOSE;
    struct suspension suspension;
    suspend_call(context, &suspension);
    int returned = callback->function(callback->user, op,
                                      kr_view_as(base->type, x, base->rows, 1, 1, base->rows),
                                      kr_view_as(base->type, z, base->rows, 1, 1, base->rows));
    resume_call(context, &suspension, callback->name, returned);
}

static bool apply_callback(struct linear_operator *base, const struct application *application)
{
    const struct callback *self = (const struct callback *)base;
    for (int64_t j = 0; j < application->columns; j++) {
        scalar *z = dense_column(application->z, base->type, j);
        callback_call(self, application->op != KR_PLAIN,
                      dense_column(application->x, base->type, j), z);
        if (self->factor != 1)
            run(scale, base->device, base->type, over(base->rows), self->factor, z, z);
    }
    return false;
}

struct callback callback_create(struct device *device, kr_type type, int64_t rows, const char *name,
                                kr_apply *function, void *user, bool adjoint)
{
    static const struct operator_class kind = {.apply = apply_callback};
    struct linear_operator base = {&kind, device, type, rows, .varies = true, .needs_host = true};
    return (struct callback){base, name, function, user, adjoint, .factor = 1};
}
