/* PROGRAM FILE multiply|assemble|solve|refresh REPEATS OPTIONS
 * Times one side on a file from dump.c, checks its result, and prints "result" and then:
 *   multiply   seconds
 *   assemble   seconds of the first assembly, and of a refill
 *   solve      seconds to make the matrix, to set up and to solve; iterations; the true residual;
 *              and the ranks' peak memory in MB, which includes the CSR arrays read here
 *   refresh    seconds to make the matrix and set up, and to refresh the solver
 * All but products are done REPEATS times from scratch, and a refresh as many times in a row.
 * The last is reported. */
#include "bench/petsc/side.h"

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { SAMPLES = 15 };

static int rank, ranks;

static _Noreturn void give_up(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(EXIT_FAILURE);
}

static void *allocate(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);
    if (!memory)
        give_up("out of memory");
    return memory;
}

/* ---- Input ---- */

static void *read_at(FILE *file, int64_t offset, int64_t count, size_t size)
{
    void *data = allocate(count, size);
    if (!file || fseek(file, offset, SEEK_SET) != 0 ||
        fread(data, size, (size_t)count, file) != (size_t)count)
        give_up("could not read the matrix");
    return data;
}

static int read_int(FILE *file, int64_t position)
{
    int *data = read_at(file, position * (int64_t)sizeof *data, 1, sizeof *data);
    int value = *data;
    free(data);
    return value;
}

static struct rows read_rows(const char *path)
{
    const int64_t int_size = sizeof(int);
    FILE *file = fopen(path, "rb");
    struct rows a = {.size = read_int(file, 0)};
    a.first = (int)((int64_t)a.size * rank / ranks);
    a.count = (int)((int64_t)a.size * (rank + 1) / ranks) - a.first;
    a.start = read_at(file, (1 + a.first) * int_size, a.count + 1, sizeof *a.start);
    int skipped = a.start[0];
    for (int i = 0; i <= a.count; i++)
        a.start[i] -= skipped;
    int64_t columns_at = (2 + (int64_t)a.size) * int_size;
    int64_t values_at = columns_at + read_int(file, 1 + (int64_t)a.size) * int_size;
    a.column = read_at(file, columns_at + skipped * int_size, a.start[a.count], sizeof *a.column);
    a.value = read_at(file, values_at + skipped * (int64_t)sizeof *a.value, a.start[a.count],
                      sizeof *a.value);
    fclose(file);
    return a;
}

static void add_triplet(struct triplets *t, int row, int column, double value)
{
    t->row[t->count] = row;
    t->column[t->count] = column;
    t->value[t->count++] = value;
}

/* What an edge-by-edge code would give: a 2 x 2 element for each entry above the diagonal. So there
 * are duplicates, and entries for other ranks. */
static void list_edges(const struct rows *a, double scale, struct triplets *t)
{
    t->count = 0;
    for (int i = 0, row = a->first; i < a->count; i++, row++) {
        add_triplet(t, row, row, 1);
        for (int k = a->start[i]; k < a->start[i + 1]; k++) {
            if (a->column[k] <= row)
                continue;
            double value = scale * a->value[k];
            add_triplet(t, row, row, -value);
            add_triplet(t, row, a->column[k], value);
            add_triplet(t, a->column[k], row, value);
            add_triplet(t, a->column[k], a->column[k], -value);
        }
    }
}

/* ---- Checks, by plain loops over whole vectors ---- */

