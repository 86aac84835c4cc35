#pragma once

#include <c10/core/Device.h>

#include <vrecon/core/device.hpp>

namespace vrecon {

/// Where libtorch keeps the tensors that kernels on this device work on. Both use the default stream.
c10::Device torch_device(Device device);

}  // namespace vrecon
