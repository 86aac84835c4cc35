#pragma once

#include <c10/core/Device.h>

#include <vrecon/core/device.hpp>

namespace vrecon {

/// Returns libtorch's name for a device. Its operations and our kernels both use the default stream there, so they run
/// in order. Throws if the device is a GPU and libtorch was built without CUDA.
c10::Device torch_device(Device device);

}  // namespace vrecon
