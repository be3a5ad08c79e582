/* Contexts that must not disturb each other: on sub-communicators, in threads and on streams. */
#include "tests/systems.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#ifdef KRAIT_CUDA
#include <cuda_runtime_api.h>
#endif

/* Solves a model problem for a known x, on the stream if there is one, and spoils one call. It may
 * run in a thread, and so asserts nothing. */
struct job {
    MPI_Comm comm;
    const char *backend, *source, *options;
    void *stream;
    int repeats;
    bool kept_its_own_message;
    double error;
};

static double error_of(kr_context *context, kr_matrix *matrix, const struct job *job)
{
    kr_matrix_info info = kr_matrix_describe(matrix);
    int64_t n = info.local_rows;
    double *known = malloc((size_t)n * sizeof *known + 1);
    for (int64_t i = 0; i < n; i++)
        known[i] = 1 + (double)(i % 7);
    kr_array b;
    kr_array x;
    kr_solver *solver = NULL;
    kr_array_create(context, info.memory, KR_DOUBLE, n, 1, &b);
    kr_array_create(context, info.memory, KR_DOUBLE, n, 1, &x);
    bool solved = !kr_multiply(matrix, KR_PLAIN, kr_real(1), kr_view(known, n), kr_real(0), b, b) &&
                  !kr_solver_create(matrix, job->options, &solver) &&
                  !kr_solve(solver, b, x, NULL) && !kr_array_copy(context, x, kr_view(known, n));
    double error = solved ? 0 : INFINITY;
    for (int64_t i = 0; i < n; i++)
        error = hypot(error, known[i] - 1 - (double)(i % 7));
    kr_solver_destroy(solver);
    kr_array_destroy(context, &x);
    kr_array_destroy(context, &b);
    free(known);
    return error;
}

static void *run_job(void *argument)
{
    struct job *job = argument;
    kr_context *context = NULL;
    kr_problem p = {0};
    kr_matrix *matrix = NULL;
    kr_solver *solver = NULL;
    job->error = INFINITY;
    if (!kr_context_create(job->comm, job->backend, &context) &&
        !(job->stream && kr_context_set_stream(context, job->stream)) &&
        !kr_problem_load(context, job->source, NULL, &p) &&
        !kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value, NULL, &matrix)) {
        job->error = 0;
        for (int i = 0; i < job->repeats; i++)
            job->error = hypot(job->error, error_of(context, matrix, job));
        job->kept_its_own_message =
            kr_solver_create(matrix, job->source, &solver) == KR_ERROR_OPTION &&
            strstr(kr_error(context), job->source);
    }
    kr_problem_destroy(&p);
    kr_context_destroy(context);
    kr_matrix_destroy(matrix);
    return NULL;
}

static struct job job_number(const struct fixture *f, int number, MPI_Comm comm)
{
    return (struct job){comm, f->memory == KR_HOST ? "backend=cpu" : "backend=cuda",
                        number % 2 ? "convdiff7:6" : "diffusion7:5",
                        number % 2 ? "rtol=1e-11" : "rtol=1e-11 prec=jacobi", .repeats = 1};
}

static void assert_done(struct job job)
{
    assert_at_most(job.error, 1e-6);
    assert_true(job.kept_its_own_message);
}

/* The halves solve different problems, with their ranks in reverse order. */
static void solves_on_sub_communicators(void **state)
{
    const struct fixture *f = use(state);
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, f->rank % 2, -f->rank, &half);
    struct job job = job_number(f, f->rank, half);
    run_job(&job);
    assert_done(job);
    kr_context *context = NULL;
    assert_int_equal(kr_context_create(MPI_COMM_NULL, NULL, &context), KR_ERROR_MPI);
    if (f->ranks == 2) {
        MPI_Comm between = MPI_COMM_NULL;
        MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - f->rank, 0, &between);
        assert_int_equal(kr_context_create(between, NULL, &context), KR_ERROR_MPI);
        MPI_Comm_free(&between);
    }
    assert_non_null(strstr(kr_error(context), "intracommunicator"));
    MPI_Comm_free(&half);
}

static void solves_in_threads(void **state)
{
    const struct fixture *f = use(state);
    enum { THREADS = 3 };
    int support = 0;
    MPI_Query_thread(&support);
    if (support < MPI_THREAD_MULTIPLE)
        skip();
    struct job jobs[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Comm_dup(f->ranks == 2 ? MPI_COMM_WORLD : MPI_COMM_SELF, &comm);
        jobs[i] = job_number(f, i, comm);
        jobs[i].repeats = f->thorough ? 30 : 1;
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_job, &jobs[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) {
        assert_done(jobs[i]);
        MPI_Comm_free(&jobs[i].comm);
    }
}

#ifdef KRAIT_CUDA
/* A stream that is being captured records the work that is put on it, and does not run it. */
static size_t kernels_of_a_product(const struct fixture *f, cudaStream_t stream)
{
    struct reference a = chain_system(8, 4, 4);
    struct reference ones = constant_vector(8, 1);
    kr_matrix *matrix = to_matrix(f, a, KR_DOUBLE, NULL);
    kr_array x = to_vectors(f, ones, KR_DOUBLE);
    kr_array z = to_vectors(f, ones, KR_DOUBLE);
    cudaGraph_t graph = NULL;
    size_t nodes = 0;
    assert_ok(f, kr_context_set_stream(f->context, stream));
    assert_int_equal(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), cudaSuccess);
    assert_ok(f, kr_multiply(matrix, KR_PLAIN, kr_real(1), x, kr_real(0), z, z));
    assert_int_equal(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    assert_ok(f, kr_context_set_stream(f->context, NULL));
    cudaGraphGetNodes(graph, NULL, &nodes);
    cudaGraphDestroy(graph);
    kr_array_destroy(f->context, &z);
    kr_array_destroy(f->context, &x);
    kr_matrix_destroy(matrix);
    destroy_all(&a, &ones);
    return nodes;
}

static void works_on_the_callers_stream(void **state)
{
    const struct fixture *f = use(state);
    cudaStream_t stream = NULL;
    assert_int_equal(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    for (int i = 0; i < 2; i++) {
        struct job job = job_number(f, i, MPI_COMM_WORLD);
        job.stream = stream;
        run_job(&job);
        assert_done(job);
    }
    if (f->ranks == 1)
        assert_true(kernels_of_a_product(f, stream) > 0);
    cudaStreamDestroy(stream);
}
#endif

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(solves_on_sub_communicators),
        ON_BOTH_BACKENDS(solves_in_threads),
#ifdef KRAIT_CUDA
        ON_GPU(works_on_the_callers_stream),
#endif
    };
    thread_support = MPI_THREAD_MULTIPLE;
    return RUN_SUITE(tests, argc, argv);
}
