/* What the samples share: starting up, giving up, and checking an order of convergence. */
#ifndef SAMPLE_H
#define SAMPLE_H

#include <krait.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double pi = 3.14159265358979323846;

static kr_context *context;
static int rank, ranks;

/* Every rank gets the same status, so all of them leave together. */
static inline void check(kr_status status)
{
    if (status == KR_OK)
        return;
    if (rank == 0)
        fprintf(stderr, "%s: %s\n", kr_status_name(status), kr_error(context));
    MPI_Finalize();
    exit(EXIT_FAILURE);
}

static inline void start(const char *options)
{
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    check(kr_context_create(MPI_COMM_WORLD, options, &context));
}

static inline int finish(int succeeded)
{
    kr_context_destroy(context);
    MPI_Finalize();
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

static inline void *zeros(int count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);
    if (!memory) {
        perror("calloc");
        exit(EXIT_FAILURE);
    }
    return memory;
}

/* This rank's even share of `total` things. */
struct share {
    int first, count;
};

static inline struct share share_of(int total)
{
    int first = (int)((int64_t)total * rank / ranks);
    struct share share = {first, (int)((int64_t)total * (rank + 1) / ranks) - first};
    return share;
}

static inline double sum_over_ranks(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

/* Whether halving the mesh width has quartered the error. */
static inline int is_second_order(const char *what, double coarse_error, double fine_error)
{
    double order = log2(coarse_error / fine_error);
    if (rank == 0)
        printf("%s: errors %.2e and %.2e, order %.2f\n", what, coarse_error, fine_error, order);
    return fabs(order - 2) < 0.15;
}

#endif
