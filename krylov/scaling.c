#include "krylov/scaling.h"

#include "base/types.h"
#include "krylov/scaling_kernels.h"

#include <math.h>
#include <string.h>

static struct launch over_own_rows(const struct scaling *scaling)
{
    return over(scaling->matrix->rows->local_size);
}

static double from_key(int64_t key)
{
    double value = 0;
    memcpy(&value, &key, sizeof value);
    return value;
}

static void reset_keys(const struct scaling *scaling, int64_t first, int64_t second)
{
    device_upload(scaling->matrix->device, scaling->keys, (int64_t[]){first, second}, 2,
                  sizeof(int64_t));
}

static void largest_keys(const struct scaling *scaling, int64_t keys[2])
{
    device_download(scaling->matrix->device, keys, scaling->keys, 2, sizeof *keys);
    reduce_integers(scaling->matrix->context, keys, 2, MPI_MAX);
}

static int exponent_of(double size)
{
    enum { MOST_EXPONENT = 1000 };
    if (size == 0 || !isfinite(size))
        return 0;
    return (int)larger(-MOST_EXPONENT, smaller(MOST_EXPONENT, ilogb(size)));
}

double normalizer(double size)
{
    return ldexp(1, -exponent_of(size));
}

struct scaling scaling_create(kr_matrix *matrix)
{
    enum { MOST_SINGLE_EXPONENT = 120 };
    struct device *device = matrix->device;
    struct scaling scaling = {matrix, 1, matrix_row_maxima(matrix),
                              device_allocate(device, 2, sizeof(struct number)),
                              device_allocate(device, 2, sizeof(int64_t))};
    int64_t keys[2];
    reset_keys(&scaling, 0, -INT64_MAX);
    run(find_extreme_rows, device, matrix->type, over_own_rows(&scaling), scaling.weight,
        scaling.keys);
    largest_keys(&scaling, keys);
    int most = exponent_of(from_key(keys[0]));
    int least = exponent_of(from_key(-keys[1]));
    int64_t middle = least + (most - least) / 2;
    if (is_single_precision(matrix->type))
        middle = larger(-MOST_SINGLE_EXPONENT, smaller(MOST_SINGLE_EXPONENT, middle));
    scaling.scale = ldexp(1, (int)-middle);
    run(make_weights, device, matrix->type, over_own_rows(&scaling), scaling.weight, scaling.scale);
    return scaling;
}

void scaling_destroy(struct scaling *scaling)
{
    if (!scaling->matrix)
        return;
    device_release(scaling->matrix->device, scaling->weight);
    device_release(scaling->matrix->device, scaling->sums);
    device_release(scaling->matrix->device, scaling->keys);
    *scaling = (struct scaling){0};
}

static struct norms largest_elements(const struct scaling *scaling, const scalar *x, double scale)
{
    int64_t keys[2];
    reset_keys(scaling, 0, 0);
    run(find_largest, scaling->matrix->device, scaling->matrix->type, over_own_rows(scaling), x,
        scaling->weight, scale, scaling->keys);
    largest_keys(scaling, keys);
    return (struct norms){from_key(keys[0]), from_key(keys[1])};
}

double largest_element(const struct scaling *scaling, const scalar *x)
{
    return largest_elements(scaling, x, 1).plain;
}

static struct norms norms_with(const struct scaling *scaling, const scalar *x, double scale,
                               struct norms factor)
{
    struct device *device = scaling->matrix->device;
    struct number squares[2];
    run(sum_squares, device, scaling->matrix->type, summing(over_own_rows(scaling), scaling->sums),
        x, scaling->weight, scale, {factor.plain, factor.weighted});
    download_sums(device, scaling->sums, 2, squares);
    return (struct norms){sqrt(squares[0].re) / factor.plain,
                          sqrt(squares[1].re) / factor.weighted};
}

/* Whether no square that matters can have overflowed or underflowed. */
static bool is_safe(double norm)
{
    return isgreater(norm, 1e-140) && isless(norm, 1e150);
}

struct norms measure(const struct scaling *scaling, const scalar *x, double scale)
{
    struct norms norms = norms_with(scaling, x, scale, (struct norms){1, 1});
    if (is_safe(norms.plain) && is_safe(norms.weighted))
        return norms;
    struct norms largest = largest_elements(scaling, x, scale);
    return norms_with(scaling, x, scale,
                      (struct norms){normalizer(largest.plain), normalizer(largest.weighted)});
}

/* ---- Weighted operators, for one plain column ---- */

static bool apply_then_weigh(struct linear_operator *base, const struct application *application)
{
    struct weighted_operator *self = (struct weighted_operator *)base;
    scalar *z = application->z.data;
    apply(self->inner, application->x.data, z);
    run(weigh, base->device, base->type, over(base->rows), z, self->weight, false, 1, z);
    return false;
}

static bool unweigh_then_apply(struct linear_operator *base, const struct application *application)
{
    struct weighted_operator *self = (struct weighted_operator *)base;
    scalar *z = application->z.data;
    run(weigh, base->device, base->type, over(base->rows), application->x.data, self->weight, true,
        1, self->inner ? self->workspace : z);
    if (self->inner)
        apply(self->inner, self->workspace, z);
    return false;
}

static struct weighted_operator weighted(const struct operator_class *kind,
                                         const struct scaling *scaling,
                                         struct linear_operator *inner, scalar *workspace)
{
    const kr_matrix *matrix = scaling->matrix;
    return (struct weighted_operator){
        {kind, matrix->device, matrix->type, matrix->rows->local_size, NULL},
        inner,
        scaling->weight,
        workspace};
}

struct weighted_operator weigh_matrix(const struct scaling *scaling, struct linear_operator *A)
{
    static const struct operator_class kind = {.apply = apply_then_weigh};
    return weighted(&kind, scaling, A, NULL);
}

struct weighted_operator weigh_preconditioner(const struct scaling *scaling,
                                              struct linear_operator *M, scalar *workspace)
{
    static const struct operator_class kind = {.apply = unweigh_then_apply};
    return weighted(&kind, scaling, M, workspace);
}
