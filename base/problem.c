#include "base/problem.h"

#include "base/array.h"
#include "base/gallery/gallery.h"
#include "base/io/read.h"
#include "base/io/renumber.h"
#include "base/types.h"

const struct option problem_options[] = {
    {"type", OPTION_CHOICE, offsetof(struct problem_settings, type), "auto",
     .choices = SCALAR_TYPE_NAMES,
     .help = "the scalar type to load; auto is double, or complex_double for complex data",
     .describes_input = true},
    {"partition", OPTION_CHOICE, offsetof(struct problem_settings, partition), "blocks",
     .choices = "blocks|boxes|metis",
     .help = "how rows are shared among ranks; boxes cuts a model problem along every axis; metis "
             "cuts few entries, but gathers the pattern on "
             "rank 0",
     .describes_input = true},
    {"renumber", OPTION_CHOICE, offsetof(struct problem_settings, rcm), "off", .choices = "off|rcm",
     .help = "rcm orders each rank's rows for a small bandwidth (reverse Cuthill-McKee)",
     .describes_input = true},
    {0}};

kr_type column_index_type(const kr_problem *problem)
{
    return problem->columns->global_size <= INT32_MAX ? KR_INT32 : KR_INT64;
}

kr_array problem_array(struct device *device, kr_type type, int64_t length)
{
    return kr_view_as(type, device_allocate(device, length, kr_type_size(type)), length, 1, 1,
                      length);
}

static void move_array(struct device *device, kr_array *array)
{
    if (!array->data)
        return;
    kr_array moved = *array;
    moved.data = device_from_host(device, array->data, array->rows * array->columns,
                                  kr_type_size(array->type));
    kr_array_destroy(device->context, array);
    *array = moved;
}

static void move_to_backend(kr_problem *problem, int backend)
{
    struct device *device =
        choose_device(problem->rows->context, backend, problem->value.rows, false);
    if (!device || !is_queued(device))
        return;
    move_array(device, &problem->row_start);
    move_array(device, &problem->column);
    move_array(device, &problem->value);
    move_array(device, &problem->rhs);
}

/* Only rank 0 reads, so it alone can tell a file from a misspelt model. */
static void load(kr_context *context, const char *source, struct problem_settings settings,
                 kr_problem *problem)
{
    int64_t is_model = context->rank == 0 && is_model_name(source);
    reduce_integers(context, &is_model, 1, MPI_MAX);
    bool renumbers = settings.partition == PARTITION_METIS || settings.rcm;
    int backend = settings.backend;
    settings.backend = renumbers ? BACKEND_CPU : backend;
    if (is_model)
        gallery_generate(context, source, settings, problem);
    else if (settings.partition == PARTITION_BOXES)
        set_error(context, KR_ERROR_OPTION,
                  "partition=boxes is for model problems; for a file use partition=metis");
    else
        problem_read(context, source, settings, problem);
    if (renumbers && all_well(context))
        problem_renumber(problem, settings);
    if ((renumbers || !is_model) && all_well(context))
        move_to_backend(problem, backend);
}

kr_status kr_problem_load(kr_context *context, const char *source, const char *options,
                          kr_problem *problem)
{
    return kr_problem_load_watched(context, source, options, NULL, NULL, problem);
}

kr_status kr_problem_load_watched(kr_context *context, const char *source, const char *options,
                                  kr_progress *progress, void *user, kr_problem *problem)
{
    if (problem)
        *problem = (kr_problem){0};
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_call(context);
    require_argument(context, source, "source");
    require_argument(context, problem, "problem");
    struct problem_settings settings = {.watcher = {progress, user}};
    struct options words = options_parse(context, options);
    options_read(&words, "", problem_options, &settings);
    settings.backend = read_backend_option(&words);
    options_finish(&words);
    if (all_well(context) && problem)
        load(context, source, settings, problem);
    if (!all_well(context))
        kr_problem_destroy(problem);
    else if (problem)
        problem->memory = array_is_on_gpu(context, problem->row_start) ? KR_DEVICE : KR_HOST;
    return end_local_call(context);
}

void kr_problem_destroy(kr_problem *problem)
{
    if (!problem)
        return;
    kr_context *context = problem->rows ? problem->rows->context : NULL;
    kr_array_destroy(context, &problem->row_start);
    kr_array_destroy(context, &problem->column);
    kr_array_destroy(context, &problem->value);
    kr_array_destroy(context, &problem->rhs);
    kr_array_destroy(context, &problem->coordinates);
    kr_layout_destroy(problem->columns);
    kr_layout_destroy(problem->rows);
    *problem = (kr_problem){0};
}
