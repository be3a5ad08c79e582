/* prec=amg through the public interface. */
#include "tests/reference.h"

#include <math.h>
#include <string.h>

struct system {
    kr_problem problem;
    kr_matrix *matrix;
    kr_array x;
};

static struct system load(kr_context *context, const char *model, const char *options)
{
    struct system s;
    const kr_problem *p = &s.problem;
    assert_int_equal(kr_problem_load(context, model, options, &s.problem), KR_OK);
    assert_int_equal(
        kr_matrix_from_csr(p->rows, p->columns, p->row_start, p->column, p->value, NULL, &s.matrix),
        KR_OK);
    kr_matrix_info info = kr_matrix_describe(s.matrix);
    assert_int_equal(kr_array_create(context, info.memory, info.type, info.local_rows, 1, &s.x),
                     KR_OK);
    return s;
}

static void unload(kr_context *context, struct system *s)
{
    kr_array_destroy(context, &s->x);
    kr_matrix_destroy(s->matrix);
    kr_problem_destroy(&s->problem);
}

static int iterations_of(kr_context *context, const struct system *s, const char *options)
{
    kr_solver *solver = NULL;
    kr_result result = {0};
    if (kr_solver_create(s->matrix, text("prec=amg maxit=200 %s", options), &solver) ||
        kr_solve(solver, s->problem.rhs, s->x, &result))
        fail_msg("%s: %s", options, kr_error(context));
    kr_solver_destroy(solver);
    return result.iterations;
}

static int iterations_on(kr_context *context, const char *model, const char *options)
{
    set_case(text("%s %s", model, options));
    struct system s = load(context, model, NULL);
    int iterations = iterations_of(context, &s, options);
    unload(context, &s);
    return iterations;
}

static void solves_each_kind_of_problem_quickly(void **state)
{
    static const struct {
        const char *model, *options;
        int most_iterations;
    } cases[] = {
        {"poisson7:24", "method=cg", 18},
        {"poisson27:20", "method=cg", 16},
        {"diffusion7:24", "method=cg", 22},
        {"diffusion7:24", "method=cg prec.precision=single", 22},
        {"poisson5:120", "method=cg", 24},
        {"anisotropic:24", "method=cg", 26},
        {"mesh:20", "method=cg", 26},
        {"convdiff7:24", "method=bicgstab", 14},
        {"convdiff7:24", "method=gmres prec.cycle=w", 20},
        {"poisson7:24", "method=cg prec.smoother=ic", 14},
    };
    const struct fixture *f = use(state);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_at_most(iterations_on(f->context, cases[i].model, cases[i].options),
                       cases[i].most_iterations);
}

static void works_in_every_type(void **state)
{
    const struct fixture *f = use(state);
    for (int t = 0; t < 4; t++) {
        set_case(kr_type_name(scalar_types[t]));
        struct system s =
            load(f->context, "poisson7:14", text("type=%s", kr_type_name(scalar_types[t])));
        assert_at_most(iterations_of(f->context, &s, "method=cg"), 16);
        unload(f->context, &s);
    }
}

static void iterations_hardly_grow_with_size(void **state)
{
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    const char *large = f->memory == KR_DEVICE ? "diffusion7:256" : "diffusion7:96";
    int small = iterations_on(f->context, "diffusion7:32", "");
    assert_at_most(iterations_on(f->context, large, ""), 1.5 * small);
}

/* The comparison is with one rank on the CPU, so the GPU's run also compares the back ends. */
static void iterations_hardly_depend_on_ranks_or_back_end(void **state)
{
    const struct fixture *f = use(state);
    kr_context *alone = NULL;
    assert_int_equal(kr_context_create(MPI_COMM_SELF, "backend=cpu threads=1", &alone), KR_OK);
    for (int model = 0; model < 2; model++) {
        const char *name = model ? "convdiff7:32" : "diffusion7:32";
        int reference = iterations_on(alone, name, "");
        int iterations = iterations_on(f->context, name, "");
        assert_at_most(fabs((double)iterations - reference),
                       fmax(1, (f->ranks == 1 ? 0.1 : 0.2) * reference));
    }
    kr_context_destroy(alone);
}

