/* Kernels whose items are tasks for BLAS and LAPACK, and those libraries in the kernel's type. */
#ifndef KR_CPU_BLAS_H
#define KR_CPU_BLAS_H

#include "cpu/device.h"
#include "prec/lu/tile.h"

typedef void task_function(const void *arguments, int64_t item, int thread);

enum {
    gemm_routine,
    gemv_routine,
    trsm_routine,
    trsv_routine,
    potrf_routine,
    getrf_routine,
    BLAS_ROUTINES
};

/* Set before any task runs. */
extern void (*blas_routine[SCALAR_TYPE_COUNT][BLAS_ROUTINES])(void);

/* Hands the items to whichever threads are free, and lets BLAS add none of its own. */
void cpu_run_tasks(struct device *device, struct launch launch, task_function *function,
                   const void *arguments);

#ifdef TYPED_BODIES

/* The body gets an item and the number of its thread. */
#define TASK_SHAPE(name)                                                                           \
    FOR_EVERY_SIMD_WIDTH static void LAUNCHER(name##_task)(const void *arguments, int64_t item,    \
                                                           int thread)                             \
    {                                                                                              \
        name(arguments, item, thread);                                                             \
    }                                                                                              \
    void LAUNCHER(name)(struct device * device, struct launch launch, const void *arguments)       \
    {                                                                                              \
        cpu_run_tasks(device, launch, LAUNCHER(name##_task), arguments);                           \
    }                                                                                              \
    extern launcher LAUNCHER(name)

#define call_blas(name, ...)                                                                       \
    ((name##_function *)blas_routine[TYPE_OF_SCALAR][name##_routine])(__VA_ARGS__)

/* Fortran passes the length of each string after all other arguments. */
typedef void gemm_function(const char *op_a, const char *op_b, const int *m, const int *n,
                           const int *k, const scalar *alpha, const scalar *a, const int *a_pitch,
                           const scalar *b, const int *b_pitch, const scalar *beta, scalar *c,
                           const int *c_pitch, size_t, size_t);
typedef void gemv_function(const char *op, const int *m, const int *n, const scalar *alpha,
                           const scalar *a, const int *pitch, const scalar *x, const int *x_stride,
                           const scalar *beta, scalar *y, const int *y_stride, size_t);
typedef void trsm_function(const char *side, const char *triangle, const char *op,
                           const char *diagonal, const int *m, const int *n, const scalar *alpha,
                           const scalar *a, const int *a_pitch, scalar *b, const int *b_pitch,
                           size_t, size_t, size_t, size_t);
typedef void trsv_function(const char *triangle, const char *op, const char *diagonal, const int *n,
                           const scalar *a, const int *pitch, scalar *x, const int *stride, size_t,
                           size_t, size_t);
typedef void potrf_function(const char *triangle, const int *n, scalar *a, const int *pitch,
                            int *info, size_t);
typedef void getrf_function(const int *m, const int *n, scalar *a, const int *pitch, int *swap,
                            int *info);

BODY const char *blas_name(kr_operation op)
{
    if (op == KR_PLAIN)
        return "N";
    return op == KR_CONJUGATE_TRANSPOSE && IS_COMPLEX ? "C" : "T";
}

BODY kr_operation transposed_and(bool conjugated)
{
    return conjugated ? KR_CONJUGATE_TRANSPOSE : KR_TRANSPOSE;
}

/* C = alpha op(A) op(B) + beta C, where C is m by n. */
BODY void blas_multiply(kr_operation op_a, kr_operation op_b, int m, int n, int k, scalar alpha,
                        const scalar *a, int a_pitch, const scalar *b, int b_pitch, scalar beta,
                        scalar *c, int c_pitch)
{
    const int one = 1;
    if (n == 1 && op_b == KR_PLAIN && k > 0)
        call_blas(gemv, blas_name(op_a), op_a == KR_PLAIN ? &m : &k, op_a == KR_PLAIN ? &k : &m,
                  &alpha, a, &a_pitch, b, &one, &beta, c, &one, 1);
    else
        call_blas(gemm, blas_name(op_a), blas_name(op_b), &m, &n, &k, &alpha, a, &a_pitch, b,
                  &b_pitch, &beta, c, &c_pitch, 1, 1);
}

/* X = op(T)^-1 X or, from the right, X op(T)^-1, where T is a lower triangle and X is m by n. */
BODY void blas_divide(bool from_right, kr_operation op, int m, int n, const scalar *t, int t_pitch,
                      scalar *x, int x_pitch)
{
    const int stride = 1;
    const scalar one = ONE;
    if (n == 1 && !from_right)
        call_blas(trsv, "L", blas_name(op), "N", &m, t, &t_pitch, x, &stride, 1, 1, 1);
    else
        call_blas(trsm, from_right ? "R" : "L", "L", blas_name(op), "N", &m, &n, &one, t, &t_pitch,
                  x, &x_pitch, 1, 1, 1, 1);
}

#endif
#endif
