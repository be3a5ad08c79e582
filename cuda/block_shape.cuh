/* The shape of a kernel whose body is written for a whole block. */
#ifndef KR_CUDA_BLOCK_SHAPE_CUH
#define KR_CUDA_BLOCK_SHAPE_CUH

/* At least `resident` blocks fit a multiprocessor. `blocks` may use the `launch` and arguments `a`.
 */
#define BLOCK_SHAPE(name, threads, resident, blocks)                                               \
    static __global__ __launch_bounds__(threads, resident) void LAUNCHER(name##_kernel)(           \
        const __grid_constant__ struct name a, const int *skip)                                    \
    {                                                                                              \
        if (may_start(skip))                                                                       \
            name(a);                                                                               \
    }                                                                                              \
    void LAUNCHER(name)(struct device * device, struct launch launch, const void *arguments)       \
    {                                                                                              \
        const struct name &a = *(const struct name *)arguments;                                    \
        void *parameters[] = {(void *)&a, &device->skip};                                          \
        enqueue(device, LAUNCHER(name##_kernel), blocks, threads, parameters);                     \
    }                                                                                              \
    C_LINKAGE launcher LAUNCHER(name)

#endif
