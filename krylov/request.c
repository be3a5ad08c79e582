#include "krylov/request.h"

#include "base/array.h"
#include "base/types.h"
#include "krylov/method.h"

#include <inttypes.h>

#define FIELD(name) offsetof(struct solver_settings, name)

const struct option solver_options[] = {
    {"guess", OPTION_CHOICE, FIELD(guess_given), "zero", .choices = "zero|given",
     .help = "given starts from the x that is passed", .describes_input = true},
    {"refresh", OPTION_CHOICE, FIELD(refresh_is_manual), "always", .choices = "always|manual",
     .help = "manual keeps the preconditioner after new values, until kr_solver_refresh"},
    {"monitor", OPTION_CHOICE, FIELD(monitor_is_sampled), "every", .choices = "every|sampled",
     .help = "sampled lets a monitor miss iterations, so that ranks and GPUs need not wait"},
    {"dump", OPTION_TEXT, FIELD(dump), "none",
     .help = "write each system to files with this prefix, for krait solve to replay"},
    {"method", OPTION_CHOICE, FIELD(method), "auto", .name_of = method_name,
     .help = "the Krylov method"},
    {"prec", OPTION_CHOICE, FIELD(prec), "auto", .name_of = preconditioner_name,
     .help = "the preconditioner"},
    {"rtol", OPTION_REAL, FIELD(rtol), "auto", 1e-100, 1,
     .help = "the relative residual to reach; auto is 1e-8, or 1e-4 in single precision"},
    {"maxit", OPTION_INTEGER, FIELD(maxit), "10000", 0, 1e9,
     .help = "the most iterations for one right-hand side"},
    {"stop", OPTION_CHOICE, FIELD(criterion), "residual",
     .choices = "residual|first_residual|backward_error",
     .help = "what rtol multiplies: |b|, the guess's residual, or |A| |x| + |b|"},
    {"nullspace", OPTION_CHOICE, FIELD(has_constant_nullspace), "none", .choices = "none|constant",
     .help = "constant declares a pure Neumann problem"},
    {0}};

const struct option *const replayed_options = solver_options + 4;

kr_context *context_of_system(const kr_system *system)
{
    if (!system)
        return NULL;
    const kr_matrix *matrix = system->matrix ? system->matrix : system->prec_matrix;
    if (matrix)
        return matrix->context;
    return system->rows ? system->rows->context : NULL;
}

/* ---- Checks ---- */

static void check_operators(kr_context *context, const kr_system *system)
{
    const kr_matrix *A = system->matrix;
    const kr_matrix *P = system->prec_matrix;
    if (!A == !system->multiply)
        set_error(context, KR_ERROR_ARGUMENT,
                  "the system needs either a matrix or a multiply callback");
    else if (P && system->precondition)
        set_error(context, KR_ERROR_ARGUMENT,
                  "the system has both a prec_matrix and a precondition callback; give one");
    else if (!A && !P && !is_scalar_type(system->type))
        set_error(context, KR_ERROR_ARGUMENT, "the system's type is not a scalar type");
    if (A)
        require_square(A, "a solver");
    if (P)
        require_square(P, "a preconditioner");
    if (A && P &&
        (P->device != A->device || P->type != A->type || !layouts_match(P->rows, A->rows)))
        set_error(context, KR_ERROR_ARGUMENT,
                  "prec_matrix must have the matrix's context, back end, type and layout");
}

/* Ranks with different kinds of system would send different messages. */
static void check_agreement(kr_context *context, const kr_system *system)
{
    bool parts[] = {system->matrix, system->multiply, system->prec_matrix, system->precondition};
    int64_t shape = system->nullspace.columns;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        shape = 2 * (int32_t)shape + parts[i];
    shape = shape * SCALAR_TYPE_COUNT + (system->matrix || system->prec_matrix ? 0 : system->type);
    if (!same_on_all_ranks(context, shape) && all_well(context))
        set_error(context, KR_ERROR_ARGUMENT,
                  "the system's operators, type or number of null vectors differ between ranks");
}