static void rigid_body_modes_speed_up_elasticity(void **state)
{
    const struct fixture *f = use(state);
    struct system s = load(f->context, "elasticity:12", NULL);
    int with_translations = iterations_of(f->context, &s, "method=cg");
    assert_ok(f, kr_matrix_set_coordinates(s.matrix, s.problem.coordinates));
    int with_rotations = iterations_of(f->context, &s, "method=cg");
    assert_at_most(with_rotations, 32);
    assert_at_most(with_rotations, 0.8 * with_translations);

    kr_matrix *original = s.matrix;
    assert_ok(f, kr_matrix_convert(original, "format=csr", &s.matrix));
    kr_matrix_destroy(original);
    assert_at_most(iterations_of(f->context, &s, "method=cg"), with_rotations + 1);
    unload(f->context, &s);
}

/* ---- Matrices made here ---- */

enum { SIDE = 24, ROWS = SIDE * SIDE };

/* The Laplacian of a square of nodes, with no boundary condition. */
static struct reference neumann_matrix(double sign)
{
    struct reference a = reference_create(ROWS, ROWS);
    for (int i = 0; i < ROWS; i++)
        for (int j = i + 1; j <= i + SIDE && j < ROWS; j += SIDE - 1) {
            if (j == i + 1 && j % SIDE == 0)
                continue;
            reference_set(a, i, j, -sign);
            reference_set(a, j, i, -sign);
            reference_set(a, i, i, reference_at(a, i, i) + sign);
            reference_set(a, j, j, reference_at(a, j, j) + sign);
        }
    return a;
}

/* Solves for a random x, and checks each row's residual against the row's own size. */
static int solve_dense(const struct fixture *f, struct reference a, kr_solver *solver)
{
    struct reference wanted = reference_random(a.rows, 1, 1, KR_DOUBLE, 5);
    struct reference b = reference_multiply(1, a, wanted, 0, a);
    kr_array bs = to_vectors(f, b, KR_DOUBLE);
    kr_array xs = to_vectors(f, b, KR_DOUBLE);
    kr_result result;
    assert_ok(f, kr_solve(solver, bs, xs, &result));
    struct reference x = from_vectors(f, xs);
    struct reference r = reference_multiply(-1, a, x, 1, b);
    for (int i = 0; i < a.rows; i++)
        assert_at_most(cabs(reference_at(r, i, 0) / reference_at(a, i, i)), 1e-6);
    reference_destroy(&r);
    reference_destroy(&x);
    reference_destroy(&b);
    reference_destroy(&wanted);
    kr_array_destroy(f->context, &xs);
    kr_array_destroy(f->context, &bs);
    return result.iterations;
}

static int iterations_for(const struct fixture *f, struct reference a, const struct reference *mode,
                          const char *options)
{
    set_case(options);
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, NULL);
    if (mode) {
        kr_array vectors = to_vectors(f, *mode, KR_DOUBLE);
        assert_ok(f, kr_matrix_set_near_null_space(matrix, 1, vectors));
        kr_array_destroy(f->context, &vectors);
    }
    kr_solver *solver = NULL;
    assert_ok(
        f, kr_solver_create(matrix, text("prec=amg prec.coarsest_rows=20 %s", options), &solver));
    int iterations = solve_dense(f, a, solver);
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    return iterations;
}

static void solves_singular_and_negative_problems(void **state)
{
    const struct fixture *f = use(state);
    for (int sign = -1; sign <= 1; sign += 2) {
        struct reference a = neumann_matrix(sign);
        assert_at_most(iterations_for(f, a, NULL, "method=cg nullspace=constant"), 22);
        assert_at_most(
            iterations_for(f, a, NULL, "method=cg nullspace=constant prec.precision=single"), 22);
        assert_at_most(iterations_for(f, a, NULL, "method=cg"), 22);
        reference_destroy(&a);
    }
}

