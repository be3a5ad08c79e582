/* The model problems: their definitions, and that ranks and back ends do not change them. */
#include "tests/reference.h"

#include <math.h>
#include <stdlib.h>

/* Sizes that leave ragged tiles and uneven shares. */
static const char *const sources[] = {"poisson5:7",    "poisson7:5",  "poisson27:4", "diffusion7:5",
                                      "anisotropic:3", "helmholtz:4", "mesh:11",     "mesh:1",
                                      "elasticity:3",  "powerlaw:9",  "powerlaw:1",  "convdiff7:5"};

enum { SOURCES = sizeof sources / sizeof *sources, SYMMETRIC_SOURCES = SOURCES - 1 };

/* A whole problem, made by one rank on the CPU. */
struct whole {
    kr_problem problem;
    int rows;
    const int64_t *start;
    const int32_t *column;
};

static struct whole load_whole(const char *source)
{
    set_case(source);
    kr_context *context = NULL;
    struct whole a = {0};
    assert_int_equal(kr_context_create(MPI_COMM_SELF, "backend=cpu", &context), KR_OK);
    assert_int_equal(kr_problem_load(context, source, NULL, &a.problem), KR_OK);
    kr_context_destroy(context);
    a.rows = (int)kr_layout_describe(a.problem.rows).global_size;
    a.start = a.problem.row_start.data;
    a.column = a.problem.column.data;
    return a;
}

static double complex value_at(const struct whole *a, int64_t k)
{
    return array_at(a->problem.value, k, 0);
}

/* NaN if the entry is not stored. */
static double complex entry(const struct whole *a, int row, int column)
{
    for (int64_t k = a->start[row]; k < a->start[row + 1]; k++)
        if (a->column[k] == column)
            return value_at(a, k);
    return NAN;
}

static double row_times(const struct whole *a, int row, const double *x)
{
    const double *value = a->problem.value.data;
    double sum = 0;
    for (int64_t k = a->start[row]; k < a->start[row + 1]; k++)
        sum += value[k] * (x ? x[a->column[k]] : 1);
    return sum;
}

static int64_t length_of(const struct whole *a, int row)
{
    return a->start[row + 1] - a->start[row];
}

/* Checks that need no MPI run once, with one rank. */
static void only_on_one_rank(void **state)
{
    if (use(state)->ranks > 1)
        skip();
}

/* ---- Any number of ranks ---- */

static void compare_rows(const struct fixture *f, kr_problem *part, const struct whole *a)
{
    part->row_start = move_to(f, KR_HOST, part->row_start);
    part->column = move_to(f, KR_HOST, part->column);
    part->value = move_to(f, KR_HOST, part->value);
    part->rhs = move_to(f, KR_HOST, part->rhs);
    const int64_t *start = part->row_start.data;
    const int32_t *column = part->column.data;
    kr_layout_info rows = kr_layout_describe(part->rows);
    assert_int_equal(rows.global_size, a->rows);
    for (int i = 0; i < rows.local_size; i++) {
        int row = (int)(rows.index ? rows.index[i] : rows.first + i);
        assert_int_equal(start[i + 1] - start[i], length_of(a, row));
        assert_true(array_at(part->rhs, i, 0) == 1);
        for (int64_t k = start[i], at = a->start[row]; k < start[i + 1]; k++, at++) {
            assert_int_equal(column[k], a->column[at]);
            assert_at_most(cabs(array_at(part->value, k, 0) - value_at(a, at)),
                           tolerance(part->value.type) * cabs(value_at(a, at)));
        }
    }
}

