#pragma once

#include <vrecon/core/mesh.hpp>
#include <vrecon/sensor/depth_map.hpp>

namespace vrecon {

/// What one photo shows at one vertex, and the cues to whether that is the vertex's own colour.
struct Glimpse {
  Vec3 sharp = Vec3::Zero();  ///< The pixel itself.
  Vec3 soft = Vec3::Zero();   ///< A patch of 1.5 cm, moved away from the outline where the surface turns away.
  float facing = 0;           ///< The cosine of incidence; negative on the far side.
  float hidden_m = 0;         ///< Behind the nearest part of the mesh.
  float edge_m = 0;           ///< From the nearest step in the mesh's depth, or from the mask's outline.
  float psdf_m = 0;           ///< Against the same camera's depth; 0 where it has none.
  std::int8_t evidence = 0;   ///< 1 on measured depth, 0 on a hole, -1 outside the mask.
  bool behind_furniture = false;
  bool in_photo = false;  ///< And not on its far side or behind furniture. If not, all else is 0.

  /// For blending without a network.
  VRECON_HOST_DEVICE float weight() const {
    if (facing < 0.05f || evidence < 0) return 0;
    return clamp(2 - hidden_m * facing / 0.007f, 0, 1) * square(facing) * square(clamp(edge_m / 0.02f + 0.05f, 0, 1));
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

/// Fills in one photo's Glimpse of a vertex, apart from its depth cues.
struct LookUpColors {
  static constexpr float kFarSide =
      -0.3f;  ///< Beyond it a photo has no say, or a face would show on the back of a head.

  Viewpoint viewpoint;
  ImageView<const Rgb> photo;
  const Vec3* vertices_m = nullptr;
  const Vec3* normals = nullptr;
  const Vec3* seen = nullptr;  ///< Each vertex as Viewpoint::project gives it.

  /// A coarse depth buffer of the mesh: pixel p of the photo is (p - first_px) * scale in it.
  ImageView<const float> nearest_m;
  ImageView<const float> to_edge;  ///< Packed SeedOffsets in that buffer.
  Vec2 first_px = Vec2::Zero();
  float scale = 0, cell_m = 0;

  Glimpse* glimpses = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const Vec3& at = seen[i];
    if (at.z() == 0) return;
    Glimpse& glimpse = glimpses[i];
    const Vec3 sight = (vertices_m[i] - viewpoint.center_m).normalized();
    const int column = round_int((at.x() - first_px.x()) * scale), row = round_int((at.y() - first_px.y()) * scale);
    const float facing = -normals[i].dot(sight);
    if (facing < kFarSide || glimpse.behind_furniture) {
      glimpse = {};
      return;
    }
    glimpse.in_photo = true;
    glimpse.facing = facing;
    glimpse.hidden_m = at.z() - nearest_m(column, row);
    glimpse.edge_m = SeedOffset(to_edge(column, row)).distance_px() * cell_m;

    glimpse.sharp = bilinear_color(photo, at.x(), at.y());

    const float px_per_m = viewpoint.lens.fx / at.z(), reach_px = 0.004f * px_per_m;
    const Vec2 outward = viewpoint.rotation.topRows<2>() * (normals[i] + glimpse.facing * sight);
    const Vec2 center = at.head<2>() - 0.014f * px_per_m * square(outward.squaredNorm()) * outward;
    for (int corner = 0; corner < 4; ++corner) {
      const float u = clamp(center.x() + (corner % 2 == 0 ? -reach_px : reach_px), 0, float(photo.width) - 1);
      const float v = clamp(center.y() + (corner / 2 == 0 ? -reach_px : reach_px), 0, float(photo.height) - 1);
      glimpse.soft += 0.25f * to_vec(photo(round_int(u), round_int(v)));
    }
  }
};

/// Starts a Glimpse with what the camera's depth and mask say about the vertex.
struct LookUpDepth {
  Crop crop;
  ImageView<const float> depth_m;
  ImageView<const std::uint8_t> mask, hidden;
  const Vec3* vertices_m = nullptr;
  Glimpse* glimpses = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const Vec3 seen = crop.locate(vertices_m[i]);
    if (seen.z() == 0) return;
    const int x = round_int(seen.x()), y = round_int(seen.y());
    glimpses[i].evidence = std::int8_t(depth_m(x, y) > 0 ? 1 : int(mask(x, y) != 0) - 1);
    glimpses[i].behind_furniture = hidden.contains(x, y) && hidden(x, y) != 0;
    glimpses[i].psdf_m = depth_m(x, y) > 0 ? depth_m(x, y) - seen.z() : 0;
  }
};

/// For each photo, one Glimpse of each vertex.
using Glimpses = std::vector<std::vector<Glimpse>>;

/// Looks at a mesh through each camera that has both a photo and a map. `photos` has an entry for each camera of the
/// rig, empty or not. `spacing_m` is about the distance between the mesh's vertices.
void take_glimpses(const Mesh& mesh, float spacing_m, const Rig& rig, std::span<const DepthMap> maps,
                   std::span<const Image<Rgb>> photos, Glimpses& glimpses);

}  // namespace vrecon
