/* Both sweeps of ILU(0) in natural order beside cusparseSpSV, on the same factors. */
#include "bench/peer_ilu.h"

struct sweeps {
    kr_array b, between, x;
    kr_matrix *factors;
    kr_triangle *triangle[PARTS];
};

static void sweep(void *argument)
{
    const struct sweeps *s = argument;
    must(kr_triangle_solve(s->triangle[LOWER], kr_real(1), s->b, s->between));
    must(kr_triangle_solve(s->triangle[UPPER], kr_real(1), s->between, s->x));
}

static double time_krait(const kr_problem *factors, struct sweeps s)
{
    s.factors = matrix_of(factors, NULL);
    must(kr_triangle_create(s.factors, "part=lower diagonal=unit", &s.triangle[LOWER]));
    must(kr_triangle_create(s.factors, "part=upper", &s.triangle[UPPER]));
    double seconds = median_seconds(event_time, sweep, &s);
    kr_triangle_destroy(s.triangle[LOWER]);
    kr_triangle_destroy(s.triangle[UPPER]);
    kr_matrix_destroy(s.factors);
    return seconds;
}

static void measure(struct series *series, const char *source)
{
    kr_problem problem = load_problem(source, "double");
    struct peer_csr a = peer_csr_create(&problem);
    struct sweeps s = {random_vectors(KR_DOUBLE, a.rows, 1), zero_vectors(KR_DOUBLE, a.rows, 1),
                       zero_vectors(KR_DOUBLE, a.rows, 1)};
    kr_array peer_x = zero_vectors(KR_DOUBLE, a.rows, 1);
    struct peer_ilu peer = peer_ilu_create(&a, s.b, peer_x);
    kr_problem factors = problem;
    factors.value.data = peer.value;
    double seconds = time_krait(&factors, s);
    double peer_seconds = median_seconds(event_time, run_peer_sweeps, &peer);
    peer_ilu_destroy(&peer);
    check_agreement(source, s.x, peer_x, 1e-9);
    report(series, short_name(source), seconds, peer_seconds, 1.5, "");
    release(peer_x);
    release(s.x);
    release(s.between);
    release(s.b);
    peer_csr_destroy(&a);
    kr_problem_destroy(&problem);
}

int main(int argc, char **argv)
{
    gpu_start(argc, argv, "diffusion7:32 diffusion7:128 diffusion7:256");
    struct series series = {"ILU(0) sweeps"};
    for (char **source = bench.problems; *source; source++)
        measure(&series, *source);
    summarize(&series);
    return gpu_finish();
}
