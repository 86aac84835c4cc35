#pragma once

#include <vrecon/core/mesh.hpp>
#include <vrecon/sensor/frame.hpp>

namespace vrecon {

/// Adds one photo's colour to the sum of each vertex that it sees.
struct AddPhoto {
  Viewpoint viewpoint;
  ImageView<const Rgb> photo;
  const Vec3* vertices_m = nullptr;
  const Vec3* normals = nullptr;
  const Vec3* seen = nullptr;  ///< Each vertex as Viewpoint::project gives it.

  /// A coarse depth buffer of the mesh: pixel p of the photo is (p - first_px) * scale in it.
  ImageView<const float> nearest_m;
  ImageView<const float> trust;  ///< Falls from 1 toward a step in that buffer, where a photo may show what is behind.
  Vec2 first_px = Vec2::Zero();
  float scale = 0, cell_m = 0;

  Eigen::Vector4f* sums = nullptr;  ///< Weighted red, green and blue, and the weight.

  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    const Vec3& at = seen[i];
    if (at.z() == 0) return;
    const float facing = normals[i].dot((viewpoint.center_m - vertices_m[i]).normalized());
    if (facing < 0.05f) return;
    const int column = round_int((at.x() - first_px.x()) * scale), row = round_int((at.y() - first_px.y()) * scale);
    const float hidden = (at.z() - nearest_m(column, row)) * facing / (2 * cell_m);
    const float weight = clamp(2 - 1.5f * hidden, 0, 1) * square(facing) * trust(column, row);
    if (weight == 0) return;

    const float x = clamp(at.x(), 0, float(photo.width) - 1), y = clamp(at.y(), 0, float(photo.height) - 1);
    const int left = int(x), top = int(y), right = left + int(x > float(left)), bottom = top + int(y > float(top));
    const float across = x - float(left), down = y - float(top);
    const Vec3 color = (1 - down) * ((1 - across) * to_vec(photo(left, top)) + across * to_vec(photo(right, top))) +
                       down * ((1 - across) * to_vec(photo(left, bottom)) + across * to_vec(photo(right, bottom)));
    sums[i] += weight * Eigen::Vector4f(color.x(), color.y(), color.z(), 1);
  }
};

/// Blends the photos that see each vertex, and spreads their colours over what none sees. The mesh gets no colours if
/// the frame has no photo. `spacing_m` is about the distance between its vertices.
void color_vertices(Mesh& mesh, const Adjacency& adjacency, const Rig& rig, std::span<const Image<Rgb>> photos,
                    float spacing_m);

}  // namespace vrecon
