/* What one iteration sends, counted through MPI's profiling interface. Each rank has a cube of
 * --side cells of a 7-point Laplacian, so that more ranks make a weak-scaling series. A problem is
 * a solver's options, joined by commas. */
#include "bench/bench.h"

#include <stdlib.h>
#include <string.h>

enum { MESSAGES, BYTES, REDUCTIONS, OTHER_COLLECTIVES, COUNTS };

static double counts[COUNTS];

/* ---- Every call with which Krait's solvers communicate ---- */

static void count_message(int count, MPI_Datatype type)
{
    int size = 0;
    PMPI_Type_size(type, &size);
    counts[MESSAGES]++;
    counts[BYTES] += (double)count * size;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they differ between MPIs. */

int MPI_Isend(const void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    count_message(count, type);
    return PMPI_Isend(data, count, type, rank, tag, comm, request);
}

int MPI_Issend(const void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    count_message(count, type);
    return PMPI_Issend(data, count, type, rank, tag, comm, request);
}

int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm)
{
    counts[REDUCTIONS]++;
    return PMPI_Allreduce(from, to, count, type, op, comm);
}

int MPI_Iallreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request)
{
    counts[REDUCTIONS]++;
    return PMPI_Iallreduce(from, to, count, type, op, comm, request);
}

int MPI_Allgather(const void *from, int count, MPI_Datatype type, void *to, int to_count,
                  MPI_Datatype to_type, MPI_Comm comm)
{
    counts[OTHER_COLLECTIVES]++;
    return PMPI_Allgather(from, count, type, to, to_count, to_type, comm);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    counts[OTHER_COLLECTIVES]++;
    return PMPI_Ibarrier(comm, request);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Prints the largest counts of any rank, over `share`, and starts again from zero. */
static void print_counts(const char *what, double share)
{
    PMPI_Allreduce(MPI_IN_PLACE, counts, COUNTS, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    say("%5d %-36s %9.1f %10.0f %10.1f %6.1f\n", bench.ranks, what, counts[MESSAGES] / share,
        counts[BYTES] / share, counts[REDUCTIONS] / share, counts[OTHER_COLLECTIVES] / share);
    memset(counts, 0, sizeof counts);
}

/* ---- The matrix ---- */

struct box {
    int64_t side, origin[3], extent[3], stride[3];
};

static struct box own_box(int64_t side)
{
    int boxes[3] = {0, 0, 0};
    MPI_Dims_create(bench.ranks, 3, boxes);
    struct box box = {side};
    for (int axis = 0, rank = bench.rank; axis < 3; rank /= boxes[axis++]) {
        box.origin[axis] = rank % boxes[axis] * side;
        box.extent[axis] = boxes[axis] * side;
        box.stride[axis] = axis ? box.stride[axis - 1] * box.extent[axis - 1] : 1;
    }
    return box;
}

/* Lists the columns of a cell's row, the diagonal first, and returns their number. */
static int list_stencil(const struct box *box, int64_t cell, int64_t *column)
{
    int64_t at[3];
    int count = 1;
    column[0] = 0;
    for (int axis = 0; axis < 3; axis++, cell /= box->side) {
        at[axis] = box->origin[axis] + cell % box->side;
        column[0] += at[axis] * box->stride[axis];
    }
    for (int axis = 0; axis < 3; axis++) {
        if (at[axis] > 0)
            column[count++] = column[0] - box->stride[axis];
        if (at[axis] + 1 < box->extent[axis])
            column[count++] = column[0] + box->stride[axis];
    }
    return count;
}

static kr_matrix *laplacian(int64_t side)
{
    struct box box = own_box(side);
    int64_t n = side * side * side;
    int64_t *index = allocate(n, sizeof *index);
    int64_t *start = allocate(n + 1, sizeof *start);
    int64_t *column = allocate(7 * n, sizeof *column);
    double *value = allocate(7 * n, sizeof *value);
    for (int64_t i = 0; i < n; i++) {
        start[i + 1] = start[i] + list_stencil(&box, i, column + start[i]);
        index[i] = column[start[i]];
        for (int64_t k = start[i]; k < start[i + 1]; k++)
            value[k] = k == start[i] ? 6 : -1;
    }
    kr_layout *rows = NULL;
    kr_matrix *matrix = NULL;
    memset(counts, 0, sizeof counts);
    must(kr_layout_from_indices(bench.context, kr_view(index, n), NULL, &rows));
    must(kr_matrix_from_csr(rows, rows, kr_view(start, n + 1), kr_view(column, 7 * n),
                            kr_view(value, 7 * n), NULL, &matrix));
    print_counts("(layout and matrix, once)", 1);
    must(kr_matrix_set_values(matrix, kr_view(value, 7 * n)));
    print_counts("(new values)", 1);
    kr_layout_destroy(rows);
    free(value);
    free(column);
    free(start);
    free(index);
    return matrix;
}

/* ---- Iterations ---- */

enum { FIRST = 2, LAST = 8 };

/* Counts from the end of iteration FIRST to that of LAST, as the difference of two solves. */
static void count_iterations(kr_matrix *matrix, const char *name)
{
    char *options = strdup(name);
    if (!options)
        give_up("out of memory");
    for (char *comma = strchr(options, ','); comma; comma = strchr(comma, ','))
        *comma = ' ';
    kr_array b = random_vectors(KR_DOUBLE, kr_matrix_describe(matrix).local_rows, 1);
    kr_array x = zero_vectors(KR_DOUBLE, b.rows, 1);
    double start[COUNTS] = {0};
    for (int maxit = FIRST; maxit <= LAST; maxit += LAST - FIRST) {
        kr_solver *solver = NULL;
        must(kr_solver_create(matrix, text("%s rtol=1e-14 maxit=%d", options, maxit), &solver));
        for (int i = 0; i < COUNTS; i++)
            counts[i] = -start[i];
        kr_status status = kr_solve(solver, b, x, NULL);
        if (status != KR_ITERATION_LIMIT)
            give_up("%s: %s before iteration %d; use a larger --side", name, kr_status_name(status),
                    maxit);
        memcpy(start, counts, sizeof counts);
        kr_solver_destroy(solver);
    }
    print_counts(name, LAST - FIRST);
    release(x);
    release(b);
    free(options);
}

int main(int argc, char **argv)
{
    bench_start(argc, argv, "cpu",
                "--side=10 method=cg,prec=jacobi method=pipecg,prec=jacobi "
                "method=bicgstab,prec=ilu method=gmres,prec=ilu method=cg,prec=amg");
    long side = strtol(flag("side"), NULL, 10);
    if (side < 1 || side > 1000)
        give_up("--side must be from 1 to 1000");
    say("%5s %-36s %9s %10s %10s %6s\n", "ranks", "an iteration, on the busiest rank", "messages",
        "bytes", "reductions", "others");
    kr_matrix *matrix = laplacian(side);
    for (char **options = bench.problems; *options; options++)
        count_iterations(matrix, *options);
    kr_matrix_destroy(matrix);
    return bench_finish();
}
