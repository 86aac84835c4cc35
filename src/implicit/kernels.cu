#include "core/cuda/launch.cuh"
#include "implicit/carving_kernels.hpp"
#include "implicit/cell_kernels.hpp"
#include "implicit/network_kernels.hpp"
#include "implicit/paper_architecture.hpp"
#include "implicit/psdf_kernels.hpp"
#include "implicit/thin_part_kernels.hpp"

namespace vrecon {

VRECON_KERNEL(MarkSeeds);
VRECON_PIXEL_KERNEL(GatherPsdfPixel);
VRECON_KERNEL(EncodePoints);

VRECON_PIXEL_KERNEL(ListPoints);
VRECON_TASK(MeasurePoints);
VRECON_KERNEL(SeedFlood);
VRECON_KERNEL(StartRing);
VRECON_COUNTED_KERNEL(CarveCells);
VRECON_COUNTED_KERNEL(SpreadFlood);

VRECON_KERNEL(ListCells);
VRECON_KERNEL(FindParents);
VRECON_KERNEL(FindChildren);
VRECON_KERNEL(FindNeighbours);
VRECON_KERNEL(FindCenters);

VRECON_KERNEL(Interpolate);
VRECON_KERNEL(ListCorners);
VRECON_KERNEL(GatherRows);
VRECON_KERNEL(ReadOut);
VRECON_KERNEL(SettleColors);
VRECON_KERNEL(EncodeColorSamples);
VRECON_KERNEL(MixColors);

VRECON_PIXEL_KERNEL(DrawDepthImage);
VRECON_KERNEL(LocatePoints);

VRECON_KERNEL(AddBalls);

}  // namespace vrecon
