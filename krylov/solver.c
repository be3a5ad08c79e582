/* The solver object: its options, its plan of attempts, and the public solve. */
#include "krylov/solver.h"

#include "base/array.h"
#include "base/types.h"
#include "base/vector_kernels.h"
#include "krylov/driver.h"
#include "krylov/policy.h"
#include "krylov/verdict.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct solver_settings {
    int method, prec, maxit, guess_given;
    double rtol;
};

const struct option solver_options[] = {
    {"method", OPTION_CHOICE, offsetof(struct solver_settings, method), "auto",
     .name_of = method_name, .help = "the Krylov method"},
    {"prec", OPTION_CHOICE, offsetof(struct solver_settings, prec), "auto",
     .name_of = preconditioner_name, .help = "the preconditioner"},
    {"rtol", OPTION_REAL, offsetof(struct solver_settings, rtol), "auto", 1e-100, 1,
     .help = "the relative residual to reach; auto is 1e-8, or 1e-4 in single precision"},
    {"maxit", OPTION_INTEGER, offsetof(struct solver_settings, maxit), "10000", 0, 1e9,
     .help = "the most iterations for one right-hand side"},
    {"guess", OPTION_CHOICE, offsetof(struct solver_settings, guess_given), "zero",
     .choices = "zero|given", .help = "given starts from the x that is passed",
     .describes_input = true},
    {0}};

struct kr_solver {
    kr_matrix *matrix;
    struct solver_settings settings;
    struct attempt chosen; /* by the user */
    union settings method_settings, prec_settings;
    struct scaling scaling;
    struct plan plan;
    int attempt; /* that the driver is built for, if it has a method */
    struct driver driver;
    double setup_seconds;
};

/* ---- Set-up ---- */

static void read_settings(kr_solver *solver, kr_context *context, const char *text)
{
    struct solver_settings *settings = &solver->settings;
    struct options options = options_parse(context, text);
    options_read(&options, "", solver_options, settings);
    if (settings->method != AUTOMATIC) {
        solver->chosen.method = method_at(settings->method);
        options_read(&options, "method.", solver->chosen.method->options, &solver->method_settings);
    }
    if (settings->prec != AUTOMATIC) {
        solver->chosen.prec = preconditioner_at(settings->prec);
        options_read(&options, "prec.", solver->chosen.prec->options, &solver->prec_settings);
    }
    tolerate_other_scopes(&options);
    options_finish(&options);
}

/* Builds the driver for the first attempt from `first` on whose preconditioner exists. */
static void build_attempt(kr_solver *solver, int first)
{
    kr_matrix *matrix = solver->matrix;
    kr_context *context = matrix->context;
    driver_destroy(&solver->driver);
    for (solver->attempt = first;; solver->attempt++) {
        struct attempt attempt = solver->plan.attempt[solver->attempt];
        if (!solver->chosen.method)
            options_default(context, attempt.method->options, &solver->method_settings);
        if (!solver->chosen.prec)
            options_default(context, attempt.prec->options, &solver->prec_settings);
        struct linear_operator *M = attempt.prec->create(
            (struct prec_input){matrix, solver->scaling.scale}, &solver->prec_settings);
        if (context->failure.status == KR_ERROR_PIVOT && solver->attempt + 1 < solver->plan.count) {
            clear_error(context);
            continue;
        }
        driver_create(&solver->driver, &solver->scaling, attempt.method, &solver->method_settings,
                      M);
        if (!all_well(context))
            driver_destroy(&solver->driver);
        return;
    }
}

static void set_up(kr_solver *solver)
{
    kr_matrix *matrix = solver->matrix;
    double started = MPI_Wtime();
    if (solver->settings.rtol == AUTOMATIC)
        solver->settings.rtol = is_single_precision(matrix->type) ? 1e-4 : 1e-8;
    block_hold_values(matrix->local);
    solver->scaling = scaling_create(matrix);
    solver->plan = make_plan(&solver->scaling, solver->chosen);
    if (all_well(matrix->context))
        build_attempt(solver, 0);
    block_drop_values(matrix->local);
    device_synchronize(matrix->device);
    solver->setup_seconds = MPI_Wtime() - started;
}

kr_status kr_solver_create(kr_matrix *matrix, const char *options, kr_solver **solver)
{
    if (solver)
        *solver = NULL;
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    kr_context *context = matrix->context;
    begin_call(context);
    require_argument(context, solver, "solver");
    kr_solver configured = {0};
    read_settings(&configured, context, options);
    require_square(matrix, "a solver");
    kr_solver *created = host_allocate(context, 1, sizeof *created);
    if (all_well(context) && created) {
        *created = configured;
        created->matrix = matrix_retain(matrix);
        set_up(created);
    }
    if (all_well(context) && solver)
        *solver = created;
    else
        kr_solver_destroy(created);
    return end_local_call(context);
}

void kr_solver_destroy(kr_solver *solver)
{
    if (!solver)
        return;
    driver_destroy(&solver->driver);
    scaling_destroy(&solver->scaling);
    kr_matrix_destroy(solver->matrix);
    free(solver);
}

/* ---- Solving ---- */

