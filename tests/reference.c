#include "tests/reference.h"

#include <math.h>
#include <stdlib.h>

const kr_type scalar_types[4] = {KR_FLOAT, KR_DOUBLE, KR_COMPLEX_FLOAT, KR_COMPLEX_DOUBLE};

static size_t place(struct reference a, int row, int column)
{
    return (size_t)row * (size_t)a.columns + (size_t)column;
}

struct reference reference_create(int rows, int columns)
{
    size_t size = (size_t)rows * (size_t)columns + 1;
    struct reference a = {rows, columns, calloc(size, sizeof *a.value), calloc(size, sizeof(bool))};
    if (!a.value || !a.stored)
        abort();
    return a;
}

void reference_destroy(struct reference *a)
{
    free(a->value);
    free(a->stored);
    *a = (struct reference){0};
}

double complex reference_at(struct reference a, int row, int column)
{
    return a.value[place(a, row, column)];
}

bool reference_has(struct reference a, int row, int column)
{
    return a.stored[place(a, row, column)];
}

void reference_set(struct reference a, int row, int column, double complex value)
{
    a.value[place(a, row, column)] = value;
    a.stored[place(a, row, column)] = true;
}

struct reference reference_from(int rows, int columns, const double *values)
{
    struct reference a = reference_create(rows, columns);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            if (values[place(a, i, j)] != 0)
                reference_set(a, i, j, values[place(a, i, j)]);
    return a;
}

/* In [0, 1), with 20 bits. */
static double random_fraction(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(*seed >> 44) / (1 << 20);
}

double complex random_value(kr_type type, uint64_t *seed)
{
    double re = 2 * random_fraction(seed) - 1;
    double im = 2 * random_fraction(seed) - 1;
    return type == KR_FLOAT || type == KR_DOUBLE ? re : re + I * im;
}

struct reference reference_random(int rows, int columns, double density, kr_type type,
                                  uint64_t seed)
{
    struct reference a = reference_create(rows, columns);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            if (random_fraction(&seed) < density)
                reference_set(a, i, j, random_value(type, &seed));
    return a;
}

struct reference reference_op(struct reference a, kr_operation op)
{
    bool plain = op == KR_PLAIN;
    struct reference b = reference_create(plain ? a.rows : a.columns, plain ? a.columns : a.rows);
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j < a.columns; j++) {
            double complex value = reference_at(a, i, j);
            if (reference_has(a, i, j))
                reference_set(b, plain ? i : j, plain ? j : i,
                              op == KR_CONJUGATE_TRANSPOSE ? conj(value) : value);
        }
    return b;
}

struct reference reference_multiply(double complex alpha, struct reference a, struct reference b,
                                    double complex beta, struct reference c)
{
    struct reference z = reference_create(a.rows, b.columns);
    for (int i = 0; i < a.rows; i++) {
        for (int j = 0; j < b.columns && beta != 0; j++)
            if (reference_has(c, i, j))
                reference_set(z, i, j, beta * reference_at(c, i, j));
        for (int k = 0; k < a.columns; k++)
            for (int j = 0; j < b.columns && reference_has(a, i, k); j++)
                if (reference_has(b, k, j))
                    reference_set(z, i, j,
                                  reference_at(z, i, j) +
                                      alpha * reference_at(a, i, k) * reference_at(b, k, j));
    }
    return z;
}

double reference_distance(struct reference a, struct reference b)
{
    if (a.rows != b.rows || a.columns != b.columns)
        return INFINITY;
    double difference = 0;
    double size = 0;
    for (size_t k = 0; k < place(a, a.rows, 0); k++) {
        difference = hypot(difference, cabs(a.value[k] - b.value[k]));
        size = hypot(size, cabs(b.value[k]));
    }
    return size > 0 ? difference / size : difference;
}

double tolerance(kr_type type)
{
    return type == KR_FLOAT || type == KR_COMPLEX_FLOAT ? 1e-5 : 1e-13;
}

/* ---- Between the reference and Krait ---- */

static int first_row_of(const struct fixture *f, int rank, int size)
{
    rank += rank == 1 && f->ranks > 2;
    return (int)((int64_t)size * rank * (rank + f->ranks) / (INT64_C(2) * f->ranks * f->ranks));
}

kr_layout *test_layout(const struct fixture *f, int size)
{
    kr_layout *layout = NULL;
    int rows = first_row_of(f, f->rank + 1, size) - first_row_of(f, f->rank, size);
    assert_ok(f, kr_layout_contiguous(f->context, rows, &layout));
    return layout;
}

kr_array host_array(const struct fixture *f, kr_type type, int64_t rows, int64_t columns)
{
    kr_array array;
    assert_ok(f, kr_array_create(f->context, KR_HOST, type, rows, columns, &array));
    return array;
}

double complex array_at(kr_array host, int64_t row, int64_t column)
{
    int64_t k = row * host.row_stride + column * host.column_stride;
    switch (host.type) {
    case KR_FLOAT:
        return ((float *)host.data)[k];
    case KR_DOUBLE:
        return ((double *)host.data)[k];
    case KR_COMPLEX_FLOAT:
        return ((float complex *)host.data)[k];
    case KR_COMPLEX_DOUBLE:
        return ((double complex *)host.data)[k];
    case KR_INT32:
        return ((int32_t *)host.data)[k];
    default:
        return (double)((int64_t *)host.data)[k];
    }
}

