#pragma once

#include <vrecon/sensor/depth_map.hpp>
#include <vrecon/surface/device_mesh.hpp>

namespace vrecon {

/// What one photo shows at one vertex, and the cues to whether that is the vertex's own colour.
struct Glimpse {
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

/// For each photo, one Glimpse of each vertex.
using Glimpses = std::vector<Buffer<Glimpse>>;

/// Glimpses as kernels hold them.
struct GlimpsesView {
  std::array<const Glimpse*, kMaxCameras> photos{};
  int count = 0;

  explicit GlimpsesView(const Glimpses& glimpses) {
    for (const Buffer<Glimpse>& photo : glimpses) photos.at(count++) = photo.data();
  }
};

/// Beyond the border the border's colours go on.
VRECON_HOST_DEVICE inline Vec3 bilinear_color(ImageView<const Rgb> photo, float x, float y) {
  x = clamp(x, 0, float(photo.width) - 1);
  y = clamp(y, 0, float(photo.height) - 1);
  const int left = int(x), top = int(y), right = left + int(x > float(left)), bottom = top + int(y > float(top));
  const float across = x - float(left), down = y - float(top);
  return (1 - down) * ((1 - across) * to_vec(photo(left, top)) + across * to_vec(photo(right, top))) +
         down * ((1 - across) * to_vec(photo(left, bottom)) + across * to_vec(photo(right, bottom)));
}

/// Looks at a mesh through each camera that has both a photo and a map. `photos` has an entry for each camera of the
/// rig, empty or not. `spacing_m` is about the distance between the mesh's vertices.
Glimpses take_glimpses(const DeviceMesh& mesh, const Fans& fans, float spacing_m, const Rig& rig,
                       std::span<const DepthMap> maps, std::span<const Image<Rgb>> photos);

}  // namespace vrecon
