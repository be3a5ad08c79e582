/* The kernels that the back ends compile for this folder. */
#include "base/formats/block_kernels.h"
#include "base/formats/csr_kernels.h"
#include "base/formats/hdia_kernels.h"
#include "base/formats/hll_kernels.h"
#include "base/formats/pattern_kernels.h"
#include "base/formats/sweep_levels_kernels.h"
#include "base/formats/sweep_runs_kernels.h"
