#pragma once

#include <vrecon/depth/depth_map.hpp>

#include <vrecon/geometry/device_mesh.hpp>

namespace vrecon {

/// This is what one photo shows at one vertex, with the cues to whether that is the vertex's own colour.
struct ColorSample {
  Vec3 sharp = Vec3::Zero();  ///< This is the colour at the vertex's own pixel, from 0 to 255.

  /// This is the mean colour of a patch of about 1.5 cm, which is moved inward where the surface turns away.
  Vec3 soft = Vec3::Zero();

  float facing = 0;    ///< This is the cosine of the angle of incidence. It is negative on the far side.
  float hidden_m = 0;  ///< The vertex lies this far behind the nearest part of the mesh.
  float edge_m = 0;    ///< It lies this far from the nearest step in the mesh's depth, or from the mask's outline.
  float psdf_m = 0;  ///< It lies this far in front of the same camera's measured depth. This is 0 where there is none.
  /// The view's warp has moved the vertex by this much, along the photo's x and y, from where the photo shows it.
  Vec2 shift_m = Vec2::Zero();
  float weight = 0;          ///< This is the sample's weight in the plain blend, which uses no network.
  std::int8_t evidence = 0;  ///< This is 1 on measured depth, 0 on a hole in the depth, and -1 outside the mask.

  /// This is false if the vertex is outside the photo, on the far side, or behind furniture. All else is then 0.
  bool in_photo = false;
};

/// This holds, for each photo, one ColorSample of each vertex.
using ColorSamples = std::vector<Buffer<ColorSample>>;

/// These are ColorSamples as kernels hold them.
struct ColorSamplesView {
  std::array<const ColorSample*, kMaxCameras> photos{};
  int count = 0;

  explicit ColorSamplesView(const ColorSamples& samples) {
    for (const Buffer<ColorSample>& photo : samples) photos.at(count++) = photo.data();
  }
};

/// Looks up each vertex in the photo of each camera that has both a photo and a map. `photos` has an entry for each
/// camera of the rig, empty or not. `spacing_m` is about the distance between the mesh's vertices.
ColorSamples sample_photos(const DeviceMesh& mesh, const DeviceAdjacency& adjacency, float spacing_m, const Rig& rig,
                           std::span<const DepthMap> maps, std::span<const Image<Rgb>> photos);

}  // namespace vrecon
