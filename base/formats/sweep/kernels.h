/* The kernels that the back ends compile for this folder. */
#include "base/formats/sweep/lent_kernels.h"
#include "base/formats/sweep/levels_kernels.h"
#include "base/formats/sweep/order_kernels.h"
#include "base/formats/sweep/runs_kernels.h"
#include "base/formats/sweep/solve_runs_kernels.h"