static void check_settings(const struct request *request)
{
    const kr_system *system = &request->system;
    const struct solver_settings *settings = &request->settings;
    const struct preconditioner *prec = preconditioner_at(settings->prec.index);
    if (prec && system->precondition)
        set_error(request->context, KR_ERROR_OPTION,
                  "option prec=%s does not apply: the system has a precondition callback",
                  prec->name);
    if (prec && prec != &no_preconditioner && !system->prec_matrix)
        set_error(request->context, KR_ERROR_OPTION,
                  "prec=%s needs the entries of a matrix; give the system a prec_matrix",
                  prec->name);
    if (*settings->dump && !system->matrix)
        set_error(request->context, KR_ERROR_OPTION, "option dump needs a stored matrix");
    if (settings->has_constant_nullspace && system->nullspace.columns != 0)
        set_error(request->context, KR_ERROR_OPTION,
                  "option nullspace=constant does not apply: the system has null vectors");
}

/* ---- The request ---- */

/* Returns the back end, which a system with no matrix takes as an option. */
static int read_settings(struct request *request, const char *text)
{
    struct solver_settings *settings = &request->settings;
    struct options options = options_parse(request->context, text);
    prec_read_options(&options, "", solver_options, settings);
    if (settings->method != AUTOMATIC)
        options_read(&options, "method.", method_at(settings->method)->options,
                     &settings->of_method);
    int backend = request->system.prec_matrix ? AUTOMATIC : read_backend_option(&options);
    tolerate_other_scopes(&options);
    options_finish(&options);
    if (settings->rtol == AUTOMATIC)
        settings->rtol = is_single_precision(request->system.type) ? 1e-4 : 1e-8;
    return backend;
}

static void declare_nullspace(struct request *request, kr_array vectors)
{
    kr_context *context = request->context;
    const kr_system *system = &request->system;
    if (request->settings.has_constant_nullspace)
        request->nullspace = nullspace_of_constants(request->device, system->type, system->rows);
    if (vectors.columns == 0)
        return;
    if (vectors.columns > MOST_NULL_VECTORS)
        set_error(context, KR_ERROR_ARGUMENT, "nullspace has %" PRId64 " columns; the most is %d",
                  vectors.columns, MOST_NULL_VECTORS);
    check_vectors(context, vectors, "nullspace", system->type, system->rows->local_size,
                  vectors.columns, "the system's local row count");
    if (all_well(context))
        request->nullspace = nullspace_of_vectors(request->device, vectors);
}

void request_create(struct request *request, const kr_system *system, const char *options)
{
    kr_context *context = context_of_system(system);
    *request = (struct request){.context = context};
    check_operators(context, system);
    check_agreement(context, system);
    int64_t monitored = system->monitor != NULL;
    reduce_integers(context, &monitored, 1, MPI_MAX);
    if (!all_well(context))
        return;

    kr_matrix *P = system->prec_matrix ? system->prec_matrix : system->matrix;
    request->monitored = monitored;
    request->system = *system;
    request->system.matrix = system->matrix ? matrix_retain(system->matrix) : NULL;
    request->system.prec_matrix = P ? matrix_retain(P) : NULL;
    request->system.rows = layout_retain(P ? P->rows : system->rows);
    request->system.type = P ? P->type : system->type;
    int backend = read_settings(request, options);
    check_settings(request);
    request->device = P ? P->device : choose_device(context, backend, 0, false);
    if (all_well(context))
        declare_nullspace(request, system->nullspace);
}

void request_destroy(struct request *request)
{
    nullspace_destroy(&request->nullspace);
    prec_release_options(solver_options, &request->settings);
    kr_matrix_destroy(request->system.prec_matrix);
    kr_matrix_destroy(request->system.matrix);
    kr_layout_destroy(request->system.rows);
}
