// The kernels of this folder that are compiled for a GPU.
#include "core/cuda/launch.cuh"
#include "geometry/cube_kernels.hpp"
#include "geometry/mesh_kernels.hpp"
#include "geometry/sampling_kernels.hpp"

namespace vrecon {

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
VRECON_KERNEL(JoinFaces);
VRECON_KERNEL(MeasureParts);
VRECON_KERNEL(KeepParts);
VRECON_KERNEL(RelaxVertices);
VRECON_KERNEL(FindAreas);
VRECON_KERNEL(FindNormals);
VRECON_KERNEL(PlaceVertices);

}  // namespace vrecon
