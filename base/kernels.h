/* The kernels that the back ends compile for this folder. */
#include "base/array_kernels.h"
#include "base/vector_kernels.h"
