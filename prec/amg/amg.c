/* Algebraic multigrid by smoothed aggregation, as a preconditioner. */
#include "base/types.h"
#include "prec/amg/level.h"
#include "prec/frame_kernels.h"
#include "prec/precision.h"

#include <inttypes.h>
#include <stdlib.h>

struct amg_settings {
    int w_cycle, sweeps, coarse_sweeps, aggregation_passes, coarsest_rows, node_size;
    double strength;
    struct prec_choice smoother;
};

#define FIELD(name) offsetof(struct amg_settings, name)

static const struct option amg_options[] = {
    {"cycle", OPTION_CHOICE, FIELD(w_cycle), "v", .choices = "v|w",
     .help = "w visits each coarser level twice"},
    {"smoother", OPTION_CHOICE, FIELD(smoother), "auto", .name_of = preconditioner_name,
     .help = "auto is a damped l1-Jacobi that is fused into the cycle"},
    {"sweeps", OPTION_INTEGER, FIELD(sweeps), "1", 1, 100,
     .help = "of the smoother, before and after each coarse correction"},
    {"coarse_sweeps", OPTION_INTEGER, FIELD(coarse_sweeps), "3", 1, 100,
     .help = "the same on levels with under an eighth of the matrix's entries"},
    {"strength", OPTION_REAL, FIELD(strength), "0.25", 0, 0.99,
     .help = "the share of a row's strongest connection that another needs to count as strong"},
    {"passes", OPTION_INTEGER, FIELD(aggregation_passes), "1", 1, 2,
     .help = "of aggregation; the second makes more and smaller aggregates"},
    {"coarsest_rows", OPTION_INTEGER, FIELD(coarsest_rows), "200", 1, 1e7,
     .help = "a level of at most this size is solved directly"},
    {"node_size", OPTION_INTEGER, FIELD(node_size), "auto", 1, MOST_MODES,
     .help =
         "the adjacent unknowns that make one node; auto takes it from the coordinates or blocks"},
    {0}};

struct amg {
    struct linear_operator base;
    struct recipe recipe;
    struct level *finest;
};

static bool apply_amg(struct linear_operator *base, const struct application *application)
{
    struct amg *amg = (struct amg *)base;
    struct level *finest = amg->finest;
    struct frame in = {.single = amg->recipe.type != base->type, .diagonal = finest->left};
    struct frame out = {.single = in.single, .diagonal = finest->right};
    for (int64_t j = 0; j < application->columns; j++) {
        run(enter_frame, base->device, base->type, over(base->rows), in,
            dense_column(application->x, base->type, j), finest->b);
        const scalar *x = cycle(finest);
        run(leave_frame, base->device, base->type, summing(over(base->rows), application->sums),
            out, x, dense_column(application->z, base->type, j),
            application->sums ? application->w : NULL, application->norm);
    }
    return true;
}

static void destroy(struct linear_operator *base)
{
    level_destroy(((struct amg *)base)->finest);
    free(base);
}

/* The finest level's entries and modes, in the hierarchy's precision. */
static struct level_values finest_values(const struct amg *amg)
{
    const struct prec_input *input = &amg->recipe.input;
    struct device *device = amg->base.device;
    kr_type type = amg->base.type;
    struct frame frame = {.single = amg->recipe.type != type};
    struct level_values values = {
        matrix_scaled_values(input->matrix, amg->finest->shape, input->scale, amg->recipe.type),
        level_modes_create(amg->finest)};
    if (input->near_null_count == 0)
        set_constant_modes(amg->finest, values.modes);
    for (int mode = 0; mode < input->near_null_count; mode++)
        run(enter_frame, device, type, over(amg->base.rows), frame,
            dense_column(input->near_null, type, mode),
            offset_by(values.modes, amg->recipe.type, mode * amg->finest->pitch));
    return values;
}

/* Gives the finest level the matrix's present values. The levels below it follow, or are made. */
static void update(struct amg *amg)
{
    level_update(amg->finest, finest_values(amg));
    for (const struct level *level = amg->finest; level; level = level->next)
        operator_inherit(&amg->base, level->smoother);
}

static void refresh(struct linear_operator *base, double scale)
{
    struct amg *amg = (struct amg *)base;
    amg->recipe.input.scale = scale;
    update(amg);
}

