/* The kernels that the back ends compile for this folder. */
#include "base/algebra/convert_kernels.h"
#include "base/algebra/diagonals_kernels.h"
#include "base/algebra/ghosts_kernels.h"
#include "base/algebra/local_rows_kernels.h"
#include "base/algebra/norms_kernels.h"
#include "base/algebra/shipment_kernels.h"
#include "base/algebra/sparse_product_kernels.h"
#include "base/algebra/sparse_sum_kernels.h"
