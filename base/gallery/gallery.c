#include "base/gallery/gallery.h"

#include "base/dist/directory.h"
#include "base/gallery/generators.h"
#include "base/gallery/kernels.h"
#include "base/types.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A graph's sort key has 33 bits for the column. */
enum { LARGEST_SIZE = 1000000, LARGEST_GRAPH = 2048, NAMES_SIZE = 256 };

static const struct model {
    const char *name;
    generator *generate;
    int variant;
    int dimensions, node_rows, row_length; /* the last is typical */
    int least_size, most_size;
    bool is_complex;
} models[] = {
    {"poisson5", generate_grid, POISSON5, 2, 1, 5, 1, LARGEST_SIZE},
    {"poisson7", generate_grid, POISSON7, 3, 1, 7, 1, LARGEST_SIZE},
    {"poisson27", generate_grid, POISSON27, 3, 1, 27, 1, LARGEST_SIZE},
    {"diffusion7", generate_grid, DIFFUSION7, 3, 1, 7, 1, LARGEST_SIZE},
    {"convdiff7", generate_grid, CONVDIFF7, 3, 1, 7, 1, LARGEST_SIZE},
    {"anisotropic", generate_grid, ANISOTROPIC, 3, 1, 7, 1, LARGEST_SIZE},
    {"helmholtz", generate_grid, HELMHOLTZ, 3, 1, 7, 1, LARGEST_SIZE, .is_complex = true},
    {"mesh", generate_mesh, 0, 3, 1, 15, 1, LARGEST_SIZE},
    {"elasticity", generate_elasticity, 0, 3, 3, 81, 2, LARGEST_SIZE},
    {"powerlaw", generate_graph, 0, 3, 1, 9, 1, LARGEST_GRAPH},
};

enum { MODEL_COUNT = sizeof models / sizeof *models };

static const struct model *model_named(const char *source)
{
    size_t length = strcspn(source, ":");
    for (const struct model *model = models; model < models + MODEL_COUNT; model++)
        if (strlen(model->name) == length && strncmp(model->name, source, length) == 0)
            return model;
    return NULL;
}

bool is_model_name(const char *source)
{
    if (model_named(source) && strchr(source, ':'))
        return true;
    bool looks_like_one = model_named(source) || (strchr(source, ':') && !strpbrk(source, "./"));
    return looks_like_one && access(source, F_OK) != 0;
}

static void refuse_name(kr_context *context, const char *source)
{
    char names[NAMES_SIZE] = "";
    for (int i = 0; i < MODEL_COUNT; i++) {
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", models[i].name);
    }
    set_error(context, KR_ERROR_ARGUMENT,
              "'%.200s' is neither a file nor a model problem. A model problem is NAME:N, with "
              "NAME one of %s",
              source, names);
}

static int64_t read_size(kr_context *context, const struct model *model, const char *source)
{
    const char *colon = strchr(source, ':');
    char *end = NULL;
    int64_t size = colon ? strtoll(colon + 1, &end, 10) : 0;
    if (!end || *end || size < model->least_size || size > model->most_size)
        set_error(context, KR_ERROR_ARGUMENT,
                  "'%.200s': this model problem is named %s:N, with N from %d to %d", source,
                  model->name, model->least_size, model->most_size);
    return size;
}

static kr_type choose_type(kr_context *context, const struct model *model, int wanted)
{
    if (wanted == AUTOMATIC)
        return model->is_complex ? KR_COMPLEX_DOUBLE : KR_DOUBLE;
    if (model->is_complex && !is_complex_type(wanted))
        set_error(context, KR_ERROR_OPTION,
                  "type=%s: the model problem %s is complex; use complex_float or complex_double",
                  kr_type_name(wanted), model->name);
    return wanted;
}

/* Gives each rank an even share of the nodes, with all their rows. */
static kr_layout *share_nodes(kr_context *context, const struct model *model,
                              const struct lattice *lattice)
{
    int64_t nodes = lattice->n * lattice->n * lattice->depth;
    int64_t share = nodes / context->ranks + (context->rank < nodes % context->ranks);
    return layout_contiguous(context, share * model->node_rows);
}

struct box {
    struct point corner, size;
};

