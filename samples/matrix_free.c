/* -Laplace(u) = f in the unit square with no stored matrix: a function applies the stencil, and a
 * halo brings it the values that other ranks own. */
#include "sample.h"

struct laplacian {
    int n;                  /* inner points along each axis */
    struct share own, near; /* the second reaches one grid line further on each side */
    kr_halo *halo;
    double *u; /* at the near points */
};

/* The operator is symmetric, so `op` makes no difference. */
static int apply(void *user, kr_operation op, kr_array x, kr_array z)
{
    (void)op;
    const struct laplacian *a = user;
    if (kr_halo_update(a->halo, x, kr_view(a->u, a->near.count)))
        return 1;
    int n = a->n;
    double *result = z.data;
    for (int i = 0, point = a->own.first; i < a->own.count; i++, point++) {
        const double *u = a->u + (point - a->near.first);
        double along_x = (point % n > 0 ? u[-1] : 0) + (point % n < n - 1 ? u[1] : 0);
        double along_y = (point / n > 0 ? u[-n] : 0) + (point / n < n - 1 ? u[n] : 0);
        result[i] = (4 * u[0] - along_x - along_y) * (n + 1) * (n + 1);
    }
    return 0;
}

static struct laplacian make_laplacian(int n, struct share own, kr_layout *rows)
{
    int first = own.first > n ? own.first - n : 0;
    int end = own.first + own.count < n * n - n ? own.first + own.count + n : n * n;
    struct laplacian a = {n, own, {first, end - first}, NULL, zeros(end - first, sizeof *a.u)};
    int *index = zeros(a.near.count, sizeof *index);
    for (int i = 0; i < a.near.count; i++)
        index[i] = first + i;
    check(kr_halo_create(rows, kr_view(index, a.near.count), NULL, &a.halo));
    free(index);
    return a;
}

/* The solution is x (1 - x) sin(pi y). */
static double exact(int n, int point, double *f)
{
    int line = point / n;
    double x = (point % n + 1.0) / (n + 1);
    double wave = sin(pi * (line + 1.0) / (n + 1));
    *f = (2 + pi * pi * x * (1 - x)) * wave;
    return x * (1 - x) * wave;
}

/* Returns the root mean square of the error. */
static double solve(int n)
{
    struct share own = share_of(n * n);
    double *f = zeros(own.count, sizeof *f);
    double *u = zeros(own.count, sizeof *u);
    double *wanted = zeros(own.count, sizeof *wanted);
    for (int i = 0; i < own.count; i++)
        wanted[i] = exact(n, own.first + i, &f[i]);

    kr_layout *rows = NULL;
    check(kr_layout_contiguous(context, own.count, &rows));
    struct laplacian a = make_laplacian(n, own, rows);
    kr_system system = {.multiply = apply, .rows = rows, .type = KR_DOUBLE, .user = &a};
    kr_solver *solver = NULL;
    check(kr_solver_create_for(&system, "method=cg", &solver));
    check(kr_solve(solver, kr_view(f, own.count), kr_view(u, own.count), NULL));
    kr_solver_destroy(solver);
    kr_halo_destroy(a.halo);
    kr_layout_destroy(rows);

    double error = 0;
    for (int i = 0; i < own.count; i++)
        error += pow(u[i] - wanted[i], 2);
    free(a.u);
    free(wanted);
    free(u);
    free(f);
    return sqrt(sum_over_ranks(error)) / (n + 1);
}

int main(void)
{
    start("backend=cpu"); /* the callback is given arrays in the back end's memory */
    double coarse = solve(31);
    return finish(is_second_order("matrix-free Laplacian", coarse, solve(63)));
}
