#include "base/types.h"

#include <float.h>

static const struct {
    const char *name;
    size_t size;
} types[] = {
    [KR_FLOAT] = {"float", sizeof(float)},
    [KR_DOUBLE] = {"double", sizeof(double)},
    [KR_COMPLEX_FLOAT] = {"complex_float", 2 * sizeof(float)},
    [KR_COMPLEX_DOUBLE] = {"complex_double", 2 * sizeof(double)},
    [KR_INT32] = {"int32", sizeof(int32_t)},
    [KR_INT64] = {"int64", sizeof(int64_t)},
};

bool is_scalar_type(kr_type type)
{
    return (unsigned)type <= KR_COMPLEX_DOUBLE;
}

bool is_index_type(kr_type type)
{
    return type == KR_INT32 || type == KR_INT64;
}

bool is_complex_type(kr_type type)
{
    return type == KR_COMPLEX_FLOAT || type == KR_COMPLEX_DOUBLE;
}

bool is_single_precision(kr_type type)
{
    return type == KR_FLOAT || type == KR_COMPLEX_FLOAT;
}

kr_type real_type(kr_type type)
{
    return is_single_precision(type) ? KR_FLOAT : KR_DOUBLE;
}

double type_epsilon(kr_type type)
{
    return is_single_precision(type) ? FLT_EPSILON : DBL_EPSILON;
}

MPI_Datatype mpi_type(kr_type type)
{
    MPI_Datatype datatypes[] = {MPI_FLOAT,   MPI_DOUBLE, MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX,
                                MPI_INT32_T, MPI_INT64_T};
    return datatypes[type];
}

void *offset_by(const void *array, kr_type type, int64_t index)
{
    return array ? (char *)array + index * (int64_t)kr_type_size(type) : NULL;
}

const char *kr_type_name(kr_type type)
{
    return (unsigned)type <= KR_INT64 ? types[type].name : "unknown";
}

size_t kr_type_size(kr_type type)
{
    return (unsigned)type <= KR_INT64 ? types[type].size : 0;
}
