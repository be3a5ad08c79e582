#include "base/dist/layout.h"

#include "base/dist/directory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

kr_layout *layout_contiguous(kr_context *context, int64_t local_size)
{
    if (local_size < 0 || local_size > MOST_LOCAL_SIZE)
        set_error(context, KR_ERROR_ARGUMENT,
                  "a rank cannot own %" PRId64 " rows: the range is 0 to %d%s", local_size,
                  MOST_LOCAL_SIZE, local_size > 0 ? "; use more ranks" : "");
    int64_t *first = host_allocate(context, (size_t)context->ranks + 1, sizeof *first);
    kr_layout *layout = host_allocate(context, 1, sizeof *layout);
    if (!all_well(context) || !layout) {
        free(layout);
        free(first);
        return NULL;
    }
    check_mpi(context,
              MPI_Allgather(&local_size, 1, MPI_INT64_T, first + 1, 1, MPI_INT64_T, context->comm));
    for (int rank = 0; rank < context->ranks; rank++)
        first[rank + 1] += first[rank];
    *layout = (kr_layout){.references = 1,
                          .context = context_retain(context),
                          .first_of_rank = first,
                          .global_size = first[context->ranks],
                          .local_size = local_size,
                          .first = first[context->rank],
                          .index_limit = first[context->ranks]};
    return layout;
}

kr_layout *layout_even(kr_context *context, int64_t global_size)
{
    return layout_contiguous(context, global_size / context->ranks +
                                          (context->rank < global_size % context->ranks));
}

kr_layout *layout_retain(kr_layout *layout)
{
    layout->references++;
    return layout;
}

int layout_owner(const kr_layout *layout, int64_t global_index)
{
    return (int)search64(layout->first_of_rank, 0, layout->context->ranks, global_index + 1) - 1;
}

bool layouts_match(const kr_layout *first, const kr_layout *second)
{
    return first->context == second->context && first->fingerprint == second->fingerprint &&
           memcmp(first->first_of_rank, second->first_of_rank,
                  ((size_t)first->context->ranks + 1) * sizeof(int64_t)) == 0;
}

int64_t layout_number(const kr_layout *layout, int64_t local_index)
{
    return (layout->index ? layout->index[local_index] : layout->first + local_index) + 1;
}

int64_t layout_first_number(const kr_layout *layout, int64_t local_index)
{
    int64_t number = local_index == NOT_FOUND ? NOT_FOUND : layout_number(layout, local_index);
    reduce_integers(layout->context, &number, 1, MPI_MIN);
    return number;
}

kr_status kr_layout_contiguous(kr_context *context, int64_t local_size, kr_layout **layout)
{
    if (layout)
        *layout = NULL;
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_call(context);
    require_argument(context, layout, "layout");
    kr_layout *created = layout_contiguous(context, local_size);
    if (layout)
        *layout = created;
    return end_call(context);
}

kr_layout_info kr_layout_describe(const kr_layout *layout)
{
    if (!layout)
        return (kr_layout_info){0};
    return (kr_layout_info){layout->global_size, layout->local_size, layout->first, layout->index};
}

void kr_layout_destroy(kr_layout *layout)
{
    if (!layout || --layout->references > 0)
        return;
    directory_destroy(layout);
    kr_context_destroy(layout->context);
    free(layout->index);
    free(layout->first_of_rank);
    free(layout);
}
