#include "core/cuda/fill.hpp"
#include "core/cuda/launch.cuh"
#include "core/scan.hpp"

namespace vrecon {

VRECON_KERNEL(cuda::Fill);
VRECON_KERNEL(CountUp);
VRECON_KERNEL(FindKeyStarts);

}  // namespace vrecon
