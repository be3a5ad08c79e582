/* How near the CPU's product comes to the speed of memory. The peer is the time that the triad
 * takes to move as many bytes: the stored matrix, x and y, each once. */
#include "bench/bench.h"

static void measure(struct series *series, const char *source, double triad)
{
    kr_problem problem = load_problem(source, flag("type"));
    struct product tested = product_create(&problem, text("format=%s", flag("format")));
    double seconds = median_seconds(wall_time, run_product, &tested);
    struct product plain = product_create(&problem, "format=csr");
    run_product(&plain);
    check_agreement(source, tested.y, plain.y, tolerance(tested.y.type));

    double bytes = product_bytes(tested.matrix);
    report(series, short_name(source), seconds, bytes / triad, 0.8,
           text("%s, %.0f MB", storage_name(tested.matrix), 1e-6 * bytes));
    product_destroy(plain);
    product_destroy(tested);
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
