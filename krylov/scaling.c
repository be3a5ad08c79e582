#include "krylov/scaling.h"

#include "base/context.h"
#include "base/operator.h"
#include "base/types.h"
#include "krylov/scaling_kernels.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

struct scaling scaling_create(struct device *device, kr_type type, int64_t rows)
{
    struct scaling scaling = {device, type, rows, .scale = 1};
    scaling.sums = device_allocate(device, SCALING_SUMS, sizeof *scaling.sums);
    scaling.keys = device_allocate(device, 2, sizeof *scaling.keys);
    return scaling;
}

void scaling_destroy(struct scaling *scaling)
{
    device_release(scaling->device, scaling->weight);
    device_release(scaling->device, scaling->sums);
    device_release(scaling->device, scaling->keys);
    *scaling = (struct scaling){0};
}

/* ---- Keys and exponents ---- */

static double from_key(int64_t key)
{
    double value = 0;
    memcpy(&value, &key, sizeof value);
    return value;
}

static void reset_keys(const struct scaling *scaling)
{
    device_set_bytes(scaling->device, scaling->keys, 0, 2, sizeof *scaling->keys);
}

static void largest_keys(const struct scaling *scaling, int64_t keys[2])
{
    device_download(scaling->device, keys, scaling->keys, 2, sizeof *keys);
    reduce_integers(scaling->device->context, keys, 2, MPI_MAX);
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

/* ---- Weights ---- */

static void set_weights(struct scaling *scaling, real *row_maxima, double least, double most,
                        double empty, double preferred)
{
    enum { MOST_SINGLE_EXPONENT = 120, NEAR = 12 };
    int64_t middle = exponent_of(least) + (exponent_of(most) - exponent_of(least)) / 2;
    if (is_single_precision(scaling->type))
        middle = larger(-MOST_SINGLE_EXPONENT, smaller(MOST_SINGLE_EXPONENT, middle));
    bool will_do = preferred != 0 && imaxabs(middle + exponent_of(preferred)) <= NEAR;
    scaling->scale = will_do ? preferred : ldexp(1, (int)-middle);
    scaling->largest = scaling->scale * most;
    device_release(scaling->device, scaling->weight);
    scaling->weight = row_maxima;
    run(make_weights, scaling->device, scaling->type, over(scaling->rows), scaling->weight,
        scaling->scale, empty);
}

void scale_by_rows(struct scaling *scaling, real *row_maxima, double preferred)
{
    int64_t keys[2];
    reset_keys(scaling);
    run(find_extreme_rows, scaling->device, scaling->type, over(scaling->rows), row_maxima,
        scaling->keys);
    largest_keys(scaling, keys);
    set_weights(scaling, row_maxima, from_key(INT64_MAX - keys[1]), from_key(keys[0]), 1,
                preferred);
}

void scale_by_size(struct scaling *scaling, double size, double preferred)
{
    real *empty_rows =
        device_zeros(scaling->device, scaling->rows, kr_type_size(real_type(scaling->type)));
    set_weights(scaling, empty_rows, size, size, size, preferred);
}

/* ---- Norms ---- */

static struct norms largest_elements(const struct scaling *scaling, const scalar *x, double scale)
{
    int64_t keys[2];
    reset_keys(scaling);
    run(find_largest, scaling->device, scaling->type, over(scaling->rows), x, scaling->weight,
        scale, scaling->keys);
    largest_keys(scaling, keys);
    return (struct norms){from_key(keys[0]), from_key(keys[1])};
}

static struct norms norms_of(const struct scaling *scaling, struct sum_squares what, double *y_norm)
{
    struct number squares[3];
    dispatch(scaling->device, sum_squares_launchers, scaling->type,
             summing(over(scaling->rows), scaling->sums), &what);
    download_sums(scaling->device, scaling->sums, 3, squares);
    if (y_norm)
        *y_norm = sqrt(squares[2].re);
    return (struct norms){sqrt(squares[0].re) / what.factor[0],
                          sqrt(squares[1].re) / what.factor[1]};
}

/* Whether no square that matters can have overflowed or underflowed. */
static bool are_safe(struct norms norms)
{
    return isgreater(norms.plain, 1e-140) && isless(norms.plain, 1e150) &&
           isgreater(norms.weighted, 1e-140) && isless(norms.weighted, 1e150);
}

struct norms measure_with(const struct scaling *scaling, const scalar *x, double scale,
                          const scalar *y, double y_scale, double *y_norm)
{
    struct norms norms = norms_of(
        scaling, (struct sum_squares){x, scaling->weight, scale, {1, 1}, y, y_scale}, y_norm);
    if (are_safe(norms))
        return norms;
    struct norms largest = largest_elements(scaling, x, scale);
    return norms_of(
        scaling,
        (struct sum_squares){x, scaling->weight, scale,
                             .factor = {normalizer(largest.plain), normalizer(largest.weighted)}},
        NULL);
}

struct norms measure(const struct scaling *scaling, const scalar *x, double scale)
{
    return measure_with(scaling, x, scale, NULL, 0, NULL);
}

struct norms measure_at_own_scale(const struct scaling *scaling, const scalar *x, double *scale)
{
    double first = 1;
    struct norms norms =
        norms_of(scaling, (struct sum_squares){x, scaling->weight, 1, .factor = {1, 1}}, NULL);
    if (!are_safe(norms)) {
        first = normalizer(largest_elements(scaling, x, 1).plain);
        norms = measure(scaling, x, first);
    }
    *scale = normalizer(fmin(norms.plain / first, DBL_MAX));
    return (struct norms){norms.plain * (*scale / first), norms.weighted * (*scale / first)};
}