/* The most cuts cross the axis that runs slowest. */
static struct box own_box(kr_context *context, const struct model *model, int64_t n)
{
    int parts[3] = {0, 0, 0};
    check_mpi(context, MPI_Dims_create(context->ranks, model->dimensions, parts));
    int64_t from[3] = {0, 0, 0};
    int64_t size[3] = {1, 1, 1};
    for (int axis = 0, rest = context->rank; axis < model->dimensions && !failed(context); axis++) {
        int count = parts[model->dimensions - 1 - axis];
        from[axis] = n * (rest % count) / count;
        size[axis] = n * (rest % count + 1) / count - from[axis];
        rest /= count;
    }
    return (struct box){{from[0], from[1], from[2]}, {size[0], size[1], size[2]}};
}

/* Gives each rank a box of nodes, whose rows keep their numbers and their order. */
static kr_layout *share_boxes(kr_context *context, const struct model *model,
                              const struct lattice *lattice)
{
    if (model->generate == generate_graph)
        set_error(context, KR_ERROR_OPTION,
                  "partition=boxes: %s has no geometry; use partition=metis", model->name);
    struct box box = own_box(context, model, lattice->n);
    int64_t rows = box.size.x * box.size.y * box.size.z * model->node_rows;
    struct device *host = context_device(context, BACKEND_CPU);
    device_has_room(host, (double)rows * sizeof(int64_t), "the list of this rank's rows",
                    "use a smaller N or more nodes");
    int64_t *index = device_allocate(host, rows, sizeof *index);
    for (int64_t row = 0; index && row < rows; row++) {
        struct point point = point_in(box.corner, box.size, row / model->node_rows);
        int64_t node = model->generate == generate_mesh ? mesh_node_at(lattice, point)
                                                        : node_at(lattice, point);
        index[row] = node * model->node_rows + row % model->node_rows;
    }
    if (model->generate == generate_mesh)
        device_sort(host, (uint64_t *)index, NULL, rows, 3 * bits_below(lattice->n));
    kr_layout *layout = layout_listed(context, kr_view(index, index ? rows : 0), 0);
    device_release(host, index);
    return layout;
}

static void generate(kr_context *context, const struct model *model, int64_t n,
                     struct problem_settings settings, kr_problem *problem)
{
    struct model_request request = {.type = choose_type(context, model, settings.type),
                                    .variant = model->variant,
                                    .lattice = {n, model->dimensions == 3 ? n : 1}};
    problem->rows = settings.partition == PARTITION_BOXES
                        ? share_boxes(context, model, &request.lattice)
                        : share_nodes(context, model, &request.lattice);
    if (!problem->rows)
        return;
    problem->columns = layout_retain(problem->rows);
    int64_t rows = problem->rows->local_size;
    int64_t entries = rows * model->row_length;
    request.each_row = (struct launch){.items = rows, .work = entries};
    request.device = choose_device(context, settings.backend, entries, false);
    if (!request.device)
        return;
    size_t entry_size = kr_type_size(request.type) + kr_type_size(column_index_type(problem));
    device_has_room(request.device, (double)entries * (double)entry_size,
                    "this rank's rows of the model problem", "use a smaller N or more nodes");
    request.lattice.first_row = problem->rows->first;
    if (settings.partition == PARTITION_BOXES)
        request.lattice.row =
            device_from_host(request.device, problem->rows->index, rows, sizeof(int64_t));
    model->generate(&request, problem);
    device_release(request.device, request.lattice.row);
    problem->rhs = problem_array(request.device, request.type, rows);
    run(fill_model_rhs, request.device, request.type, over(rows), problem->rhs.data);
}

void gallery_generate(kr_context *context, const char *source, struct problem_settings settings,
                      kr_problem *problem)
{
    const struct model *model = model_named(source);
    if (!model)
        refuse_name(context, source);
    int64_t size = model ? read_size(context, model, source) : 0;
    if (!all_well(context) || !model)
        return;
    if (same_on_all_ranks(context, size * MODEL_COUNT + (model - models)))
        generate(context, model, size, settings, problem);
    else
        set_error(context, KR_ERROR_ARGUMENT, "the model problem differs between ranks");
}
