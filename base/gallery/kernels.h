/* The kernels that the back ends compile for this folder. */
#include "base/gallery/elasticity_kernels.h"
#include "base/gallery/graph_kernels.h"
#include "base/gallery/grid_kernels.h"
#include "base/gallery/mesh_kernels.h"
#include "base/gallery/rhs_kernels.h"
