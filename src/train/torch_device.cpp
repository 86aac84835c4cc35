#include "train/torch_device.hpp"

#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/Device.h>

#include <vrecon/core/error.hpp>

namespace vrecon {

c10::Device torch_device(Device device) {
  if (device != Device::kCuda) return c10::kCPU;
  if (!at::detail::getCUDAHooks().hasCUDA())
    throw Error("the device is cuda, but this libtorch has no CUDA; expected a build against PyTorch's (docs/gpu.md)");
  return {c10::kCUDA, 0};
}

}  // namespace vrecon
