/* Solves with both triangles of a matrix on the CPU, in each schedule, and their analysis. The peer
 * is a product with the same matrix in CSR, which has the same entries and no dependencies. */
#include "bench/bench.h"

enum { LOWER, UPPER, PARTS };

struct sweeps {
    const char *schedule;
    kr_matrix *matrix;
    kr_triangle *triangle[PARTS];
    kr_array b, x;
};

static void analyse(void *argument)
{
    struct sweeps *s = argument;
    for (int part = 0; part < PARTS; part++) {
        kr_triangle_destroy(s->triangle[part]);
        must(kr_triangle_create(
            s->matrix, text("part=%s schedule=%s", part == LOWER ? "lower" : "upper", s->schedule),
            &s->triangle[part]));
    }
}

static void sweep(void *argument)
{
    const struct sweeps *s = argument;
    must(kr_triangle_solve(s->triangle[LOWER], kr_real(1), s->b, s->x));
    must(kr_triangle_solve(s->triangle[UPPER], kr_real(1), s->x, s->x));
}

static void multiply(void *argument)
{
    const struct sweeps *s = argument;
    must(kr_multiply(s->matrix, KR_PLAIN, kr_real(1), s->b, kr_real(0), s->x, s->x));
}

static void measure_schedule(struct series *series, const char *name, struct sweeps s,
                             double product_seconds)
{
    double analysis_seconds = wall_time(analyse, &s, 1);
    double seconds = median_seconds(wall_time, sweep, &s);
    kr_triangle_info info = kr_triangle_describe(s.triangle[LOWER]);
    report(series, name, seconds, product_seconds, NO_TARGET,
           text("%s, %lld levels, %.1f bytes a row, analysis %.0f ms", info.schedule,
                (long long)info.levels, (double)info.bytes / (double)s.b.rows,
                1e3 * analysis_seconds));
    for (int part = 0; part < PARTS; part++)
        kr_triangle_destroy(s.triangle[part]);
}

static void measure(struct series *series, const char *source)
{
    kr_problem problem = load_problem(source, flag("type"));
    kr_type type = problem.value.type;
    int64_t rows = kr_layout_describe(problem.rows).local_size;
    struct sweeps s = {"auto", matrix_of(&problem, "format=csr"),
                       .b = random_vectors(type, rows, 1), .x = zero_vectors(type, rows, 1)};
    double product_seconds = median_seconds(wall_time, multiply, &s);
    kr_matrix_destroy(s.matrix);
    s.matrix = matrix_of(&problem, NULL);
    kr_problem_destroy(&problem);

    measure_schedule(series, short_name(source), s, product_seconds);
    kr_array chosen = copy_to(KR_HOST, s.x);
    s.schedule = "levels";
    measure_schedule(series + 1, short_name(source), s, product_seconds);
    check_agreement(source, chosen, s.x, tolerance(type));
    release(chosen);
    release(s.x);
    release(s.b);
    kr_matrix_destroy(s.matrix);
}

int main(int argc, char **argv)
{
    bench_start(argc, argv, "cpu",
                "--type=double diffusion7:128 poisson27:96 elasticity:40 mesh:80");
    struct series series[] = {{"schedule=auto"}, {"schedule=levels"}};
    for (char **source = bench.problems; *source; source++)
        measure(series, *source);
    return bench_finish();
}
