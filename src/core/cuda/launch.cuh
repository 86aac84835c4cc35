#pragma once

#include "core/cuda/runtime.hpp"
#include "core/launch.hpp"

/// Defines the GPU launches that core/device.hpp declares. Only the kernels.cu files include this. In a build without
/// nvcc they are compiled as plain C++, and the launches throw.
namespace vrecon::cuda {

#ifdef __CUDACC__

constexpr int kBlockThreads = 128;  ///< The threads in each block of a kernel's launch.
constexpr int kTeamThreads = 512;   ///< The threads in the one block that runs a task.

template <class Kernel>
__global__ void __launch_bounds__(kBlockThreads) run_kernel(std::int64_t count, const __grid_constant__ Kernel kernel) {
  const std::int64_t i = std::int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
  if (i < count) kernel(i);
}

/// The barrier of a team that is one block of GPU threads.
struct BlockBarrier {
  __host__ __device__ void operator()() const { VRECON_ON_GPU_ELSE(__syncthreads(), std::abort()); }
};

template <class Task>
__global__ void __launch_bounds__(kTeamThreads) run_task(const Task* __restrict__ tasks) {
  __shared__ SharedTeam<BlockBarrier>::Slot slots[kTeamThreads];
  tasks[blockIdx.x](SharedTeam<BlockBarrier>{int(threadIdx.x), kTeamThreads, slots, {}});
}

template <class Kernel, std::size_t>
void launch(std::int64_t count, const Kernel& kernel) {
  static_assert(sizeof(Kernel) + sizeof(count) <= 4096, "too large for a launch's parameters");
  if (count <= 0) return;
  run_kernel<<<unsigned((count + kBlockThreads - 1) / kBlockThreads), kBlockThreads, 0, current_stream()>>>(count,
                                                                                                            kernel);
  check_launch();
}

template <class Task, std::size_t>
void launch_teams(const Task* tasks, int count) {
  if (count <= 0) return;
  run_task<<<count, kTeamThreads, 0, current_stream()>>>(tasks);
  check_launch();
}

// The tests' mock GPU defines VRECON_OWN_LAUNCHES, and then these two functions.
#elif !defined(VRECON_OWN_LAUNCHES)

template <class Kernel, std::size_t>
void launch(std::int64_t /*count*/, const Kernel& /*kernel*/) {
  check_launch();
}

template <class Task, std::size_t>
void launch_teams(const Task* /*tasks*/, int /*count*/) {
  check_launch();
}

#endif

}  // namespace vrecon::cuda

// These instantiate the GPU launch of a kernel over indices, over pixels or over a device's count, and of a task.
#define VRECON_KERNEL(Kernel) template void cuda::launch(std::int64_t, const Kernel&)
#define VRECON_PIXEL_KERNEL(Kernel) VRECON_KERNEL(EachPixel<Kernel>)
#define VRECON_COUNTED_KERNEL(Kernel) VRECON_KERNEL(EachCounted<Kernel>)
#define VRECON_TASK(Task) template void cuda::launch_teams(const Task*, int)
