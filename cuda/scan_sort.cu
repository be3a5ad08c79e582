/* Prefix sums and sorts, from CUB. */
#include "cuda/device.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

/* Calls a CUB algorithm twice, as it asks: for the size of its workspace, then to run. */
template <class Algorithm> static void with_workspace(struct device *device, Algorithm algorithm)
{
    size_t bytes = 0;
    check_cuda(device, algorithm(nullptr, bytes));
    void *workspace = device_allocate(device, (int64_t)bytes, 1);
    if (workspace)
        check_cuda(device, algorithm(workspace, bytes));
    device_release(device, workspace);
}

void cuda_scan(struct device *device, int64_t *values, int64_t count)
{
    with_workspace(device, [&](void *workspace, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(workspace, bytes, values, count,
                                             as_cuda(device)->stream);
    });
}

void cuda_sort(struct device *device, uint64_t *keys, int64_t *values, int64_t count, int bits)
{
    cudaStream_t stream = as_cuda(device)->stream;
    void *spare_keys = device_allocate(device, count, sizeof *keys);
    void *spare_values = values ? device_allocate(device, count, sizeof *values) : nullptr;
    cub::DoubleBuffer<uint64_t> key_buffers(keys, (uint64_t *)spare_keys);
    cub::DoubleBuffer<int64_t> value_buffers(values, (int64_t *)spare_values);
    with_workspace(device, [&](void *workspace, size_t &bytes) {
        return values ? cub::DeviceRadixSort::SortPairs(workspace, bytes, key_buffers,
                                                        value_buffers, count, 0, bits, stream)
                      : cub::DeviceRadixSort::SortKeys(workspace, bytes, key_buffers, count, 0,
                                                       bits, stream);
    });
    device_copy(device, keys, key_buffers.Current(), count, sizeof *keys);
    if (values)
        device_copy(device, values, value_buffers.Current(), count, sizeof *values);
    device_release(device, spare_values);
    device_release(device, spare_keys);
}

void cuda_sort_indices(struct device *device, const int32_t *keys, const int32_t *values,
                       int64_t count, int bits, int32_t *sorted_keys, int32_t *sorted_values)
{
    with_workspace(device, [&](void *workspace, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, sorted_keys, values,
                                               sorted_values, count, 0, bits,
                                               as_cuda(device)->stream);
    });
}
