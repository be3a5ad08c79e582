#include "bench/peer_ilu.h"

/* The arguments that all of csrilu02's calls begin with, and all of SpSV's. */
#define ILU_ARGUMENTS(s)                                                                           \
    gpu.sparse, (s)->a->rows, (s)->a->entries, (s)->general, (s)->value, (s)->a->row_start,        \
        (s)->a->column, (s)->info
#define SPSV_ARGUMENTS(s, part)                                                                    \
    gpu.sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, one_of(KR_DOUBLE), (s)->factor[part],            \
        (s)->vector[part], (s)->vector[(part) + 1], CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT,         \
        (s)->analysis[part]

static size_t value_bytes(const struct peer_csr *a)
{
    return (size_t)a->entries * sizeof(double);
}

void run_peer_factorization(void *argument)
{
    const struct peer_ilu *s = argument;
    must_gpu(cudaMemcpyAsync(s->value, s->a->value, value_bytes(s->a), cudaMemcpyDefault, NULL));
    must_gpu(
        cusparseDcsrilu02(ILU_ARGUMENTS(s), CUSPARSE_SOLVE_POLICY_USE_LEVEL, s->factor_buffer));
}

static void analyse_factorization(struct peer_ilu *s)
{
    int bytes = 0;
    must_gpu(cusparseCreateMatDescr(&s->general));
    must_gpu(cusparseCreateCsrilu02Info(&s->info));
    must_gpu(cusparseDcsrilu02_bufferSize(ILU_ARGUMENTS(s), &bytes));
    s->factor_buffer = gpu_allocate((size_t)bytes);
    must_gpu(cusparseDcsrilu02_analysis(ILU_ARGUMENTS(s), CUSPARSE_SOLVE_POLICY_USE_LEVEL,
                                        s->factor_buffer));
}

static void analyse_sweep(struct peer_ilu *s, int part)
{
    cusparseFillMode_t fill = part == LOWER ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
    cusparseDiagType_t diagonal =
        part == LOWER ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    s->factor[part] = peer_matrix(s->a, s->value);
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

struct peer_ilu peer_ilu_create(const struct peer_csr *a, kr_array b, kr_array x)
{
    struct peer_ilu s = {a, gpu_allocate(value_bytes(a)), zero_vectors(KR_DOUBLE, a->rows, 1)};
    s.vector[0] = peer_vector(b);
    s.vector[1] = peer_vector(s.between);
    s.vector[2] = peer_vector(x);
    analyse_factorization(&s);
    run_peer_factorization(&s);
    for (int part = 0; part < PARTS; part++)
        analyse_sweep(&s, part);
    return s;
}

void peer_ilu_destroy(struct peer_ilu *s)
{
    for (int part = 0; part < PARTS; part++) {
        must_gpu(cusparseSpSV_destroyDescr(s->analysis[part]));
        must_gpu(cusparseDestroySpMat(s->factor[part]));
        must_gpu(cudaFree(s->buffer[part]));
    }
    for (int i = 0; i <= PARTS; i++)
        must_gpu(cusparseDestroyDnVec(s->vector[i]));
    must_gpu(cusparseDestroyCsrilu02Info(s->info));
    must_gpu(cusparseDestroyMatDescr(s->general));
    must_gpu(cudaFree(s->factor_buffer));
    must_gpu(cudaFree(s->value));
    release(s->between);
}

void peer_ilu_redirect(struct peer_ilu *s, kr_array b, kr_array x)
{
    must_gpu(cusparseDnVecSetValues(s->vector[0], b.data));
    must_gpu(cusparseDnVecSetValues(s->vector[PARTS], x.data));
}

void run_peer_sweeps(void *argument)
{
    const struct peer_ilu *s = argument;
    for (int part = 0; part < PARTS; part++)
        must_gpu(cusparseSpSV_solve(SPSV_ARGUMENTS(s, part)));
}