static void is_the_same_everywhere(void **state)
{
    const struct fixture *f = use(state);
    for (int i = 0; i < SOURCES; i++) {
        struct whole a = load_whole(sources[i]);
        bool is_complex = a.problem.value.type == KR_COMPLEX_DOUBLE;
        for (int t = is_complex ? 2 : 0; t<4; t += f->ranks> 1 ? 3 : 1) {
            kr_problem part;
            assert_ok(f, kr_problem_load(f->context, sources[i],
                                         text("type=%s", kr_type_name(scalar_types[t])), &part));
            assert_int_equal(part.value.type, scalar_types[t]);
            compare_rows(f, &part, &a);
            kr_problem_destroy(&part);
        }
        kr_problem_destroy(&a.problem);
    }
}

static void splits_into_boxes(void **state)
{
    const struct fixture *f = use(state);
    static const char *const boxed[] = {"poisson5:7", "convdiff7:5", "mesh:11", "mesh:1",
                                        "elasticity:3"};
    kr_problem part;
    for (size_t i = 0; i < sizeof boxed / sizeof *boxed; i++) {
        struct whole a = load_whole(boxed[i]);
        assert_ok(f, kr_problem_load(f->context, boxed[i], "partition=boxes", &part));
        compare_rows(f, &part, &a);
        kr_problem_destroy(&part);
        kr_problem_destroy(&a.problem);
    }
    /* Four ranks cut z and y in two, and fewer cut only z. */
    assert_ok(f, kr_problem_load(f->context, "poisson7:12", "partition=boxes", &part));
    kr_layout_info rows = kr_layout_describe(part.rows);
    if (f->ranks <= 4)
        assert_int_equal(rows.index[0],
                         f->ranks == 4 ? f->rank % 2 * 6 * 12 + f->rank / 2 * 6 * 144 : rows.first);
    kr_problem_destroy(&part);
    assert_refused(f, kr_problem_load(f->context, "powerlaw:4", "partition=boxes", &part),
                   KR_ERROR_OPTION, "no geometry");
    assert_refused(f, kr_problem_load(f->context, "a.mtx", "partition=boxes", &part),
                   KR_ERROR_OPTION, "for model problems");
    assert_refused(f, kr_problem_load(f->context, "poisson7:100000", "partition=boxes", &part),
                   KR_ERROR_MEMORY, "smaller N");
}

static void gives_each_rank_its_nodes_coordinates(void **state)
{
    const struct fixture *f = use(state);
    kr_problem p;
    assert_ok(f, kr_problem_load(f->context, "elasticity:5", NULL, &p));
    p.coordinates = move_to(f, KR_HOST, p.coordinates);
    kr_layout_info rows = kr_layout_describe(p.rows);
    assert_int_equal(3 * p.coordinates.rows, rows.local_size);
    assert_int_equal(p.coordinates.columns, 3);
    for (int i = 0; i < p.coordinates.rows; i++)
        for (int axis = 0, rest = (int)rows.first / 3 + i; axis < 3; axis++, rest /= 5)
            assert_true(array_at(p.coordinates, i, axis) == (rest % 5 + 0.5) / 5);
    kr_problem_destroy(&p);
}

static void refuses_bad_names(void **state)
{
    const struct fixture *f = use(state);
    static const char *const cases[][2] = {{"poisson8:4", "one of poisson5, poisson7"},
                                           {"mesh", "N from 1 to"},
                                           {"mesh:0", "N from 1 to"},
                                           {"mesh:4x", "named mesh:N"},
                                           {"elasticity:1", "N from 2 to"},
                                           {"powerlaw:3000", "to 2048"},
                                           {"poisson7:1000000", "use more ranks"}};
    kr_problem p;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(f, kr_problem_load(f->context, cases[i][0], NULL, &p), KR_ERROR_ARGUMENT,
                       cases[i][1]);
    assert_refused(f, kr_problem_load(f->context, "helmholtz:4", "type=double", &p),
                   KR_ERROR_OPTION, "is complex");
    if (f->ranks > 1)
        assert_refused(f, kr_problem_load(f->context, f->rank ? "mesh:4" : "mesh:5", NULL, &p),
                       KR_ERROR_ARGUMENT, "differs between ranks");
}

/* ---- The definitions ---- */

