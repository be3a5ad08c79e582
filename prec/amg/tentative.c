/* The tentative prolongator, and the layout of the level below it. */
#include "base/dist/lookup_kernels.h"
#include "base/types.h"
#include "prec/amg/aggregate.h"
#include "prec/amg/level.h"
#include "prec/amg/tentative_kernels.h"

/* With fewer rows on a rank, messages cost more than its work does, and aggregates that cannot
 * cross ranks grow thin. */
enum { LEAST_CPU_ROWS = 4000, LEAST_GPU_ROWS = 16000 };

/* A level that keeps more of its rows than this is not worth having. */
static const double MOST_KEPT = 0.8;

static int ranks_in_group(const struct level *level, int64_t coarse_rows)
{
    int ranks = level->rows->context->ranks;
    int64_t least = larger(is_queued(level->recipe->device) ? LEAST_GPU_ROWS : LEAST_CPU_ROWS,
                           level->recipe->coarsest_rows);
    int group = level->ranks_in_group;
    while (group < ranks && coarse_rows < least * divide_up(ranks, group))
        group *= 2;
    return group;
}

/* The same indices, with those of each group of ranks on its first. */
static kr_layout *gathered(const kr_layout *spread, int group)
{
    kr_context *context = spread->context;
    int64_t end = spread->first_of_rank[smaller(context->rank + group, context->ranks)];
    return layout_contiguous(context, context->rank % group == 0 ? end - spread->first : 0);
}

/* On a rank that gives its aggregates away, all of T's columns are ghosts. */
static void give_away_columns(struct level *level, const kr_layout *spread)
{
    const struct recipe *recipe = level->recipe;
    struct device *device = recipe->device;
    struct tentative *tentative = &level->coarsening.tentative;
    int64_t ghosts = tentative->columns->local_size == 0 ? spread->local_size : 0;
    tentative->shape.ghosts = ghosts;
    tentative->shape.ghost_index = device_allocate(device, ghosts, sizeof(int64_t));
    run_index(fill_sequence, device, over(ghosts), spread->first, tentative->shape.ghost_index);
    tentative->delivery =
        halo_create(tentative->columns, device, recipe->type,
                    copy_ghosts(device, tentative->shape.ghost_index, ghosts), ghosts);
}

static void lay_out(struct level *level, const struct pattern *membership)
{
    struct device *device = level->recipe->device;
    struct tentative *tentative = &level->coarsening.tentative;
    int64_t rows = level->rows->local_size;
    int modes = level->recipe->modes;
    struct pattern *pattern = tentative->shape.pattern =
        pattern_create(device, rows, tentative->columns->local_size + tentative->shape.ghosts,
                       device_allocate(device, rows + 1, sizeof(int64_t)),
                       membership->entries * level->node_size * modes);
    if (pattern)
        run_index(lay_out_tentative, device, over(rows + 1), membership->rows, pattern->rows,
                  level->node_size, modes);
    tentative->members = pattern_transpose(membership, NULL);
}

static bool place_columns(struct level *level, kr_layout *spread)
{
    struct tentative *tentative = &level->coarsening.tentative;
    int group = tentative->ranks_in_group = ranks_in_group(level, spread->global_size);
    bool gathers = group > level->ranks_in_group;
    double most = (gathers ? 1 : MOST_KEPT) * (double)level->rows->global_size;
    if (spread->global_size == 0 || (double)spread->global_size > most)
        return false;
    tentative->columns = gathers ? gathered(spread, group) : layout_retain(spread);
    if (gathers && tentative->columns)
        give_away_columns(level, spread);
    return tentative->columns != NULL;
}

bool tentative_create(struct level *level, const struct pattern *graph, const scalar *weights)
{
    const struct recipe *recipe = level->recipe;
    kr_context *context = recipe->device->context;
    struct pattern *membership =
        graph ? aggregate_nodes(graph, recipe->type, weights, recipe->aggregation_passes) : NULL;
    kr_layout *spread = layout_contiguous(
        context, membership ? (int64_t)membership->rows.columns * recipe->modes : 0);
    bool coarsens = spread && membership && place_columns(level, spread);
    if (coarsens)
        lay_out(level, membership);
    kr_layout_destroy(spread);
    pattern_release(membership);
    return all_well(context) && coarsens;
}

/* Sends the coarse modes that this rank has made to the rank that owns their rows. */
static void deliver_modes(const struct level *level, struct dense made, scalar *coarse_modes)
{
    const struct recipe *recipe = level->recipe;
    const struct tentative *tentative = &level->coarsening.tentative;
    for (int mode = 0; mode < recipe->modes; mode++) {
        device_copy(recipe->device, tentative->delivery->ghosts,
                    dense_column(made, recipe->type, mode), tentative->shape.ghosts,
                    kr_type_size(recipe->type));
        halo_reverse_begin(tentative->delivery);
        halo_reverse_end(tentative->delivery,
                         offset_by(coarse_modes, recipe->type, mode * level->next->pitch));
    }
}

scalar *tentative_values(const struct level *level, const scalar *modes, scalar *coarse_modes)
{
    const struct recipe *recipe = level->recipe;
    struct device *device = recipe->device;
    const struct tentative *tentative = &level->coarsening.tentative;
    size_t size = kr_type_size(recipe->type);
    int64_t ghosts = tentative->shape.ghosts;
    scalar *values = device_allocate(device, tentative->shape.pattern->entries, size);
    scalar *outgoing = ghosts ? device_allocate(device, ghosts * recipe->modes, size) : NULL;
    struct dense made = {ghosts ? outgoing : coarse_modes, 1, ghosts ? ghosts : level->next->pitch};
    if (tentative->delivery)
        device_set_bytes(device, coarse_modes, 0, recipe->modes * level->next->pitch, size);
    run(orthonormalize_modes, device, recipe->type, over_pattern(tentative->members),
        tentative->members->rows, tentative->shape.pattern->rows.start, level->node_size,
        recipe->modes, {(scalar *)modes, 1, level->pitch}, made, values);
    if (tentative->delivery)
        deliver_modes(level, made, coarse_modes);
    device_release(device, outgoing);
    return values;
}

void tentative_destroy(struct device *device, struct tentative *tentative)
{
    halo_destroy(tentative->delivery);
    local_rows_release(device, &tentative->shape);
    pattern_release(tentative->members);
    kr_layout_destroy(tentative->columns);
}
