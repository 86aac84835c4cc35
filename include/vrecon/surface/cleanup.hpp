#pragma once

#include <vrecon/sensor/depth_map.hpp>
#include <vrecon/surface/device_mesh.hpp>

namespace vrecon {

/// Sets each vertex's confidence: 1 where a camera measured the surface at it, falling to 0 a centimetre or two away.
void rate_vertices(DeviceMesh& mesh, std::span<const DepthMap> maps);

/// Removes the parts of a closed, rated mesh that are cavities, that are smaller than a walnut, or that hardly any
/// camera measured. A thrown ball and a second person stay.
void remove_specks(DeviceMesh& mesh);

/// Taubin's smoothing, which does not shrink, on a closed mesh.
void smooth(DeviceMesh& mesh, const Fans& fans);
void smooth(Mesh& mesh);

}  // namespace vrecon
