// Every kernel of vrecon::core, and the mirror likelihood. Launching one that is not listed fails to link.
#include <vrecon/specular/likelihood.hpp>

#include "cuda/fill.hpp"
#include "cuda/launch.cuh"
#include "fusion/fusion_kernels.hpp"
#include "fusion/graph_kernels.hpp"
#include "fusion/tracking_kernels.hpp"
#include "sensor/depth_kernels.hpp"
#include "surface/coloring_kernels.hpp"
#include "surface/cube_kernels.hpp"
#include "surface/glimpse_kernels.hpp"
#include "surface/mesh_kernels.hpp"
#include "surface/sampling_kernels.hpp"

namespace vrecon {

VRECON_KERNEL(cuda::Fill);
VRECON_KERNEL(CountUp);
VRECON_TASK(PrefixSum);

VRECON_PIXEL_KERNEL(BinDepth);
VRECON_KERNEL(JoinPatches);
VRECON_KERNEL(MeasurePatches);
VRECON_KERNEL(KeepPatches);
VRECON_KERNEL(MarkFreeSpace);
VRECON_KERNEL(Erode);
VRECON_KERNEL(FitPlanes);

VRECON_PIXEL_KERNEL(MakeSurfels);
VRECON_TASK(BuildGraph);
VRECON_TASK(TrackSurface);
VRECON_PIXEL_KERNEL(RenderFusedDepth);
VRECON_KERNEL(IntegrateViews);

VRECON_KERNEL(ChooseVoxels);
VRECON_KERNEL(ListVoxels);
VRECON_KERNEL(StoreDistances);
VRECON_KERNEL(ReadSigns);
VRECON_KERNEL(ClassifyCubes);
VRECON_KERNEL(EmitSurface);

VRECON_TASK(GroupCorners);
VRECON_KERNEL(FindNextVertices);
VRECON_KERNEL(MarkVertices);
VRECON_KERNEL(MoveVertices);
VRECON_KERNEL(MoveFaces);
VRECON_KERNEL(RateVertices);
VRECON_KERNEL(JoinFaces);
VRECON_KERNEL(MeasureParts);
VRECON_KERNEL(KeepParts);
VRECON_KERNEL(RelaxVertices);
VRECON_KERNEL(FindAreas);
VRECON_KERNEL(FindNormals);
VRECON_KERNEL(PlaceVertices);

VRECON_KERNEL(LookUpDepth);
VRECON_TASK(BoundPoints);
VRECON_PIXEL_KERNEL(ShrinkPhoto);
VRECON_TASK(SplatVertices);
VRECON_PIXEL_KERNEL(MarkSteps);
VRECON_KERNEL(LookUpColors);
VRECON_TASK(CompareExposures);
VRECON_KERNEL(ScaleGlimpses);
VRECON_KERNEL(SumGlimpses);
VRECON_TASK(SpreadColors);
VRECON_KERNEL(RelaxColors);
VRECON_KERNEL(RoundColors);

VRECON_KERNEL(specular::ScoreNormals);

}  // namespace vrecon
