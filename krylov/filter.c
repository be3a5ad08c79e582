#include "krylov/filter.h"

#include "krylov/scaling_kernels.h"

static void pass_through(const struct filter *self, const scalar *x, scalar *z)
{
    const struct linear_operator *base = &self->base;
    if (self->kind == PROJECT_AFTER)
        nullspace_project(self->nullspace, x, z);
    else
        run(weigh, base->device, base->type, over(base->rows), x, self->weight,
            self->kind == UNWEIGH_BEFORE, 1, z);
}

static bool apply_filter(struct linear_operator *base, const struct application *application)
{
    struct filter *self = (struct filter *)base;
    struct application inner = {application->op, 1, application->x, .z = application->z};
    if (!self->inner) {
        pass_through(self, inner.x.data, inner.z.data);
    } else if ((self->kind == UNWEIGH_BEFORE) == (inner.op == KR_PLAIN)) {
        pass_through(self, inner.x.data, self->workspace);
        inner.x = one_vector(self->workspace);
        apply_fully(self->inner, &inner);
    } else {
        apply_fully(self->inner, &inner);
        pass_through(self, inner.z.data, inner.z.data);
    }
    return false;
}

struct linear_operator *filter_operator(struct filter *filter, const struct linear_operator *like)
{
    static const struct operator_class kind = {.apply = apply_filter};
    filter->base = (struct linear_operator){&kind, like->device, like->type, .rows = like->rows};
    operator_inherit(&filter->base, filter->inner);
    return &filter->base;
}
