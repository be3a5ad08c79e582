/* The kernels that the back ends compile for this folder. */
#include "prec/frame_kernels.h"
#include "prec/ilu/factor_kernels.h"
#include "prec/jacobi_kernels.h"
#include "prec/precision_kernels.h"
