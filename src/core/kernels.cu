// The kernels of this folder that are compiled for a GPU.
#include "core/cuda/fill.hpp"
#include "core/cuda/launch.cuh"

namespace vrecon {

VRECON_KERNEL(cuda::Fill);
VRECON_KERNEL(CountUp);
VRECON_TASK(PrefixSum);

}  // namespace vrecon
