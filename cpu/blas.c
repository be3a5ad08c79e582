/* Runs tasks that call BLAS. The tasks are the parallelism, so BLAS must not add its own. */
#include "cpu/blas.h"

#include <omp.h>
#ifdef __SSE__
#include <pmmintrin.h>
#endif

/* Most libraries ask OpenMP how many threads they may use. OpenBLAS with a pool of its own has one
 * setting for the process, which is held at one while any context is at work. */
int openblas_get_parallel(void) __attribute__((weak));
int openblas_get_num_threads(void) __attribute__((weak));
void openblas_set_num_threads(int threads) __attribute__((weak));

static void count_users_of_blas(int change)
{
    enum { OWN_POOL = 1 };
    static int users;
    static int hosts_threads;
    if (!openblas_get_parallel || openblas_get_parallel() != OWN_POOL)
        return;
#pragma omp critical(kr_blas)
    {
        if (users == 0)
            hosts_threads = openblas_get_num_threads();
        users += change;
        openblas_set_num_threads(users > 0 ? 1 : hosts_threads);
    }
}

/* Fill decays into subnormal numbers, on which x86 is a hundred times slower. The matrix is scaled,
 * so they are far below its rounding errors. Returns the mode to restore. */
static unsigned flush_subnormals(void)
{
#ifdef __SSE__
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON | _MM_MASK_MASK);
    return mode;
#else
    return 0;
#endif
}

static void restore_mode(unsigned mode)
{
#ifdef __SSE__
    _mm_setcsr(mode);
#endif
    (void)mode;
}

void cpu_run_tasks(struct device *device, struct launch launch, task_function *function,
                   const void *arguments)
{
    enum { HANDOUTS_PER_THREAD = 64 };
    if (cpu_skips(device))
        return;
    count_users_of_blas(1);
#pragma omp parallel num_threads(                                                                  \
    larger(1, smaller(launch.items, cpu_threads_for(device, launch.work))))
    {
        unsigned mode = flush_subnormals();
        omp_set_num_threads(1);
#pragma omp for schedule(dynamic, 1 + launch.items / omp_get_num_threads() / HANDOUTS_PER_THREAD)  \
    nowait
        for (int64_t item = 0; item < launch.items; item++)
            function(arguments, item, omp_get_thread_num());
        restore_mode(mode);
    }
    count_users_of_blas(-1);
}
