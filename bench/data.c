/* Problems and vectors for the benchmarks, and comparing results. */
#include "bench/bench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void *allocate(int64_t count, size_t size)
{
    void *memory = calloc(count > 0 ? (size_t)count : 1, size);
    if (!memory)
        give_up("could not allocate %.3g MB", 1e-6 * (double)count * (double)size);
    return memory;
}

kr_problem load_problem(const char *source, const char *type)
{
    kr_problem problem;
    must(kr_problem_load(bench.context, source, text("type=%s", type), &problem));
    return problem;
}

const char *short_name(const char *source)
{
    const char *slash = strrchr(source, '/');
    return slash ? slash + 1 : source;
}

kr_matrix *matrix_of(const kr_problem *problem, const char *options)
{
    kr_matrix *matrix = NULL;
    must(kr_matrix_from_csr(problem->rows, problem->columns, problem->row_start, problem->column,
                            problem->value, options, &matrix));
    return matrix;
}

const char *storage_name(const kr_matrix *matrix)
{
    kr_matrix_info info = kr_matrix_describe(matrix);
    return text("%s%s", info.half_stored ? "half " : "", info.format);
}

double product_bytes(const kr_matrix *matrix)
{
    kr_matrix_info info = kr_matrix_describe(matrix);
    double bytes = (double)info.product_bytes +
                   (double)(info.local_rows + info.local_columns) * (double)kr_type_size(info.type);
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return bytes;
}

struct product product_create(const kr_problem *problem, const char *options)
{
    kr_matrix *matrix = matrix_of(problem, options);
    kr_matrix_info info = kr_matrix_describe(matrix);
    return (struct product){matrix, random_vectors(info.type, info.local_columns, 1),
                            zero_vectors(info.type, info.local_rows, 1)};
}

void run_product(void *argument)
{
    const struct product *p = argument;
    must(kr_multiply(p->matrix, KR_PLAIN, kr_real(1), p->x, kr_real(0), p->y, p->y));
}

void product_destroy(struct product product)
{
    kr_matrix_destroy(product.matrix);
    release(product.x);
    release(product.y);
}

static kr_array create(kr_memory memory, kr_type type, int64_t rows, int64_t columns)
{
    kr_array array;
    must(kr_array_create(bench.context, memory, type, rows, columns, &array));
    return array;
}

static bool is_single(kr_type type)
{
    return type == KR_FLOAT || type == KR_COMPLEX_FLOAT;
}

/* The real numbers in an array from `create`. */
static int64_t count_reals(kr_array array)
{
    bool is_complex = array.type == KR_COMPLEX_FLOAT || array.type == KR_COMPLEX_DOUBLE;
    return array.rows * array.columns * (is_complex ? 2 : 1);
}

static double real_at(kr_array host, int64_t i)
{
    return is_single(host.type) ? ((const float *)host.data)[i] : ((const double *)host.data)[i];
}

kr_array zero_vectors(kr_type type, int64_t rows, int64_t columns)
{
    return create(bench.memory, type, rows, columns);
}

kr_array random_vectors(kr_type type, int64_t rows, int64_t columns)
{
    kr_array host = create(KR_HOST, type, rows, columns);
    uint64_t state = (uint64_t)bench.rank;
    for (int64_t i = 0, count = count_reals(host); i < count; i++) {
        state = state * UINT64_C(6364136223846793005) + 1; /* Knuth's generator */
        double value = 0x1p-31 * (double)(state >> 32) - 1;
        if (is_single(type))
            ((float *)host.data)[i] = (float)value;
        else
            ((double *)host.data)[i] = value;
    }
    kr_array vectors = copy_to(bench.memory, host);
    release(host);
    return vectors;
}

kr_array copy_to(kr_memory memory, kr_array array)
{
    kr_array copy = create(memory, array.type, array.rows, array.columns);
    must(kr_array_copy(bench.context, array, copy));
    return copy;
}

void release(kr_array array)
{
    kr_array_destroy(bench.context, &array);
}

double tolerance(kr_type type)
{
    return is_single(type) ? 1e-4 : 1e-12;
}

double distance(kr_array got, kr_array wanted)
{
    if (got.type != wanted.type || got.rows != wanted.rows || got.columns != wanted.columns)
        give_up("the arrays to compare differ in type or shape");
    kr_array a = copy_to(KR_HOST, got);
    kr_array b = copy_to(KR_HOST, wanted);
    enum { DIFFERENCE, WANTED, SUMS };
    double squares[SUMS] = {0, 0};
    for (int64_t i = 0, count = count_reals(a); i < count; i++) {
        squares[DIFFERENCE] += pow(real_at(a, i) - real_at(b, i), 2);
        squares[WANTED] += pow(real_at(b, i), 2);
    }
    MPI_Allreduce(MPI_IN_PLACE, squares, SUMS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    release(a);
    release(b);
    return sqrt(squares[DIFFERENCE] / squares[WANTED]);
}

void check_agreement(const char *what, kr_array got, kr_array wanted, double bound)
{
    check_at_most(text("%s, relative difference", what), distance(got, wanted), bound);
}
