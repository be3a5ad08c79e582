/* Writes a real matrix for main.c, as raw numbers: the int number of rows, int row starts, int
 * columns and double values. Prints "symmetric" or "general". */
#include "bench/bench.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_symmetric(int rows, const int *start, const int *column, const double *value)
{
    /* Going down the rows meets the mirror images of each row's entries in their order. */
    int *seen = allocate(rows, sizeof *seen);
    bool symmetric = true;
    for (int row = 0; row < rows; row++)
        for (int k = start[row]; symmetric && k < start[row + 1]; k++) {
            int mirror = start[column[k]] + seen[column[k]]++;
            symmetric =
                mirror < start[column[k] + 1] && column[mirror] == row && value[mirror] == value[k];
        }
    free(seen);
    return symmetric;
}

static void put(FILE *file, const void *data, int64_t count, size_t size)
{
    if (fwrite(data, size, (size_t)count, file) != (size_t)count || fflush(file) != 0)
        give_up("could not write %s", flag("out"));
}

int main(int argc, char **argv)
{
    bench_start(argc, argv, "cpu", "--out=matrix.raw poisson7:128");
    kr_problem p = load_problem(bench.problems[0], "double");
    int rows = (int)p.row_start.rows - 1;
    if (p.value.rows > INT_MAX || kr_layout_describe(p.columns).global_size != rows)
        give_up("dump runs on one rank, for a square matrix of under 2^31 entries");
    int *start = allocate(rows + 1, sizeof *start);
    for (int row = 0; row <= rows; row++)
        start[row] = (int)((const int64_t *)p.row_start.data)[row];

    FILE *file = fopen(flag("out"), "wb");
    if (!file)
        give_up("could not create %s", flag("out"));
    put(file, &rows, 1, sizeof rows);
    put(file, start, rows + 1, sizeof *start);
    put(file, p.column.data, p.column.rows, sizeof(int));
    put(file, p.value.data, p.value.rows, sizeof(double));
    fclose(file);
    say("%s\n", is_symmetric(rows, start, p.column.data, p.value.data) ? "symmetric" : "general");
    free(start);
    kr_problem_destroy(&p);
    return bench_finish();
}
