/* A fixed number of Chebyshev iterations from zero, over an inner preconditioner M: the polynomial
 * in M A that is best on the eigenvalues from largest / ratio to largest. */
#include "base/types.h"
#include "base/vector_kernels.h"
#include "prec/chebyshev_kernels.h"
#include "prec/prec.h"

#include <math.h>
#include <stdlib.h>

/* The power method approaches the largest eigenvalue from below. */
enum { POWER_STEPS = 20 };
static const double MARGIN = 1.1;

struct chebyshev_settings {
    int degree;
    double ratio, largest;
    struct prec_choice inner;
};

static const struct option chebyshev_options[] = {
    {"degree", OPTION_INTEGER, offsetof(struct chebyshev_settings, degree), "3", 1, 1000,
     .help = "the iterations; each after the first multiplies by the matrix"},
    {"ratio", OPTION_REAL, offsetof(struct chebyshev_settings, ratio), "30", 1.001, 1e16,
     .help = "of the largest eigenvalue to the smallest one that is damped"},
    {"largest", OPTION_REAL, offsetof(struct chebyshev_settings, largest), "auto", 1e-30, 1e30,
     .help = "a bound on the eigenvalues of the matrix under the inner preconditioner"},
    {"inner", OPTION_CHOICE, offsetof(struct chebyshev_settings, inner), "jacobi",
     .name_of = preconditioner_name, .help = "the preconditioner of each iteration"},
    {0}};

struct chebyshev {
    struct linear_operator base;
    struct prec_input input;
    struct chebyshev_settings settings;
    struct linear_operator *inner;
    double largest;
    scalar *residual, *update, *step;
};

static void multiply(const struct chebyshev *self, kr_operation op, double alpha, const scalar *x,
                     const scalar *y, scalar *z)
{
    matrix_multiply(
        self->input.matrix, op,
        &(struct product){kr_real(alpha * self->input.scale), kr_real(y ? 1 : 0), x, y, .z = z});
}

static void apply_column(const struct chebyshev *self, kr_operation op, const scalar *x, scalar *z)
{
    const struct linear_operator *base = &self->base;
    const scalar *diagonal = self->inner ? self->inner->diagonal : NULL;
    bool applies_inner = self->inner && !diagonal;
    double centre = self->largest * (1 + 1 / self->settings.ratio) / 2;
    double radius = self->largest - centre;
    double rho = radius / centre;
    for (int k = 0; k < self->settings.degree; k++) {
        const scalar *residual = k == 0 ? x : self->residual;
        double next_rho = k == 0 ? rho : 1 / (2 * centre / radius - rho);
        if (k > 0)
            multiply(self, op, -1, z, x, self->residual);
        if (applies_inner)
            apply_fully(self->inner, &(struct application){op, 1, one_vector(residual),
                                                           .z = one_vector(self->update)});
        run(chebyshev_step, base->device, base->type, over(base->rows), k == 0,
            op == KR_CONJUGATE_TRANSPOSE, rho * next_rho, (k == 0 ? 1 : 2) * next_rho / radius,
            diagonal, applies_inner ? self->update : residual, self->step, z);
        rho = next_rho;
    }
}

static bool apply_chebyshev(struct linear_operator *base, const struct application *application)
{
    for (int64_t j = 0; j < application->columns; j++)
        apply_column((struct chebyshev *)base, application->op,
                     dense_column(application->x, base->type, j),
                     dense_column(application->z, base->type, j));
    return false;
}

/* The dominant eigenvalue of M A, taken as real. Collective. */
static double dominant_eigenvalue(const struct chebyshev *self)
{
    const struct linear_operator *base = &self->base;
    struct number *sums = device_allocate(base->device, 2, sizeof *sums);
    scalar *x = self->step;
    scalar *image = self->inner ? self->update : self->residual;
    struct number totals[2] = {{0}};
    run(fill_with_noise, base->device, base->type, over(base->rows),
        self->input.matrix->rows->first, x);
    for (int k = 0; k < POWER_STEPS && !failure_is_shared(base->device->context); k++) {
        multiply(self, KR_PLAIN, 1, x, NULL, self->residual);
        if (self->inner)
            apply(self->inner, self->residual, image);
        run(dot, base->device, base->type, summing(over(base->rows), sums), x, image, true);
        download_sums(base->device, sums, 2, totals);
        run(scale, base->device, base->type, over(base->rows),
            totals[1].re > 0 ? 1 / sqrt(totals[1].re) : 0, image, x);
    }
    device_release(base->device, sums);
    return copysign(sqrt(totals[1].re), totals[0].re);
}

static void set_up(struct chebyshev *self)
{
    kr_context *context = self->input.matrix->context;
    operator_inherit(&self->base, self->inner);
    if (!all_well(context))
        return;
    bool given = self->settings.largest != AUTOMATIC;
    self->largest = given ? self->settings.largest : MARGIN * dominant_eigenvalue(self);
    if (given && !self->inner)
        set_error(context, KR_ERROR_OPTION,
                  "chebyshev: with inner=none the eigenvalues depend on Krait's own scaling of the "
                  "matrix; use largest=auto or inner=jacobi");
    if (!isnormal(self->largest) && self->input.matrix->rows->global_size > 0)
        set_error(context, KR_ERROR_PIVOT,
                  "chebyshev: the largest eigenvalue came out as %g; try prec=auto", self->largest);
    all_well(context);
}

static void refresh(struct linear_operator *base, double scale)
{
    struct chebyshev *self = (struct chebyshev *)base;
    self->input.scale = scale;
    self->inner = prec_refresh(self->inner, self->input, self->settings.inner);
    set_up(self);
}

static void destroy(struct linear_operator *base)
{
    struct chebyshev *self = (struct chebyshev *)base;
    operator_destroy(self->inner);
    device_release(base->device, self->residual);
    device_release(base->device, self->update);
    device_release(base->device, self->step);
    free(self);
}

static void describe(const struct linear_operator *base, FILE *report, int indent)
{
    const struct chebyshev *self = (const struct chebyshev *)base;
    fprintf(report, "%*schebyshev: degree %d over %s", indent, "", self->settings.degree,
            preconditioner_at(self->settings.inner.index)->name);
    if (self->inner)
        fprintf(report, ", for eigenvalues from %.3g to %.3g", self->largest / self->settings.ratio,
                self->largest);
    fputc('\n', report);
    prec_describe(self->inner, report, indent + 2);
}

static struct linear_operator *create(struct prec_input input, const void *settings)
{
    static const struct operator_class kind = {
        .apply = apply_chebyshev, .destroy = destroy, .refresh = refresh, .describe = describe};
    struct chebyshev *self = prec_allocate(input, &kind, sizeof *self);
    if (!self)
        return NULL;
    size_t size = kr_type_size(self->base.type);
    self->input = input;
    self->settings = *(const struct chebyshev_settings *)settings;
    self->residual = device_allocate(self->base.device, self->base.rows, size);
    self->update = device_allocate(self->base.device, self->base.rows, size);
    self->step = device_allocate(self->base.device, self->base.rows, size);
    self->inner = prec_create(input, self->settings.inner);
    set_up(self);
    return prec_if_all_well(&self->base);
}

const struct preconditioner chebyshev_preconditioner = {"chebyshev", chebyshev_options, create,
                                                        .gains_from_single = true};