static void describe(const struct linear_operator *base, FILE *report, int indent)
{
    const struct amg *amg = (const struct amg *)base;
    const struct recipe *recipe = &amg->recipe;
    int64_t entries = 0;
    fprintf(report,
            "%*s%c-cycle, %d sweep(s) of %s (%d on coarse levels), %d mode(s), strength %g\n",
            indent, "", recipe->visits == 1 ? 'V' : 'W', recipe->sweeps,
            amg->finest->smoother ? preconditioner_at(recipe->smoother.index)->name : "l1-Jacobi",
            recipe->coarse_sweeps, recipe->modes, recipe->strength);
    fprintf(report, "%*slevel %12s %14s %6s  format\n", indent, "", "rows", "entries", "ranks");
    for (const struct level *level = amg->finest; level; level = level->next) {
        entries += level->entries;
        fprintf(report, "%*s%5d %12" PRId64 " %14" PRId64 " %6" PRId64 "  %s\n", indent, "",
                level->depth, level->rows->global_size, level->entries,
                divide_up(level->rows->context->ranks, level->ranks_in_group),
                level->matrix ? level->matrix->local->format->name : "dense inverse");
        prec_describe(level->factors, report, indent + 7);
    }
    fprintf(report, "%*soperator complexity %.2f\n", indent, "",
            (double)entries / (double)larger(1, recipe->input.matrix->nonzeros));
}

/* The size of the blocks that the formats have noticed, if all ranks with rows agree. Collective.
 */
static int common_block_size(const kr_matrix *matrix)
{
    int64_t size = matrix->local->block_size;
    bool has_rows = matrix->rows->local_size > 0;
    int64_t extremes[2] = {has_rows ? size : 1, has_rows ? -size : -INT32_MAX};
    reduce_integers(matrix->context, extremes, 2, MPI_MAX);
    return extremes[0] == -extremes[1] && extremes[0] <= MOST_MODES ? (int)extremes[0] : 1;
}

static int node_size_for(const kr_matrix *matrix, const struct amg_settings *settings)
{
    int node_size = settings->node_size;
    if (node_size == AUTOMATIC)
        node_size = matrix->node_size > 0 ? matrix->node_size : common_block_size(matrix);
    if (matrix->rows->local_size % node_size != 0)
        set_error(matrix->context, KR_ERROR_OPTION,
                  "amg: a rank has %" PRId64 " rows, which are not whole nodes of node_size=%d",
                  matrix->rows->local_size, node_size);
    return node_size;
}

static struct recipe make_recipe(struct prec_input input, const struct amg_settings *settings,
                                 int node_size)
{
    const kr_matrix *matrix = input.matrix;
    int modes = input.near_null_count > 0 ? input.near_null_count : node_size;
    return (struct recipe){.input = input,
                           .device = matrix->device,
                           .type = input.single ? narrowed_type(matrix->type) : matrix->type,
                           .strength = settings->strength,
                           .aggregation_passes = settings->aggregation_passes,
                           .coarsest_rows = settings->coarsest_rows,
                           .sweeps = settings->sweeps,
                           .coarse_sweeps = settings->coarse_sweeps,
                           .visits = settings->w_cycle ? 2 : 1,
                           .modes = modes,
                           .smoother = settings->smoother};
}

static struct linear_operator *create(struct prec_input input, const void *settings)
{
    static const struct operator_class kind = {
        .apply = apply_amg, .destroy = destroy, .refresh = refresh, .describe = describe};
    if (input.transposed)
        set_error(input.matrix->context, KR_ERROR_OPTION,
                  "amg: this method also applies the preconditioner's transpose, which multigrid "
                  "does not offer; try method=bicgstab");
    if (preconditioner_at(((const struct amg_settings *)settings)->smoother.index) ==
        &no_preconditioner)
        set_error(input.matrix->context, KR_ERROR_OPTION,
                  "amg: multigrid does not work without a smoother; use smoother=auto");
    int node_size = node_size_for(input.matrix, settings);
    struct amg *amg = prec_allocate(input, &kind, sizeof *amg);
    if (!amg)
        return NULL;
    amg->recipe = make_recipe(input, settings, node_size);
    struct local_rows shape = matrix_shape(input.matrix);
    if (all_well(input.matrix->context))
        amg->finest = level_create(&amg->recipe, input.matrix->rows, shape, node_size);
    pattern_release(shape.pattern);
    if (amg->finest)
        update(amg);
    return prec_if_all_well(&amg->base);
}

const struct preconditioner amg_preconditioner = {
    "amg", amg_options, create, .gains_from_single = true, .narrows_itself = true};
