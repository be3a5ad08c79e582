/* The library works whatever the application has set, and leaves it all as it was. */
#include "tests/scratch.h"
#include "tests/systems.h"

#include <fenv.h>
#include <locale.h>
#include <math.h>
#include <omp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __SSE__
#include <pmmintrin.h>
#endif
#ifdef KRAIT_CUDA
#include <cuda_runtime_api.h>
#endif

enum { THREADS = 2, TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW };

/* ---- A run that touches much: METIS, threads, files, a callback and the ends of the range ---- */

struct run {
    const char *options;
    int exponent;          /* of the scale of A and b */
    int traps_in_callback; /* what the monitor found */
    uint64_t fingerprint;  /* of x */
};

static int note_traps(void *run, int iteration, double residual)
{
    (void)iteration;
    (void)residual;
    ((struct run *)run)->traps_in_callback = fegetexcept();
    return 0;
}

static void solve_scaled(const struct fixture *f, kr_problem p, kr_array x, struct run *run)
{
    kr_matrix *plain = NULL;
    kr_matrix *scaled = NULL;
    kr_solver *solver = NULL;
    kr_scalar factor = kr_real(ldexp(1, run->exponent));
    kr_scalar zero = kr_real(0);
    assert_ok(f,
              kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value, NULL, &plain));
    assert_ok(f, kr_matrix_sum(factor, plain, zero, plain, NULL, &scaled));
    assert_ok(f, kr_array_copy(f->context, p.rhs, x));
    assert_ok(f, kr_multiply(scaled, KR_PLAIN, kr_real(1), x, zero, p.rhs, p.rhs));
    kr_system system = {.matrix = scaled, .monitor = note_traps, .user = run};
    assert_ok(f, kr_solver_create_for(&system, run->options, &solver));
    assert_ok(f, kr_solve(solver, p.rhs, x, NULL));
    assert_null(strstr(kr_solver_describe(solver), "0,"));
    kr_solver_destroy(solver);
    kr_matrix_destroy(scaled);
    kr_matrix_destroy(plain);
}

static struct run play(const struct fixture *shared, const char *options, int exponent)
{
    struct fixture f = *shared;
    struct run run = {options, exponent};
    bool is_threaded = f.ranks == 1 && f.memory == KR_HOST;
    kr_problem p;
    assert_int_equal(
        kr_context_create(MPI_COMM_WORLD,
                          text("backend=%s threads=%d", f.backend, is_threaded ? THREADS : 1),
                          &f.context),
        KR_OK);
    assert_ok(&f, kr_problem_load(f.context, is_threaded ? "diffusion7:26" : "diffusion7:5",
                                  "partition=metis", &p));
    kr_array x = host_array(&f, KR_DOUBLE, p.rhs.rows, 1);
    solve_scaled(&f, p, x, &run);
    assert_ok(&f, kr_vector_write(p.rows, scratch_path("x.mtx"), x));
    assert_ok(&f, kr_vector_read(p.rows, scratch_path("x.mtx"), x));
    for (int64_t i = 0; i < x.rows; i++) {
        uint64_t bits = 0;
        memcpy(&bits, (double *)x.data + i, sizeof bits);
        run.fingerprint = 31 * run.fingerprint + bits;
    }
    kr_array_destroy(f.context, &x);
    kr_problem_destroy(&p);
    kr_context_destroy(f.context);
    return run;
}

/* ---- Floating point ---- */

static void set_unusual_arithmetic(void)
{
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(TRAPS);
    fesetround(FE_UPWARD);
#ifdef __SSE__
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
#endif
}

static void gives_the_same_bits_in_any_floating_point_mode(void **state)
{
    static const char *const options[] = {"rtol=1e-3", "rtol=1e-3 method=gmres prec=ilu",
                                          "prec=lu"};
    const struct fixture *f = use(state);
    for (int i = 0; i < LENGTH(options); i++) {
        int exponent = i % 2 ? -900 : 900;
        struct run usual = play(f, options[i], exponent);
        int intact = 0;
#pragma omp parallel num_threads(THREADS)
        set_unusual_arithmetic();
        set_unusual_arithmetic(); /* again, for an OpenMP that undoes it as a region ends */
        struct run unusual = play(f, options[i], exponent);
#pragma omp parallel num_threads(THREADS) reduction(+ : intact)
        {
            intact += fegetexcept() == TRAPS && fegetround() == FE_UPWARD && !fetestexcept(TRAPS);
            fesetenv(FE_DFL_ENV);
        }
        fesetenv(FE_DFL_ENV);
        assert_int_equal(intact, THREADS);
        assert_int_equal(unusual.traps_in_callback, TRAPS);
        assert_int_equal(unusual.fingerprint, usual.fingerprint);
    }
}

/* ---- The locale ---- */

