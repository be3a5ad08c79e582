#include "bench/peer_algebra.h"

#include <math.h>

enum { BUFFERS = 5 };

/* One computation of C from A and B, and what it has allocated. */
struct peer_work {
    const struct peer_csr *a, *b;
    struct peer_csr c;
    size_t bytes[BUFFERS];
    void *buffer[BUFFERS];
    cusparseMatDescr_t general;
    cusparseSpGEMMDescr_t plan;
    cusparseSpGEMMAlg_t algorithm;
    bool (*compute)(struct peer_work *);
};

static const double one = 1;
static const double zero = 0;

static void keep_freed_memory(void)
{
    int device = 0;
    cudaMemPool_t pool = NULL;
    uint64_t everything = UINT64_MAX;
    must_gpu(cudaGetDevice(&device));
    must_gpu(cudaDeviceGetDefaultMemPool(&pool, device));
    must_gpu(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything));
}

/* NULL if there is no room, which some algorithms ask for. */
static void *from_pool(size_t bytes)
{
    void *memory = NULL;
    if (cudaMallocAsync(&memory, bytes ? bytes : 1, NULL) == cudaSuccess)
        return memory;
    cudaGetLastError();
    return NULL;
}

static bool get_buffer(struct peer_work *w, int i)
{
    w->buffer[i] = from_pool(w->bytes[i]);
    return w->buffer[i] != NULL;
}

static bool get_entries(struct peer_work *w)
{
    w->c.column = from_pool((size_t)w->c.entries * sizeof(int));
    w->c.value = from_pool((size_t)w->c.entries * sizeof(double));
    return w->c.column && w->c.value;
}

static bool begin_work(struct peer_work *w)
{
    w->c = (struct peer_csr){.rows = w->a->rows, .columns = w->b->columns};
    w->c.row_start = from_pool(((size_t)w->c.rows + 1) * sizeof(int));
    return w->c.row_start && w->compute(w);
}

static void free_to_pool(void *memory)
{
    if (memory)
        must_gpu(cudaFreeAsync(memory, NULL));
}

static void end_work(struct peer_work *w)
{
    for (int i = 0; i < BUFFERS; i++) {
        free_to_pool(w->buffer[i]);
        w->buffer[i] = NULL;
        w->bytes[i] = 0;
    }
    free_to_pool(w->c.row_start);
    free_to_pool(w->c.column);
    free_to_pool(w->c.value);
    if (w->c.matrix) {
        must_gpu(cusparseDestroySpMat(w->c.matrix));
        must_gpu(cusparseSpGEMM_destroyDescr(w->plan));
    }
}

static void work_from_scratch(void *argument)
{
    if (!begin_work(argument))
        give_up("cuSPARSE refused a computation that it had done before");
    end_work(argument);
}

static void keep_faster(double *best, const char **best_by, double seconds, const char *name)
{
    if (seconds < *best) {
        *best = seconds;
        *best_by = name;
    }
}

/* An algorithm without a numeric phase, `again`, takes new values by starting over. */
static void time_algorithm(struct peer_work *w, work *again, const char *name, kr_array values,
                           struct peer_times *times)
{
    keep_freed_memory();
    bool works = begin_work(w);
    if (works && w->c.entries != values.rows)
        give_up("%s finds %d entries, and Krait %lld", name, w->c.entries, (long long)values.rows);
    if (works && again)
        keep_faster(&times->again, &times->again_by, median_seconds(event_time, again, w), name);
    if (works)
        must(kr_array_copy(bench.context, kr_view((double *)w->c.value, values.rows), values));
    end_work(w);
    if (!works)
        return;
    double seconds = median_seconds(wall_time, work_from_scratch, w);
    keep_faster(&times->first, &times->first_by, seconds, name);
    keep_faster(&times->again, &times->again_by, seconds, name);
}

/* ---- Sums ---- */

#define GEAM_OPERAND(w, m) (w)->general, (m)->entries, (m)->value, (m)->row_start, (m)->column
#define GEAM_ARGUMENTS(w)                                                                          \
    gpu.sparse, (w)->c.rows, (w)->c.columns, &one, GEAM_OPERAND(w, (w)->a), &one,                  \
        GEAM_OPERAND(w, (w)->b), (w)->general, (w)->c.value, (w)->c.row_start, (w)->c.column

static void add_again(void *argument)
{
    struct peer_work *w = argument;
    must_gpu(cusparseDcsrgeam2(GEAM_ARGUMENTS(w), w->buffer[0]));
}

static bool add(struct peer_work *w)
{
    must_gpu(cusparseDcsrgeam2_bufferSizeExt(GEAM_ARGUMENTS(w), &w->bytes[0]));
    if (!get_buffer(w, 0))
        return false;
    must_gpu(cusparseXcsrgeam2Nnz(gpu.sparse, w->c.rows, w->c.columns, w->general, w->a->entries,
                                  w->a->row_start, w->a->column, w->general, w->b->entries,
                                  w->b->row_start, w->b->column, w->general, w->c.row_start,
                                  &w->c.entries, w->buffer[0]));
    if (!get_entries(w))
        return false;
    add_again(w);
    return true;
}

struct peer_times time_peer_sum(const struct peer_csr *a, const struct peer_csr *b, kr_array values)
{
    struct peer_times times = {INFINITY, INFINITY, "", ""};
    struct peer_work w = {a, b, .compute = add};
    must_gpu(cusparseCreateMatDescr(&w.general));
    time_algorithm(&w, add_again, "csrgeam2", values, &times);
    must_gpu(cusparseDestroyMatDescr(w.general));
    return times;
}

/* ---- Products ---- */

