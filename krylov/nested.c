/* A solver as a preconditioner. It stops on its own residual, which nothing checks. */
#include "base/types.h"
#include "base/vector_kernels.h"
#include "krylov/basis.h"
#include "krylov/policy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct nested_settings {
    int method, maxit;
    double rtol;
    struct prec_choice prec;
};

static const struct option nested_options[] = {
    {"method", OPTION_CHOICE, offsetof(struct nested_settings, method), "auto",
     .name_of = method_name,
     .help = "the inner method; auto is cg under a Hermitian one, or else gmres"},
    {"prec", OPTION_CHOICE, offsetof(struct nested_settings, prec), "jacobi",
     .name_of = preconditioner_name, .help = "the inner preconditioner"},
    {"rtol", OPTION_REAL, offsetof(struct nested_settings, rtol), "0.1", 0, 1,
     .help = "the relative residual at which the inner method stops"},
    {"maxit", OPTION_INTEGER, offsetof(struct nested_settings, maxit), "10", 1, 500,
     .help = "the most inner iterations; there are no restarts"},
    {0}};

struct nested {
    struct linear_operator base;
    struct nested_settings settings;
    struct prec_input input; /* of the inner preconditioner */
    struct matrix_operator A;
    struct linear_operator *M;
    struct krylov *krylov;
    struct number *norm;
    int64_t bound_version; /* of the matrix whose arrays a recorded graph may point at */
};

static void bind(struct nested *self)
{
    self->krylov->M_factor = self->M ? 1 : 1 / self->input.scale;
    krylov_set_operators(self->krylov, &self->A.base, self->M);
    self->bound_version = self->input.matrix->version;
}

static void solve_roughly(struct nested *self, const scalar *b, scalar *x)
{
    struct krylov *k = self->krylov;
    struct number square;
    run_summing(dot, k, self->norm, .w = b, .z = b);
    download_sums(k->device, self->norm, 1, &square);
    double factor = normalizer(sqrt(square.re));
    double size = factor * sqrt(square.re);
    run_on_rows(scale, k, factor, b, k->r);
    k->method->start(k);
    krylov_zero(k, k->x);
    krylov_iterate(
        k,
        (struct progress){.limit = self->settings.maxit,
                          .threshold = size * fmax(self->settings.rtol, type_epsilon(k->type)),
                          .ceiling = 1 / type_epsilon(k->type),
                          .residual = size},
        NULL);
    run_on_rows(scale, k, 1 / factor, k->x, x);
}

/* New values can move the matrix's arrays, and under refresh=manual nothing else tells of them. */
static bool apply_nested(struct linear_operator *base, const struct application *application)
{
    struct nested *self = (struct nested *)base;
    if (self->bound_version != self->input.matrix->version)
        bind(self);
    for (int64_t j = 0; j < application->columns; j++)
        solve_roughly(self, dense_column(application->x, base->type, j),
                      dense_column(application->z, base->type, j));
    return false;
}

static void destroy(struct linear_operator *base)
{
    struct nested *self = (struct nested *)base;
    krylov_destroy(self->krylov);
    operator_destroy(self->M);
    free(self);
}

static void take_values(struct nested *self, double scale)
{
    self->input.scale = scale;
    self->A = matrix_as_operator(self->input.matrix, scale);
    self->M = prec_refresh(self->M, self->input, self->settings.prec);
    operator_inherit(&self->base, self->M);
}

static void refresh(struct linear_operator *base, double scale)
{
    take_values((struct nested *)base, scale);
    bind((struct nested *)base);
}

static void describe(const struct linear_operator *base, FILE *report, int indent)
{
    const struct nested *self = (const struct nested *)base;
    fprintf(report, "%*sup to %d iterations of %s with %s\n", indent, "", self->settings.maxit,
            self->krylov->method->name, preconditioner_at(self->settings.prec.index)->name);
    prec_describe(self->M, report, indent + 2);
}

/* A restarted method gets room for all its iterations. */
static void create_method(struct nested *self, const struct method *method)
{
    union settings settings;
    options_default(self->base.device->context, method->options, &settings);
    if (method->options == basis_options)
        memcpy(&settings, &(struct basis_settings){self->settings.maxit},
               sizeof(struct basis_settings));
    self->krylov = krylov_create(method, &settings, &self->A.base);
    if (!self->krylov)
        return;
    self->norm = krylov_scalars(self->krylov, 1, sizeof *self->norm);
    bind(self);
}

static struct linear_operator *create(struct prec_input input, const void *settings)
{
    static const struct operator_class kind = {apply_nested, destroy, refresh, describe};
    if (input.transposed)
        set_error(input.matrix->context, KR_ERROR_OPTION,
                  "prec=solver has no transpose, which method=bicg needs; try method=fgmres");
    struct nested *self = prec_allocate(input, &kind, sizeof *self);
    if (!self)
        return NULL;
    self->base.varies = self->base.needs_host = true;
    self->settings = *(const struct nested_settings *)settings;
    bool chosen = self->settings.method != AUTOMATIC;
    const struct method *method = input.hermitian ? &cg_method : &gmres_method;
    method = chosen ? method_at(self->settings.method) : method;
    self->input = input;
    self->input.hermitian = method->needs_hermitian;
    self->input.transposed = method->needs_adjoint;
    take_values(self, input.scale);
    create_method(self, !chosen && self->M && self->M->varies ? flexible_form(method) : method);
    return prec_if_all_well(&self->base);
}

const struct preconditioner solver_preconditioner = {"solver", nested_options, .create = create};
