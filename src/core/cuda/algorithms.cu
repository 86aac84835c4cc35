// Scans and sorts on a GPU, by CUB. In a build without nvcc this is compiled as plain C++, and they throw.
#include <vrecon/core/device.hpp>

#include "core/cuda/runtime.hpp"

#ifdef __CUDACC__
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <memory>

#include "core/cuda/status.hpp"
#endif

namespace vrecon::cuda {

#ifdef __CUDACC__

namespace {

/// Calls `algorithm(scratch, bytes)` twice, as CUB asks: without scratch memory to learn how much it needs, and then
/// with it.
template <class Algorithm>
void run_with_scratch(const Algorithm& algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes), kGpuFailed);
  const std::unique_ptr<void, void (*)(void*)> scratch(allocate(bytes), release);
  check(algorithm(scratch.get(), bytes), kGpuFailed);
}

}  // namespace

void exclusive_sum(int* values, int count) {
  run_with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, values, values, count, current_stream());
  });
}

void sort_pairs(const int* keys, const int* values, int count, int key_bits, int* sorted_keys, int* sorted_values) {
  run_with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted_keys, values, sorted_values, count, 0, key_bits,
                                           current_stream());
  });
}

#else

void exclusive_sum(int* /*values*/, int /*count*/) { check_launch(); }

void sort_pairs(const int* /*keys*/, const int* /*values*/, int /*count*/, int /*key_bits*/, int* /*sorted_keys*/,
                int* /*sorted_values*/) {
  check_launch();
}

#endif

}  // namespace vrecon::cuda
