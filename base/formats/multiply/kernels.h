/* The kernels that the back ends compile for this folder. */
#include "base/formats/multiply/bsr_kernels.h"
#include "base/formats/multiply/columns_kernels.h"
#include "base/formats/multiply/csr_kernels.h"
#include "base/formats/multiply/hdia_kernels.h"
#include "base/formats/multiply/hll_kernels.h"
#include "base/formats/multiply/panel_kernels.h"
#include "base/formats/multiply/plugin_kernels.h"
