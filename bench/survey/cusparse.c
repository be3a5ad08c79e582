/* The survey's yardsticks on a GPU: its bandwidths, its latency, and cuSPARSE's times in CSR. */
#include "bench/peer_algebra.h"
#include "bench/survey/case.h"

#include <string.h>

enum { BUS_BYTES = 1 << 27, MOST_ALGEBRA_ENTRIES = 2000000 };

struct transfer {
    void *to, *from;
    size_t bytes;
};

static void copy_and_wait(void *argument)
{
    const struct transfer *t = argument;
    must_gpu(cudaMemcpy(t->to, t->from, t->bytes, cudaMemcpyDefault));
}

static void measure_machine(void)
{
    void *pinned = NULL;
    void *on_gpu = gpu_allocate(BUS_BYTES);
    must_gpu(cudaMallocHost(&pinned, BUS_BYTES));
    record("machine", "cuda_bandwidth", gpu.copy_bandwidth);
    record("machine", "bus_bandwidth",
           BUS_BYTES / brief_seconds(copy_and_wait, &(struct transfer){on_gpu, pinned, BUS_BYTES}));
    record("machine", "cuda_latency",
           brief_seconds(copy_and_wait, &(struct transfer){pinned, on_gpu, 1}));
    must_gpu(cudaFreeHost(pinned));
    must_gpu(cudaFree(on_gpu));
}

static double time_product(const struct peer_csr *a, kr_array x, kr_array y)
{
    struct peer_product product = peer_product_create(a->matrix, CUSPARSE_SPMV_CSR_ALG1, x, y);
    double seconds = brief_seconds(run_peer_product, &product);
    peer_product_destroy(product);
    return seconds;
}

struct lower_solve {
    kr_type type;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t b, x;
    cusparseSpSVDescr_t analysis;
};

#define SPSV_ARGUMENTS(s)                                                                          \
    gpu.sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, one_of((s)->type), (s)->matrix, (s)->b, (s)->x,  \
        cuda_type((s)->type), CUSPARSE_SPSV_ALG_DEFAULT, (s)->analysis

static void solve_lower(void *argument)
{
    const struct lower_solve *s = argument;
    must_gpu(cusparseSpSV_solve(SPSV_ARGUMENTS(s)));
}

/* A descriptor stands for its lower triangle unless it is told otherwise. */
static double time_lower_solve(const struct peer_csr *a, kr_array b, kr_array x)
{
    struct lower_solve s = {a->type, peer_matrix(a, a->value), peer_vector(b), peer_vector(x)};
    size_t bytes = 0;
    must_gpu(cusparseSpSV_createDescr(&s.analysis));
    must_gpu(cusparseSpSV_bufferSize(SPSV_ARGUMENTS(&s), &bytes));
    void *buffer = gpu_allocate(bytes);
    must_gpu(cusparseSpSV_analysis(SPSV_ARGUMENTS(&s), buffer));
    double seconds = brief_seconds(solve_lower, &s);
    must_gpu(cusparseSpSV_destroyDescr(s.analysis));
    must_gpu(cusparseDestroyDnVec(s.x));
    must_gpu(cusparseDestroyDnVec(s.b));
    must_gpu(cusparseDestroySpMat(s.matrix));
    must_gpu(cudaFree(buffer));
    return seconds;
}

/* The best of cuSPARSE's algorithms, of which there are too many to try on a large matrix. */
static void measure_algebra(const char *name, const kr_problem *problem, const struct peer_csr *a)
{
    kr_matrix *matrix = matrix_of(problem, "format=csr");
    kr_matrix *square = NULL;
    must(kr_matrix_product(matrix, matrix, "format=csr", &square));
    kr_array values = zero_vectors(KR_DOUBLE, kr_matrix_describe(square).nonzeros, 1);
    record(name, "square.peer", time_peer_product(a, a, values).first);
    values.rows = a->entries;
    record(name, "add.peer", time_peer_sum(a, a, values).first);
    release(values);
    kr_matrix_destroy(square);
    kr_matrix_destroy(matrix);
}

static void measure(const char *name)
{
    kr_problem problem = load_case(name);
    struct peer_csr a = peer_csr_create(&problem);
    kr_array x = random_vectors(a.type, a.rows, 1);
    kr_array y = zero_vectors(a.type, a.rows, 1);
    record(name, "multiply.peer", time_product(&a, x, y));
    record(name, "solve_lower.peer", time_lower_solve(&a, x, y));
    if (a.type == KR_DOUBLE && a.entries <= MOST_ALGEBRA_ENTRIES && is_worth_squaring(&problem))
        measure_algebra(name, &problem, &a);
    release(y);
    release(x);
    peer_csr_destroy(&a);
    kr_problem_destroy(&problem);
}

int main(int argc, char **argv)
{
    gpu_start(argc, argv, "mesh:46");
    measure_machine();
    for (char **name = bench.problems; *name; name++)
        if (!strchr(*name, '='))
            measure(*name);
    return gpu_finish();
}
