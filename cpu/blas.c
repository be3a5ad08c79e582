/* Loads BLAS and LAPACK, and runs the tasks that call them. They are loaded on first use because
 * OpenBLAS starts threads and maps memory as it loads, which most programs should not pay for. */
#include "cpu/blas.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __SSE__
#include <pmmintrin.h>
#endif

void (*blas_routine[SCALAR_TYPE_COUNT][BLAS_ROUTINES])(void);

/* The library is one for the process, and so is this. It changes only in the critical section. */
static struct {
    bool loaded;
    int threads; /* the most that have had room to call it */
    /* Most libraries ask OpenMP how many threads they may use. OpenBLAS with a pool of its own has
     * one setting, which is held at one while there are users. */
    int (*pool_threads)(void);
    void (*set_pool_threads)(int);
    int users, hosts_pool_threads;
} blas;

/* ---- Loading ---- */

static void load(kr_context *context)
{
    enum { OWN_POOL = 1 };
    static const char *const names[BLAS_ROUTINES] = {"gemm", "gemv",  "trsm",
                                                     "trsv", "potrf", "getrf"};
    void *library = dlopen(KRAIT_LAPACK, RTLD_LAZY);
    blas.loaded = library;
    for (int k = 0; blas.loaded && k < SCALAR_TYPE_COUNT * BLAS_ROUTINES; k++) {
        char name[16];
        snprintf(name, sizeof name, "%c%s_", "sdcz"[k / BLAS_ROUTINES], names[k % BLAS_ROUTINES]);
        blas.loaded =
            find_function(library, name, &blas_routine[k / BLAS_ROUTINES][k % BLAS_ROUTINES]);
    }
    int (*threading)(void) = NULL;
    if (!blas.loaded)
        set_error(context, KR_ERROR_OPTION,
                  "lu: LAPACK could not be loaded (%s); install it, or name its folder in "
                  "LD_LIBRARY_PATH",
                  dlerror());
    else if (find_function(library, "openblas_get_parallel", &threading) &&
             threading() == OWN_POOL &&
             find_function(library, "openblas_get_num_threads", &blas.pool_threads))
        find_function(library, "openblas_set_num_threads", &blas.set_pool_threads);
}

/* OpenBLAS maps a buffer for each core as it loads and for each thread that calls it, and tries for
 * ever if a limit on the address space forbids one. */
static void require_address_space(kr_context *context, int threads)
{
    const double each = 210e6; /* with the thread's stack and heap */
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    char pages[32] = "";
    FILE *file = limit.rlim_cur == RLIM_INFINITY ? NULL : fopen("/proc/self/statm", "re");
    if (!file)
        return;
    double used = fgets(pages, sizeof pages, file) ? strtod(pages, NULL) * getpagesize() : 0;
    fclose(file);
    double needed = each * (threads + (blas.loaded ? 0 : omp_get_num_procs()));
    if (used + needed > (double)limit.rlim_cur)
        set_error(context, KR_ERROR_MEMORY,
                  "lu: BLAS may map %.3g GB, and the limit on the address space leaves %.3g GB; "
                  "raise it (ulimit -v)",
                  1e-9 * needed, 1e-9 * ((double)limit.rlim_cur - used));
}

static bool enter_blas(kr_context *context, int threads)
{
#pragma omp critical(kr_blas)
    {
        if (threads > blas.threads)
            require_address_space(context, threads);
        if (!blas.loaded && !failed(context))
            load(context);
        if (!failed(context)) {
            blas.threads = (int)larger(blas.threads, threads);
            if (blas.users++ == 0 && blas.set_pool_threads) {
                blas.hosts_pool_threads = blas.pool_threads();
                blas.set_pool_threads(1);
            }
        }
    }
    return !failed(context);
}

static void leave_blas(void)
{
#pragma omp critical(kr_blas)
    if (--blas.users == 0 && blas.set_pool_threads)
        blas.set_pool_threads(blas.hosts_pool_threads);
}

/* ---- Tasks ---- */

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
    int threads = (int)larger(1, smaller(launch.items, cpu_threads_for(device, launch.work)));
    if (cpu_skips(device) || !enter_blas(device->context, threads))
        return;
#pragma omp parallel num_threads(threads)
    {
        unsigned mode = flush_subnormals();
        omp_set_num_threads(1);
#pragma omp for schedule(dynamic, 1 + launch.items / threads / HANDOUTS_PER_THREAD) nowait
        for (int64_t item = 0; item < launch.items; item++)
            function(arguments, item, omp_get_thread_num());
        restore_mode(mode);
    }
    leave_blas();
}