static void has_sorted_rows_and_exact_symmetry(void **state)
{
    only_on_one_rank(state);
    for (int i = 0; i < SOURCES; i++) {
        struct whole a = load_whole(sources[i]);
        bool symmetric = true;
        for (int row = 0; row < a.rows; row++)
            for (int64_t k = a.start[row]; k < a.start[row + 1]; k++) {
                assert_true(k == a.start[row] || a.column[k - 1] < a.column[k]);
                symmetric = symmetric && entry(&a, a.column[k], row) == value_at(&a, k);
            }
        assert_int_equal(symmetric, i < SYMMETRIC_SOURCES);
        kr_problem_destroy(&a.problem);
    }
}

static void grids_have_their_stencils(void **state)
{
    only_on_one_rank(state);
    double vx = sin(7 * 0.5);  /* negative */
    double vy = sin(11 * 0.5); /* negative */
    double vz = sin(13 * 0.5);
    const struct {
        const char *source;
        int length;
        double complex diagonal;
        double next_x, next_y, last;
    } grids[] = {{"poisson5:3", 5, 4, -1, -1, -1},
                 {"poisson7:3", 7, 6, -1, -1, -1},
                 {"poisson27:3", 27, 26, -1, -1, -1},
                 {"anisotropic:3", 7, 2.022, -1, -0.01, -0.001},
                 {"helmholtz:3", 7, 5.6 - 0.04 * I, -1, -1, -1},
                 {"convdiff7:3", 7, 6 - vx - vy + vz, vx - 1, vy - 1, -1}};
    for (size_t i = 0; i < sizeof grids / sizeof *grids; i++) {
        struct whole a = load_whole(grids[i].source);
        int centre = a.rows / 2;
        assert_int_equal(length_of(&a, centre), grids[i].length);
        assert_at_most(cabs(entry(&a, centre, centre) - grids[i].diagonal), 1e-14);
        assert_at_most(cabs(entry(&a, centre, centre + 1) - grids[i].next_x), 1e-15);
        assert_at_most(cabs(entry(&a, centre, centre + 3) - grids[i].next_y), 1e-15);
        assert_at_most(cabs(value_at(&a, a.start[centre + 1] - 1) - grids[i].last), 1e-15);
        kr_problem_destroy(&a.problem);
    }
}

struct solution {
    int iterations;
    double sum;
};

/* Textbook CG with Jacobi on b = 1, to a relative residual of 1e-8. */
static struct solution solve(const char *source)
{
    struct whole a = load_whole(source);
    int n = a.rows;
    double *r = calloc(4 * (size_t)n, sizeof *r);
    double *p = r + n;
    double *q = p + n;
    double *diagonal = q + n;
    for (int i = 0; i < n; i++) {
        r[i] = 1;
        diagonal[i] = creal(entry(&a, i, i));
    }
    struct solution solution = {0, 0};
    double rr = n;
    double old_rho = 1;
    for (; rr > 1e-16 * n; solution.iterations++) {
        double rho = 0;
        double curvature = 0;
        for (int i = 0; i < n; i++)
            rho += r[i] * r[i] / diagonal[i];
        for (int i = 0; i < n; i++)
            p[i] = r[i] / diagonal[i] + rho / old_rho * p[i];
        for (int i = 0; i < n; i++) {
            q[i] = row_times(&a, i, p);
            curvature += p[i] * q[i];
        }
        assert_true(curvature > 0);
        rr = 0;
        for (int i = 0; i < n; i++) {
            solution.sum += rho / curvature * p[i];
            r[i] -= rho / curvature * q[i];
            rr += r[i] * r[i];
        }
        old_rho = rho;
    }
    free(r);
    kr_problem_destroy(&a.problem);
    return solution;
}

static void diffusion_takes_the_known_iterations(void **state)
{
    only_on_one_rank(state);
    assert_in_range(solve("diffusion7:32").iterations, 254, 256);
}

