/* The kernels that the back ends compile for this folder. */
#include "krylov/bicgstab_kernels.h"
#include "krylov/cg_kernels.h"
#include "krylov/gmres_kernels.h"
#include "krylov/policy_kernels.h"
#include "krylov/scaling_kernels.h"
