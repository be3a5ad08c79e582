#include "arrays.h"

#include <math.h>

kr_array new_array(const struct program *program, kr_memory memory, kr_type type, int64_t rows,
                   int64_t columns)
{
    kr_array array;
    require(program, kr_array_create(program->context, memory, type, rows, columns, &array));
    return array;
}

kr_array copy_array(const struct program *program, kr_memory memory, kr_array array)
{
    kr_array copy = new_array(program, memory, array.type, array.rows, array.columns);
    require(program, kr_array_copy(program->context, array, copy));
    return copy;
}

void convert_array(const struct program *program, kr_array *array, kr_memory memory, kr_type type)
{
    kr_array from = copy_array(program, KR_HOST, *array);
    kr_array_destroy(program->context, array);
    kr_array to = new_array(program, KR_HOST, type, from.rows, from.columns);
    for (int64_t k = 0; k < from.rows * from.columns; k++)
        set_value_at(to, k, value_at(from, k));
    kr_array_destroy(program->context, &from);
    *array = copy_array(program, memory, to);
    kr_array_destroy(program->context, &to);
}

bool is_complex(kr_type type)
{
    return type == KR_COMPLEX_FLOAT || type == KR_COMPLEX_DOUBLE;
}

int64_t global_index(kr_layout_info layout, int64_t row)
{
    return layout.index ? layout.index[row] : layout.first + row;
}

int64_t index_at(kr_array array, int64_t k)
{
    return array.type == KR_INT32 ? ((int32_t *)array.data)[k] : ((int64_t *)array.data)[k];
}

double complex value_at(kr_array array, int64_t k)
{
    switch (array.type) {
    case KR_FLOAT:
        return ((float *)array.data)[k];
    case KR_DOUBLE:
        return ((double *)array.data)[k];
    case KR_COMPLEX_FLOAT:
        return ((float complex *)array.data)[k];
    default:
        return ((double complex *)array.data)[k];
    }
}

void set_value_at(kr_array array, int64_t k, double complex value)
{
    switch (array.type) {
    case KR_FLOAT:
        ((float *)array.data)[k] = (float)creal(value);
        break;
    case KR_DOUBLE:
        ((double *)array.data)[k] = creal(value);
        break;
    case KR_COMPLEX_FLOAT:
        ((float complex *)array.data)[k] = (float complex)value;
        break;
    default:
        ((double complex *)array.data)[k] = value;
    }
}

double norm_of(kr_array array)
{
    int64_t count = array.rows * array.columns;
    double largest = 0;
    for (int64_t k = 0; k < count; k++) {
        double complex value = value_at(array, k);
        double size = fabs(creal(value)) / 2 + fabs(cimag(value)) / 2;
        largest = size > largest ? size : largest;
    }
    largest = largest_over_ranks(largest);
    double unit = largest > 0 ? ldexp(1, ilogb(largest)) : 1;
    long double squares = 0;
    for (int64_t k = 0; k < count; k++) {
        double complex value = value_at(array, k) / unit;
        squares += creal(value) * creal(value) + cimag(value) * cimag(value);
    }
    double total = (double)squares;
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return unit * sqrt(total);
}
