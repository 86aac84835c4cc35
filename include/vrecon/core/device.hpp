#pragma once

#include <cstddef>
#include <cstdint>
#include <vrecon/core/names.hpp>

namespace vrecon {

/// Where data lies and kernels run.
enum class Device : std::uint8_t {
  kAuto,  ///< The library chooses; see resolve().
  kCpu,
  kCuda,
};

inline constexpr Names<Device, 3> kDeviceNames = {
    {{"auto", Device::kAuto}, {"cpu", Device::kCpu}, {"cuda", Device::kCuda}}};

/// Returns the device that will be used, which is kCpu or kCuda. kAuto gives the CPU, for as long as the CUDA path has
/// not passed its tests on a real GPU. Throws an Error that says why if CUDA is asked for and cannot be used.
Device resolve(Device device);

/// Waits until all work that was launched on the device has finished.
void synchronize(Device device);

/// Returns memory on a device, aligned to 64 bytes, or null for 0 bytes. Prefer Buffer, which also releases it.
void* allocate(Device device, std::size_t bytes);

/// Gives back memory that allocate() returned for the same device. A GPU's memory is pooled for the next frame.
void release(Device device, void* memory) noexcept;

/// Copies bytes within a device, or from one to the other.
void copy(Device to_device, void* to, Device from_device, const void* from, std::size_t bytes);

/// Throws the Error that says that the CPU tried to read or write a GPU's memory.
[[noreturn]] void refuse_host_access();

/// What Buffer and the launches need of the CUDA runtime. A caller's work runs in order, on the default stream.
namespace cuda {

/// Prepares the GPU's memory pool. Throws an Error that says why if no GPU can be used.
void check_usable();

void synchronize();

/// Returns GPU memory, or throws an Error if there is too little.
void* allocate(std::size_t bytes);

void release(void* memory) noexcept;

/// Copies bytes within the GPU.
void copy(void* to, const void* from, std::size_t bytes);

/// Fills a GPU array with `count` copies of a value from the CPU.
void fill(void* to, const void* value, std::size_t value_bytes, std::int64_t count);

/// Starts one GPU thread for each index of a kernel. Each folder's kernels.cu instantiates this for its kernels.
/// `Bytes` makes the link fail if nvcc and the C++ compiler disagree about the kernel's size.
template <class Kernel, std::size_t Bytes = sizeof(Kernel)>
void launch(std::int64_t count, const Kernel& kernel);

/// Starts one block of GPU threads for each task. The tasks lie in the GPU's memory.
template <class Task, std::size_t Bytes = sizeof(Task)>
void launch_teams(const Task* tasks, int count);

}  // namespace cuda
}  // namespace vrecon
