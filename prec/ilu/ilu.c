/* ILU(0) and IC(0) of each rank's diagonal block, in the natural order. */
#include "base/vector_kernels.h"
#include "prec/ilu/factor_kernels.h"
#include "prec/prec.h"

#include <stdlib.h>

struct ilu_settings {
    int schedule;
};

static const struct option ilu_options[] = {
    {"schedule", OPTION_CHOICE, offsetof(struct ilu_settings, schedule), "auto",
     .choices = SCHEDULE_NAMES,
     .help = "sweep level by level or, on the CPU, in runs of adjacent rows"},
    {0}};

/* z = sign * backward^-1 forward^-1 x */
struct ilu {
    struct linear_operator base;
    struct sweep *forward, *backward;
    double sign;
};

static bool apply_ilu(struct linear_operator *base, const struct application *application)
{
    struct ilu *ilu = (struct ilu *)base;
    if (application->op != KR_PLAIN)
        set_error(base->device->context, KR_ERROR_ARGUMENT,
                  "ilu: these factors were not analysed for solves with their transpose");
    for (int64_t j = 0; j < application->columns; j++) {
        scalar *z = dense_column(application->z, base->type, j);
        sweep_solve(ilu->forward, kr_real(ilu->sign), dense_column(application->x, base->type, j),
                    z);
        sweep_solve(ilu->backward, kr_real(1), z, z);
    }
    return false;
}

static void destroy(struct linear_operator *base)
{
    struct ilu *ilu = (struct ilu *)base;
    sweep_destroy(ilu->forward);
    sweep_destroy(ilu->backward);
    free(ilu);
}

/* IC factors the negative of a negative definite block. */
static double sign_of_block(const struct block *block, const scalar *values)
{
    struct device *device = block->device;
    struct number *sum = device_allocate(device, 1, sizeof *sum);
    struct number sign;
    run(sign_of_first_pivot, device, block->type,
        summing(over(smaller(1, block->pattern->rows.count)), sum), block->pattern->rows, values);
    device_download(device, &sign, sum, 1, sizeof sign);
    device_release(device, sum);
    return sign.re < 0 ? -1 : 1;
}

/* Where levels are narrow, a team takes a whole warp: it would only wait for the others in it. */
static struct launch over_levels(const struct sweep *sweep)
{
    const struct pattern *pattern = sweep->pattern;
    struct launch launch = over_rows(sweep->device, pattern->rows.count, pattern->entries / 2);
    while (launch.team < sweep->device->backend->largest_team &&
           launch.items * launch.team < sweep->levels * SLICE * SLICE)
        launch.team *= 2;
    return launch;
}

/* Factors `values` in place, and returns the first row with a bad pivot or NOT_FOUND. */
static int64_t factor(const struct sweep *forward, bool cholesky, scalar *values)
{
    struct device *device = forward->device;
    struct rows rows = forward->pattern->rows;
    struct factorization f = {rows,
                              forward->order,
                              values,
                              device_allocate(device, rows.count, sizeof(int64_t)),
                              device_zeros(device, rows.count, sizeof(int)),
                              findings_create(device, 1)};
    if (cholesky)
        run(factor_cholesky, device, forward->type, over_levels(forward), f);
    else
        run(factor_lu, device, forward->type, over_levels(forward), f);
    int64_t bad_pivot = NOT_FOUND;
    findings_collect(device, f.bad_pivot, 1, &bad_pivot);
    device_release(device, f.done);
    device_release(device, f.pivot_entry);
    return bad_pivot;
}

/* Builds both sweeps, and returns the first row with a bad pivot or NOT_FOUND. */
static int64_t build(struct ilu *ilu, struct prec_input input, int schedule, bool cholesky)
{
    struct block *block = input.matrix->local;
    struct device *device = block->device;
    struct triangle_choice lower = {.unit = !cholesky, .schedule = schedule};
    struct triangle_choice upper = {.upper = !cholesky,
                                    .op = cholesky ? KR_CONJUGATE_TRANSPOSE : KR_PLAIN,
                                    .schedule = schedule};
    ilu->forward = block->format->analyze(block->pattern, block->type, lower);
    ilu->backward = block->format->analyze(block->pattern, block->type, upper);
    if (failed(device->context))
        return NOT_FOUND;

    scalar *factors = device_allocate(device, block->pattern->entries, kr_type_size(block->type));
    const scalar *values = block_hold_values(block);
    ilu->sign = cholesky ? sign_of_block(block, values) : 1;
    run(scale, device, block->type, over(block->pattern->entries), ilu->sign * input.scale, values,
        factors);
    block_drop_values(block);
    int64_t bad_pivot = factor(ilu->forward, cholesky, factors);
    bad_pivot = smaller(bad_pivot, sweep_load(ilu->forward, factors));
    bad_pivot = smaller(bad_pivot, sweep_load(ilu->backward, factors));
    device_release(device, factors);
    return bad_pivot;
}

static struct linear_operator *create(struct prec_input input, const struct ilu_settings *settings,
                                      bool cholesky)
{
    static const struct operator_class kind = {.apply = apply_ilu, .destroy = destroy};
    kr_matrix *matrix = input.matrix;
    struct ilu *ilu = host_allocate(matrix->context, 1, sizeof *ilu);
    int64_t bad_pivot = NOT_FOUND;
    if (ilu) {
        ilu->base = (struct linear_operator){&kind, matrix->device, matrix->type,
                                             matrix->rows->local_size, NULL};
        bad_pivot = build(ilu, input, settings->schedule, cholesky);
    }
    bool accepted =
        cholesky ? accept_pivots(input, "ic", bad_pivot, "zero pivot, or one of the wrong sign,",
                                 "The matrix is indefinite, or IC(0) does not exist for it; try "
                                 "prec=ilu or prec=auto.")
                 : accept_pivots(input, "ilu", bad_pivot, "zero pivot",
                                 "The diagonal entry is missing, or elimination made it zero or "
                                 "overflowed; try prec=auto.");
    if (accepted)
        return &ilu->base;
    if (ilu)
        destroy(&ilu->base);
    return NULL;
}

static struct linear_operator *create_ilu(struct prec_input input, const void *settings)
{
    return create(input, settings, false);
}

static struct linear_operator *create_ic(struct prec_input input, const void *settings)
{
    return create(input, settings, true);
}

const struct preconditioner ilu_preconditioner = {"ilu", ilu_options, .create = create_ilu};
const struct preconditioner ic_preconditioner = {"ic", ilu_options, .create = create_ic};
