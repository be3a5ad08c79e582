/* The kernels that the back ends compile for this folder. */
#include "prec/block_jacobi_kernels.h"
#include "prec/chebyshev_kernels.h"
#include "prec/frame_kernels.h"
#include "prec/fsai_kernels.h"
#include "prec/graph_kernels.h"
#include "prec/jacobi_kernels.h"
#include "prec/precision_kernels.h"
#include "prec/schwarz_kernels.h"