static void mesh_is_irregular_and_solves_poissons_equation(void **state)
{
    only_on_one_rank(state);
    assert_at_most(fabs(solve("mesh:20").sum / solve("poisson7:20").sum - 1), 0.01);
    struct whole a = load_whole("mesh:20");
    int lengths[28] = {0};
    int balanced = 0;
    int next_to_diagonal = 0;
    for (int row = 0; row < a.rows; row++) {
        lengths[length_of(&a, row)]++;
        balanced += fabs(row_times(&a, row, NULL)) < 1e-12;
        next_to_diagonal += !isnan(creal(entry(&a, row, row + 1)));
    }
    assert_int_equal(balanced, 18 * 18 * 18);
    assert_at_most(next_to_diagonal, 0.1 * a.rows);
    for (int length = 7; length <= 27; length++)
        assert_in_range(lengths[length], 1, a.rows / 4);
    kr_problem_destroy(&a.problem);
}

static void elasticity_resists_rigid_motion_only_at_the_clamp(void **state)
{
    only_on_one_rank(state);
    enum { N = 4, ROWS = 3 * N * N * N };
    assert_true(solve("elasticity:4").sum > 0);
    struct whole a = load_whole("elasticity:4");
    const double shift[] = {1, 2, 3};
    const double turn[] = {5, -7, 11};
    double motion[ROWS];
    for (int row = 0; row < ROWS; row++) {
        int p = (row + 1) % 3;
        int q = (row + 2) % 3;
        motion[row] = shift[row % 3] +
                      turn[p] * creal(array_at(a.problem.coordinates, row / 3, q)) -
                      turn[q] * creal(array_at(a.problem.coordinates, row / 3, p));
    }
    for (int row = 0; row < ROWS; row++)
        assert_int_equal(fabs(row_times(&a, row, motion)) > 1e-12, row / 3 % N == 0);
    /* The last corner belongs to one element, of modulus 1 to 2. */
    double lambda = 0.3 / (1.3 * 0.4);
    double mu = 1 / 2.6;
    double modulus = creal(entry(&a, ROWS - 1, ROWS - 1)) / ((lambda + 4 * mu) / 9);
    assert_at_most(fabs(modulus - 1.5), 0.5);
    assert_at_most(cabs(entry(&a, ROWS - 1, ROWS - 2) - modulus * (lambda + mu) / 12), 1e-15);
    kr_problem_destroy(&a.problem);
}

static void graph_is_dominant_with_a_heavy_tail(void **state)
{
    only_on_one_rank(state);
    struct whole a = load_whole("powerlaw:40");
    int above_50 = 0;
    int above_200 = 0;
    for (int row = 0; row < a.rows; row++) {
        assert_true(row_times(&a, row, NULL) == 1);
        for (int64_t k = a.start[row]; k < a.start[row + 1]; k++)
            assert_int_equal(creal(value_at(&a, k)) > 0, a.column[k] == row);
        above_50 += length_of(&a, row) > 5 + 50;
        above_200 += length_of(&a, row) > 5 + 200;
    }
    /* The share of rows longer than k falls as k^-1.5. */
    assert_at_most(fabs((double)above_50 / above_200 - 8), 1);
    kr_problem_destroy(&a.problem);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(is_the_same_everywhere),
        ON_BOTH_BACKENDS(gives_each_rank_its_nodes_coordinates),
        ON_BOTH_BACKENDS(splits_into_boxes),
        ON_CPU(refuses_bad_names),
        ON_CPU(has_sorted_rows_and_exact_symmetry),
        ON_CPU(grids_have_their_stencils),
        ON_CPU(diffusion_takes_the_known_iterations),
        ON_CPU(mesh_is_irregular_and_solves_poissons_equation),
        ON_CPU(elasticity_resists_rigid_motion_only_at_the_clamp),
        ON_CPU(graph_is_dominant_with_a_heavy_tail),
    };
    return RUN_SUITE(tests, argc, argv);
}
