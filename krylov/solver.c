/* The public calls on a solver. */
#include "base/array.h"
#include "base/formats/block_kernels.h"
#include "base/types.h"
#include "krylov/engine.h"
#include "krylov/report.h"

#include <stdlib.h>

struct kr_solver {
    struct request request;
    struct engine plain, adjoint; /* the second is set up when it is first used */
    scalar *conjugate_b;          /* likewise */
    bool busy;
    int solves; /* calls so far */
    char *description;
};

/* ---- Set-up ---- */

static kr_status create(const char *call, const kr_system *system, const char *options,
                        kr_solver **solver)
{
    kr_context *context = context_of_system(system);
    if (solver)
        *solver = NULL;
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_named_call(context, call);
    require_argument(context, solver, "solver");
    kr_solver *created = host_allocate(context, 1, sizeof *created);
    if (all_well(context) && created) {
        request_create(&created->request, system, options);
        created->plain.system = (struct system){.request = &created->request};
        created->adjoint.system = (struct system){&created->request, .adjoint = true};
        if (all_well(context))
            engine_prepare(&created->plain, false);
    }
    if (all_well(context) && solver)
        *solver = created;
    else
        kr_solver_destroy(created);
    return end_local_call(context);
}

kr_status kr_solver_create(kr_matrix *matrix, const char *options, kr_solver **solver)
{
    return create(__func__, &(kr_system){.matrix = matrix}, options, solver);
}

kr_status kr_solver_create_for(const kr_system *system, const char *options, kr_solver **solver)
{
    return create(__func__, system, options, solver);
}

void kr_solver_destroy(kr_solver *solver)
{
    if (!solver)
        return;
    if (solver->request.context) {
        engine_destroy(&solver->adjoint);
        engine_destroy(&solver->plain);
        device_release(solver->request.device, solver->conjugate_b);
        request_destroy(&solver->request);
    }
    free(solver->description);
    free(solver);
}

static void require_idle(const kr_solver *solver)
{
    if (solver->busy)
        set_error(solver->request.context, KR_ERROR_ARGUMENT,
                  "a callback cannot use the solver that calls it; make another");
}

kr_status kr_solver_refresh(kr_solver *solver)
{
    if (!solver)
        return KR_ERROR_ARGUMENT;
    kr_context *context = solver->request.context;
    begin_call(context);
    require_idle(solver);
    if (all_well(context)) {
        solver->busy = true;
        solver->adjoint.analysed = false;
        engine_prepare(&solver->plain, true);
        solver->busy = false;
    }
    return end_call(context);
}

const char *kr_solver_describe(kr_solver *solver)
{
    if (!solver)
        return "";
    kr_context *context = solver->request.context;
    struct failure of_last_call = context->failure;
    begin_call(context);
    free(solver->description);
    solver->description = describe_engines(&solver->plain, &solver->adjoint);
    end_local_call(context);
    context->failure = of_last_call;
    return solver->description ? solver->description : "";
}

/* ---- Solving ---- */

static bool check_operands(const kr_solver *solver, kr_operation op, kr_array b, kr_array x)
{
    kr_context *context = solver->request.context;
    const kr_system *system = &solver->request.system;
    int64_t rows = system->rows->local_size;
    require_idle(solver);
    if ((unsigned)op > KR_CONJUGATE_TRANSPOSE)
        set_error(context, KR_ERROR_ARGUMENT, "op is not a kr_operation");
    check_vectors(context, b, "b", system->type, rows, b.columns, "the matrix's local row count");
    check_vectors(context, x, "x", system->type, rows, b.columns, "the matrix's local row count");
    if (!failed(context) && arrays_overlap(b, x))
        set_error(context, KR_ERROR_ARGUMENT, "b and x overlap; the solve needs b until its end");
    int64_t shape = failed(context) ? -1 : b.columns * (KR_CONJUGATE_TRANSPOSE + 1) + op;
    if (!same_on_all_ranks(context, shape) && all_well(context))
        set_error(context, KR_ERROR_ARGUMENT,
                  "op or the number of columns of b differs between ranks");
    return !failed(context);
}

