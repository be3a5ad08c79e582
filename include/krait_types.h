/* Krait's plain data: status codes, scalar types and views of arrays. krait.h includes this. */
#ifndef KRAIT_TYPES_H
#define KRAIT_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef struct kr_context kr_context;
typedef struct kr_layout kr_layout;
typedef struct kr_matrix kr_matrix;
typedef struct kr_triangle kr_triangle;
typedef struct kr_solver kr_solver;

/* Zero is success, a positive value is a solve that did not converge, a negative one an error. */
typedef enum {
    KR_OK = 0,
    KR_ITERATION_LIMIT = 1, /* maxit was reached */
    KR_PRECISION_LIMIT = 2, /* rounding keeps the residual above the tolerance */
    KR_STAGNATED = 3,       /* restarts no longer lower the residual */
    KR_DIVERGED = 4,        /* the residual grew without bound */
    KR_BREAKDOWN = 5,       /* the method met a zero divisor, and a restart did not help */
    KR_INDEFINITE = 6,      /* the method needs a definite matrix and preconditioner */
    KR_NOT_HERMITIAN = 7,   /* the method needs a Hermitian matrix */
    KR_STOPPED = 8,         /* by the monitor */
    KR_ERROR_ARGUMENT = -1,
    KR_ERROR_OPTION = -2,
    KR_ERROR_FILE = -3,
    KR_ERROR_MEMORY = -4,
    KR_ERROR_PIVOT = -5,
    KR_ERROR_DEVICE = -6,
    KR_ERROR_MPI = -7,
    KR_ERROR_CALLBACK = -8
} kr_status;

typedef enum {
    KR_FLOAT,
    KR_DOUBLE,
    KR_COMPLEX_FLOAT,
    KR_COMPLEX_DOUBLE,
    KR_INT32,
    KR_INT64
} kr_type;

typedef enum { KR_PLAIN, KR_TRANSPOSE, KR_CONJUGATE_TRANSPOSE } kr_operation;

typedef enum { KR_HOST, KR_DEVICE } kr_memory;

/* A view of the caller's array, on the host or the device. Element (i, j) is
 * data[i * row_stride + j * column_stride]. Make one with the kr_view macros. */
typedef struct {
    void *data;
    int64_t rows, columns;
    int64_t row_stride, column_stride;
    kr_type type;
} kr_array;

/* A coefficient: re + i im or, if `at` is set, the value there, which has the matrix's type and
 * may lie on the device. */
typedef struct {
    double re, im;
    const void *at;
} kr_scalar;

static inline kr_scalar kr_complex(double re, double im)
{
    kr_scalar value = {re, im, NULL};
    return value;
}

static inline kr_scalar kr_real(double re)
{
    return kr_complex(re, 0);
}

static inline kr_scalar kr_scalar_at(const void *address)
{
    kr_scalar value = {0, 0, address};
    return value;
}

/* A view whose type is known only at run time. Krait never writes through a view of an input. */
static inline kr_array kr_view_as(kr_type type, const void *data, int64_t rows, int64_t columns,
                                  int64_t row_stride, int64_t column_stride)
{
    kr_array view = {(void *)data, rows, columns, row_stride, column_stride, type};
    return view;
}

#endif
