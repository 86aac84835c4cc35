#include "core/cuda/launch.cuh"
#include "nn/image_kernels.hpp"
#include "nn/layers.hpp"

namespace vrecon {

VRECON_KERNEL(Linear);
VRECON_KERNEL(PoolViews);
VRECON_KERNEL(PoolViewsGradient);
VRECON_KERNEL(UnfoldPixels);
VRECON_KERNEL(AddEnlarged);
VRECON_KERNEL(SampleImages);
VRECON_KERNEL(AverageViews);

}  // namespace vrecon
