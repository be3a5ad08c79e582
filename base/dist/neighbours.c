#include "base/dist/neighbours.h"

#include "base/types.h"

#include <limits.h>
#include <stdlib.h>

enum { TAG_COUNT = 1, TAG_DATA };

struct neighbours neighbours_create(kr_context *context, int most)
{
    return (struct neighbours){.rank = host_allocate(context, (size_t)most, sizeof(int)),
                               .start = host_allocate(context, (size_t)most + 1, sizeof(int64_t))};
}

void neighbours_append(struct neighbours *neighbours, int rank, int64_t elements)
{
    int count = neighbours->count;
    if (count == 0 || neighbours->rank[count - 1] != rank) {
        neighbours->rank[count] = rank;
        neighbours->start[count + 1] = neighbours->start[count];
        neighbours->count++;
    }
    neighbours->start[neighbours->count] += elements;
}

int64_t neighbours_total(const struct neighbours *neighbours)
{
    return neighbours->count ? neighbours->start[neighbours->count] : 0;
}

void neighbours_destroy(struct neighbours *neighbours)
{
    free(neighbours->rank);
    free(neighbours->start);
    *neighbours = (struct neighbours){0};
}

static int64_t elements_of(const struct neighbours *neighbours, int i)
{
    return neighbours->start[i + 1] - neighbours->start[i];
}

void neighbours_check_sizes(kr_context *context, const struct neighbours *targets, int64_t width)
{
    for (int i = 0; i < targets->count; i++)
        if (elements_of(targets, i) > INT_MAX / width)
            set_error(context, KR_ERROR_ARGUMENT,
                      "more than 2^31 values would go to rank %d in one message; use more ranks",
                      targets->rank[i]);
}

/* Receives counts until every rank's have been received. A synchronous send completes only once it
 * is matched, and a rank enters the barrier when all of its own have (Hoefler's NBX). */
static void receive_counts(kr_context *context, MPI_Request *sends, int send_count,
                           int64_t *count_from)
{
    MPI_Request barrier = MPI_REQUEST_NULL;
    int all_sent = 0;
    int finished = 0;
    while (!finished && !failed(context)) {
        int arrived = 0;
        MPI_Status status;
        check_mpi(context, MPI_Iprobe(MPI_ANY_SOURCE, TAG_COUNT, context->comm, &arrived, &status));
        if (arrived)
            check_mpi(context, MPI_Recv(&count_from[status.MPI_SOURCE], 1, MPI_INT64_T,
                                        status.MPI_SOURCE, TAG_COUNT, context->comm, &status));
        if (all_sent) {
            check_mpi(context, MPI_Test(&barrier, &finished, MPI_STATUS_IGNORE));
            continue;
        }
        check_mpi(context, MPI_Testall(send_count, sends, &all_sent, MPI_STATUSES_IGNORE));
        if (all_sent)
            check_mpi(context, MPI_Ibarrier(context->comm, &barrier));
    }
}

struct neighbours neighbours_discover(kr_context *context, const struct neighbours *targets)
{
    int64_t *count_from = host_allocate(context, (size_t)context->ranks, sizeof *count_from);
    int64_t *count_to = host_allocate(context, (size_t)targets->count, sizeof *count_to);
    MPI_Request *sends = host_allocate(context, (size_t)targets->count, sizeof(MPI_Request));
    neighbours_check_sizes(context, targets, 1);
    struct neighbours sources = {0};
    if (all_well(context)) {
        for (int i = 0; i < targets->count; i++) {
            count_to[i] = elements_of(targets, i);
            check_mpi(context, MPI_Issend(&count_to[i], 1, MPI_INT64_T, targets->rank[i], TAG_COUNT,
                                          context->comm, &sends[i]));
        }
        receive_counts(context, sends, targets->count, count_from);
        int count = 0;
        for (int rank = 0; rank < context->ranks; rank++)
            count += count_from[rank] > 0;
        sources = neighbours_create(context, count);
        for (int rank = 0; rank < context->ranks && !failed(context); rank++)
            if (count_from[rank] > 0)
                neighbours_append(&sources, rank, count_from[rank]);
    }
    free(sends);
    free(count_to);
    free(count_from);
    return sources;
}

void neighbours_post(kr_context *context, kr_type type, int64_t width,
                     const struct neighbours *targets, const void *outgoing,
                     const struct neighbours *sources, void *incoming, MPI_Request *requests)
{
    for (int i = 0; i < sources->count; i++)
        check_mpi(context, MPI_Irecv(offset_by(incoming, type, sources->start[i] * width),
                                     (int)(elements_of(sources, i) * width), mpi_type(type),
                                     sources->rank[i], TAG_DATA, context->comm, requests++));
    for (int i = 0; i < targets->count; i++)
        check_mpi(context, MPI_Isend(offset_by(outgoing, type, targets->start[i] * width),
                                     (int)(elements_of(targets, i) * width), mpi_type(type),
                                     targets->rank[i], TAG_DATA, context->comm, requests++));
}

void neighbours_wait(kr_context *context, const struct neighbours *targets,
                     const struct neighbours *sources, MPI_Request *requests)
{
    check_mpi(context, MPI_Waitall(targets->count + sources->count, requests, MPI_STATUSES_IGNORE));
}

void neighbours_exchange(kr_context *context, kr_type type, const struct neighbours *targets,
                         const void *outgoing, const struct neighbours *sources, void *incoming)
{
    MPI_Request *requests = host_allocate(context, (size_t)targets->count + (size_t)sources->count,
                                          sizeof(MPI_Request));
    if (all_well(context)) {
        neighbours_post(context, type, 1, targets, outgoing, sources, incoming, requests);
        neighbours_wait(context, targets, sources, requests);
    }
    free(requests);
}
