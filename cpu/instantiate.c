/* Compiles one folder's kernels, KERNEL_LIST, for one type. */
#include "cpu/dialect.h"

#include KERNEL_LIST
