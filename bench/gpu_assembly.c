/* How fast a matrix reaches the GPU and takes new values. The peer of an upload is cudaMemcpy from
 * the same pageable arrays, and that of the rest a device copy of the arrays given. */
#include "bench/gpu.h"

#include <stdlib.h>

enum { ARRAYS = 3, VALUE = 2 };

struct job {
    kr_layout *rows, *columns;
    kr_array given[ARRAYS]; /* row starts or rows, columns and values */
    kr_array on_device[ARRAYS];
    bool triplets;
    kr_matrix *matrix;
};

static size_t bytes_of(kr_array array)
{
    return (size_t)array.rows * kr_type_size(array.type);
}

static double given_bytes(const struct job *job)
{
    return (double)(bytes_of(job->given[0]) + bytes_of(job->given[1]) + bytes_of(job->given[2]));
}

static void upload(void *argument)
{
    const struct job *job = argument;
    for (int i = 0; i < ARRAYS; i++)
        must(kr_array_copy(bench.context, job->given[i], job->on_device[i]));
}

static void upload_by_driver(void *argument)
{
    const struct job *job = argument;
    for (int i = 0; i < ARRAYS; i++)
        must_gpu(cudaMemcpy(job->on_device[i].data, job->given[i].data, bytes_of(job->given[i]),
                            cudaMemcpyHostToDevice));
}

static void create(void *argument)
{
    struct job *job = argument;
    kr_matrix_destroy(job->matrix);
    must((job->triplets ? kr_matrix_from_triplets
                        : kr_matrix_from_csr)(job->rows, job->columns, job->given[0], job->given[1],
                                              job->given[VALUE], NULL, &job->matrix));
}

static void refill(void *argument)
{
    const struct job *job = argument;
    must(kr_matrix_set_values(job->matrix, job->given[VALUE]));
}

static double best_seconds(work *call, struct job *job)
{
    double best = wall_time(call, job, 1);
    for (int repeat = 0; repeat < 3; repeat++) {
        double seconds = wall_time(call, job, 1);
        best = seconds < best ? seconds : best;
    }
    return best;
}

static kr_array product_of(kr_matrix *matrix)
{
    kr_matrix_info info = kr_matrix_describe(matrix);
    kr_array x = random_vectors(info.type, info.local_columns, 1);
    kr_array y = zero_vectors(info.type, info.local_rows, 1);
    must(kr_multiply(matrix, KR_PLAIN, kr_real(1), x, kr_real(0), y, y));
    release(x);
    return y;
}

/* Times a build and a refill from device arrays, and checks the product. */
static void measure_job(const char *source, struct job *job, kr_array wanted)
{
    struct series built = {job->triplets ? "triplets" : "from CSR"};
    struct series refilled = {job->triplets ? "their refill" : "refill"};
    double copy_rate = gpu.copy_bandwidth / 2;
    report(&built, source, best_seconds(create, job), given_bytes(job) / copy_rate, NO_TARGET, "");
    double seconds = best_seconds(refill, job);
    report(&refilled, source, seconds, (double)bytes_of(job->given[VALUE]) / copy_rate, NO_TARGET,
           text("%.0f GB/s", 1e-9 * (double)bytes_of(job->given[VALUE]) / seconds));
    kr_array got = product_of(job->matrix);
    check_agreement(source, got, wanted, tolerance(got.type));
    release(got);
    kr_matrix_destroy(job->matrix);
}

static void measure_upload(const char *source, struct job *job)
{
    struct series uploaded = {"upload"};
    struct series built = {"from host CSR"};
    double peer = best_seconds(upload_by_driver, job);
    double seconds = best_seconds(upload, job);
    report(&uploaded, source, seconds, peer, NO_TARGET,
           text("%.1f GB/s; target 25", 1e-9 * given_bytes(job) / seconds));
    seconds = best_seconds(create, job);
    report(&built, source, seconds, peer, NO_TARGET,
           text("%.1f GB/s with the conversion", 1e-9 * given_bytes(job) / seconds));
}

/* The row of each entry, on the device, from row starts on the host. */
static kr_array row_of_each_entry(kr_array row_start, int64_t entries)
{
    int32_t *row = allocate(entries, sizeof *row);
    for (int64_t i = 0, k = 0; i + 1 < row_start.rows; i++)
        for (; k < (row_start.type == KR_INT64 ? ((int64_t *)row_start.data)[i + 1]
                                               : ((int32_t *)row_start.data)[i + 1]);
             k++)
            row[k] = (int32_t)i;
    kr_array copy = copy_to(KR_DEVICE, kr_view(row, entries));
    free(row);
    return copy;
}

/* A copy on the device with its halves exchanged, so that triplets have to be sorted. */
static kr_array rotated(kr_array array)
{
    kr_array copy = zero_vectors(array.type, array.rows, 1);
    size_t front = bytes_of(array) - (size_t)(array.rows / 2) * kr_type_size(array.type);
    size_t back = bytes_of(array) - front;
    must_gpu(cudaMemcpy(copy.data, (char *)array.data + front, back, cudaMemcpyDefault));
    must_gpu(cudaMemcpy((char *)copy.data + back, array.data, front, cudaMemcpyDefault));
    return copy;
}

static void measure(const char *source)
{
    kr_problem p = load_problem(source, "auto");
    source = short_name(source);
    struct job host = {p.rows, p.columns, .on_device = {p.row_start, p.column, p.value}};
    for (int i = 0; i < ARRAYS; i++)
        host.given[i] = copy_to(KR_HOST, host.on_device[i]);
    measure_upload(source, &host);
    kr_array wanted = product_of(host.matrix);
    kr_matrix_destroy(host.matrix);

    measure_job(source, &(struct job){p.rows, p.columns, {p.row_start, p.column, p.value}}, wanted);
    kr_array row = row_of_each_entry(host.given[0], p.value.rows);
    struct job triplets = {
        p.rows, p.columns, {rotated(row), rotated(p.column), rotated(p.value)}, .triplets = true};
    measure_job(source, &triplets, wanted);
    for (int i = 0; i < ARRAYS; i++) {
        release(triplets.given[i]);
        release(host.given[i]);
    }
    release(row);
    release(wanted);
    kr_problem_destroy(&p);
}

int main(int argc, char **argv)
{
    gpu_start(argc, argv, "diffusion7:256 convdiff7:256 mesh:128");
    for (char **source = bench.problems; *source; source++)
        measure(*source);
    return gpu_finish();
}
