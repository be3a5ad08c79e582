#include "krylov/engine.h"

#include <string.h>

/* ---- Accounts ---- */

const char *const phase_names[PHASE_COUNT] = {"analysis", "preconditioner", "workspace", "solve"};

static kr_context *context_of(const struct engine *engine)
{
    return engine->system.request->context;
}

static int64_t bytes_in_use(const struct engine *engine)
{
    struct device *device = engine->system.request->device;
    return (int64_t)device->backend->used_bytes(device);
}

static void begin_phase(struct engine *engine, enum phase phase)
{
    range_begin(phase_names[phase]);
    engine->cost[phase].bytes -= bytes_in_use(engine);
    engine->cost[phase].seconds -= MPI_Wtime();
}

static void end_phase(struct engine *engine, enum phase phase)
{
    device_synchronize(engine->system.request->device);
    engine->cost[phase].seconds += MPI_Wtime();
    engine->cost[phase].bytes += bytes_in_use(engine);
    range_end();
}

const char *attempt_prec_name(const struct engine *engine, const struct attempt *attempt)
{
    return engine->system.request->system.precondition
               ? "callback"
               : preconditioner_at(attempt->prec.index)->name;
}

void name_attempt(const struct engine *engine, const struct attempt *attempt, char *name)
{
    snprintf(name, ATTEMPT_NAME_SIZE, "%s", attempt->method->name);
    if (attempt->method_preset)
        append_text(name, ATTEMPT_NAME_SIZE, " (%s)", attempt->method_preset);
    append_text(name, ATTEMPT_NAME_SIZE, " with %s", attempt_prec_name(engine, attempt));
    if (attempt->prec.preset)
        append_text(name, ATTEMPT_NAME_SIZE, " (%s)", attempt->prec.preset);
}

/* Records why the running attempt gives way: the first sentence of `why`. */
static void note(struct engine *engine, const char *why)
{
    const char *advice = strstr(why, ". ");
    char name[ATTEMPT_NAME_SIZE];
    name_attempt(engine, &engine->running, name);
    append_text(engine->tried, sizeof engine->tried, "%s%s: %.*s", *engine->tried ? "; " : "", name,
                (int)(advice ? advice - why : MESSAGE_SIZE), why);
}

/* ---- Building an attempt ---- */

static void drop_driver(struct engine *engine)
{
    driver_destroy(&engine->driver);
    engine->cost[PHASE_WORKSPACE].bytes = engine->cost[PHASE_SOLVE].bytes = 0;
}

/* The workspace goes too, to leave the next set-up all the memory. */
static void drop_preconditioner(struct engine *engine)
{
    drop_driver(engine);
    operator_destroy(engine->built);
    engine->built = NULL;
    engine->state = NO_PRECONDITIONER;
    engine->cost[PHASE_PRECONDITIONER].bytes = 0;
}

static struct prec_input input_for(const struct engine *engine, const struct attempt *attempt)
{
    const struct system *system = &engine->system;
    const struct null_basis *null = &system->request->nullspace.basis;
    const kr_matrix *given = system->request->system.prec_matrix;
    struct prec_input input = {system->prec_matrix,
                               system->scaling.scale,
                               .singular = null->count > 0,
                               .hermitian = attempt->method->needs_hermitian,
                               .transposed = attempt->method->needs_adjoint,
                               .double_only = is_direct(attempt) ? engine->direct_needs_double
                                                                 : engine->others_need_double,
                               .near_null = {null->vectors, 1, null->pitch},
                               .near_null_count = null->vectors ? null->count : 0};
    if (given && given->modes) {
        input.near_null = (struct dense){given->modes, 1, given->rows->local_size};
        input.near_null_count = given->mode_count;
    }
    return input;
}

/* Whether a preconditioner made for one can be refreshed for the other. */
static bool differ_only_in_scale(const struct prec_input *first, const struct prec_input *second)
{
    return first->hermitian == second->hermitian && first->double_only == second->double_only &&
           first->near_null.data == second->near_null.data &&
           first->near_null_count == second->near_null_count;
}

/* Builds the attempt's preconditioner, or refreshes or keeps the last one if that is the same. */
static void prepare_preconditioner(struct engine *engine, const struct attempt *attempt)
{
    struct prec_input input = input_for(engine, attempt);
    if (engine->state != NO_PRECONDITIONER && (!same_preconditioner(attempt, &engine->running) ||
                                               !differ_only_in_scale(&input, &engine->input)))
        drop_preconditioner(engine);
    if (engine->state == READY_PRECONDITIONER)
        return;
    begin_phase(engine, PHASE_PRECONDITIONER);
    if (input.matrix)
        engine->built = prec_refresh(engine->built, input, attempt->prec);
    engine->input = input;
    engine->state = READY_PRECONDITIONER;
    end_phase(engine, PHASE_PRECONDITIONER);
}

