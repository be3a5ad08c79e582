/* Krait's side of the comparison. */
#include "bench/petsc/side.h"

#include <krait.h>
#include <stdio.h>
#include <stdlib.h>

static kr_context *context;
static kr_layout *layout;
static kr_matrix *matrix;
static kr_solver *solver;
static const char *solver_options;
static int n;

/* A solve that does not converge is judged by its residual. */
static void must(kr_status status)
{
    if (status >= KR_OK)
        return;
    fprintf(stderr, "%s\n", kr_error(context));
    exit(EXIT_FAILURE);
}

void side_start(const struct rows *rows, const char *options)
{
    solver_options = options;
    n = rows->count;
    must(kr_context_create(MPI_COMM_WORLD, "backend=cpu", &context));
    must(kr_layout_contiguous(context, n, &layout));
}

void side_finish(void)
{
    kr_layout_destroy(layout);
    kr_context_destroy(context);
}

void side_from_csr(const struct rows *rows)
{
    int entries = rows->start[n];
    must(kr_matrix_from_csr(layout, layout, kr_view(rows->start, n + 1),
                            kr_view(rows->column, entries), kr_view(rows->value, entries), NULL,
                            &matrix));
}

void side_from_triplets(struct triplets *t)
{
    must(kr_matrix_from_triplets(layout, layout, kr_view(t->row, t->count),
                                 kr_view(t->column, t->count), kr_view(t->value, t->count), NULL,
                                 &matrix));
}

void side_refill(const struct triplets *t)
{
    must(kr_matrix_set_values(matrix, kr_view(t->value, t->count)));
}

void side_set_up(void)
{
    must(kr_solver_create(matrix, solver_options, &solver));
}

void side_refresh(void)
{
    must(kr_solver_refresh(solver));
}

void side_discard(void)
{
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    solver = NULL;
    matrix = NULL;
}

void side_multiply(const double *x, double *y)
{
    must(kr_multiply(matrix, KR_PLAIN, kr_real(1), kr_view(x, n), kr_real(0), kr_view(y, n),
                     kr_view(y, n)));
}

int side_solve(const double *b, double *x)
{
    kr_result result;
    must(kr_solve(solver, kr_view(b, n), kr_view(x, n), &result));
    return result.iterations;
}