/* The size of a vector's largest element. Refuses one that is not finite. Collective. */
static double checked_size(const kr_solver *solver, const scalar *vector, const char *name)
{
    kr_matrix *matrix = solver->matrix;
    double size = largest_element(&solver->scaling, vector);
    if (isfinite(size))
        return size;
    int64_t row = NOT_FOUND;
    int64_t *slot = findings_create(matrix->device, 1);
    run(find_not_finite, matrix->device, matrix->type, over(matrix->rows->local_size), vector,
        slot);
    findings_collect(matrix->device, slot, 1, &row);
    set_error(matrix->context, KR_ERROR_ARGUMENT,
              "%s is NaN or infinite in row %" PRId64 ", counting from 1", name,
              layout_first_number(matrix->rows, row));
    return 0;
}

/* Fills in the rest of a task, and returns whether there is anything to solve. */
static bool prepare_task(const kr_solver *solver, struct task *task)
{
    kr_matrix *matrix = solver->matrix;
    double b_size = checked_size(solver, task->b, "b");
    task->x_is_zero = !solver->settings.guess_given ||
                      checked_size(solver, task->x, "the guess") == 0 || b_size == 0;
    if (!all_well(matrix->context))
        return false;
    if (task->x_is_zero)
        device_set_bytes(matrix->device, task->x, 0, matrix->rows->local_size,
                         kr_type_size(matrix->type));
    task->b_scale = normalizer(b_size);
    task->b_norms = measure(&solver->scaling, task->b, task->b_scale);
    return b_size > 0;
}

static void change_attempt(kr_solver *solver, int attempt)
{
    double started = MPI_Wtime();
    build_attempt(solver, attempt);
    device_synchronize(solver->matrix->device);
    solver->setup_seconds += MPI_Wtime() - started;
}

/* Goes through the plan from the attempt that last worked, or from the top if none did. */
static kr_status follow_plan(kr_solver *solver, struct task *task)
{
    kr_context *context = solver->matrix->context;
    if (!solver->driver.krylov)
        change_attempt(solver, 0);
    while (all_well(context)) {
        kr_status status = driver_solve(&solver->driver, task);
        if (!is_worth_another_attempt(status) || solver->plan.count == 1)
            return status;
        if (solver->attempt + 1 == solver->plan.count) {
            driver_destroy(&solver->driver);
            return status;
        }
        change_attempt(solver, solver->attempt + 1);
    }
    return context->failure.status;
}

static kr_result solve_task(kr_solver *solver, struct task *task)
{
    kr_matrix *matrix = solver->matrix;
    double started = MPI_Wtime() - solver->setup_seconds;
    kr_status status = prepare_task(solver, task) ? follow_plan(solver, task) : KR_OK;
    device_synchronize(matrix->device);
    struct attempt attempt = solver->plan.attempt[solver->attempt];
    return (kr_result){.status =
                           all_well(matrix->context) ? status : matrix->context->failure.status,
                       .iterations = task->iterations,
                       .residual = task->residual.plain,
                       .weighted_residual = task->residual.weighted,
                       .setup_seconds = solver->setup_seconds,
                       .solve_seconds = MPI_Wtime() - solver->setup_seconds - started,
                       .method = attempt.method->name,
                       .prec = attempt.prec->name};
}

static bool check_system(const kr_matrix *matrix, kr_array b, kr_array x)
{
    kr_context *context = matrix->context;
    int64_t rows = matrix->rows->local_size;
    check_vectors(context, b, "b", matrix->type, rows, b.columns, "the matrix's local row count");
    check_vectors(context, x, "x", matrix->type, rows, b.columns, "the matrix's local row count");
    if (!failed(context) && arrays_overlap(b, x))
        set_error(context, KR_ERROR_ARGUMENT, "b and x overlap; the solve needs b until its end");
    if (!same_on_all_ranks(context, b.columns) && all_well(context))
        set_error(context, KR_ERROR_ARGUMENT, "the number of columns of b differs between ranks");
    return all_well(context);
}

kr_status kr_solve(kr_solver *solver, kr_array b, kr_array x, kr_result *results)
{
    if (!solver)
        return KR_ERROR_ARGUMENT;
    kr_matrix *matrix = solver->matrix;
    kr_context *context = matrix->context;
    begin_call(context);
    if (!check_system(matrix, b, x)) {
        if (results && b.columns > 0)
            results[0] = (kr_result){context->failure.status, .method = "", .prec = ""};
        return end_local_call(context);
    }
    kr_result first_miss = {KR_OK};
    bool exploded = false;
    for (int64_t j = 0; j < b.columns; j++) {
        struct staged bs = stage(matrix->device, array_column(b, j), READ);
        struct staged xs = stage(matrix->device, array_column(x, j),
                                 solver->settings.guess_given ? READ | WRITE : WRITE);
        struct task task = {bs.vectors.data, xs.vectors.data, .rtol = solver->settings.rtol,
                            .maxit = solver->settings.maxit};
        kr_result result = solve_task(solver, &task);
        unstage(&xs);
        unstage(&bs);
        if (results)
            results[j] = result;
        if (first_miss.status == KR_OK) {
            first_miss = result;
            exploded = task.x_exploded;
        }
    }
    if (all_well(context) && first_miss.status != KR_OK)
        explain_result(context, &first_miss, solver->settings.rtol, exploded);
    return end_local_call(context);
}
