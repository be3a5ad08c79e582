#include "krylov/policy.h"

#include <string.h>

/* Which systems a rung of the ladder is for. */
enum { DEFINITE = 1, ONE_RANK = 2, SEVERAL_RANKS = 4 };

/* Each rung costs more to build than the one before. Across ranks the later ones overlap, since a
 * stronger factorization is of no use without the couplings between the blocks. */
static const struct rung {
    unsigned needs;
    int patience;
    const struct method *method;
    const struct preconditioner *prec;
    const char *prec_preset, *method_preset;
} ladder[] = {
    {DEFINITE, 1500, &cg_method, &ic_preconditioner},
    {0, 500, &bicgstab_method, &ilu_preconditioner},
    {ONE_RANK, 500, &bicgstab_method, &ilu_preconditioner, "fill=1"},
    {ONE_RANK, 300, &bicgstab_method, &ilut_preconditioner},
    {ONE_RANK, 300, &gmres_method, &ilut_preconditioner, "drop=1e-7 keep=200", "restart=100"},
    {SEVERAL_RANKS, 500, &bicgstab_method, &schwarz_preconditioner, "local=ilu; fill=1"},
    {SEVERAL_RANKS, 300, &bicgstab_method, &schwarz_preconditioner, "overlap=2 local=ilut"},
    {SEVERAL_RANKS, 300, &gmres_method, &schwarz_preconditioner,
     "overlap=2 local=ilut; drop=1e-7 keep=200", "restart=100"},
    {0, 300, &gmres_method, &no_preconditioner, NULL, "restart=100"},
};

_Static_assert(sizeof ladder / sizeof *ladder <= MOST_ATTEMPTS, "a plan can hold the ladder");

bool same_preconditioner(const struct attempt *first, const struct attempt *second)
{
    const char *presets[] = {first->prec.preset, second->prec.preset};
    return first->prec.index == second->prec.index &&
           strcmp(presets[0] ? presets[0] : "", presets[1] ? presets[1] : "") == 0;
}

static struct attempt attempt_for(const struct request *request, const struct rung *rung)
{
    const struct solver_settings *settings = &request->settings;
    bool can_build = request->system.prec_matrix && !request->system.precondition;
    struct attempt attempt = {rung->method, rung->method_preset, settings->prec, rung->patience};
    if (settings->method != AUTOMATIC) {
        attempt.method = method_at(settings->method);
        attempt.method_preset = NULL;
    }
    if (settings->prec.index == AUTOMATIC) {
        attempt.prec = can_build ? prec_choose(rung->prec, rung->prec_preset)
                                 : prec_choose(&no_preconditioner, NULL);
        attempt.prec.precision = settings->prec.precision;
    }
    return attempt;
}

static bool is_in_plan(const struct plan *plan, const struct attempt *attempt)
{
    for (int i = 0; i < plan->count; i++)
        if (plan->attempt[i].method == attempt->method &&
            same_preconditioner(&plan->attempt[i], attempt))
            return true;
    return false;
}

struct plan make_plan(const struct request *request, struct traits traits)
{
    /* A method for Hermitian matrices often does well on one that nearly is, so it gets a try. */
    enum { PATIENCE_IF_NOT_HERMITIAN = 100 };
    int method = request->settings.method;
    bool needs_hermitian = method != AUTOMATIC && method_at(method)->needs_hermitian;
    bool definite =
        needs_hermitian || (traits.hermitian && traits.prec_hermitian && traits.one_sign);
    unsigned has =
        (definite ? DEFINITE : 0) | (request->context->ranks == 1 ? ONE_RANK : SEVERAL_RANKS);
    struct plan plan = {0};
    for (const struct rung *rung = ladder; rung < ladder + sizeof ladder / sizeof *ladder; rung++) {
        struct attempt attempt = attempt_for(request, rung);
        bool suits =
            !needs_hermitian || (rung->needs & DEFINITE) || rung->prec == &no_preconditioner;
        if ((rung->needs & ~has) == 0 && suits && !is_in_plan(&plan, &attempt))
            plan.attempt[plan.count++] = attempt;
    }
    if (needs_hermitian && !traits.hermitian) {
        plan.count = 1;
        plan.attempt[0].patience = PATIENCE_IF_NOT_HERMITIAN;
    } else {
        plan.attempt[plan.count - 1].patience = 0;
    }
    return plan;
}

const struct method *flexible_form(const struct method *method)
{
    return method->needs_definite ? &fcg_method : &fgmres_method;
}

bool is_worth_another_attempt(kr_status status)
{
    return status == KR_STAGNATED || status == KR_DIVERGED || status == KR_BREAKDOWN ||
           status == KR_INDEFINITE || status == KR_ERROR_PIVOT || status == KR_ERROR_MEMORY ||
           status == KR_ERROR_OPTION;
}