#define PLAIN CUSPARSE_OPERATION_NON_TRANSPOSE
#define GEMM_ARGUMENTS(w)                                                                          \
    gpu.sparse, PLAIN, PLAIN, &one, (w)->a->matrix, (w)->b->matrix, &zero, (w)->c.matrix,          \
        CUDA_R_64F, (w)->algorithm, (w)->plan
#define REUSE_ARGUMENTS(w)                                                                         \
    gpu.sparse, PLAIN, PLAIN, (w)->a->matrix, (w)->b->matrix, (w)->c.matrix, (w)->algorithm,       \
        (w)->plan

static bool accepts(cusparseStatus_t status)
{
    return status == CUSPARSE_STATUS_SUCCESS;
}

static void describe_product(struct peer_work *w)
{
    must_gpu(cusparseSpGEMM_createDescr(&w->plan));
    must_gpu(cusparseCreateCsr(&w->c.matrix, w->c.rows, w->c.columns, 0, w->c.row_start, NULL, NULL,
                               CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                               CUDA_R_64F));
}

static bool get_product_entries(struct peer_work *w)
{
    int64_t size[3] = {0};
    must_gpu(cusparseSpMatGetSize(w->c.matrix, &size[0], &size[1], &size[2]));
    w->c.entries = (int)size[2];
    return get_entries(w) &&
           accepts(cusparseCsrSetPointers(w->c.matrix, w->c.row_start, w->c.column, w->c.value));
}

static bool size_computation(struct peer_work *w)
{
    const float chunk = 0.2F; /* of the terms that ALG3 takes at once */
    if (w->algorithm == CUSPARSE_SPGEMM_ALG1)
        return accepts(cusparseSpGEMM_compute(GEMM_ARGUMENTS(w), &w->bytes[1], NULL));
    return accepts(
               cusparseSpGEMM_estimateMemory(GEMM_ARGUMENTS(w), chunk, &w->bytes[2], NULL, NULL)) &&
           get_buffer(w, 2) &&
           accepts(cusparseSpGEMM_estimateMemory(GEMM_ARGUMENTS(w), chunk, &w->bytes[2],
                                                 w->buffer[2], &w->bytes[1]));
}

static bool multiply_once(struct peer_work *w)
{
    describe_product(w);
    return accepts(cusparseSpGEMM_workEstimation(GEMM_ARGUMENTS(w), &w->bytes[0], NULL)) &&
           get_buffer(w, 0) &&
           accepts(cusparseSpGEMM_workEstimation(GEMM_ARGUMENTS(w), &w->bytes[0], w->buffer[0])) &&
           size_computation(w) && get_buffer(w, 1) &&
           accepts(cusparseSpGEMM_compute(GEMM_ARGUMENTS(w), &w->bytes[1], w->buffer[1])) &&
           get_product_entries(w) && accepts(cusparseSpGEMM_copy(GEMM_ARGUMENTS(w)));
}

static void multiply_again(void *argument)
{
    const struct peer_work *w = argument;
    must_gpu(cusparseSpGEMMreuse_compute(GEMM_ARGUMENTS(w)));
}

static bool count_for_reuse(struct peer_work *w)
{
    return accepts(cusparseSpGEMMreuse_nnz(REUSE_ARGUMENTS(w), &w->bytes[1], w->buffer[1],
                                           &w->bytes[2], w->buffer[2], &w->bytes[3], w->buffer[3]));
}

static bool multiply_for_reuse(struct peer_work *w)
{
    describe_product(w);
    return accepts(cusparseSpGEMMreuse_workEstimation(REUSE_ARGUMENTS(w), &w->bytes[0], NULL)) &&
           get_buffer(w, 0) &&
           accepts(cusparseSpGEMMreuse_workEstimation(REUSE_ARGUMENTS(w), &w->bytes[0],
                                                      w->buffer[0])) &&
           count_for_reuse(w) && get_buffer(w, 1) && get_buffer(w, 2) && get_buffer(w, 3) &&
           count_for_reuse(w) && get_product_entries(w) &&
           accepts(cusparseSpGEMMreuse_copy(REUSE_ARGUMENTS(w), &w->bytes[4], NULL)) &&
           get_buffer(w, 4) &&
           accepts(cusparseSpGEMMreuse_copy(REUSE_ARGUMENTS(w), &w->bytes[4], w->buffer[4])) &&
           accepts(cusparseSpGEMMreuse_compute(GEMM_ARGUMENTS(w)));
}

struct peer_times time_peer_product(const struct peer_csr *a, const struct peer_csr *b,
                                    kr_array values)
{
    static const struct {
        const char *name;
        cusparseSpGEMMAlg_t algorithm;
        bool reuses;
    } algorithms[] = {{"ALG1", CUSPARSE_SPGEMM_ALG1, false},
                      {"ALG2", CUSPARSE_SPGEMM_ALG2, false},
                      {"ALG3", CUSPARSE_SPGEMM_ALG3, false},
                      {"reuse", CUSPARSE_SPGEMM_CSR_ALG_DETERMINITIC, true},
                      {"reuse, unordered", CUSPARSE_SPGEMM_CSR_ALG_NONDETERMINITIC, true}};
    struct peer_times times = {INFINITY, INFINITY, "", ""};
    for (size_t i = 0; i < sizeof algorithms / sizeof *algorithms; i++) {
        bool reuses = algorithms[i].reuses;
        struct peer_work w = {a, b, .algorithm = algorithms[i].algorithm,
                              .compute = reuses ? multiply_for_reuse : multiply_once};
        time_algorithm(&w, reuses ? multiply_again : NULL, algorithms[i].name, values, &times);
    }
    return times;
}
