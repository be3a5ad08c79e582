/* Sums and products of CSR matrices beside cuSPARSE: from scratch, and with new values.
 * The product is A A. The sum is of A and of A with its columns moved along by one. */
#include "bench/peer_algebra.h"

#include <math.h>

enum operation { SUM, PRODUCT, OPERATIONS };
enum { FIRST, AGAIN, PHASES };

struct algebra {
    enum operation operation;
    kr_matrix *a, *b, *result;
};

static kr_matrix *compute(const struct algebra *x)
{
    kr_matrix *result = NULL;
    must(x->operation == SUM
             ? kr_matrix_sum(kr_real(1), x->a, kr_real(1), x->b, "format=csr", &result)
             : kr_matrix_product(x->a, x->b, "format=csr", &result));
    return result;
}

static void from_scratch(void *argument)
{
    kr_matrix_destroy(compute(argument));
}

static void with_new_values(void *argument)
{
    const struct algebra *x = argument;
    must(x->operation == SUM ? kr_matrix_update_sum(kr_real(1), x->a, kr_real(1), x->b, x->result)
                             : kr_matrix_update_product(x->a, x->b, x->result));
}

/* Moves each entry one column to the right, but in rows that reach the last column. */
static void shift_columns(const struct peer_csr *a)
{
    kr_array start = copy_to(KR_HOST, kr_view(a->row_start, a->rows + 1));
    kr_array column = copy_to(KR_HOST, kr_view(a->column, a->entries));
    const int *first = start.data;
    int *index = column.data;
    for (int row = 0; row < a->rows; row++)
        if (first[row] < first[row + 1] && index[first[row + 1] - 1] < a->columns - 1)
            for (int k = first[row]; k < first[row + 1]; k++)
                index[k]++;
    must(kr_array_copy(bench.context, column, kr_view(a->column, a->entries)));
    release(column);
    release(start);
}

static void compare(struct series *series, const char *source, struct algebra x,
                    const struct peer_csr *a, const struct peer_csr *b)
{
    double first = median_seconds(wall_time, from_scratch, &x);
    x.result = compute(&x);
    double again = median_seconds(event_time, with_new_values, &x);
    int64_t entries = kr_matrix_describe(x.result).nonzeros;
    kr_array got = zero_vectors(KR_DOUBLE, entries, 1);
    kr_array wanted = zero_vectors(KR_DOUBLE, entries, 1);
    must(kr_matrix_get_csr(x.result, (kr_array){0}, (kr_array){0}, got, NULL));
    kr_matrix_destroy(x.result);
    struct peer_times peer = (x.operation == SUM ? time_peer_sum : time_peer_product)(a, b, wanted);
    if (isfinite(peer.first)) {
        check_agreement(source, got, wanted, tolerance(KR_DOUBLE));
        report(&series[FIRST], short_name(source), first, peer.first, 1, peer.first_by);
        report(&series[AGAIN], short_name(source), again, peer.again, 1, peer.again_by);
    } else {
        say("%s: cuSPARSE refuses it; Krait takes %.3g ms, and %.3g ms with new values\n", source,
            1e3 * first, 1e3 * again);
    }
    release(wanted);
    release(got);
}

static void measure(struct series series[OPERATIONS][PHASES], const char *source)
{
    kr_problem problems[] = {load_problem(source, "double"), load_problem(source, "double")};
    struct peer_csr a = peer_csr_create(&problems[0]);
    struct peer_csr shifted = peer_csr_create(&problems[1]);
    shift_columns(&shifted);
    kr_matrix *matrices[] = {matrix_of(&problems[0], "format=csr"),
                             matrix_of(&problems[1], "format=csr")};
    compare(series[SUM], source, (struct algebra){SUM, matrices[0], matrices[1]}, &a, &shifted);
    compare(series[PRODUCT], source, (struct algebra){PRODUCT, matrices[0], matrices[0]}, &a, &a);
    peer_csr_destroy(&shifted);
    peer_csr_destroy(&a);
    for (int i = 0; i < 2; i++) {
        kr_matrix_destroy(matrices[i]);
        kr_problem_destroy(&problems[i]);
    }
}

int main(int argc, char **argv)
{
    gpu_start(argc, argv,
              "diffusion7:32 diffusion7:128 poisson27:24 poisson27:64 mesh:24 mesh:80 "
              "elasticity:20 powerlaw:24 powerlaw:40");
    struct series series[OPERATIONS][PHASES] = {{{"sum", 1.5}, {"sum again", 1.5}},
                                                {{"product", 1.5}, {"product again", 1.5}}};
    for (char **source = bench.problems; *source; source++)
        measure(series, *source);
    for (int i = 0; i < OPERATIONS * PHASES; i++)
        summarize(&series[i / PHASES][i % PHASES]);
    return gpu_finish();
}
