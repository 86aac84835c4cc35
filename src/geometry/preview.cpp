#include <algorithm>
#include <vrecon/core/parallel.hpp>

#include "camera/upright.hpp"
#include "geometry/render.hpp"

namespace vrecon {
namespace {

constexpr int kSides = 6;
constexpr float kMargin = 1.08f;        ///< A tile shows this many times the mesh's size.
constexpr float kDistanceInSpans = 8;   ///< From this far away the view is almost orthographic.
constexpr float kElevationRise = 1.5f;  ///< The oblique views look along a diagonal that rises by this much.

/// A pixel's colour from 0 to 255 in each row of the picture: a lit grey or blue, and then the mesh's own.
using RowColors = Eigen::Matrix<float, 3, 2>;

RowColors shade(const Mesh& mesh, const std::vector<Vec3>& normals, const Fragment& fragment,
                const Viewpoint& viewpoint) {
  constexpr float kAmbient = 0.15f, kHeadlight = 0.35f, kKeyLight = 0.5f;
  const Vec3 toward_key_light(-0.45f, -0.55f, -0.7f);  // Above the camera, to the left.
  const Vec3 measured_color(235, 235, 235), inferred_color(130, 175, 255);

  if (fragment.face < 0) return RowColors::Constant(255);
  Vec3 normal = Vec3::Zero(), color = Vec3::Zero();
  float confidence = 0;
  for (int i = 0; i < 3; ++i) {
    const int v = mesh.faces[fragment.face][i];
    const float weight = fragment.all_weights()[i];
    normal += weight * normals[v];
    confidence += weight * (mesh.confidence.empty() ? 1 : mesh.confidence[v]);
    if (!mesh.colors.empty()) color += weight * to_vec(mesh.colors[v]);
  }
  const Vec3 facing = viewpoint.rotation * normal.normalized();
  const float light = kAmbient + kHeadlight * std::abs(facing.z()) + kKeyLight * std::abs(facing.dot(toward_key_light));
  RowColors colors;
  colors.col(0) = light * (confidence * measured_color + (1 - confidence) * inferred_color);
  colors.col(1) = color;
  return colors;
}

}  // namespace

Image<Rgb> render_preview(const Mesh& mesh, const Vec3& up, const Vec3& front, int tile_px) {
  const Eigen::Matrix3f rotation = upright_from_world(up, up.cross(front));
  const Vec3 x = rotation.row(0), y = rotation.row(1), z = rotation.row(2);
  const std::array<Vec3, kSides> sides = {
      z, x, -z, -x, (z + x + kElevationRise * y).normalized(), (-z - x - kElevationRise * y).normalized()};

  // A tile is `span_m` high, and wide enough for the mesh from any side.
  Box box;
  for (const Vec3& vertex : mesh.vertices) box.extend(rotation * vertex);
  const Vec3 center = rotation.transpose() * box.center();
  const float breadth_m = std::hypot(box.sizes().x(), box.sizes().z());
  const float span_m = kMargin * std::max(box.sizes().y(), breadth_m);
  const int width = std::max(tile_px / 4, int(float(tile_px) * kMargin * breadth_m / span_m));

  // Each tile is rendered at twice its size, and 2 x 2 pixels are averaged to smooth the edges.
  const float focal_px = 2 * kDistanceInSpans * float(tile_px);
  const Lens lens{.width = 2 * width,
                  .height = 2 * tile_px,
                  .fx = focal_px,
                  .fy = focal_px,
                  .cx = float(width),
                  .cy = float(tile_px)};

  const std::vector<Vec3> normals = vertex_normals(mesh);
  const int rows = mesh.colors.empty() ? 1 : 2;
  Image<Rgb> picture(kSides * width, rows * tile_px);
  parallel_for(kSides, [&](std::int64_t side) {
    const Viewpoint viewpoint(lens, look_at(center + kDistanceInSpans * span_m * sides[side], center, y));
    const Image<Fragment> fragments = rasterize(mesh, viewpoint);
    for (int row = 0; row < tile_px; ++row) {
      for (int column = 0; column < width; ++column) {
        RowColors sum = RowColors::Zero();
        for (int i = 0; i < 4; ++i)
          sum += shade(mesh, normals, fragments(2 * column + i % 2, 2 * row + i / 2), viewpoint);
        for (int r = 0; r < rows; ++r) picture(int(side) * width + column, r * tile_px + row) = to_rgb(sum.col(r) / 4);
      }
    }
  });
  return picture;
}

}  // namespace vrecon
