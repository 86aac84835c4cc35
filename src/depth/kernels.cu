#include "core/cuda/launch.cuh"
#include "depth/confidence_kernel.hpp"
#include "depth/depth_kernels.hpp"

namespace vrecon {

VRECON_PIXEL_KERNEL(BinDepth);
VRECON_KERNEL(JoinPatches);
VRECON_KERNEL(MeasurePatches);
VRECON_KERNEL(KeepPatches);
VRECON_KERNEL(MarkFreeSpace);
VRECON_KERNEL(Erode);
VRECON_KERNEL(FitPlanes);

VRECON_KERNEL(RateVertices);

}  // namespace vrecon
