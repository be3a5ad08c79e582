/* The run-time type tag. */
#ifndef KR_TYPES_H
#define KR_TYPES_H

#include "krait.h"

#include <stdbool.h>

/* The scalar types as an option names them, in the order of kr_type. */
#define SCALAR_TYPE_NAMES "float|double|complex_float|complex_double"

bool is_scalar_type(kr_type type);
bool is_index_type(kr_type type);
bool is_complex_type(kr_type type);
bool is_single_precision(kr_type type);

/* The type of a scalar's magnitude. */
kr_type real_type(kr_type type);

double type_epsilon(kr_type type);
MPI_Datatype mpi_type(kr_type type);

/* The address of element `index` of an array of this type. */
void *offset_by(const void *array, kr_type type, int64_t index);

#endif
