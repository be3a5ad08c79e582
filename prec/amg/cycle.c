/* V- and W-cycles. An iterate is NULL for zero, the level's b, or one of its two x vectors. */
#include "base/vector_kernels.h"
#include "prec/amg/level.h"

#define run_on_level(name, level, ...)                                                             \
    run(name, (level)->recipe->device, (level)->recipe->type, over((level)->rows->local_size),     \
        __VA_ARGS__)

/* z = alpha A x + y, where y may be NULL. */
static scalar *multiply(kr_matrix *matrix, double alpha, const scalar *x, const scalar *y,
                        scalar *z)
{
    matrix_multiply(matrix, KR_PLAIN,
                    &(struct product){kr_real(alpha), kr_real(y ? 1 : 0), .x = x, .y = y, .z = z});
    return z;
}

static scalar *other_than(const struct level *level, const scalar *x)
{
    return level->x[x == level->x[0]];
}

static scalar *residual(const struct level *level, const scalar *x)
{
    if (level->smoother)
        return multiply(level->matrix, -1, x, level->b, level->residual);
    scalar *r = other_than(level, x);
    multiply(level->matrix, -1, x, x == level->b ? NULL : level->b, r);
    if (x != level->b)
        run_on_level(add_correction, level, r, x, -1, .z = r);
    return r;
}

static scalar *sweep(const struct level *level, const scalar *x)
{
    scalar *next = other_than(level, x);
    if (!level->smoother)
        return x ? multiply(level->matrix, -1, x, level->b, next) : level->b;
    apply(level->smoother, x ? residual(level, x) : level->b, next);
    if (x)
        run_on_level(add_correction, level, next, x, 1, .z = next);
    return next;
}

static scalar *smooth(const struct level *level, scalar *x)
{
    for (int left = level->sweeps; left > 0; left--)
        x = sweep(level, x);
    return x;
}

static scalar *improve(struct level *level, scalar *x);

/* Solves roughly for the residual r on the next level, and returns the correction. */
static const scalar *descend(const struct level *level, const scalar *r)
{
    struct level *next = level->next;
    multiply(level->restrictor, 1, r, NULL, next->b);
    run_on_level(multiply_pointwise, next, .diagonal = next->left, .x = next->b, .z = next->b);
    scalar *x = improve(next, NULL);
    for (int visit = 1; visit < level->recipe->visits && !next->is_direct; visit++)
        x = improve(next, x);
    run_on_level(multiply_pointwise, next, .diagonal = next->right, .x = x, .z = x);
    return x;
}

static scalar *improve(struct level *level, scalar *x)
{
    if (level->is_direct) {
        solve_directly(level, level->x[0]);
        return level->x[0];
    }
    x = smooth(level, x);
    if (level->next) {
        const scalar *correction = descend(level, residual(level, x));
        x = multiply(level->prolongator, 1, correction, x, x == level->b ? level->x[0] : x);
    }
    return smooth(level, x);
}

scalar *cycle(struct level *level)
{
    return improve(level, NULL);
}
