/* An engine solves with one system, the request's or its adjoint. It keeps up with new values, and
 * goes down the plan until an attempt works. */
#ifndef KR_ENGINE_H
#define KR_ENGINE_H

#include "krylov/driver.h"
#include "krylov/head_start.h"
#include "krylov/policy.h"
#include "krylov/verdict.h"

enum phase { PHASE_ANALYSIS, PHASE_PRECONDITIONER, PHASE_WORKSPACE, PHASE_SOLVE, PHASE_COUNT };

extern const char *const phase_names[PHASE_COUNT];

struct cost {
    int64_t bytes; /* that it has left allocated on this rank's back end */
    double seconds;
};

/* Starts zeroed but for the system's request and orientation, and must stay where it is. */
struct engine {
    struct system system;
    bool analysed;
    int64_t matrix_version, prec_matrix_version; /* when it was */
    struct traits traits;
    enum { NOT_PROBED, CONSTANTS_ARE_NULL, CONSTANTS_ARE_NOT } constants; /* when it matters */
    struct plan plan;
    int attempt;
    bool starts_over; /* the next solve begins at the top of the plan */
    /* Which have failed in single precision. The direct solver checks its own factors, so the
     * others do not count against it. */
    bool direct_needs_double, others_need_double;
    char tried[MESSAGE_SIZE];

    struct attempt running; /* the plan's attempt, with the method that suits its preconditioner */
    enum { NO_PRECONDITIONER, OLD_PRECONDITIONER, READY_PRECONDITIONER } state;
    struct prec_input input;
    struct linear_operator *built; /* NULL for none, and for the callback */
    struct callback callback;
    struct driver driver;
    struct cost cost[PHASE_COUNT];
    double setup_seconds; /* the first three phases, and what lies between them */
};

/* Does whatever set-up the present values need; with `refresh`, as if they were new and
 * refresh=always. Collective; returns whether no rank has failed. */
bool engine_prepare(struct engine *engine, bool refresh);

/* Collective. `ahead` may be NULL. *sign helps to explain a solve that has not converged. */
kr_result engine_solve(struct engine *engine, const scalar *b, scalar *x, struct head_start *ahead,
                       enum singularity *sign);

void engine_destroy(struct engine *engine);

const char *attempt_prec_name(const struct engine *engine, const struct attempt *attempt);

enum { ATTEMPT_NAME_SIZE = 128 };

/* Such as "gmres (restart=100) with ilu". */
void name_attempt(const struct engine *engine, const struct attempt *attempt, char *name);

/* The settings that the running method has. */
union settings engine_method_settings(const struct engine *engine);

#endif
