/* The life of a level. */
#include "prec/amg/level.h"

#include "base/types.h"
#include "prec/amg/level_kernels.h"

#include <stdlib.h>

enum {
    MOST_LEVELS = 24,
    CHEAP_LEVEL = 8 /* a level with this many times fewer entries than the finest sweeps more */
};

/* Below 2, so that a sweep converges for any definite matrix. */
static const double EIGENVALUE_BOUND = 1.95;

/* Where the largest eigenvalue smooths best, as measured on grids and meshes in 2D and 3D. */
static double best_radius(const struct level *level)
{
    return level->depth == 0 ? 1.6 : 1.8;
}

/* Pure upwinding then gets a Jacobi weight of about a half, which smooths it best. */
static const double SKEW_WEIGHT = 0.75;

static scalar *new_vector(const struct level *level, int64_t length)
{
    return device_allocate(level->recipe->device, length, kr_type_size(level->recipe->type));
}

static bool has_own_smoother(const struct recipe *recipe)
{
    return recipe->smoother.index != AUTOMATIC;
}

struct level *level_create(const struct recipe *recipe, kr_layout *rows, struct local_rows shape,
                           int node_size)
{
    struct device *device = recipe->device;
    kr_context *context = device->context;
    struct level *level = host_allocate(context, 1, sizeof *level);
    if (!all_well(context) || !level) {
        free(level);
        return NULL;
    }
    *level = (struct level){.recipe = recipe,
                            .rows = layout_retain(rows),
                            .ranks_in_group = 1,
                            .node_size = node_size,
                            .shape = local_rows_share(device, shape),
                            .pitch = rows->local_size + shape.ghosts};
    level->entries = shape.pattern->entries;
    reduce_integers(context, &level->entries, 1, MPI_SUM);
    bool is_cheap = level->entries * CHEAP_LEVEL <= recipe->input.matrix->nonzeros;
    level->sweeps = is_cheap ? recipe->coarse_sweeps : recipe->sweeps;
    if (context->ranks > 1)
        level->halo =
            halo_create(rows, device, recipe->type,
                        copy_ghosts(device, shape.ghost_index, shape.ghosts), shape.ghosts);
    level->left = new_vector(level, rows->local_size);
    level->right = new_vector(level, level->pitch);
    level->b = new_vector(level, rows->local_size);
    level->x[0] = new_vector(level, level->pitch);
    level->x[1] = new_vector(level, rows->local_size);
    if (has_own_smoother(recipe))
        level->residual = new_vector(level, rows->local_size);
    if (all_well(context))
        return level;
    level_destroy(level);
    return NULL;
}

void level_destroy(struct level *level)
{
    if (!level)
        return;
    struct device *device = level->recipe->device;
    discard_coarser_levels(level);
    operator_destroy(level->smoother);
    operator_destroy(level->factors);
    kr_matrix_destroy(level->matrix);
    void *arrays[] = {level->left, level->right,    level->b,      level->x[0],
                      level->x[1], level->residual, level->inverse};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        device_release(device, arrays[i]);
    halo_destroy(level->halo);
    local_rows_release(device, &level->shape);
    kr_layout_destroy(level->rows);
    free(level);
}

scalar *level_modes_create(const struct level *level)
{
    return new_vector(level, level->recipe->modes * level->pitch);
}

void level_extend(const struct level *level, scalar *vector)
{
    if (!level->halo)
        return;
    kr_type type = level->recipe->type;
    halo_begin(level->halo, vector);
    halo_end(level->halo);
    device_copy(level->recipe->device, offset_by(vector, type, level->rows->local_size),
                level->halo->ghosts, level->shape.ghosts, kr_type_size(type));
}

void level_store(const struct level *level, kr_matrix **matrix, kr_layout *rows, kr_layout *columns,
                 struct local_rows shape, const scalar *values)
{
    const struct recipe *recipe = level->recipe;
    shape.values = values;
    if (*matrix)
        matrix_set_values(*matrix, values);
    else
        *matrix = matrix_from_rows(rows, columns, recipe->device, recipe->type, shape, AUTOMATIC);
}

/* A zero on a coarse diagonal belongs to a mode that its aggregate could not tell from the others.
 * Its scaling is zero, which takes it out of the cycle. */
static void enter_own_frame(struct level *level, struct level_values values)
{
    const struct recipe *recipe = level->recipe;
    struct device *device = recipe->device;
    const struct pattern *pattern = level->shape.pattern;
    scalar *root = level->x[0];
    int64_t *slot = findings_create(device, 1);
    run(take_diagonal_roots, device, recipe->type, over(pattern->rows.count), pattern->rows,
        values.entries, root, slot);
    level_extend(level, root);
    run(damp_roots, device, recipe->type, over_pattern(pattern), pattern->rows, values.entries,
        root, EIGENVALUE_BOUND, best_radius(level), recipe->input.hermitian ? 0 : SKEW_WEIGHT,
        level->left, level->right, values.modes, recipe->modes, level->pitch);
    level_extend(level, level->right);
    run(scale_both_sides, device, recipe->type, over_pattern(pattern), pattern->rows, level->left,
        level->right, values.entries);
    if (level->depth > 0) {
        device_release(device, slot);
        return;
    }
    int64_t zero_pivot = NOT_FOUND;
    findings_collect(device, slot, 1, &zero_pivot);
    accept_pivots(recipe->input, "amg", zero_pivot, "zero or missing diagonal entry",
                  "Multigrid is for elliptic problems; try prec=ilu or prec=auto.");
}

static void update_smoother(struct level *level, scalar *entries)
{
    const struct recipe *recipe = level->recipe;
    const struct pattern *pattern = level->shape.pattern;
    if (!has_own_smoother(recipe))
        run(subtract_identity, recipe->device, recipe->type, over(pattern->rows.count),
            pattern->rows, entries);
    level_store(level, &level->matrix, level->rows, level->rows, level->shape, entries);
    if (!has_own_smoother(recipe) || !level->matrix)
        return;
    struct prec_input input = {.matrix = level->matrix,
                               .scale = 1,
                               .singular = recipe->input.singular,
                               .hermitian = recipe->input.hermitian,
                               .double_only = true};
    level->smoother = prec_refresh(level->smoother, input, recipe->smoother);
}

static bool is_on_one_rank(const struct level *level)
{
    return level->ranks_in_group >= level->rows->context->ranks;
}

void level_update(struct level *level, struct level_values values)
{
    const struct recipe *recipe = level->recipe;
    kr_context *context = recipe->device->context;
    struct level_values coarse = {0};
    level->is_direct = is_on_one_rank(level) && level->rows->global_size <= recipe->coarsest_rows;
    enter_own_frame(level, values);
    if (level->is_direct) {
        invert_level(level, values.entries);
    } else if (all_well(context)) {
        if (level->depth + 1 < MOST_LEVELS)
            coarse = coarsen(level, values);
        if (all_well(context))
            update_smoother(level, values.entries);
    }
    device_release(recipe->device, values.entries);
    device_release(recipe->device, values.modes);
    if (all_well(context) && level->next) {
        level_update(level->next, coarse);
    } else {
        device_release(recipe->device, coarse.entries);
        device_release(recipe->device, coarse.modes);
    }
}
