/* The direct solve on the coarsest level, which lies on one rank: a product with its inverse while
 * that is small, which is one launch, and otherwise a sparse factorization. */
#include "base/types.h"
#include "prec/amg/coarsest_kernels.h"
#include "prec/amg/level.h"

#include <math.h>

static struct launch over_dense_rows(const struct level *level)
{
    int64_t size = level->rows->local_size;
    return (struct launch){.items = size, .team = level->recipe->device->backend->largest_team};
}

static void invert_densely(struct level *level, const scalar *entries)
{
    const struct recipe *recipe = level->recipe;
    struct device *device = recipe->device;
    int64_t size = level->rows->local_size;
    size_t wide_size = (is_complex_type(recipe->type) ? 2 : 1) * sizeof(double);
    /* Rounding leaves a null vector with a small eigenvalue of either sign. */
    double shift = recipe->input.singular ? sqrt(type_epsilon(recipe->type)) : 0;
    void *from = device_zeros(device, size * size, wide_size);
    void *to = level->inverse ? level->inverse : device_allocate(device, size * size, wide_size);
    run(make_dense, device, recipe->type, over_dense_rows(level), level->shape.pattern->rows,
        entries, shift, from);
    for (int64_t step = 0; step < size; step++) {
        run(eliminate_dense, device, recipe->type, over_dense_rows(level), size, step, from, to);
        void *done = to;
        to = from;
        from = done;
    }
    /* The inverse stays at one address, which a recorded cycle may hold. */
    if (!level->inverse)
        level->inverse = from;
    device_copy(device, level->inverse, from, size * size, wide_size);
    device_release(device, level->inverse == from ? to : from);
}

void invert_level(struct level *level, const scalar *entries)
{
    enum { MOST_DENSE_ROWS = 400 };
    if (level->rows->global_size <= MOST_DENSE_ROWS) {
        invert_densely(level, entries);
        return;
    }
    level_store(level, &level->matrix, level->rows, level->rows, level->shape, entries);
    struct prec_input input = {level->matrix, 1, level->recipe->input.singular,
                               .double_only = true};
    if (level->matrix)
        level->factors = prec_refresh(level->factors, input, prec_choose(&lu_preconditioner, NULL));
}

void solve_directly(const struct level *level, scalar *x)
{
    if (level->factors)
        apply(level->factors, level->b, x);
    else
        run(multiply_dense, level->recipe->device, level->recipe->type, over_dense_rows(level),
            level->rows->local_size, level->inverse, level->b, x);
}
