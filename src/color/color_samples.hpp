#pragma once

#include <vrecon/depth/depth_map.hpp>

#include "geometry/device_mesh.hpp"

namespace vrecon {

/// What one photo shows at one vertex, and the cues to whether that is the vertex's own colour.
struct ColorSample {
  Vec3 sharp = Vec3::Zero();  ///< The pixel itself.
  Vec3 soft = Vec3::Zero();   ///< A patch of 1.5 cm, moved away from the outline where the surface turns away.
  float facing = 0;           ///< The cosine of incidence; negative on the far side.
  float hidden_m = 0;         ///< Behind the nearest part of the mesh.
  float edge_m = 0;           ///< From the nearest step in the mesh's depth, or from the mask's outline.
  float psdf_m = 0;           ///< Against the same camera's depth; 0 where it has none.
  float weight = 0;           ///< For blending without a network.
  std::int8_t evidence = 0;   ///< 1 on measured depth, 0 on a hole, -1 outside the mask.
  bool in_photo = false;      ///< And not on its far side or behind furniture. If not, all else is 0.
};

/// For each photo, one ColorSample of each vertex.
using ColorSamples = std::vector<Buffer<ColorSample>>;

/// ColorSamples as kernels hold them.
struct ColorSamplesView {
  std::array<const ColorSample*, kMaxCameras> photos{};
  int count = 0;

  explicit ColorSamplesView(const ColorSamples& glimpses) {
    for (const Buffer<ColorSample>& photo : glimpses) photos.at(count++) = photo.data();
  }
};

/// Looks at a mesh through each camera that has both a photo and a map. `photos` has an entry for each camera of the
/// rig, empty or not. `spacing_m` is about the distance between the mesh's vertices.
ColorSamples sample_photos(const DeviceMesh& mesh, const DeviceAdjacency& fans, float spacing_m, const Rig& rig,
                           std::span<const DepthMap> maps, std::span<const Image<Rgb>> photos);

}  // namespace vrecon
