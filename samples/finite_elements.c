/* Linear triangles on the unit square. Each time step solves
 *     du/dt - Laplace(u) + u^3 = f,   u = 0 on the boundary,   by backward Euler and Newton; then
 *     -Laplace(p) = u + g,            dp/dn = 0,               a pure Neumann problem.
 * Elements and nodes are shared out separately, so elements add to other ranks' rows. */
#include "sample.h"

#include <string.h>

enum { STEPS = 3, MOST_NEWTON_STEPS = 10 };
static const double dt = 0.1;

/* The stiffness matrix of a right isosceles triangle, the right angle first. */
static const double stiffness[3][3] = {{1, -0.5, -0.5}, {-0.5, 0.5, 0}, {-0.5, 0, 0.5}};

struct model {
    int n; /* cells along each side */
    struct share nodes;
    int corners;                     /* three for each of this rank's elements */
    int *node;                       /* at each corner */
    double *corner_u, *corner_old_u; /* at each corner */
    double *u, *p, *b, *change;      /* at this rank's nodes */
    kr_halo *halo;                   /* between the nodes and the corners */
    kr_assembly *assembly;
    kr_matrix *jacobian;
    kr_solver *newton, *pressure;
};

/* The solutions are (1 + t) times these, so that the time steps add no error. */
static double shape(const struct model *m, int node, double (*wave)(double))
{
    int line = node / (m->n + 1);
    return wave(pi * (node % (m->n + 1)) / m->n) * wave(pi * line / m->n);
}

static kr_array at_nodes(const struct model *m, const double *values)
{
    return kr_view(values, m->nodes.count);
}

static kr_array at_corners(const struct model *m, const double *values)
{
    return kr_view(values, m->corners);
}

/* ---- The elements, with lumped masses ---- */

static double corner_area(const struct model *m)
{
    return 1.0 / (6 * m->n * m->n);
}

/* The element whose corners start at `first`. */
static kr_array nodes_of(const struct model *m, int first)
{
    return kr_view(m->node + first, 3);
}

/* The Jacobian, and minus the residual in b. Every call but the first only refills the matrix. */
static void linearise(struct model *m, double t)
{
    for (int first = 0; first < m->corners; first += 3) {
        const double *u = m->corner_u + first;
        const double *old_u = m->corner_old_u + first;
        double matrix[3][3];
        double load[3];
        memcpy(matrix, stiffness, sizeof matrix);
        for (int i = 0; i < 3; i++) {
            double s = shape(m, m->node[first + i], sin);
            double f = s + 2 * pi * pi * (1 + t) * s + pow((1 + t) * s, 3);
            load[i] = corner_area(m) * (f - (u[i] - old_u[i]) / dt - pow(u[i], 3));
            for (int j = 0; j < 3; j++)
                load[i] -= stiffness[i][j] * u[j];
            matrix[i][i] += corner_area(m) * (1 / dt + 3 * u[i] * u[i]);
        }
        /* These are local; the finish reports their failures on all ranks. */
        kr_assembly_add_matrix(m->assembly, nodes_of(m, first), nodes_of(m, first),
                               kr_view_rows(matrix[0], 3, 3, 3));
        kr_assembly_add_vector(m->assembly, nodes_of(m, first), kr_view(load, 3));
    }
    check(kr_assembly_finish(m->assembly, &m->jacobian, at_nodes(m, m->b)));
}

static void load_pressure(struct model *m, double t)
{
    for (int c = 0; c < m->corners; c++) {
        double g = (1 + t) * (2 * pi * pi * shape(m, m->node[c], cos) - shape(m, m->node[c], sin));
        double load = corner_area(m) * (m->corner_u[c] + g);
        kr_assembly_add_vector(m->assembly, kr_view(m->node + c, 1), kr_view(&load, 1));
    }
    check(kr_assembly_finish(m->assembly, NULL, at_nodes(m, m->b)));
}

/* ---- Setting up ---- */

static struct model make_mesh(int n)
{
    struct share cells = share_of(n * n);
    struct model m = {n, share_of((n + 1) * (n + 1)), 6 * cells.count};
    m.node = zeros(m.corners, sizeof *m.node);
    const int offset[6] = {0, 1, n + 1, n + 2, n + 1, 1};
    for (int c = 0; c < m.corners; c++) {
        int cell = cells.first + c / 6;
        m.node[c] = cell + cell / n + offset[c % 6];
    }
    m.corner_u = zeros(m.corners, sizeof(double));
    m.corner_old_u = zeros(m.corners, sizeof(double));
    m.u = zeros(m.nodes.count, sizeof(double));
    m.p = zeros(m.nodes.count, sizeof(double));
    m.b = zeros(m.nodes.count, sizeof(double));
    m.change = zeros(m.nodes.count, sizeof(double));
    for (int i = 0; i < m.nodes.count; i++)
        m.u[i] = shape(&m, m.nodes.first + i, sin);
    return m;
}

