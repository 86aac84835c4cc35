// The mock GPU's tensors lie on the CPU.
#include "train/torch_device.hpp"

namespace vrecon {

c10::Device torch_device(Device /*device*/) { return c10::kCPU; }

}  // namespace vrecon
