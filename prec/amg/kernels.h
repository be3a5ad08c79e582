/* The kernels that the back ends compile for this folder. */
#include "prec/amg/aggregate_kernels.h"
#include "prec/amg/coarsest_kernels.h"
#include "prec/amg/level_kernels.h"
#include "prec/amg/modes_kernels.h"
#include "prec/amg/strength_kernels.h"
#include "prec/amg/tentative_kernels.h"
