#include "base/io/partition.h"

#include "base/metis.h"
#include "base/ordering.h"

#include <inttypes.h>
#include <stdlib.h>

/* METIS prints a complaint if it meets a part with no vertices. A part's worth of weight is
 * therefore spread over at least this many. */
enum { LEAST_VERTICES = 8 };

/* ---- On rank 0 ---- */

/* A row weighs as much as its entries and its element of a vector. */
static void call_metis(kr_context *context, struct rows pattern, int *owner)
{
    struct rows graph = symmetric_graph(context, pattern);
    int32_t *weight = host_allocate(context, (size_t)pattern.count, sizeof *weight);
    if (weight) {
        int64_t heaviest =
            (pattern.start[pattern.count] + pattern.count) / context->ranks / LEAST_VERTICES;
        for (int32_t i = 0; i < pattern.count; i++)
            weight[i] = (int32_t)smaller(1 + row_length(pattern, i), heaviest);
    }
    metis_partition(context, "partition=metis", graph, weight, context->ranks, owner);
    free(weight);
    graph_release(&graph);
}

/* ---- Over the ranks ---- */

/* How many elements each rank has of an array on rank 0, and where they start. */
struct shares {
    int *count, *offset;
};

static void gather_shares(kr_context *context, int count, struct shares shares)
{
    check_mpi(context, MPI_Allgather(&count, 1, MPI_INT, shares.count, 1, MPI_INT, context->comm));
    for (int rank = 1; rank < context->ranks; rank++)
        shares.offset[rank] = shares.offset[rank - 1] + shares.count[rank - 1];
}

static void gather_pattern(const kr_problem *problem, struct shares rows, struct shares entries,
                           struct rows whole)
{
    kr_context *context = problem->rows->context;
    int own_rows = (int)problem->rows->local_size;
    int own_entries = (int)problem->column.rows;
    gather_shares(context, own_rows, rows);
    gather_shares(context, own_entries, entries);
    check_mpi(context, MPI_Gatherv(problem->row_start.data, own_rows, MPI_INT64_T, whole.start,
                                   rows.count, rows.offset, MPI_INT64_T, 0, context->comm));
    check_mpi(context, MPI_Gatherv(problem->column.data, own_entries, MPI_INT32_T, whole.column,
                                   entries.count, entries.offset, MPI_INT32_T, 0, context->comm));
    for (int rank = 0; context->rank == 0 && rank < context->ranks; rank++)
        for (int i = 0; i < rows.count[rank]; i++)
            whole.start[rows.offset[rank] + i] += entries.offset[rank];
}

static void partition_on_rank_0(const kr_problem *problem, int64_t entries, int *owner)
{
    kr_context *context = problem->rows->context;
    size_t ranks = (size_t)context->ranks;
    int32_t n = context->rank == 0 ? (int32_t)problem->rows->global_size : 0;
    entries = context->rank == 0 ? entries : 0;
    struct rows whole = {n, n, host_allocate(context, (size_t)n + 1, sizeof(int64_t)),
                         host_allocate(context, (size_t)entries, sizeof(int32_t))};
    int *all_owners = host_allocate(context, (size_t)n, sizeof *all_owners);
    int *counts = host_allocate(context, 4 * ranks, sizeof *counts);
    if (all_well(context) && whole.start && counts) {
        struct shares rows = {counts, counts + ranks};
        gather_pattern(problem, rows, (struct shares){counts + 2 * ranks, counts + 3 * ranks},
                       whole);
        whole.start[n] = entries;
        if (context->rank == 0)
            call_metis(context, whole, all_owners);
        check_mpi(context, MPI_Scatterv(all_owners, rows.count, rows.offset, MPI_INT, owner,
                                        (int)problem->rows->local_size, MPI_INT, 0, context->comm));
    }
    free(counts);
    free(all_owners);
    graph_release(&whole);
}

int *partition_with_metis(const kr_problem *problem)
{
    const kr_layout *rows = problem->rows;
    kr_context *context = rows->context;
    int64_t entries = problem->column.rows;
    reduce_integers(context, &entries, 1, MPI_SUM);
    if (2 * entries + rows->global_size > INT32_MAX)
        set_error(context, KR_ERROR_ARGUMENT,
                  "partition=metis: %" PRId64 " entries are too many for METIS's 32-bit indices; "
                  "use partition=blocks",
                  entries);
    int *owner = host_allocate(context, (size_t)rows->local_size, sizeof *owner);
    for (int64_t i = 0; owner && i < rows->local_size; i++)
        owner[i] = context->rank;
    if (all_well(context) && context->ranks > 1 &&
        rows->global_size / context->ranks >= LEAST_VERTICES)
        partition_on_rank_0(problem, entries, owner);
    if (all_well(context))
        return owner;
    free(owner);
    return NULL;
}
