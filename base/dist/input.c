#include "base/dist/input.h"

#include "base/types.h"

kr_context *input_context(const kr_layout *rows, const kr_layout *columns)
{
    const kr_layout *either = rows ? rows : columns;
    return either ? either->context : NULL;
}

struct input input_start(kr_layout *rows, kr_layout *columns, const char *options)
{
    kr_context *context = input_context(rows, columns);
    struct input input = {.rows = rows ? rows : columns, .columns = columns};
    require_argument(context, rows, "rows");
    if (require_argument(context, columns, "columns") && columns->context != context)
        set_error(context, KR_ERROR_ARGUMENT, "rows and columns belong to different contexts");
    struct options words = options_parse(context, options);
    options_read(&words, "", matrix_options, &input.settings);
    input.backend = read_backend_option(&words);
    options_finish(&words);
    return input;
}

void input_set_type(struct input *input, kr_type type, const char *name)
{
    kr_context *context = input->rows->context;
    input->type = type;
    if (!is_scalar_type(type))
        set_error(context, KR_ERROR_ARGUMENT, "%s must be of a real or complex type", name);
    if (!same_on_all_ranks(context, type) && all_well(context))
        set_error(context, KR_ERROR_ARGUMENT, "the type of %s differs between ranks", name);
}

bool input_take_values(struct input *input, kr_array value, int64_t count, const char *expected_by)
{
    kr_context *context = input->rows->context;
    input_set_type(input, value.type, "value");
    check_vectors(context, value, "value", value.type, count, 1, expected_by);
    bool on_gpu = !failed(context) && array_is_on_gpu(context, value);
    input->device = choose_device(context, input->backend, value.rows, on_gpu);
    return input->device != NULL;
}

kr_matrix *input_finish(const struct input *input, struct pattern *pattern, struct ghosts ghosts,
                        struct feed feed, const scalar *values)
{
    struct local_rows rows = {.pattern = pattern,
                              .values = values,
                              .ghost_index = ghosts.index,
                              .ghosts = ghosts.count,
                              .block_size = input->settings.block_size};
    kr_matrix *matrix = matrix_create_fed(input->rows, input->columns, input->device, input->type,
                                          rows, feed, input->settings.format);
    pattern_release(pattern);
    return matrix;
}