void array_set(kr_array host, int64_t row, int64_t column, double complex value)
{
    int64_t k = row * host.row_stride + column * host.column_stride;
    switch (host.type) {
    case KR_FLOAT:
        ((float *)host.data)[k] = (float)creal(value);
        break;
    case KR_DOUBLE:
        ((double *)host.data)[k] = creal(value);
        break;
    case KR_COMPLEX_FLOAT:
        ((float complex *)host.data)[k] = (float complex)value;
        break;
    case KR_COMPLEX_DOUBLE:
        ((double complex *)host.data)[k] = value;
        break;
    case KR_INT32:
        ((int32_t *)host.data)[k] = (int32_t)creal(value);
        break;
    default:
        ((int64_t *)host.data)[k] = (int64_t)creal(value);
    }
}

kr_array move_to(const struct fixture *f, kr_memory memory, kr_array array)
{
    kr_array copy;
    assert_ok(f, kr_array_create(f->context, memory, array.type, array.rows, array.columns, &copy));
    assert_ok(f, kr_array_copy(f->context, array, copy));
    kr_array_destroy(f->context, &array);
    return copy;
}

kr_problem to_problem(const struct fixture *f, struct reference a, kr_type type)
{
    kr_problem p = {.rows = test_layout(f, a.rows)};
    p.columns = test_layout(f, a.columns);
    int first = (int)kr_layout_describe(p.rows).first;
    int rows = (int)kr_layout_describe(p.rows).local_size;
    int entries = 0;
    for (size_t k = place(a, first, 0); k < place(a, first + rows, 0); k++)
        entries += a.stored[k];
    p.row_start = host_array(f, KR_INT32, rows + 1, 1);
    p.column = host_array(f, KR_INT32, entries, 1);
    p.value = host_array(f, type, entries, 1);
    for (int i = 0, k = 0; i < rows; i++) {
        for (int j = 0; j < a.columns; j++)
            if (reference_has(a, first + i, j)) {
                array_set(p.column, k, 0, j);
                array_set(p.value, k++, 0, reference_at(a, first + i, j));
            }
        array_set(p.row_start, i + 1, 0, k);
    }
    p.row_start = move_to(f, f->memory, p.row_start);
    p.column = move_to(f, f->memory, p.column);
    p.value = move_to(f, f->memory, p.value);
    return p;
}

kr_matrix *to_matrix(const struct fixture *f, struct reference a, kr_type type, const char *options)
{
    kr_problem p = to_problem(f, a, type);
    kr_matrix *matrix = NULL;
    assert_ok(
        f, kr_matrix_from_csr(p.rows, p.columns, p.row_start, p.column, p.value, options, &matrix));
    kr_problem_destroy(&p);
    return matrix;
}

void assert_matrix_equal(const struct fixture *f, kr_matrix *matrix, struct reference wanted,
                         double distance)
{
    kr_matrix_info info = kr_matrix_describe(matrix);
    assert_int_equal(info.rows, wanted.rows);
    assert_int_equal(info.columns, wanted.columns);
    kr_array start = host_array(f, KR_INT64, info.local_rows + 1, 1);
    kr_array column = host_array(f, KR_INT64, info.local_nonzeros, 1);
    kr_array value = host_array(f, info.type, info.local_nonzeros, 1);
    assert_ok(f, kr_matrix_get_csr(matrix, start, column, value, NULL));
    int64_t end = 0;
    MPI_Scan(&info.local_rows, &end, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    struct reference got = reference_op(wanted, KR_PLAIN);
    int64_t k = 0;
    for (int i = 0, row = (int)(end - info.local_rows); row < end; i++, row++) {
        for (int j = 0; j < wanted.columns; j++)
            if (reference_has(wanted, row, j)) {
                assert_true(k < info.local_nonzeros);
                assert_int_equal(((int64_t *)column.data)[k], j);
                reference_set(got, row, j, array_at(value, k++, 0));
            }
        assert_int_equal(((int64_t *)start.data)[i + 1], k);
    }
    assert_at_most(reference_distance(got, wanted), distance);
    reference_destroy(&got);
    kr_array_destroy(f->context, &value);
    kr_array_destroy(f->context, &column);
    kr_array_destroy(f->context, &start);
}

kr_array to_vectors(const struct fixture *f, struct reference vectors, kr_type type)
{
    int first = first_row_of(f, f->rank, vectors.rows);
    int rows = first_row_of(f, f->rank + 1, vectors.rows) - first;
    kr_array host = host_array(f, type, rows, vectors.columns);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < vectors.columns; j++)
            array_set(host, i, j, reference_at(vectors, first + i, j));
    return move_to(f, f->memory, host);
}

struct reference from_vectors(const struct fixture *f, kr_array vectors)
{
    int own = (int)vectors.rows;
    int rows = 0;
    int end = 0;
    MPI_Allreduce(&own, &rows, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Scan(&own, &end, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    kr_array host = host_array(f, vectors.type, own, vectors.columns);
    assert_ok(f, kr_array_copy(f->context, vectors, host));
    struct reference whole = reference_create(rows, (int)vectors.columns);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < whole.columns; j++)
            reference_set(whole, i, j,
                          i >= end - own && i < end ? array_at(host, i - end + own, j) : 0);
    MPI_Allreduce(MPI_IN_PLACE, whole.value, 2 * rows * whole.columns, MPI_DOUBLE, MPI_SUM,
                  MPI_COMM_WORLD);
    kr_array_destroy(f->context, &host);
    return whole;
}
