/* The transfers between two levels, and the Galerkin product R A P.
 *
 * P = F T. For a Hermitian matrix R is P^H. Otherwise it is T^H F, which leans downstream as P
 * leans upstream: with P^H, convection makes the coarse levels unstable. */
#include "prec/amg/level.h"

static scalar *values_for(const struct level *level, const struct rows_plan *plan)
{
    return device_allocate(level->recipe->device, plan_result(plan).pattern->entries,
                           kr_type_size(level->recipe->type));
}

static scalar *product_of(const struct level *level, const struct rows_plan *plan, const scalar *a,
                          const scalar *b)
{
    scalar *values = values_for(level, plan);
    product_values(plan, level->recipe->type, a, b, values);
    return values;
}

static scalar *adjoint_of(const struct level *level, const scalar *a)
{
    scalar *values = values_for(level, level->coarsening.transposed);
    transpose_values(level->coarsening.transposed, level->recipe->type, true, a, values);
    return values;
}

static bool form_aggregates(struct level *level, const scalar *entries, const scalar *smoothing)
{
    if (is_scalar_level(level))
        return tentative_create(level, level->coarsening.smoothing.pattern, smoothing);
    scalar *weights = NULL;
    struct pattern *graph = node_graph(level, entries, &weights);
    bool coarsens = tentative_create(level, graph, weights);
    device_release(level->recipe->device, weights);
    pattern_release(graph);
    return coarsens;
}

static struct local_rows restrictor_shape(const struct coarsening *c)
{
    return plan_result(c->r ? c->r : c->transposed);
}

/* Each plan is NULL on all ranks once one has failed. */
static void plan_galerkin(struct level *level)
{
    struct coarsening *c = &level->coarsening;
    c->ap = plan_product(level->shape, plan_result(c->p), level->rows, c->tentative.columns);
    if (c->ap)
        c->rap = plan_product(restrictor_shape(c), plan_result(c->ap), level->rows,
                              c->tentative.columns);
}

static void forget_galerkin(struct coarsening *coarsening)
{
    plan_destroy(coarsening->rap);
    plan_destroy(coarsening->ap);
    coarsening->ap = coarsening->rap = NULL;
}

static void plan_next_level(struct level *level)
{
    struct coarsening *c = &level->coarsening;
    kr_layout *fine = level->rows;
    kr_layout *coarse = c->tentative.columns;
    bool hermitian = level->recipe->input.hermitian;
    c->p = plan_product(c->smoothing, c->tentative.shape, fine, coarse);
    if (c->p)
        c->transposed =
            plan_transpose(hermitian ? plan_result(c->p) : c->tentative.shape, fine, coarse);
    if (c->transposed && !hermitian)
        c->r = plan_product(plan_result(c->transposed), c->smoothing, fine, fine);
    if (hermitian ? c->transposed : c->r)
        plan_galerkin(level);
    if (c->rap)
        level->next =
            level_create(level->recipe, coarse, plan_result(c->rap), level->recipe->modes);
    if (level->next) {
        level->next->depth = level->depth + 1;
        level->next->ranks_in_group = c->tentative.ranks_in_group;
    }
}

/* Frees `smoothing` as soon as it can, since the peak of memory is here. */
static struct level_values update_transfers(struct level *level, struct level_values values,
                                            scalar *smoothing)
{
    struct device *device = level->recipe->device;
    const struct coarsening *c = &level->coarsening;
    struct level_values coarse = {.modes = level_modes_create(level->next)};
    scalar *t = tentative_values(level, values.modes, coarse.modes);
    scalar *p = product_of(level, c->p, smoothing, t);
    scalar *adjoint = adjoint_of(level, c->r ? t : p);
    scalar *r = c->r ? product_of(level, c->r, adjoint, smoothing) : adjoint;
    if (c->r)
        device_release(device, adjoint);
    device_release(device, t);
    device_release(device, smoothing);

    scalar *ap = product_of(level, c->ap, values.entries, p);
    coarse.entries = product_of(level, c->rap, r, ap);
    device_release(device, ap);
    level_store(level, &level->prolongator, level->rows, level->next->rows, plan_result(c->p), p);
    device_release(device, p);
    level_store(level, &level->restrictor, level->next->rows, level->rows, restrictor_shape(c), r);
    device_release(device, r);
    return coarse;
}

struct level_values coarsen(struct level *level, struct level_values values)
{
    struct device *device = level->recipe->device;
    level_extend(level, values.modes);
    if (level->next && !aggregates_still_suit(level, values))
        discard_coarser_levels(level);
    bool is_first = !level->next;
    if (is_first)
        choose_strong_entries(level, values);
    scalar *smoothing = smoothing_values(level, values);
    if (is_first && form_aggregates(level, values.entries, smoothing))
        plan_next_level(level);
    else if (!is_first && !level->coarsening.rap)
        plan_galerkin(level);
    if (level->coarsening.rap && level->next) {
        struct level_values coarse = update_transfers(level, values, smoothing);
        /* These add a tenth to a solve's memory, and save the first refresh a quarter of its time.
         * The host, which holds the caller's arrays too, keeps them only once it has seen a
         * refresh. */
        if (is_first && !is_queued(device))
            forget_galerkin(&level->coarsening);
        return coarse;
    }
    device_release(device, smoothing);
    discard_coarser_levels(level);
    return (struct level_values){0};
}

void discard_coarser_levels(struct level *level)
{
    struct device *device = level->recipe->device;
    struct coarsening *coarsening = &level->coarsening;
    level_destroy(level->next);
    kr_matrix_destroy(level->prolongator);
    kr_matrix_destroy(level->restrictor);
    level->next = NULL;
    level->prolongator = level->restrictor = NULL;
    forget_galerkin(coarsening);
    plan_destroy(coarsening->r);
    plan_destroy(coarsening->transposed);
    plan_destroy(coarsening->p);
    tentative_destroy(device, &coarsening->tentative);
    device_release(device, coarsening->is_strong);
    local_rows_release(device, &coarsening->smoothing);
    *coarsening = (struct coarsening){0};
}
