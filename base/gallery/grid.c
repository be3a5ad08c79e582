/* The model problems on a regular grid. Their right-hand side is all ones. */
#include "base/gallery/gallery.h"
#include "base/gallery/grid_kernels.h"

#include <math.h>
#include <stdlib.h>

/* Tabulated on the host, so that every back end has the same sines. */
static double *tabulate_waves(struct device *device, int64_t n)
{
    static const double frequency[] = {7, 11, 13};
    double *table = host_allocate(device->context, 3 * (size_t)n, sizeof *table);
    for (int64_t i = 0; table && i < 3 * n; i++)
        table[i] = sin(frequency[i / n] * (((double)(i % n) + 0.5) / (double)n));
    double *wave = device_from_host(device, table, 3 * n, sizeof *table);
    free(table);
    return wave;
}

void generate_grid(struct model_request request, kr_problem *problem)
{
    kr_context *context = request.context;
    int64_t n = request.size;
    problem->rows = layout_even(context, n * n * n);
    if (!problem->rows)
        return;
    problem->columns = layout_retain(problem->rows);
    int64_t rows = problem->rows->local_size;
    int64_t points = request.variant == POISSON27 ? STENCIL_POINTS : 7;
    struct device *device = choose_device(context, request.settings.backend, rows * points, false);
    if (!device)
        return;
    kr_type type = request.settings.type == AUTOMATIC ? KR_DOUBLE : (kr_type)request.settings.type;
    kr_type index_type = column_index_type(problem);
    device_has_room(
        device, (double)(rows * points) * (double)(kr_type_size(type) + kr_type_size(index_type)),
        "this rank's rows of the model problem", "use a smaller N or more nodes");

    struct grid_shape grid = {request.variant, n, problem->rows->first, tabulate_waves(device, n)};
    struct launch each_row = {.items = rows, .work = rows * points};
    problem->row_start = problem_array(device, KR_INT64, rows + 1);
    run_index(count_grid_entries, device, each_row, grid, problem->row_start.data);
    int64_t entries = device_scan(device, problem->row_start.data, rows);
    problem->column = problem_array(device, index_type, entries);
    problem->value = problem_array(device, type, entries);
    problem->rhs = problem_array(device, type, rows);
    run(fill_grid_rows, device, type, each_row, grid, problem->row_start.data,
        index_type == KR_INT32 ? problem->column.data : NULL, problem->column.data,
        problem->value.data, problem->rhs.data);
    device_release(device, grid.wave);
}
