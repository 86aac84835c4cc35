#include "core/cuda/launch.cuh"
#include "fusion/alignment_kernels.hpp"
#include "fusion/fusion_kernels.hpp"
#include "fusion/graph_kernels.hpp"
#include "fusion/tracking_kernels.hpp"

namespace vrecon {

VRECON_PIXEL_KERNEL(MakeSurfels);
VRECON_TASK(BuildGraph);
VRECON_TASK(TrackSurface);
VRECON_PIXEL_KERNEL(RenderFusedDepth);
VRECON_PIXEL_KERNEL(ResampleView);
VRECON_KERNEL(IntegrateViews);

}  // namespace vrecon