static kr_result no_result(const kr_context *context)
{
    return (kr_result){context->failure.status, .method = "", .prec = "", .tried = ""};
}

static void conjugate_vector(const struct request *request, scalar *x)
{
    run(conjugate_values, request->device, request->system.type,
        over(request->system.rows->local_size), x);
}

/* The transposed system is the conjugate of the adjoint one. */
static kr_result solve_conjugated(kr_solver *solver, const scalar *b, scalar *x,
                                  enum singularity *sign)
{
    const struct request *request = &solver->request;
    if (!solver->conjugate_b)
        solver->conjugate_b = system_vectors(&solver->adjoint.system, 1);
    if (!all_well(request->context))
        return no_result(request->context);
    device_copy(request->device, solver->conjugate_b, b, request->system.rows->local_size,
                kr_type_size(request->system.type));
    conjugate_vector(request, solver->conjugate_b);
    conjugate_vector(request, x);
    kr_result result = engine_solve(&solver->adjoint, solver->conjugate_b, x, NULL, sign);
    kr_status failure = set_failure_aside(request->context);
    conjugate_vector(request, x);
    restore_failure(request->context, failure);
    return result;
}

static kr_result solve_column(kr_solver *solver, kr_operation op, kr_array b, kr_array x,
                              struct head_start *ahead, enum singularity *sign)
{
    const struct request *request = &solver->request;
    struct engine *engine = op == KR_PLAIN ? &solver->plain : &solver->adjoint;
    if (failure_is_shared(request->context) || !engine_prepare(engine, false))
        return no_result(request->context);
    struct staged bs = stage(request->device, b, READ);
    struct staged xs =
        stage(request->device, x, request->settings.guess_given ? READ | WRITE : WRITE);
    kr_result result = op == KR_TRANSPOSE && is_complex_type(b.type)
                           ? solve_conjugated(solver, bs.vectors.data, xs.vectors.data, sign)
                           : engine_solve(engine, bs.vectors.data, xs.vectors.data, ahead, sign);
    unstage(&xs);
    unstage(&bs);
    return result;
}

static void solve_columns(kr_solver *solver, kr_operation op, kr_array b, kr_array x,
                          kr_result *results)
{
    kr_context *context = solver->request.context;
    struct failure first_miss = {KR_OK};
    struct head_start ahead = {b};
    for (int64_t j = 0; j < b.columns; j++) {
        enum singularity sign = NO_SIGN;
        ahead.column = j;
        kr_result result =
            solve_column(solver, op, array_column(b, j), array_column(x, j), &ahead, &sign);
        if (results)
            results[j] = result;
        if (result.status > KR_OK && first_miss.status == KR_OK)
            first_miss = explain_result(&solver->request, &result, sign, b.columns > 1 ? j + 1 : 0);
    }
    head_start_release(solver->request.device, &ahead);
    if (all_well(context))
        context->failure = first_miss;
}

static kr_status solve(const char *call, kr_solver *solver, kr_operation op, kr_array b, kr_array x,
                       kr_result *results)
{
    if (!solver)
        return KR_ERROR_ARGUMENT;
    kr_context *context = solver->request.context;
    begin_named_call(context, call);
    if (check_operands(solver, op, b, x) &&
        dump_system(&solver->request, op, b, x, ++solver->solves)) {
        solver->busy = true;
        solve_columns(solver, op, b, x, results);
        solver->busy = false;
    } else if (results && b.columns > 0) {
        results[0] = no_result(context);
    }
    return end_local_call(context);
}

kr_status kr_solve(kr_solver *solver, kr_array b, kr_array x, kr_result *results)
{
    return solve(__func__, solver, KR_PLAIN, b, x, results);
}

kr_status kr_solve_transposed(kr_solver *solver, kr_operation op, kr_array b, kr_array x,
                              kr_result *results)
{
    return solve(__func__, solver, op, b, x, results);
}