static struct linear_operator *preconditioner_of(struct engine *engine)
{
    const struct system *system = &engine->system;
    const struct scaling *scaling = &system->scaling;
    const kr_system *given = &system->request->system;
    if (!given->precondition)
        return engine->built;
    engine->callback =
        callback_create(scaling->device, scaling->type, scaling->rows, "precondition",
                        given->precondition, given->user, system->adjoint);
    engine->callback.factor = 1 / scaling->scale;
    return &engine->callback.base;
}

union settings engine_method_settings(const struct engine *engine)
{
    const struct solver_settings *given = &engine->system.request->settings;
    union settings settings = given->of_method;
    if (given->method == AUTOMATIC)
        options_preset(context_of(engine), engine->running.method_preset,
                       engine->running.method->options, &settings);
    return settings;
}

static bool build_attempt(struct engine *engine)
{
    kr_context *context = context_of(engine);
    struct attempt attempt = engine->plan.attempt[engine->attempt];
    prepare_preconditioner(engine, &attempt);
    struct linear_operator *M = preconditioner_of(engine);
    if (M && M->varies && engine->system.request->settings.method == AUTOMATIC)
        attempt.method = flexible_form(attempt.method);
    if (attempt.method != engine->running.method ||
        attempt.method_preset != engine->running.method_preset)
        drop_driver(engine);
    engine->running = attempt;
    if (!engine->driver.krylov && !failed(context)) {
        begin_phase(engine, PHASE_WORKSPACE);
        union settings settings = engine_method_settings(engine);
        driver_create(&engine->driver, &engine->system, attempt.method, &settings);
        end_phase(engine, PHASE_WORKSPACE);
    }
    if (!all_well(context)) {
        drop_preconditioner(engine);
        return false;
    }
    driver_bind(&engine->driver, M);
    return true;
}

/* Takes the last failure as a reason to give way, if it is one. */
static bool absorb_failure(struct engine *engine)
{
    kr_context *context = context_of(engine);
    if (!is_worth_another_attempt(context->failure.status))
        return false;
    note(engine, context->failure.message);
    clear_error(context);
    return true;
}

/* Builds the first attempt, from the present one on, that can be built. */
static bool build_onward(struct engine *engine)
{
    while (!build_attempt(engine)) {
        if (engine->attempt + 1 == engine->plan.count || !absorb_failure(engine)) {
            engine->starts_over = true;
            return false;
        }
        engine->attempt++;
    }
    return true;
}

/* ---- New values ---- */

static int64_t version_of(const kr_matrix *matrix)
{
    return matrix ? matrix->version : 0;
}

/* A kept preconditioner fits only its own scale, so it is not kept if that will no longer do. */
static void analyse(struct engine *engine, bool keeps)
{
    struct system *system = &engine->system;
    double old_scale = system->scaling.scale;
    system_scale(system, keeps);
    if (engine->state == READY_PRECONDITIONER && (!keeps || system->scaling.scale != old_scale))
        engine->state = OLD_PRECONDITIONER;
    system_check_nullspace(system);
    struct traits traits = find_traits(system);
    engine->starts_over |=
        engine->plan.count == 0 || memcmp(&traits, &engine->traits, sizeof traits) != 0;
    engine->traits = traits;
    engine->constants = NOT_PROBED;
    engine->plan = make_plan(system->request, traits);
}

static bool start_plan(struct engine *engine)
{
    if (engine->starts_over) {
        engine->starts_over = false;
        engine->attempt = 0;
        engine->tried[0] = '\0';
    }
    return build_onward(engine);
}

static bool take_new_values(struct engine *engine, bool keeps)
{
    engine->analysed = false;
    begin_phase(engine, PHASE_ANALYSIS);
    system_take_matrices(&engine->system);
    end_phase(engine, PHASE_ANALYSIS);
    if (!all_well(context_of(engine)))
        return false;
    begin_phase(engine, PHASE_ANALYSIS);
    analyse(engine, keeps);
    end_phase(engine, PHASE_ANALYSIS);
    engine->analysed = all_well(context_of(engine));
    return engine->analysed && start_plan(engine);
}

bool engine_prepare(struct engine *engine, bool refresh)
{
    const struct request *request = engine->system.request;
    bool new_matrix = version_of(request->system.matrix) != engine->matrix_version;
    bool new_prec_matrix = version_of(request->system.prec_matrix) != engine->prec_matrix_version;
    bool up_to_date = engine->analysed && !new_matrix && !new_prec_matrix && !refresh;
    if (up_to_date && !engine->starts_over)
        return true;
    bool keeps = engine->analysed && engine->state == READY_PRECONDITIONER && !refresh &&
                 (request->settings.refresh_is_manual || !new_prec_matrix);
    engine->matrix_version = version_of(request->system.matrix);
    engine->prec_matrix_version = version_of(request->system.prec_matrix);
    double started = MPI_Wtime();
    bool ready = up_to_date ? start_plan(engine) : take_new_values(engine, keeps);
    engine->setup_seconds += MPI_Wtime() - started;
    return ready;
}

void engine_destroy(struct engine *engine)
{
    drop_preconditioner(engine);
    system_destroy(&engine->system);
}

/* ---- Solving ---- */

static bool could_widen(const struct engine *engine)
{
    return engine->built && engine->built->narrowed && !engine->input.double_only;
}

