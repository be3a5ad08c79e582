/* The kernels that the back ends compile for this folder. */
#include "prec/lu/entry_kernels.h"
#include "prec/lu/pivot_kernels.h"
#include "prec/lu/strip_kernels.h"
#include "prec/lu/update_kernels.h"