static void solves_with_penalty_and_identity_rows(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = neumann_matrix(1);
    for (int i = 0; i < SIDE; i++)
        reference_set(a, i, i, 1e30);
    assert_at_most(iterations_for(f, a, NULL, "method=cg"), 26);
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < ROWS; j++)
            if (reference_has(a, i, j))
                reference_set(a, i, j, i == j);
    assert_at_most(iterations_for(f, a, NULL, "method=bicgstab"), 16);
    reference_destroy(&a);
}

/* Upwind convection, a hundred times the diffusion, across the grid and round in a circle. */
static void copes_with_strong_convection(void **state)
{
    const struct fixture *f = use(state);
    for (int circling = 0; circling < 2; circling++) {
        struct reference a = reference_create(ROWS, ROWS);
        for (int i = 0; i < ROWS; i++) {
            int cell[] = {i % SIDE, i / SIDE};
            double wind[] = {circling ? 200.0 * cell[1] / SIDE - 100 : 80,
                             circling ? 100 - 200.0 * cell[0] / SIDE : 60};
            for (int face = 0; face < 4; face++) {
                int axis = face / 2;
                int step = face % 2 ? 1 : -1;
                double weight = 1 + fmax(0, -step * wind[axis]);
                reference_set(a, i, i, reference_at(a, i, i) + weight);
                if (cell[axis] + step >= 0 && cell[axis] + step < SIDE)
                    reference_set(a, i, i + step * (axis ? SIDE : 1), -weight);
            }
        }
        assert_at_most(iterations_for(f, a, NULL, "method=bicgstab"), 20);
        reference_destroy(&a);
    }
}

/* D A D has the near-null vector 1 / D, here with random signs. */
static void follows_a_given_near_null_vector(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = neumann_matrix(1);
    struct reference mode = reference_random(ROWS, 1, 1, KR_DOUBLE, 3);
    reference_set(a, 0, 0, 4);
    for (int i = 0; i < ROWS; i++)
        reference_set(mode, i, 0,
                      reference_at(mode, i, 0) + copysign(1, creal(reference_at(mode, i, 0))));
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < ROWS; j++)
            if (reference_has(a, i, j))
                reference_set(a, i, j,
                              reference_at(a, i, j) /
                                  (reference_at(mode, i, 0) * reference_at(mode, j, 0)));
    int informed = iterations_for(f, a, &mode, "method=cg");
    assert_at_most(informed, 24);
    assert_at_most(2 * informed, iterations_for(f, a, NULL, "method=cg"));
    reference_destroy(&mode);
    reference_destroy(&a);
}

static void solves_what_cannot_be_coarsened(void **state)
{
    const struct fixture *f = use(state);
    struct reference tiny = reference_from(3, 3, (double[]){4, -1, 0, -1, 4, -1, 0, -1, 4});
    struct reference diagonal = reference_create(ROWS, ROWS);
    for (int i = 0; i < ROWS; i++)
        reference_set(diagonal, i, i, i + 1);
    assert_at_most(iterations_for(f, tiny, NULL, "method=cg"), 3);
    assert_int_equal(iterations_for(f, diagonal, NULL, "method=cg"), 1);
    reference_destroy(&diagonal);
    reference_destroy(&tiny);
}

/* Adds `shift` to the diagonal of every `period`th row. */
static struct reference shifted_matrix(double factor, double shift, int period)
{
    struct reference a = neumann_matrix(factor);
    for (int i = 0; i < ROWS; i += period)
        reference_set(a, i, i, reference_at(a, i, i) + shift);
    return a;
}

