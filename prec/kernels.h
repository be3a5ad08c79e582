/* The kernels that the back ends compile for this folder. */
#include "prec/ilu/factor_kernels.h"
#include "prec/jacobi_kernels.h"
