/* The kernels that the back ends compile for this folder. */
#include "base/algebra/convert_kernels.h"
#include "base/algebra/local_rows_kernels.h"
