/* Timing, and the bandwidth of main memory. */
#include "bench/bench.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

enum { LEAST_BATCHES = 3, MOST_BATCHES = 9, MOST_CALLS = 200 };

/* A batch is long enough to hide the stopwatch; slow calls get fewer batches. */
static const double batch_seconds = 1e-3;
static const double total_seconds = 0.1;

double wall_time(work *call, void *argument, int calls)
{
    must(kr_synchronize(bench.context));
    double start = MPI_Wtime();
    for (int i = 0; i < calls; i++)
        call(argument);
    must(kr_synchronize(bench.context));
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static int compare_times(const void *first, const void *second)
{
    double a = *(const double *)first;
    double b = *(const double *)second;
    return (a > b) - (a < b);
}

double median_seconds(stopwatch *watch, work *call, void *argument)
{
    watch(call, argument, 1);
    double times[MOST_BATCHES] = {watch(call, argument, 1)};
    int calls = (int)fmin(MOST_CALLS, ceil(batch_seconds / times[0]));
    int batches = (int)fmax(LEAST_BATCHES, fmin(MOST_BATCHES, total_seconds / times[0]));
    /* The trial counts as a batch if it is one. */
    for (int i = calls == 1 ? 1 : 0; i < batches; i++)
        times[i] = watch(call, argument, calls) / calls;
    qsort(times, (size_t)batches, sizeof *times, compare_times);
    return times[batches / 2];
}

struct triad {
    int64_t length;
    int threads;
    double *a, *b, *c;
};

static void run_triad(void *argument)
{
    const struct triad t = *(const struct triad *)argument;
#pragma omp parallel for simd num_threads(t.threads)
    for (int64_t i = 0; i < t.length; i++)
        t.a[i] = t.b[i] + 3 * t.c[i];
}

/* Ranks that are not bound to cores each see all of them. */
static int threads_of_rank(void)
{
    int threads = omp_get_max_threads();
    if (getenv("OMP_NUM_THREADS"))
        return threads;
    return threads > bench.ranks ? threads / bench.ranks : 1;
}

double triad_bandwidth(void)
{
    enum { LENGTH = 1 << 25 }; /* three arrays of 268 MB outgrow any cache */
    struct triad t = {LENGTH / bench.ranks, threads_of_rank()};
    t.a = allocate(t.length, sizeof *t.a);
    t.b = allocate(t.length, sizeof *t.b);
    t.c = allocate(t.length, sizeof *t.c);
#pragma omp parallel for num_threads(t.threads)
    for (int64_t i = 0; i < t.length; i++)
        t.b[i] = t.c[i] = 1;
    double seconds = median_seconds(wall_time, run_triad, &t);
    free(t.a);
    free(t.b);
    free(t.c);
    return 3.0 * sizeof(double) * LENGTH / seconds;
}
