#include "krylov/policy.h"

#include <math.h>
#include <string.h>

/* Which systems a rung of the ladder is for. */
enum {
    DEFINITE = 1,
    BEYOND_CG = 2, /* not definite, or with a preconditioner that is not the policy's to choose */
    DOMINANT = 4,
    DIAGONAL = 8, /* large, and with little to gain from more than its diagonal */
    BLOCKS = 16,  /* likewise, but for the dense blocks on its diagonal */
    MESH = 32,    /* large, with no hubs, and no chain */
    LARGE = 64,
    ONE_RANK = 128,
    SEVERAL_RANKS = 256
};

/* From here on, multigrid repays its set-up. */
enum { LARGE_ROWS = 20000 };

/* Each rung costs more than the last, up to the direct solver. On a small system that costs a few
 * hundred iterations, so little else is tried. The rungs after it are for factors that do not fit.
 * Across ranks the stronger incomplete factorizations overlap, since they are of no use without the
 * couplings between the blocks. */
static const struct rung {
    unsigned needs;
    int span; /* of its patience, for a small system */
    const struct method *method;
    const struct preconditioner *prec;
    const char *prec_preset, *method_preset;
} ladder[] = {
    {DEFINITE | DIAGONAL, 15, &cg_method, &jacobi_preconditioner},
    {DEFINITE | BLOCKS, 15, &cg_method, &point_block_preconditioner},
    {DEFINITE | MESH, 30, &cg_method, &amg_preconditioner},
    {DEFINITE, 40, &cg_method, &ic_preconditioner},
    {DOMINANT | DIAGONAL, 15, &bicgstab_method, &jacobi_preconditioner},
    {BEYOND_CG | BLOCKS, 15, &bicgstab_method, &point_block_preconditioner},
    {DOMINANT | MESH, 15, &bicgstab_method, &amg_preconditioner},
    {BEYOND_CG, 30, &bicgstab_method, &ilu_preconditioner},
    {MESH | ONE_RANK, 15, &bicgstab_method, &ilu_preconditioner, "fill=1"},
    {MESH | SEVERAL_RANKS, 15, &bicgstab_method, &schwarz_preconditioner, "local=ilu; fill=1"},
    {0, 30, &fgmres_method, &lu_preconditioner},
    {LARGE | ONE_RANK, 100, &bicgstab_method, &ilut_preconditioner},
    {LARGE | ONE_RANK, 100, &gmres_method, &ilut_preconditioner, "drop=1e-7 keep=200",
     "restart=100"},
    {LARGE | SEVERAL_RANKS, 100, &bicgstab_method, &schwarz_preconditioner, "overlap=2 local=ilut"},
    {LARGE | SEVERAL_RANKS, 100, &gmres_method, &schwarz_preconditioner,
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

bool is_direct(const struct attempt *attempt)
{
    return preconditioner_at(attempt->prec.index) == &lu_preconditioner;
}

static bool can_build(const struct request *request)
{
    return request->system.prec_matrix && !request->system.precondition;
}

static bool chooses_preconditioner(const struct request *request)
{
    return request->settings.prec.index == AUTOMATIC && can_build(request);
}

/* Iterations grow with a mesh's width, and the cost of the direct solver faster still. Where no
 * stronger preconditioner is in reserve, there is less to gain by giving way. */
static struct patience patience_for(const struct request *request, const struct rung *rung)
{
    enum { FEWEST_SPANS = 5, MOST_SPANS = 20, WITH_NO_RESERVE = 5 };
    double size = (double)request->system.rows->global_size / LARGE_ROWS;
    double growth = sqrt(fmin(fmax(size, 1), 1e4));
    int span = rung->span * (chooses_preconditioner(request) ? 1 : WITH_NO_RESERVE);
    return (struct patience){(int)(span * growth), fmin(FEWEST_SPANS * growth, MOST_SPANS)};
}

static struct attempt attempt_for(const struct request *request, const struct rung *rung)
{
    const struct solver_settings *settings = &request->settings;
    struct attempt attempt = {rung->method, rung->method_preset, settings->prec,
                              patience_for(request, rung)};
    if (settings->method != AUTOMATIC) {
        attempt.method = method_at(settings->method);
        attempt.method_preset = NULL;
    }
    if (settings->prec.index == AUTOMATIC) {
        attempt.prec = can_build(request) ? prec_choose(rung->prec, rung->prec_preset)
                                          : prec_choose(&no_preconditioner, NULL);
        attempt.prec.precision = settings->prec.precision;
    }
    return attempt;
}

/* The user's choices can make rungs alike. They then count once, with the most patience. */
static void add_attempt(struct plan *plan, struct attempt attempt)
{
    for (struct attempt *old = plan->attempt; old < plan->attempt + plan->count; old++)
        if (old->method == attempt.method && same_preconditioner(old, &attempt)) {
            old->patience.span = (int)larger(old->patience.span, attempt.patience.span);
            return;
        }
    plan->attempt[plan->count++] = attempt;
}

static unsigned kind_of_system(const struct request *request, struct traits traits,
                               bool needs_hermitian)
{
    unsigned kind = (request->system.rows->global_size >= LARGE_ROWS ? LARGE : 0) |
                    (request->context->ranks == 1 ? ONE_RANK : SEVERAL_RANKS);
    /* An incomplete factorization of a chain is exact, and a CPU sweeps along it at full speed. */
    bool swept = traits.chain && !is_queued(request->device);
    if (kind & LARGE)
        kind |= (traits.has_hubs || swept ? 0 : MESH) |
                (traits.heavy || traits.has_hubs ? DIAGONAL : 0) |
                (traits.heavy_blocks ? BLOCKS : 0);
    if (needs_hermitian || (traits.hermitian && traits.prec_hermitian && traits.one_sign))
        return kind | DEFINITE | (chooses_preconditioner(request) ? 0 : BEYOND_CG);
    return kind | BEYOND_CG | (traits.one_sign && traits.dominant ? DOMINANT : 0);
}

/* The direct solver's method is all that it needs, and is for no other choice of the user's. */
static bool suits_choices(const struct rung *rung, const struct solver_settings *settings,
                          bool needs_hermitian)
{
    bool factors = rung->prec == &lu_preconditioner;
    if (settings->prec.index != AUTOMATIC &&
        factors != (preconditioner_at(settings->prec.index) == &lu_preconditioner))
        return false;
    return !needs_hermitian || (rung->needs & DEFINITE) || factors ||
           rung->prec == &no_preconditioner;
}

struct plan make_plan(const struct request *request, struct traits traits)
{
    /* A method for Hermitian matrices often does well on one that nearly is, so it gets a try. */
    enum { PATIENCE_IF_NOT_HERMITIAN = 100 };
    int method = request->settings.method;
    bool needs_hermitian = method != AUTOMATIC && method_at(method)->needs_hermitian;
    unsigned kind = kind_of_system(request, traits, needs_hermitian);
    struct plan plan = {0};
    for (const struct rung *rung = ladder; rung < ladder + sizeof ladder / sizeof *ladder; rung++)
        if ((rung->needs & ~kind) == 0 && suits_choices(rung, &request->settings, needs_hermitian))
            add_attempt(&plan, attempt_for(request, rung));
    bool misapplied = needs_hermitian && !traits.hermitian;
    plan.count = misapplied ? 1 : plan.count;
    plan.attempt[plan.count - 1].patience.span = misapplied ? PATIENCE_IF_NOT_HERMITIAN : 0;
    return plan;
}

/* The rung after an incomplete factorization does all that it would, but none stands in for
 * multigrid or the direct solver. */
bool is_worth_repeating(const struct plan *plan, int attempt)
{
    const struct attempt *last = &plan->attempt[attempt];
    return attempt + 1 == plan->count || same_preconditioner(last, last + 1) ||
           preconditioner_at(last->prec.index) == &amg_preconditioner || is_direct(last);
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
