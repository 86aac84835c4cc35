#pragma once

#include "geometry/device_mesh.hpp"

namespace vrecon {

/// Removes the parts of a closed, rated mesh that are cavities, that are smaller than a walnut, or that hardly any
/// camera measured. A thrown ball and a second person stay.
void remove_specks(DeviceMesh& mesh);

/// Taubin's smoothing, which does not shrink, on a closed mesh.
void smooth(DeviceMesh& mesh, const DeviceAdjacency& fans);
void smooth(Mesh& mesh);

}  // namespace vrecon
