/* How near the CPU's product comes to the speed of memory. The peer is the time that the triad
 * takes to move as many bytes: the stored matrix, x and y, each once. */
#include "bench/bench.h"

struct product {
    kr_matrix *matrix;
    kr_array x, y;
};

static void multiply(void *argument)
{
    const struct product *p = argument;
    must(kr_multiply(p->matrix, KR_PLAIN, kr_real(1), p->x, kr_real(0), p->y, p->y));
}

static struct product prepare(const kr_problem *problem, const char *format)
{
    kr_matrix *matrix = matrix_of(problem, text("format=%s", format));
    kr_matrix_info info = kr_matrix_describe(matrix);
    return (struct product){matrix, random_vectors(info.type, info.local_columns, 1),
                            zero_vectors(info.type, info.local_rows, 1)};
}

static void discard(struct product p)
{
    kr_matrix_destroy(p.matrix);
    release(p.x);
    release(p.y);
}

static void measure(struct series *series, const char *source, double triad)
{
    kr_problem problem = load_problem(source, flag("type"));
    struct product tested = prepare(&problem, flag("format"));
    double seconds = median_seconds(wall_time, multiply, &tested);
    struct product plain = prepare(&problem, "csr");
    multiply(&plain);
    check_agreement(source, tested.y, plain.y, tolerance(tested.y.type));

    kr_matrix_info info = kr_matrix_describe(tested.matrix);
    double bytes = (double)info.bytes +
                   (double)(info.local_rows + info.local_columns) * (double)kr_type_size(info.type);
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    report(series, short_name(source), seconds, bytes / triad, 0.8,
           text("%s%s, %.0f MB", info.half_stored ? "half " : "", info.format, 1e-6 * bytes));
    discard(plain);
    discard(tested);
    kr_problem_destroy(&problem);
}

int main(int argc, char **argv)
{
    bench_start(
        argc, argv, "cpu",
        "--type=auto --format=auto poisson7:192 diffusion7:192 convdiff7:192 poisson27:128");
    double triad = triad_bandwidth();
    say("The triad moves %.1f GB/s\n", 1e-9 * triad);
    struct series series = {"SpMV / triad"};
    for (char **source = bench.problems; *source; source++)
        measure(&series, *source, triad);
    summarize(&series);
    return bench_finish();
}
