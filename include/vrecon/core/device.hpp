#pragma once

#include <cstddef>
#include <cstdint>
#include <vrecon/core/names.hpp>

namespace vrecon {

enum class Device : std::uint8_t { kAuto, kCpu, kCuda };

inline constexpr Names<Device, 3> kDeviceNames = {
    {{"auto", Device::kAuto}, {"cpu", Device::kCpu}, {"cuda", Device::kCuda}}};

/// The CPU or CUDA. kAuto is the CPU, for as long as the CUDA path has not passed its tests on a real GPU.
/// Throws an Error that says why if CUDA is asked for and cannot be used.
Device resolve(Device device);

/// Waits for all that was launched.
void synchronize(Device device);

/// Memory on either device, aligned to 64 bytes. Both keep what is released for the next frame. Use Buffer.
void* allocate(Device device, std::size_t bytes);
void release(Device device, void* memory) noexcept;
void copy(Device to_device, void* to, Device from_device, const void* from, std::size_t bytes);

/// Throws the Error for a GPU's memory that the CPU was about to read or write.
[[noreturn]] void refuse_host_access();

/// All that vrecon needs of the CUDA runtime. Work runs in the order it was given, on the default stream.
namespace cuda {

void check_usable();
void synchronize();
void* allocate(std::size_t bytes);
void release(void* memory) noexcept;
void copy(void* to, const void* from, std::size_t bytes);
void fill(void* to, const void* value, std::size_t value_bytes, std::int64_t count);

/// src/cuda instantiates these for each kernel. If nvcc gave one another size, `Bytes` would make the link fail.
template <class Kernel, std::size_t Bytes = sizeof(Kernel)>
void launch(std::int64_t count, const Kernel& kernel);
template <class Task, std::size_t Bytes = sizeof(Task)>
void launch_teams(const Task* tasks, int count);

}  // namespace cuda
}  // namespace vrecon
