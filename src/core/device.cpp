#include <cstring>
#include <new>
#include <vrecon/core/error.hpp>

#include "core/cuda/fill.hpp"
#include "core/cuda/runtime.hpp"
#include "core/launch.hpp"

namespace vrecon {
namespace {

constexpr std::align_val_t kAlignment{64};  ///< A cache line, and the width of an AVX-512 vector.

}  // namespace

Device resolve(Device device) {
  if (device != Device::kCuda) return Device::kCpu;
  cuda::check_usable();
  return device;
}

void synchronize(Device device) {
  if (device == Device::kCuda) cuda::synchronize();
}

void* allocate(Device device, std::size_t bytes) {
  if (bytes == 0) return nullptr;
  return device == Device::kCuda ? cuda::allocate(bytes) : operator new(bytes, kAlignment);
}

void release(Device device, void* memory) noexcept {
  if (memory == nullptr) return;
  if (device == Device::kCuda) return cuda::release(memory);
  operator delete(memory, kAlignment);
}

void copy(Device to_device, void* to, Device from_device, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  const bool to_gpu = to_device == Device::kCuda, from_gpu = from_device == Device::kCuda;
  if (to_gpu) return from_gpu ? cuda::copy(to, from, bytes) : cuda::upload(to, from, bytes);
  std::memcpy(to, from_gpu ? cuda::start_download(from, bytes)() : from, bytes);
}

void refuse_host_access() { throw Error("the CPU cannot use memory that is on the GPU; download it first"); }

void cuda::fill(void* to, const void* value, std::size_t value_bytes, std::int64_t count) {
  Fill kernel{.to = static_cast<unsigned char*>(to), .bytes = int(value_bytes)};
  if (value_bytes > kernel.value.size()) throw Error("a value of {} bytes is too large to fill with", value_bytes);
  std::memcpy(kernel.value.data(), value, value_bytes);
  launch(count, kernel);
}

Buffer<int> count_up(Device device, std::int64_t size) {
  Buffer<int> values(device, size);
  launch(device, size, CountUp{values.data()});
  return values;
}

}  // namespace vrecon
