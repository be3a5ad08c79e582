/* The kernels that the back ends compile for this folder. */
#include "base/array_kernels.h"
#include "base/dist/halo_kernels.h"
#include "base/dist/import_kernels.h"
#include "base/dist/split_kernels.h"
#include "base/vector_kernels.h"
