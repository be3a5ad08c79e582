/* Both sweeps of ILU(0) in natural order beside cusparseSpSV, on the same factors. */
#include "bench/gpu.h"

enum { LOWER, UPPER, PARTS };

struct sweeps {
    kr_array b, between, x;
    kr_matrix *factors;
    kr_triangle *triangle[PARTS];
};

struct peer_sweeps {
    cusparseDnVecDescr_t vector[PARTS + 1]; /* each sweep goes from one to the next */
    cusparseSpMatDescr_t factor[PARTS];
    cusparseSpSVDescr_t analysis[PARTS];
    void *buffer[PARTS];
};

/* Overwrites the values with L and U. */
static void factor(const struct peer_csr *a)
{
    cusparseMatDescr_t general = NULL;
    csrilu02Info_t info = NULL;
    int bytes = 0;
    must_gpu(cusparseCreateMatDescr(&general));
    must_gpu(cusparseCreateCsrilu02Info(&info));
    must_gpu(cusparseDcsrilu02_bufferSize(gpu.sparse, a->rows, a->entries, general, a->value,
                                          a->row_start, a->column, info, &bytes));
    void *buffer = gpu_allocate((size_t)bytes);
    must_gpu(cusparseDcsrilu02_analysis(gpu.sparse, a->rows, a->entries, general, a->value,
                                        a->row_start, a->column, info,
                                        CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer));
    must_gpu(cusparseDcsrilu02(gpu.sparse, a->rows, a->entries, general, a->value, a->row_start,
                               a->column, info, CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer));
    must_gpu(cudaFree(buffer));
    must_gpu(cusparseDestroyCsrilu02Info(info));
    must_gpu(cusparseDestroyMatDescr(general));
}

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

/* The arguments that all of SpSV's calls begin with. */
#define SPSV_ARGUMENTS(s, part)                                                                    \
    gpu.sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, one_of(KR_DOUBLE), (s)->factor[part],            \
        (s)->vector[part], (s)->vector[(part) + 1], CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT,         \
        (s)->analysis[part]

static void peer_analyse(struct peer_sweeps *s, const struct peer_csr *a, int part)
{
    cusparseFillMode_t fill = part == LOWER ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
    cusparseDiagType_t diagonal =
        part == LOWER ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    s->factor[part] = peer_matrix(a, a->value);
    must_gpu(
        cusparseSpMatSetAttribute(s->factor[part], CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
    must_gpu(cusparseSpMatSetAttribute(s->factor[part], CUSPARSE_SPMAT_DIAG_TYPE, &diagonal,
                                       sizeof diagonal));
    size_t bytes = 0;
    must_gpu(cusparseSpSV_createDescr(&s->analysis[part]));
    must_gpu(cusparseSpSV_bufferSize(SPSV_ARGUMENTS(s, part), &bytes));
    s->buffer[part] = gpu_allocate(bytes);
    must_gpu(cusparseSpSV_analysis(SPSV_ARGUMENTS(s, part), s->buffer[part]));
}

static void peer_sweep(void *argument)
{
    const struct peer_sweeps *s = argument;
    for (int part = 0; part < PARTS; part++)
        must_gpu(cusparseSpSV_solve(SPSV_ARGUMENTS(s, part)));
}

static double time_peer(const struct peer_csr *factors, kr_array b, kr_array between, kr_array x)
{
    struct peer_sweeps s = {{peer_vector(b), peer_vector(between), peer_vector(x)}};
    for (int part = 0; part < PARTS; part++)
        peer_analyse(&s, factors, part);
    double seconds = median_seconds(event_time, peer_sweep, &s);
    for (int part = 0; part < PARTS; part++) {
        must_gpu(cusparseSpSV_destroyDescr(s.analysis[part]));
        must_gpu(cusparseDestroySpMat(s.factor[part]));
        must_gpu(cudaFree(s.buffer[part]));
    }
    for (int i = 0; i <= PARTS; i++)
        must_gpu(cusparseDestroyDnVec(s.vector[i]));
    return seconds;
}

static void measure(struct series *series, const char *source)
{
    kr_problem problem = load_problem(source, "double");
    struct peer_csr a = peer_csr_create(&problem);
    factor(&a);
    struct sweeps s = {random_vectors(KR_DOUBLE, a.rows, 1), zero_vectors(KR_DOUBLE, a.rows, 1),
                       zero_vectors(KR_DOUBLE, a.rows, 1)};
    kr_array peer_x = zero_vectors(KR_DOUBLE, a.rows, 1);
    double seconds = time_krait(&problem, s);
    double peer_seconds = time_peer(&a, s.b, s.between, peer_x);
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
