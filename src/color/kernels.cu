#include "color/blending_kernels.hpp"
#include "color/color_sample_kernels.hpp"
#include "core/cuda/launch.cuh"

namespace vrecon {

VRECON_KERNEL(LookUpDepth);
VRECON_TASK(BoundPoints);
VRECON_PIXEL_KERNEL(ShrinkPhoto);
VRECON_TASK(SplatVertices);
VRECON_PIXEL_KERNEL(MarkSteps);
VRECON_KERNEL(LookUpColors);
VRECON_TASK(CompareExposures);
VRECON_KERNEL(SolveGains);
VRECON_KERNEL(ScaleColorSamples);
VRECON_KERNEL(SumColorSamples);
VRECON_KERNEL(QueueFirstRing);
VRECON_TASK(SpreadColors);
VRECON_KERNEL(SplatColors);
VRECON_KERNEL(CalmColors);
VRECON_KERNEL(RelaxColors);
VRECON_KERNEL(RoundColors);

}  // namespace vrecon
