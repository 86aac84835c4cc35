// Every kernel of vrecon::implicit and vrecon::train. Launching one that is not listed fails to link.
#include <vrecon/implicit/layers.hpp>

#include "cuda/launch.cuh"
#include "implicit/cell_kernels.hpp"
#include "implicit/image_kernels.hpp"
#include "implicit/network_kernels.hpp"
#include "implicit/paper_architecture.hpp"

namespace vrecon {

VRECON_KERNEL(MarkSeeds);
VRECON_PIXEL_KERNEL(GatherPsdfPixel);
VRECON_KERNEL(EncodePoints);

VRECON_PIXEL_KERNEL(ListPoints);
VRECON_TASK(MeasurePoints);
VRECON_KERNEL(SeedFlood);
VRECON_KERNEL(CarveCells);
VRECON_KERNEL(SpreadFlood);
VRECON_KERNEL(CountCells);
VRECON_KERNEL(ListCells);
VRECON_KERNEL(CoarsenBlocks);
VRECON_KERNEL(FindParents);
VRECON_KERNEL(FindChildren);
VRECON_KERNEL(FindNeighbours);
VRECON_KERNEL(FindCenters);

VRECON_KERNEL(Linear);
VRECON_KERNEL(PoolViews);
VRECON_KERNEL(PoolViewsGradient);
VRECON_KERNEL(Interpolate);
VRECON_KERNEL(ListCorners);
VRECON_KERNEL(GatherRows);
VRECON_KERNEL(ReadOut);
VRECON_KERNEL(EncodeGlimpses);
VRECON_KERNEL(MixColors);

VRECON_PIXEL_KERNEL(DrawDepthImage);
VRECON_KERNEL(UnfoldPixels);
VRECON_KERNEL(AddEnlarged);
VRECON_KERNEL(LocatePoints);
VRECON_KERNEL(SampleImages);
VRECON_KERNEL(AverageViews);

}  // namespace vrecon