static void fix_boundary(const struct model *m)
{
    int *fixed = zeros(m->nodes.count, sizeof *fixed);
    int count = 0;
    for (int node = m->nodes.first; node < m->nodes.first + m->nodes.count; node++)
        if (node % (m->n + 1) % m->n == 0 || node / (m->n + 1) % m->n == 0)
            fixed[count++] = node;
    check(kr_matrix_set_dirichlet(m->jacobian, kr_view(fixed, count), NULL));
    free(fixed);
}

static void make_solvers(struct model *m)
{
    kr_layout *rows = NULL;
    check(kr_layout_contiguous(context, m->nodes.count, &rows));
    check(kr_halo_create(rows, kr_view(m->node, m->corners), NULL, &m->halo));
    check(kr_assembly_create(rows, rows, KR_DOUBLE, NULL, &m->assembly));

    kr_matrix *laplacian = NULL;
    for (int first = 0; first < m->corners; first += 3)
        kr_assembly_add_matrix(m->assembly, nodes_of(m, first), nodes_of(m, first),
                               kr_view_rows(stiffness[0], 3, 3, 3));
    check(kr_assembly_finish(m->assembly, &laplacian, (kr_array){0}));
    linearise(m, 0);
    fix_boundary(m);
    check(kr_solver_create(m->jacobian, "rtol=1e-6", &m->newton));
    check(kr_solver_create(laplacian, "nullspace=constant", &m->pressure));
    /* The objects that use these keep them alive. */
    kr_matrix_destroy(laplacian);
    kr_layout_destroy(rows);
}

static void destroy(struct model *m)
{
    kr_solver_destroy(m->newton);
    kr_solver_destroy(m->pressure);
    kr_matrix_destroy(m->jacobian);
    kr_assembly_destroy(m->assembly);
    kr_halo_destroy(m->halo);
    void *arrays[] = {m->node, m->corner_u, m->corner_old_u, m->u, m->p, m->b, m->change};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
}

/* ---- Time steps ---- */

/* Returns the size of the change. The solver notices the matrix's new values by itself. */
static double newton_step(struct model *m, double t)
{
    linearise(m, t);
    check(kr_impose_dirichlet(m->jacobian, (kr_array){0}, at_nodes(m, m->b)));
    check(kr_solve(m->newton, at_nodes(m, m->b), at_nodes(m, m->change), NULL));
    double squares = 0;
    for (int i = 0; i < m->nodes.count; i++) {
        m->u[i] += m->change[i];
        squares += m->change[i] * m->change[i];
    }
    check(kr_halo_update(m->halo, at_nodes(m, m->u), at_corners(m, m->corner_u)));
    return sqrt(sum_over_ranks(squares)) / m->n;
}

static void time_step(struct model *m, double t)
{
    memcpy(m->corner_old_u, m->corner_u, (size_t)m->corners * sizeof(double));
    for (int step = 0; step < MOST_NEWTON_STEPS; step++)
        if (newton_step(m, t) < 1e-6)
            break;
    load_pressure(m, t);
    check(kr_solve(m->pressure, at_nodes(m, m->b), at_nodes(m, m->p), NULL));
}

static double error_of(const struct model *m, const double *values, double (*wave)(double))
{
    double squares = 0;
    for (int i = 0; i < m->nodes.count; i++)
        squares += pow(values[i] - (1 + STEPS * dt) * shape(m, m->nodes.first + i, wave), 2);
    return sqrt(sum_over_ranks(squares)) / (m->n + 1);
}

int main(void)
{
    start(NULL);
    double u_error[2];
    double p_error[2];
    for (int level = 0; level < 2; level++) {
        struct model m = make_mesh(16 << level);
        make_solvers(&m);
        check(kr_halo_update(m.halo, at_nodes(&m, m.u), at_corners(&m, m.corner_u)));
        for (int step = 1; step <= STEPS; step++)
            time_step(&m, step * dt);
        u_error[level] = error_of(&m, m.u, sin);
        p_error[level] = error_of(&m, m.p, cos);
        destroy(&m);
    }
    return finish(is_second_order("u", u_error[0], u_error[1]) &&
                  is_second_order("p", p_error[0], p_error[1]));
}