/* Whether they are an undeclared null vector. It uses the method's vectors. */
static bool constants_are_null(struct engine *engine)
{
    const struct krylov *k = engine->driver.krylov;
    if (!engine->system.nullspace && engine->constants == NOT_PROBED) {
        bool null = system_annihilates_constants(&engine->system, k->x, k->r);
        if (all_well(context_of(engine)))
            engine->constants = null ? CONSTANTS_ARE_NULL : CONSTANTS_ARE_NOT;
    }
    return engine->constants == CONSTANTS_ARE_NULL;
}

static kr_status run_attempt(struct engine *engine, struct task *task)
{
    enum { PATIENCE_IN_SINGLE_PRECISION = 1000 };
    struct patience patience = engine->running.patience;
    if (patience.span == 0 && could_widen(engine))
        patience.span = PATIENCE_IN_SINGLE_PRECISION;
    engine->driver.known_singular =
        engine->system.request->settings.criterion == ON_BACKWARD_ERROR &&
        constants_are_null(engine);
    kr_status status = driver_solve(&engine->driver, task, patience);
    bool misapplied = engine->running.method->needs_hermitian && !engine->traits.hermitian;
    return misapplied && is_worth_another_attempt(status) ? KR_NOT_HERMITIAN : status;
}

/* Moves on from an attempt that has failed: to the same in double precision, or else to the next.
 * Returns whether there is one. */
static bool give_way(struct engine *engine, kr_status status, int iterations)
{
    bool widens = could_widen(engine) && is_worth_repeating(&engine->plan, engine->attempt);
    if (!widens && engine->attempt + 1 == engine->plan.count) {
        engine->starts_over = engine->attempt > 0;
        return false;
    }
    char why[96];
    snprintf(why, sizeof why, "%s after %d iterations%s", kr_status_name(status), iterations,
             widens ? " in single precision" : "");
    note(engine, why);
    struct attempt last = engine->running;
    engine->direct_needs_double |= could_widen(engine) && is_direct(&last);
    engine->others_need_double |= could_widen(engine) && !is_direct(&last);
    engine->attempt += !widens;
    if (build_onward(engine))
        return true;
    absorb_failure(engine);
    engine->running = last;
    return false;
}

static enum singularity sign_of_singularity(struct engine *engine, const struct task *task)
{
    if (constants_are_null(engine))
        return CONSTANT_NULL_VECTOR;
    return task->x_exploded ? HUGE_SOLUTION : NO_SIGN;
}

/* No stronger preconditioner makes up for a null space that was not declared. */
static kr_status follow_plan(struct engine *engine, struct task *task, enum singularity *sign)
{
    for (;;) {
        int before = task->iterations;
        kr_status status = run_attempt(engine, task);
        if (status == KR_OK || status == KR_STOPPED)
            return status;
        *sign = sign_of_singularity(engine, task);
        if (!all_well(context_of(engine)) || !is_worth_another_attempt(status) ||
            *sign == CONSTANT_NULL_VECTOR)
            return status;
        end_phase(engine, PHASE_SOLVE);
        double started = MPI_Wtime();
        bool goes_on = give_way(engine, status, task->iterations - before);
        engine->setup_seconds += MPI_Wtime() - started;
        begin_phase(engine, PHASE_SOLVE);
        if (!goes_on)
            return status;
    }
}

static void write_zeros(const struct scaling *scaling, scalar *x)
{
    kr_status failure = set_failure_aside(scaling->device->context);
    device_set_bytes(scaling->device, x, 0, scaling->rows, kr_type_size(scaling->type));
    restore_failure(scaling->device->context, failure);
}

kr_result engine_solve(struct engine *engine, const scalar *b, scalar *x, struct head_start *ahead,
                       enum singularity *sign)
{
    kr_context *context = context_of(engine);
    const struct cost *cost = engine->cost;
    double solved_before = cost[PHASE_SOLVE].seconds;
    struct task task;
    kr_status status = KR_OK;
    begin_phase(engine, PHASE_SOLVE);
    bool has_work = task_begin(&task, &engine->system, b, x);
    bool accepted = !failed(context);
    if (has_work && ahead && engine->built && is_direct(&engine->running))
        head_start_give(ahead, engine->built, &task);
    if (has_work)
        status = follow_plan(engine, &task, sign);
    if (accepted && task.x_is_zero)
        write_zeros(&engine->system.scaling, x);
    end_phase(engine, PHASE_SOLVE);
    return (kr_result){.status = all_well(context) ? status : context->failure.status,
                       .iterations = task.iterations,
                       .residual = task.best.residual.plain,
                       .weighted_residual = task.best.residual.weighted,
                       .backward_error = backward_error(&task, task.best),
                       .inconsistency = task.best.inconsistency,
                       .condition = task.condition,
                       .setup_seconds = engine->setup_seconds,
                       .solve_seconds = cost[PHASE_SOLVE].seconds - solved_before,
                       .method = engine->running.method->name,
                       .prec = attempt_prec_name(engine, &engine->running),
                       .tried = engine->tried};
}
