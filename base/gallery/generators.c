#include "base/gallery/generators.h"

#include "base/gallery/kernels.h"

#include <math.h>
#include <stdlib.h>

/* Makes the problem's row starts, for a kernel to fill with the rows' lengths. */
static int64_t *allocate_lengths(const struct model_request *request, kr_problem *problem)
{
    problem->row_start = problem_array(request->device, KR_INT64, request->each_row.items + 1);
    return problem->row_start.data;
}

/* Turns the lengths into starts, and makes room for the entries. */
static struct model_rows allocate_entries(const struct model_request *request, kr_problem *problem)
{
    struct device *device = request->device;
    int64_t entries = device_scan(device, problem->row_start.data, request->each_row.items);
    problem->column = problem_array(device, column_index_type(problem), entries);
    problem->value = problem_array(device, request->type, entries);
    return (struct model_rows){problem->row_start.data,
                               problem->column.type == KR_INT32 ? problem->column.data : NULL,
                               problem->column.data, problem->value.data};
}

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

void generate_grid(const struct model_request *request, kr_problem *problem)
{
    struct device *device = request->device;
    struct grid_shape grid = {request->variant, request->lattice,
                              tabulate_waves(device, request->lattice.n)};
    run_index(count_grid_entries, device, request->each_row, grid,
              allocate_lengths(request, problem));
    run(fill_grid_rows, device, request->type, request->each_row, grid,
        allocate_entries(request, problem));
    device_release(device, grid.wave);
}

void generate_mesh(const struct model_request *request, kr_problem *problem)
{
    run_index(count_mesh_entries, request->device, request->each_row, request->lattice,
              allocate_lengths(request, problem));
    run(fill_mesh_rows, request->device, request->type, request->each_row, request->lattice,
        allocate_entries(request, problem));
}

void generate_elasticity(const struct model_request *request, kr_problem *problem)
{
    struct device *device = request->device;
    run_index(count_elasticity_entries, device, request->each_row, request->lattice,
              allocate_lengths(request, problem));
    run(fill_elasticity_rows, device, request->type, request->each_row, request->lattice,
        allocate_entries(request, problem));

    int64_t nodes = request->each_row.items / 3;
    double *x = problem_array(device, KR_DOUBLE, 3 * nodes).data;
    problem->coordinates = kr_view_columns(x, nodes, 3, nodes);
    if (x)
        run_index(locate_nodes, device, over(nodes), request->lattice, x, x + nodes, x + 2 * nodes);
}

void generate_graph(const struct model_request *request, kr_problem *problem)
{
    struct device *device = request->device;
    int64_t rows = request->each_row.items;
    int64_t vertices = problem->rows->global_size;
    struct graph_links links = {request->lattice, vertices, bits_below(vertices),
                                device_allocate(device, rows + 1, sizeof *links.start)};
    run_index(count_graph_links, device, request->each_row, links);
    int64_t count = device_scan(device, links.start, rows);
    links.key = device_allocate(device, count, sizeof *links.key);
    run_index(list_graph_links, device, request->each_row, links);
    device_sort(device, links.key, NULL, count, links.column_bits + bits_below(rows));

    run_index(count_graph_entries, device, request->each_row, links,
              allocate_lengths(request, problem));
    run(fill_graph_rows, device, request->type, request->each_row, links,
        allocate_entries(request, problem));
    device_release(device, links.key);
    device_release(device, links.start);
}
