#include "core/cuda/launch.cuh"
#include "geometry/cleanup_kernels.hpp"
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

VRECON_KERNEL(FindNextVertices);
VRECON_KERNEL(MarkUsedVertices);
VRECON_KERNEL(CompactVertices);
VRECON_KERNEL(CompactFaces);
VRECON_KERNEL(JoinFaces);
VRECON_KERNEL(MeasureParts);
VRECON_KERNEL(KeepParts);
VRECON_KERNEL(LaplacianStep);
VRECON_KERNEL(FindAreaVectors);
VRECON_KERNEL(FindNormals);
VRECON_KERNEL(TransformVertices);

}  // namespace vrecon