static double total(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

static void sum_over_ranks(double *vector, int size)
{
    MPI_Allreduce(MPI_IN_PLACE, vector, size, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static double *test_vector(const struct rows *a)
{
    double *x = allocate(a->size, sizeof *x);
    for (int i = 0; i < a->size; i++)
        x[i] = sin(i);
    return x;
}

/* |y - A x| / |y|, for all of x and this rank's part of y. */
static double residual(const struct rows *a, const double *x, const double *y)
{
    double difference = 0;
    double size = 0;
    for (int i = 0; i < a->count; i++) {
        double r = y[i];
        for (int k = a->start[i]; k < a->start[i + 1]; k++)
            r -= a->value[k] * x[a->column[k]];
        difference += r * r;
        size += y[i] * y[i];
    }
    return sqrt(total(difference) / total(size));
}

static void check_assembly(const struct rows *a, const struct triplets *t)
{
    double *x = test_vector(a);
    double *y = allocate(a->size, sizeof *y);
    side_multiply(x + a->first, y + a->first);
    double size = 0;
    for (int i = 0; i < a->size; i++)
        size += y[i] * y[i];
    for (int64_t k = 0; k < t->count; k++)
        y[t->row[k]] -= t->value[k] * x[t->column[k]];
    sum_over_ranks(y, a->size);
    double difference = 0;
    for (int i = 0; i < a->size; i++)
        difference += y[i] * y[i];
    if (!(difference <= 1e-24 * total(size)))
        give_up("WRONG: the assembled matrix is not the sum of the triplets");
    free(y);
    free(x);
}

/* ---- Timing ---- */

/* The seconds since the last call, when all ranks are done. */
static double lap(void)
{
    static double last;
    MPI_Barrier(MPI_COMM_WORLD);
    double before = last;
    last = MPI_Wtime();
    return last - before;
}

static double median(const double times[SAMPLES])
{
    double best = INFINITY;
    for (int i = 0; i < SAMPLES; i++) {
        int no_slower = 0;
        for (int j = 0; j < SAMPLES; j++)
            no_slower += times[j] <= times[i];
        if (2 * no_slower > SAMPLES)
            best = fmin(best, times[i]);
    }
    return best;
}

static void time_multiply(const struct rows *a)
{
    double *x = test_vector(a);
    double *y = allocate(a->count, sizeof *y);
    double times[SAMPLES];
    side_from_csr(a);
    side_multiply(x + a->first, y);
    lap();
    for (int i = 0; i < SAMPLES; i++) {
        side_multiply(x + a->first, y);
        times[i] = lap();
    }
    if (!(residual(a, x, y) <= 1e-12))
        give_up("WRONG: the product differs from a plain loop's");
    if (rank == 0)
        printf("result %g\n", median(times));
    free(y);
    free(x);
}

static void time_assembly(const struct rows *a, int repeats)
{
    int64_t room = a->count + 4 * (int64_t)a->start[a->count];
    struct triplets t = {0, allocate(room, sizeof *t.row), allocate(room, sizeof *t.column),
                         allocate(room, sizeof *t.value)};
    double first = 0;
    for (int i = 0; i < repeats; i++) {
        side_discard();
        list_edges(a, 1, &t);
        lap();
        side_from_triplets(&t);
        first = lap();
    }
    double times[SAMPLES];
    list_edges(a, 2, &t);
    lap();
    for (int i = 0; i < SAMPLES; i++) {
        side_refill(&t);
        times[i] = lap();
    }
    check_assembly(a, &t);
    if (rank == 0)
        printf("result %g %g\n", first, median(times));
    free(t.row);
    free(t.column);
    free(t.value);
}

static void time_solve(const struct rows *a, int repeats)
{
    double *b = allocate(a->count, sizeof *b);
    double *x = allocate(a->size, sizeof *x);
    for (int i = 0; i < a->count; i++)
        b[i] = 1;
    double matrix = 0;
    double set_up = 0;
    double solve = 0;
    int iterations = 0;
    for (int i = 0; i < repeats; i++) {
        side_discard();
        lap();
        side_from_csr(a);
        matrix = lap();
        side_set_up();
        set_up = lap();
        iterations = side_solve(b, x + a->first);
        solve = lap();
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    double megabytes = total(1024e-6 * (double)usage.ru_maxrss);
    sum_over_ranks(x, a->size);
    double true_residual = residual(a, x, b);
    if (rank == 0)
        printf("result %g %g %g %d %g %g\n", matrix, set_up, solve, iterations, true_residual,
               megabytes);
    free(x);
    free(b);
}

static void time_refresh(const struct rows *a, int repeats)
{
    double set_up = 0;
    double refresh = 0;
    for (int i = 0; i < repeats; i++) {
        side_discard();
        lap();
        side_from_csr(a);
        side_set_up();
        set_up = lap();
    }
    for (int i = 0; i < repeats; i++) {
        side_refresh();
        refresh = lap();
    }
    if (rank == 0)
        printf("result %g %g\n", set_up, refresh);
}

int main(int argc, char **argv)
{
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int repeats = argc == 5 ? (int)strtol(argv[3], NULL, 10) : 0;
    if (repeats < 1)
        give_up("arguments: FILE multiply|assemble|solve|refresh REPEATS OPTIONS");
    struct rows a = read_rows(argv[1]);
    side_start(&a, argv[4]);
    if (strcmp(argv[2], "multiply") == 0)
        time_multiply(&a);
    else if (strcmp(argv[2], "assemble") == 0)
        time_assembly(&a, repeats);
    else if (strcmp(argv[2], "solve") == 0)
        time_solve(&a, repeats);
    else if (strcmp(argv[2], "refresh") == 0)
        time_refresh(&a, repeats);
    else
        give_up("the operations are multiply, assemble, solve and refresh");
    side_discard();
    side_finish();
    free(a.start);
    free(a.column);
    free(a.value);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
