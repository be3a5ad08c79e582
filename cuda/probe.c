/* Questions to the CUDA driver that must not start it: a host-only program would pay a large part
 * of a second. If the driver is not loaded and initialised, nothing can lie on a GPU. */
#include "cuda/device.h"

#include <cuda.h>
#include <dlfcn.h>
#include <link.h>
#include <string.h>

/* The driver's function `name`, if the driver is loaded. It is never unloaded. */
static void *driver_function(const char *name)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    if (!driver)
        return NULL;
    void *function = dlsym(driver, name);
    dlclose(driver);
    return function;
}

static int read_load_count(struct dl_phdr_info *library, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = library->dlpi_adds;
    return 1;
}

int gpu_holding(struct gpu_probe *probe, const void *pointer)
{
    /* dlopen searches the disk, so ask again only when some library has been loaded since. */
    if (!probe->pointer_query) {
        unsigned long long loads = 0;
        dl_iterate_phdr(read_load_count, &loads);
        if (loads != probe->libraries_seen)
            probe->pointer_query = driver_function("cuPointerGetAttributes");
        probe->libraries_seen = loads;
    }
    if (!probe->pointer_query)
        return NO_GPU;

    __typeof__(cuPointerGetAttributes) *query = NULL;
    memcpy(&query, &probe->pointer_query, sizeof query);
    unsigned memory_type = 0;
    int gpu = NO_GPU;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *answers[] = {&memory_type, &gpu};
    bool known = query(2, attributes, answers, (CUdeviceptr)pointer) == CUDA_SUCCESS;
    return known && memory_type == CU_MEMORYTYPE_DEVICE ? gpu : NO_GPU;
}

/* Asking for the device of no context is an error, which compute-sanitizer would report. */
static bool has_current_context(void)
{
    void *function = driver_function("cuCtxGetCurrent");
    CUresult (*query)(CUcontext *) = NULL;
    memcpy(&query, &function, sizeof query);
    CUcontext current = NULL;
    return query && query(&current) == CUDA_SUCCESS && current;
}

int cuda_current_gpu(void)
{
    if (!has_current_context())
        return NO_GPU;
    void *function = driver_function("cuCtxGetDevice");
    CUresult (*query)(CUdevice *) = NULL;
    memcpy(&query, &function, sizeof query);
    CUdevice gpu = NO_GPU;
    return query && query(&gpu) == CUDA_SUCCESS ? gpu : NO_GPU;
}
