#pragma once

#include <vrecon/geometry/device_mesh.hpp>

namespace vrecon {

/// Removes the connected parts of a closed mesh that are cavities, that are smaller than a walnut, or that hardly any
/// camera measured. A thrown ball and a second person stay. The mesh must have a confidence for each vertex.
void remove_specks(DeviceMesh& mesh);

/// Smooths a closed mesh without shrinking it, by the method of Taubin 1995.
void smooth(DeviceMesh& mesh, const DeviceAdjacency& adjacency);

/// Does the same for a mesh on the CPU.
void smooth(Mesh& mesh);

}  // namespace vrecon
