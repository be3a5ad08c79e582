/* -div(k grad u) + v . grad u = f in the unit square and the unit cube, with u = 0 on the boundary,
 * by central differences. Each rank fills its own rows as CSR arrays. */
#include "sample.h"

struct grid {
    int dimensions, n; /* n inner points along each axis */
};

static double diffusivity(const double *x)
{
    return exp(x[0] + x[1] + x[2]);
}

static double velocity(struct grid grid, const double *x, int axis)
{
    return 10 * cos(pi * x[(axis + 1) % grid.dimensions]);
}

/* The solution, a product of sines, or its derivative along an axis. */
enum { NO_DERIVATIVE = -1 };
static double exact(struct grid grid, const double *x, int derivative)
{
    double u = 1;
    for (int axis = 0; axis < grid.dimensions; axis++)
        u *= axis == derivative ? pi * cos(pi * x[axis]) : sin(pi * x[axis]);
    return u;
}

static double source(struct grid grid, const double *x)
{
    double f = grid.dimensions * pi * pi * diffusivity(x) * exact(grid, x, NO_DERIVATIVE);
    for (int axis = 0; axis < grid.dimensions; axis++)
        f += (velocity(grid, x, axis) - diffusivity(x)) * exact(grid, x, axis);
    return f;
}

static void locate(struct grid grid, int row, double *x)
{
    for (int axis = 0; axis < grid.dimensions; axis++, row /= grid.n)
        x[axis] = (row % grid.n + 1.0) / (grid.n + 1);
}

/* Writes one row, diagonal first, and returns its length. */
static int stencil(struct grid grid, int row, const double *x, int *column, double *value)
{
    double h = 1.0 / (grid.n + 1);
    int length = 1;
    column[0] = row;
    value[0] = 0;
    for (int axis = 0, stride = 1; axis < grid.dimensions; axis++, stride *= grid.n)
        for (int side = -1; side <= 1; side += 2) {
            double face[3] = {x[0], x[1], x[2]};
            face[axis] += side * h / 2;
            double diffusion = diffusivity(face) / (h * h);
            value[0] += diffusion;
            int neighbour = row / stride % grid.n + side;
            if (neighbour < 0 || neighbour == grid.n)
                continue;
            column[length] = row + side * stride;
            value[length++] = side * velocity(grid, x, axis) / (2 * h) - diffusion;
        }
    return length;
}

/* Returns the root mean square of the error. */
static double solve(struct grid grid)
{
    int points = (int)pow(grid.n, grid.dimensions);
    struct share own = share_of(points);
    int n = own.count;
    int *row_start = zeros(n + 1, sizeof *row_start);
    int *column = zeros(7 * n, sizeof *column);
    double *value = zeros(7 * n, sizeof *value);
    double *f = zeros(n, sizeof *f);
    double *u = zeros(n, sizeof *u);
    double x[3] = {0, 0, 0};
    for (int i = 0; i < n; i++) {
        locate(grid, own.first + i, x);
        row_start[i + 1] = row_start[i] + stencil(grid, own.first + i, x, column + row_start[i],
                                                  value + row_start[i]);
        f[i] = source(grid, x);
    }

    kr_layout *rows = NULL;
    kr_matrix *A = NULL;
    kr_solver *solver = NULL;
    check(kr_layout_contiguous(context, n, &rows));
    check(kr_matrix_from_csr(rows, rows, kr_view(row_start, n + 1), kr_view(column, row_start[n]),
                             kr_view(value, row_start[n]), NULL, &A));
    check(kr_solver_create(A, NULL, &solver));
    check(kr_solve(solver, kr_view(f, n), kr_view(u, n), NULL));
    kr_solver_destroy(solver);
    kr_matrix_destroy(A);
    kr_layout_destroy(rows);

    double error = 0;
    for (int i = 0; i < n; i++) {
        locate(grid, own.first + i, x);
        error += pow(u[i] - exact(grid, x, NO_DERIVATIVE), 2);
    }
    free(row_start);
    free(column);
    free(value);
    free(f);
    free(u);
    return sqrt(sum_over_ranks(error) / pow(grid.n + 1, grid.dimensions));
}

static int converges(const char *name, int dimensions, int cells)
{
    double coarse = solve((struct grid){dimensions, cells - 1});
    double fine = solve((struct grid){dimensions, 2 * cells - 1});
    return is_second_order(name, coarse, fine);
}

int main(void)
{
    start(NULL);
    return finish(converges("square", 2, 32) && converges("cube", 3, 12));
}
