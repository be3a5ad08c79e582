/* The kernels that the back ends compile for this folder. */
#include "prec/ilu/colouring_kernels.h"
#include "prec/ilu/factor_kernels.h"
#include "prec/ilu/structure_kernels.h"
#include "prec/ilu/threshold_kernels.h"
