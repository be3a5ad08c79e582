#include "base/io/file_order.h"

#include "base/array.h"
#include "base/dist/exchange.h"
#include "base/problem.h"
#include "base/types.h"

#include <inttypes.h>

void check_file_vectors(const kr_layout *rows, kr_array vector)
{
    kr_context *context = rows->context;
    if (!is_scalar_type(vector.type))
        set_error(context, KR_ERROR_ARGUMENT, "vector must be of a real or complex type");
    check_vectors(context, vector, "vector", vector.type, rows->local_size, vector.columns,
                  "this rank's part of the layout");
    bool same_type = same_on_all_ranks(context, vector.type);
    if (!(same_on_all_ranks(context, vector.columns) && same_type) && all_well(context))
        set_error(context, KR_ERROR_ARGUMENT,
                  "the type or the columns of vector differ between ranks");
}

void refuse_gaps(const kr_layout *layout)
{
    if (layout->index && layout->index_limit != layout->global_size)
        set_error(layout->context, KR_ERROR_ARGUMENT,
                  "a file needs a layout without gaps, and this one has %" PRId64
                  " of the indices up to %" PRId64 ", counting from 1",
                  layout->global_size, layout->index_limit);
}

kr_layout *file_layout(kr_layout *layout)
{
    refuse_gaps(layout);
    if (!all_well(layout->context))
        return NULL;
    return layout->index ? layout_even(layout->context, layout->global_size)
                         : layout_retain(layout);
}

kr_array layout_indices(const kr_layout *layout)
{
    kr_array indices =
        problem_array(context_device(layout->context, BACKEND_CPU), KR_INT64, layout->local_size);
    for (int64_t i = 0; indices.data && i < indices.rows; i++)
        ((int64_t *)indices.data)[i] = layout_number(layout, i) - 1;
    return indices;
}

kr_array move_vectors(kr_layout *from, kr_array vectors, const kr_layout *to)
{
    struct device *host = context_device(from->context, BACKEND_CPU);
    int64_t rows = to->local_size;
    void *data = device_allocate(host, rows * vectors.columns, kr_type_size(vectors.type));
    kr_array moved = kr_view_as(vectors.type, data, rows, vectors.columns, 1, rows);
    kr_array wanted = layout_indices(to);
    kr_halo *halo = exchange_create(from, wanted, 0, "index");
    if (halo)
        exchange_values(halo, vectors, moved, false);
    kr_halo_destroy(halo);
    device_release(host, wanted.data);
    return moved;
}
