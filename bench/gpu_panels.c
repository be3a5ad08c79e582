/* Products with many vectors, by rows and by columns, beside the best of cuSPARSE's SpMM in CSR
 * and BSR. --columns lists the numbers of vectors, with commas between them. */
#include "bench/peer_formats.h"

#include <math.h>
#include <stdlib.h>

struct peer_panel {
    const char *name;
    cusparseSpMatDescr_t matrix;
    cusparseSpMMAlg_t algorithm;
    kr_type type;
    cusparseDnMatDescr_t x, z;
    void *buffer;
};

#define SPMM_ARGUMENTS(p)                                                                          \
    gpu.sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,                \
        one_of((p)->type), (p)->matrix, (p)->x, zero_of((p)->type), (p)->z, cuda_type((p)->type),  \
        (p)->algorithm

static void run_peer_panel(void *argument)
{
    const struct peer_panel *p = argument;
    must_gpu(cusparseSpMM(SPMM_ARGUMENTS(p), p->buffer));
}

/* Infinite if the algorithm does not take these operands. */
static double time_peer(struct peer_panel p, kr_array x, kr_array z)
{
    p.type = x.type;
    p.x = peer_dense(x);
    p.z = peer_dense(z);
    size_t bytes = 0;
    double seconds = INFINITY;
    if (cusparseSpMM_bufferSize(SPMM_ARGUMENTS(&p), &bytes) == CUSPARSE_STATUS_SUCCESS) {
        p.buffer = gpu_allocate(bytes);
        must_gpu(cusparseSpMM_preprocess(SPMM_ARGUMENTS(&p), p.buffer));
        if (cusparseSpMM(SPMM_ARGUMENTS(&p), p.buffer) == CUSPARSE_STATUS_SUCCESS)
            seconds = median_seconds(event_time, run_peer_panel, &p);
        must_gpu(cudaFree(p.buffer));
    }
    must_gpu(cusparseDestroyDnMat(p.x));
    must_gpu(cusparseDestroyDnMat(p.z));
    return seconds;
}

/* Compares the leading and the trailing elements of two results with one layout. */
static void check_ends(const char *name, kr_array got, kr_array wanted)
{
    int64_t all = got.rows * got.columns;
    int64_t count = all < (1 << 20) ? all : 1 << 20;
    for (int end = 0; end < 2; end++) {
        size_t skipped = (size_t)(end * (all - count)) * kr_type_size(got.type);
        check_agreement(name, kr_view_as(got.type, (char *)got.data + skipped, count, 1, 1, count),
                        kr_view_as(got.type, (char *)wanted.data + skipped, count, 1, 1, count),
                        tolerance(got.type));
    }
}

static kr_array laid_out(kr_array vectors, bool by_rows)
{
    return by_rows ? kr_view_as(vectors.type, vectors.data, vectors.rows, vectors.columns,
                                vectors.columns, 1)
                   : vectors;
}

struct contest {
    const char *source;
    kr_matrix *matrix;
    struct peer_csr csr;
    cusparseSpMatDescr_t bsr;
};

static void time_layout(struct series *series, const struct contest *c, struct product product,
                        kr_array peer_z, bool by_rows)
{
    product.x = laid_out(product.x, by_rows);
    product.y = laid_out(product.y, by_rows);
    peer_z = laid_out(peer_z, by_rows);
    double seconds = median_seconds(event_time, run_product, &product);
    const struct peer_panel peers[] = {{"CSR ALG1", NULL, CUSPARSE_SPMM_CSR_ALG1},
                                       {"CSR ALG2", NULL, CUSPARSE_SPMM_CSR_ALG2},
                                       {"CSR ALG3", NULL, CUSPARSE_SPMM_CSR_ALG3},
                                       {"BSR", c->bsr, CUSPARSE_SPMM_ALG_DEFAULT}};
    double best = INFINITY;
    const char *best_name = "";
    for (int i = 0; i < (c->bsr ? 4 : 3); i++) {
        struct peer_panel peer = peers[i];
        if (!peer.matrix)
            peer.matrix = peer_matrix(&c->csr, c->csr.value);
        double peer_seconds = time_peer(peer, product.x, peer_z);
        if (peer.matrix != c->bsr)
            must_gpu(cusparseDestroySpMat(peer.matrix));
        if (peer_seconds < best) {
            check_ends(peer.name, product.y, peer_z);
            best = peer_seconds;
            best_name = peer.name;
        }
    }
    report(series, short_name(c->source), seconds, best, 1,
           text("%d by %s, %s; peer %s", (int)peer_z.columns, by_rows ? "rows" : "columns",
                storage_name(c->matrix), best_name));
}

/* Repeats a run of random values, which is much quicker to make than a large array of them. */
static kr_array tiled_random(kr_type type, int64_t rows, int64_t columns)
{
    kr_array all = zero_vectors(type, rows, columns);
    kr_array run = random_vectors(type, 1000003, 1);
    for (int64_t at = 0; at < rows * columns; at += run.rows) {
        int64_t count = rows * columns - at < run.rows ? rows * columns - at : run.rows;
        must_gpu(cudaMemcpy((char *)all.data + (size_t)at * kr_type_size(type), run.data,
                            (size_t)count * kr_type_size(type), cudaMemcpyDeviceToDevice));
    }
    release(run);
    return all;
}

static void measure(struct series *series, const char *source)
{
    kr_problem problem = load_problem(source, flag("type"));
    struct peer_format formats[PEER_FORMATS];
    peer_formats_create(&problem, formats);
    struct contest c = {source, matrix_of(&problem, text("format=%s", flag("format"))),
                        peer_csr_create(&problem), formats[PEER_BSR].matrix};
    char *next = (char *)flag("columns");
    for (long columns = 0; (columns = strtol(next, &next, 10)) > 0; next += *next == ',') {
        struct product product = {c.matrix, tiled_random(c.csr.type, c.csr.columns, columns),
                                  zero_vectors(c.csr.type, c.csr.rows, columns)};
        kr_array peer_z = zero_vectors(c.csr.type, c.csr.rows, columns);
        time_layout(series, &c, product, peer_z, true);
        time_layout(series, &c, product, peer_z, false);
        release(peer_z);
        release(product.y);
        release(product.x);
    }
    peer_csr_destroy(&c.csr);
    kr_matrix_destroy(c.matrix);
    peer_formats_destroy(formats);
    kr_problem_destroy(&problem);
}

int main(int argc, char **argv)
{
    gpu_start(argc, argv,
              "--type=auto --format=auto --columns=8,64 diffusion7:32 diffusion7:128 poisson27:96 "
              "helmholtz:96 mesh:96 elasticity:48 powerlaw:96");
    struct series series = {"SpMM", 1.5};
    for (char **source = bench.problems; *source; source++)
        measure(&series, *source);
    summarize(&series);
    return gpu_finish();
}
