/* Compiles one folder's kernels, KERNEL_LIST, for one type. */
#include "cuda/dialect.cuh"

#include KERNEL_LIST
