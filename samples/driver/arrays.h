/* Arrays of any type, stored by columns. All ranks make the calls that return one together. */
#ifndef ARRAYS_H
#define ARRAYS_H

#include "program.h"

#include <complex.h>

kr_array new_array(const struct program *program, kr_memory memory, kr_type type, int64_t rows,
                   int64_t columns);

/* A new copy in that memory. */
kr_array copy_array(const struct program *program, kr_memory memory, kr_array array);

/* Replaces an array with one of this type in this memory. A real type takes the real parts. */
void convert_array(const struct program *program, kr_array *array, kr_memory memory, kr_type type);

bool is_complex(kr_type type);

/* The user's index of one of this rank's rows, from 0. */
int64_t global_index(kr_layout_info layout, int64_t row);

/* Element k of a host array. */
int64_t index_at(kr_array array, int64_t k);
double complex value_at(kr_array array, int64_t k);
void set_value_at(kr_array array, int64_t k, double complex value);

/* Over all ranks, the 2-norm of a host array, safe from overflow and underflow. */
double norm_of(kr_array array);

#endif
