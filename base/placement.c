#include "base/placement.h"

#include "base/context.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>

/* This rank's share of the cores that it may run on: a core that k ranks may use counts 1/k. */
static int share_of_cores(kr_context *context, MPI_Comm node)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    int users[CPU_SETSIZE];
    for (int core = 0; core < CPU_SETSIZE; core++)
        users[core] = CPU_ISSET(core, &allowed) != 0;
    check_mpi(context, MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node));

    double share = 0;
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &allowed))
            share += 1.0 / users[core];
    /* OMP_PROC_BIND narrows this thread's mask to one place, so scale by what OpenMP can reach. */
    if (CPU_COUNT(&allowed) > 0)
        share *= (double)omp_get_num_procs() / CPU_COUNT(&allowed);
    return share < 1 ? 1 : (int)(share + 1e-6);
}

struct placement place_rank(kr_context *context, int threads, int gpu)
{
    struct placement placement = {.threads = 1, .gpu = gpu, .node_ranks = 1};
    MPI_Comm node = MPI_COMM_NULL;
    check_mpi(context,
              MPI_Comm_split_type(context->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    if (node == MPI_COMM_NULL)
        return placement;
    MPI_Comm_rank(node, &placement.node_rank);
    MPI_Comm_size(node, &placement.node_ranks);
    int share = share_of_cores(context, node);
    MPI_Comm_free(&node);

    int openmp_threads = omp_get_max_threads();
    if (threads != AUTOMATIC)
        placement.threads = threads;
    else if (getenv("OMP_NUM_THREADS") || openmp_threads < share)
        placement.threads = openmp_threads;
    else
        placement.threads = share;
    return placement;
}