/* Few machines have such a locale installed, so this compiles one. */
static bool take_decimal_comma(const struct fixture *f)
{
    char *source = (char *)scratch_file(
        "comma.txt", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\n"
                     "END LC_NUMERIC\n");
    char *command[] = {(char[]){"localedef"},
                       (char[]){"--quiet"},
                       (char[]){"-ci"},
                       source,
                       (char *)scratch_path("comma"),
                       NULL};
    pid_t child = 0;
    if (f->rank == 0 && posix_spawnp(&child, command[0], NULL, NULL, command, environ) == 0)
        waitpid(child, NULL, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    setenv("LOCPATH", scratch_path(""), 1);
    return setlocale(LC_NUMERIC, "comma") && strcmp(text("%g", 0.5), "0,5") == 0;
}

static void keeps_the_decimal_point_under_a_comma_locale(void **state)
{
    const struct fixture *f = use(state);
    struct run usual = play(f, "rtol=0.001", 0);
    if (!take_decimal_comma(f))
        skip();
    assert_int_equal(play(f, "rtol=0.001", 0).fingerprint, usual.fingerprint);
    assert_null(strchr(file_contents(scratch_path("x.mtx")), ','));
    struct reference a = chain_system(9, 2, 2);
    struct reference b = constant_vector(9, 1);
    expect_unsolved(solve_once(f, a, KR_DOUBLE, b, NULL, "maxit=0 rtol=0.25"), KR_ITERATION_LIMIT,
                    "rtol=0.25");
    kr_option_info info;
    for (int i = 0; kr_option_describe(i, &info); i++)
        assert_null(strchr(info.values, ','));
    assert_string_equal(text("%g", 0.5), "0,5");
    setlocale(LC_NUMERIC, "C");
    destroy_all(&a, &b);
}

/* ---- The rest of the process ---- */

struct settings {
    void (*handler[NSIG])(int);
    int is_blocked[NSIG];
    int threads, dynamic, levels, chunk, gpu;
    omp_sched_t schedule;
    MPI_Errhandler on_mpi_error;
};

static void read_settings(const struct fixture *f, struct settings *settings)
{
    memset(settings, 0, sizeof *settings);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int i = 1; i < NSIG; i++) {
        struct sigaction action = {0};
        sigaction(i, NULL, &action);
        settings->handler[i] = action.sa_handler;
        settings->is_blocked[i] = sigismember(&blocked, i);
    }
    settings->threads = omp_get_max_threads();
    settings->dynamic = omp_get_dynamic();
    settings->levels = omp_get_max_active_levels();
    omp_get_schedule(&settings->schedule, &settings->chunk);
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &settings->on_mpi_error);
    MPI_Errhandler_free(&(MPI_Errhandler){settings->on_mpi_error});
    settings->gpu = f->memory == KR_HOST ? -1 : 0;
#ifdef KRAIT_CUDA
    if (f->memory == KR_DEVICE)
        cudaGetDevice(&settings->gpu);
#endif
}

static void leaves_signals_openmp_mpi_and_the_gpu_alone(void **state)
{
    const struct fixture *f = use(state);
    struct settings before;
    struct settings after;
    omp_set_num_threads(5);
    omp_set_schedule(omp_sched_guided, 7);
    srandom(1);
    long next_random = random();
    srandom(1);
    read_settings(f, &before);
    play(f, "prec=lu", 0);
    read_settings(f, &after);
    assert_memory_equal(&before, &after, sizeof before);
    assert_int_equal(random(), next_random);
}

/* There, and under OMP_DYNAMIC, a parallel region gets fewer threads than it asks for. */
static void gives_the_same_bits_with_fewer_threads_than_asked_for(void **state)
{
    const struct fixture *f = use(state);
    static const char *const options[] = {"rtol=1e-3", "rtol=1e-3 prec=ic"};
    for (int i = 0; i < LENGTH(options); i++) {
        struct run usual = play(f, options[i], 0);
        int levels = omp_get_max_active_levels();
        omp_set_max_active_levels(0);
        struct run alone = play(f, options[i], 0);
        omp_set_max_active_levels(levels);
        assert_int_equal(alone.fingerprint, usual.fingerprint);
    }
}

/* The write raises a signal that ends a process which has not dealt with it. */
static void a_closed_pipe_is_only_an_error(void **state)
{
    const struct fixture *f = use(state);
    int ends[2];
    assert_true(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    assert_int_equal(pipe(ends), 0);
    fflush(stdout);
    int output = dup(STDOUT_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    close(ends[0]);
    close(ends[1]);
    kr_status status = kr_file_write(f->context, "/dev/stdout", "text");
    dup2(output, STDOUT_FILENO);
    close(output);
    assert_refused(f, status, KR_ERROR_FILE, "Broken pipe");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(gives_the_same_bits_in_any_floating_point_mode),
        ON_CPU(keeps_the_decimal_point_under_a_comma_locale),
        ON_CPU(gives_the_same_bits_with_fewer_threads_than_asked_for),
        ON_BOTH_BACKENDS(leaves_signals_openmp_mpi_and_the_gpu_alone),
        ON_CPU(a_closed_pipe_is_only_an_error)};
    return RUN_SUITE(tests, argc, argv);
}
