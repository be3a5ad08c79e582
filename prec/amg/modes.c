/* Near-null-space vectors: the smooth motions that multigrid's coarse levels must represent. */
#include "base/array.h"
#include "base/types.h"
#include "base/vector_kernels.h"
#include "prec/amg/level.h"
#include "prec/amg/modes_kernels.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_DIMENSIONS = 3 };

void set_constant_modes(const struct level *level, scalar *modes)
{
    run(fill_rigid_modes, level->recipe->device, level->recipe->type, over(level->rows->local_size),
        level->node_size, .modes = {modes, 1, level->pitch});
}

static bool check_node_size(const kr_matrix *matrix, int64_t node_size, int64_t modes)
{
    kr_context *context = matrix->context;
    if (node_size < 1 || node_size > MOST_MODES || modes < 1 || modes > MOST_MODES)
        set_error(context, KR_ERROR_ARGUMENT,
                  "a node has %" PRId64 " unknowns and there are %" PRId64
                  " vectors; both must be in 1..%d",
                  node_size, modes, MOST_MODES);
    else if (matrix->rows->local_size % node_size != 0)
        set_error(context, KR_ERROR_ARGUMENT,
                  "a rank has %" PRId64 " rows, which are not whole nodes of %" PRId64 " unknowns",
                  matrix->rows->local_size, node_size);
    if (!same_on_all_ranks(context, failed(context) ? -1 : modes * (MOST_MODES + 1) + node_size) &&
        all_well(context))
        set_error(context, KR_ERROR_ARGUMENT,
                  "the node size or the number of vectors differs between ranks");
    return all_well(context);
}

/* Gives the matrix these modes if they are finite on all ranks, and frees them otherwise. */
static void keep_modes(kr_matrix *matrix, scalar *modes, int count, int node_size, const char *name)
{
    struct device *device = matrix->device;
    int64_t rows = matrix->rows->local_size;
    int64_t *slot = findings_create(device, 1);
    int64_t bad = NOT_FOUND;
    run(find_not_finite, device, matrix->type, over(rows * count), modes, slot);
    findings_collect(device, slot, 1, &bad);
    if (bad != NOT_FOUND)
        set_error(matrix->context, KR_ERROR_ARGUMENT,
                  "%s is NaN or infinite for row %" PRId64 ", counting from 1", name,
                  layout_number(matrix->rows, bad % rows));
    if (!all_well(matrix->context)) {
        device_release(device, modes);
        return;
    }
    device_release(device, matrix->modes);
    matrix->modes = modes;
    matrix->mode_count = count;
    matrix->node_size = node_size;
}

kr_status kr_matrix_set_near_null_space(kr_matrix *matrix, int node_size, kr_array vectors)
{
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    kr_context *context = matrix->context;
    int64_t rows = matrix->rows->local_size;
    begin_call(context);
    check_vectors(context, vectors, "vectors", matrix->type, rows, vectors.columns,
                  "the matrix's local row count");
    if (check_node_size(matrix, node_size, vectors.columns)) {
        scalar *modes =
            device_allocate(matrix->device, rows * vectors.columns, kr_type_size(matrix->type));
        array_copy(context, vectors,
                   kr_view_as(matrix->type, modes, rows, vectors.columns, 1, rows));
        keep_modes(matrix, modes, (int)vectors.columns, node_size, "a vector");
    }
    return end_call(context);
}

/* Rotations are about the middle of the bounding box, and as large as the translations, so that
 * single precision can tell the two apart. Collective. */
static void find_centre(kr_context *context, const double *coordinates, int64_t nodes,
                        struct fill_rigid_modes *rigid)
{
    double extremes[MOST_DIMENSIONS][2];
    for (int axis = 0; axis < MOST_DIMENSIONS; axis++) {
        extremes[axis][0] = extremes[axis][1] = -INFINITY;
        for (int64_t node = 0; coordinates && axis < rigid->node_size && node < nodes; node++) {
            extremes[axis][0] = fmax(extremes[axis][0], coordinates[axis * nodes + node]);
            extremes[axis][1] = fmax(extremes[axis][1], -coordinates[axis * nodes + node]);
        }
    }
    reduce_reals(context, &extremes[0][0], 2 * MOST_DIMENSIONS, MPI_MAX);
    for (int axis = 0; axis < rigid->node_size; axis++) {
        bool known = isfinite(extremes[axis][0]) && isfinite(extremes[axis][1]);
        rigid->centre[axis] = known ? extremes[axis][0] / 2 - extremes[axis][1] / 2 : 0;
        rigid->reach = fmax(rigid->reach, known ? extremes[axis][0] - rigid->centre[axis] : 0);
    }
    if (rigid->reach == 0)
        rigid->reach = 1;
}

static void set_rigid_modes(kr_matrix *matrix, kr_array coordinates)
{
    struct device *device = matrix->device;
    int64_t rows = matrix->rows->local_size;
    int64_t nodes = coordinates.rows;
    int dimensions = (int)coordinates.columns;
    int count = dimensions * (dimensions + 1) / 2;
    double *on_host = host_allocate(matrix->context, (size_t)rows, sizeof *on_host);
    array_copy(matrix->context, coordinates, kr_view_columns(on_host, nodes, dimensions, nodes));
    struct fill_rigid_modes rigid = {dimensions, .coordinate_stride = nodes};
    find_centre(matrix->context, on_host, nodes, &rigid);
    rigid.coordinates = device_from_host(device, on_host, rows, sizeof *on_host);
    rigid.modes =
        (struct dense){device_allocate(device, rows * count, kr_type_size(matrix->type)), 1, rows};
    dispatch(device, fill_rigid_modes_launchers, matrix->type, over(rows), &rigid);
    device_release(device, rigid.coordinates);
    free(on_host);
    keep_modes(matrix, rigid.modes.data, count, dimensions, "a coordinate");
}

kr_status kr_matrix_set_coordinates(kr_matrix *matrix, kr_array coordinates)
{
    if (!matrix)
        return KR_ERROR_ARGUMENT;
    kr_context *context = matrix->context;
    int64_t dimensions = coordinates.columns;
    begin_call(context);
    if (dimensions < 2 || dimensions > MOST_DIMENSIONS)
        set_error(context, KR_ERROR_ARGUMENT,
                  "coordinates has %" PRId64
                  " columns, and must have one for each of 2 or 3 dimensions",
                  dimensions);
    if (check_node_size(matrix, dimensions, 1))
        check_vectors(context, coordinates, "coordinates", KR_DOUBLE,
                      matrix->rows->local_size / dimensions, dimensions,
                      "the number of local nodes");
    if (all_well(context))
        set_rigid_modes(matrix, coordinates);
    return end_call(context);
}
