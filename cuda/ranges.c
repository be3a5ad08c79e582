/* NVTX ranges. They cost a branch unless a profiler is attached. */
#include "base/device.h"

#include <nvtx3/nvToolsExt.h>

void range_begin(const char *name)
{
    nvtxRangePushA(name);
}

void range_end(void)
{
    nvtxRangePop();
}