/* The first values suit the same aggregates as the second; or none; or leave some rows out. */
static void a_refresh_takes_the_new_values(void **state)
{
    static const struct {
        double shift;
        int period;
        const char *precision;
    } cases[] = {{0.5, 1, "double"}, {0.5, 1, "single"}, {400, 1, "double"}, {1e4, 7, "double"}};
    const struct fixture *f = use(state);
    struct reference second = shifted_matrix(1000, 1, ROWS);
    kr_problem changed = to_problem(f, second, KR_DOUBLE);
    int afresh = iterations_for(f, second, NULL, "method=cg");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        set_case(text("case %zu", i));
        struct reference first = shifted_matrix(1, cases[i].shift, cases[i].period);
        kr_matrix *matrix = to_matrix(f, first, KR_DOUBLE, NULL);
        kr_solver *solver = NULL;
        const char *options =
            text("method=cg prec=amg prec.coarsest_rows=20 prec.precision=%s", cases[i].precision);
        assert_ok(f, kr_solver_create(matrix, options, &solver));
        solve_dense(f, first, solver);
        assert_ok(f, kr_matrix_set_values(matrix, changed.value));
        assert_at_most(solve_dense(f, second, solver), afresh + 3);
        kr_solver_destroy(solver);
        kr_matrix_destroy(matrix);
        reference_destroy(&first);
    }
    kr_problem_destroy(&changed);
    reference_destroy(&second);
}

static void describes_its_hierarchy(void **state)
{
    const struct fixture *f = use(state);
    struct system s = load(f->context, "poisson7:16", NULL);
    kr_solver *solver = NULL;
    assert_ok(f, kr_solver_create(s.matrix, "prec=amg", &solver));
    const char *description = kr_solver_describe(solver);
    assert_non_null(strstr(description, " 4096 "));
    assert_non_null(strstr(description, "dense inverse"));
    assert_non_null(strstr(description, "operator complexity 1."));
    kr_solver_destroy(solver);
    unload(f->context, &s);
}

static void refuses_bad_input(void **state)
{
    const struct fixture *f = use(state);
    struct reference a = neumann_matrix(1);
    struct reference mode = reference_random(ROWS, 1, 1, KR_DOUBLE, 3);
    reference_set(a, ROWS - 2, ROWS - 2, 0);
    reference_set(mode, 4, 0, NAN);
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, NULL);
    kr_array vectors = to_vectors(f, mode, KR_DOUBLE);
    kr_solver *solver = NULL;
    assert_refused(f, kr_solver_create(matrix, "prec=amg", &solver), KR_ERROR_PIVOT,
                   text("row %d", ROWS - 1));
    assert_refused(f, kr_solver_create(matrix, "prec=amg prec.node_size=23", &solver),
                   KR_ERROR_OPTION, "not whole nodes");
    assert_refused(f, kr_matrix_set_near_null_space(matrix, 1, vectors), KR_ERROR_ARGUMENT,
                   "row 5");
    assert_refused(f, kr_solver_create(matrix, "prec=amg prec.smoother=none", &solver),
                   KR_ERROR_OPTION, "without a smoother");
    assert_refused(f, kr_matrix_set_near_null_space(matrix, 0, vectors), KR_ERROR_ARGUMENT,
                   "1..32");
    assert_refused(f, kr_matrix_set_coordinates(matrix, vectors), KR_ERROR_ARGUMENT, "2 or 3");
    assert_int_equal(kr_matrix_set_coordinates(NULL, vectors), KR_ERROR_ARGUMENT);
    kr_array_destroy(f->context, &vectors);
    kr_matrix_destroy(matrix);
    reference_destroy(&mode);
    reference_destroy(&a);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(solves_each_kind_of_problem_quickly),
        ON_BOTH_BACKENDS(works_in_every_type),
        ON_BOTH_BACKENDS(iterations_hardly_grow_with_size),
        ON_BOTH_BACKENDS(iterations_hardly_depend_on_ranks_or_back_end),
        ON_BOTH_BACKENDS(rigid_body_modes_speed_up_elasticity),
        ON_BOTH_BACKENDS(solves_singular_and_negative_problems),
        ON_BOTH_BACKENDS(solves_with_penalty_and_identity_rows),
        ON_BOTH_BACKENDS(copes_with_strong_convection),
        ON_BOTH_BACKENDS(follows_a_given_near_null_vector),
        ON_BOTH_BACKENDS(solves_what_cannot_be_coarsened),
        ON_BOTH_BACKENDS(a_refresh_takes_the_new_values),
        ON_BOTH_BACKENDS(describes_its_hierarchy),
        ON_BOTH_BACKENDS(refuses_bad_input),
    };
    return RUN_SUITE(tests, argc, argv);
}
