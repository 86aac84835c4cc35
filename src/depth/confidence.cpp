#include "core/launch.hpp"
#include "depth/confidence_kernel.hpp"

namespace vrecon {

Buffer<float> compute_confidence(const DeviceMesh& mesh, std::span<const DepthMap> maps,
                                 const ConfidenceOptions& options) {
  check_settings(options);
  if (!maps.empty() && maps[0].device() != mesh.device())
    throw Error("the mesh and its views are on different devices");
  Buffer<float> confidence(mesh.device(), mesh.vertices.size());
  launch(mesh.device(), mesh.vertices.size(),
         RateVertices{.options = options,
                      .views = DepthViews(maps),
                      .vertices_m = mesh.vertices.data(),
                      .confidence = confidence.data()});
  return confidence;
}

}  // namespace vrecon
