#include "depth/confidence_kernel.hpp"

#include "core/launch.hpp"

namespace vrecon {

void compute_confidence(DeviceMesh& mesh, std::span<const DepthMap> maps) {
  mesh.confidence = {mesh.device(), mesh.vertices.size()};
  launch(mesh.device(), mesh.vertices.size(),
         RateVertices{
             .views = DepthViews(maps), .vertices_m = mesh.vertices.data(), .confidence = mesh.confidence.data()});
}

}  // namespace vrecon
