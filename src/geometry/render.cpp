#include "geometry/render.hpp"

#include <algorithm>
#include <vrecon/core/parallel.hpp>

#include "camera/upright.hpp"

namespace vrecon {
namespace {

constexpr int kPreviewSides = 6;

Vec3 shade(const Mesh& mesh, const std::vector<Vec3>& normals, const Fragment& fragment, const Viewpoint& viewpoint,
           bool colored) {
  if (fragment.face < 0) return Vec3::Constant(255);
  Vec3 normal = Vec3::Zero(), color = Vec3::Zero();
  float confidence = 0;
  for (int i = 0; i < 3; ++i) {
    const int v = mesh.faces[fragment.face][i];
    const float weight = fragment.all_weights()[i];
    normal += weight * normals[v];
    confidence += weight * (mesh.confidence.empty() ? 1 : mesh.confidence[v]);
    if (colored) color += weight * to_vec(mesh.colors[v]);
  }
  if (colored) return color;
  const Vec3 facing = viewpoint.rotation * normal.normalized();
  const float light = 0.15f + 0.35f * std::abs(facing.z()) + 0.5f * std::abs(facing.dot(Vec3(-0.45f, -0.55f, -0.7f)));
  return light * (confidence * Vec3(235, 235, 235) + (1 - confidence) * Vec3(130, 175, 255));
}

}  // namespace

Image<Fragment> rasterize(const Mesh& mesh, const Viewpoint& viewpoint) {
  Image<Fragment> image(viewpoint.lens.width, viewpoint.lens.height);
  std::vector<Vec3> seen;
  seen.reserve(mesh.vertices.size());
  for (const Vec3& vertex : mesh.vertices) seen.push_back(viewpoint.project_unclipped(vertex));
  const auto cross = [](const Vec2& a, const Vec2& b) { return a.x() * b.y() - a.y() * b.x(); };

  for (int f = 0; f < std::ssize(mesh.faces); ++f) {
    const Vec3 &a = seen[mesh.faces[f][0]], &b = seen[mesh.faces[f][1]], &c = seen[mesh.faces[f][2]];
    const Vec3 low = a.cwiseMin(b).cwiseMin(c), high = a.cwiseMax(b).cwiseMax(c);
    const Vec2 ab = (b - a).head<2>(), ac = (c - a).head<2>();
    const float area = cross(ab, ac);
    if (low.z() <= 0 || area == 0) continue;
    const int right = floor_int(clamp(high.x(), -1, float(image.width - 1))),
              bottom = floor_int(clamp(high.y(), -1, float(image.height - 1)));
    for (int y = -floor_int(-clamp(low.y(), 0, float(image.height))); y <= bottom; ++y) {
      for (int x = -floor_int(-clamp(low.x(), 0, float(image.width))); x <= right; ++x) {
        const Vec2 offset = Vec2(float(x), float(y)) - a.head<2>();
        const float u = cross(offset, ac) / area, v = cross(ab, offset) / area;
        if (u < -1e-5f || v < -1e-5f || u + v > 1 + 1e-5f) continue;
        const float depth_m = 1 / ((1 - u - v) / a.z() + u / b.z() + v / c.z());
        Fragment& pixel = image(x, y);
        if (pixel.face < 0 || depth_m < pixel.depth_m) pixel = {depth_m, f, depth_m * Vec2(u / b.z(), v / c.z())};
      }
    }
  }
  return image;
}

Image<Rgb> render_preview(const Mesh& mesh, const Vec3& up, const Vec3& front, int tile_px) {
  const Eigen::Matrix3f rotation = upright_from_world(up, up.cross(front));
  const Vec3 x = rotation.row(0), y = rotation.row(1), z = rotation.row(2);
  Box box;
  for (const Vec3& vertex : mesh.vertices) box.extend(rotation * vertex);
  const Vec3 center = rotation.transpose() * box.center();
  const float breadth_m = std::hypot(box.sizes().x(), box.sizes().z()),
              span_m = 1.08f * std::max(box.sizes().y(), breadth_m);
  const int width = std::max(tile_px / 4, int(float(tile_px) * 1.08f * breadth_m / span_m));
  const std::array<Vec3, kPreviewSides> sides = {
      z, x, -z, -x, (z + x + 1.5f * y).normalized(), (-z - x - 1.5f * y).normalized()};

  const std::vector<Vec3> normals = vertex_normals(mesh);
  const int rows = mesh.colors.empty() ? 1 : 2;
  Image<Rgb> picture(kPreviewSides * width, rows * tile_px);
  parallel_for(kPreviewSides, [&](std::int64_t side) {
    const float focal_px = 16.0f * float(tile_px);  // Drawn at twice the size, from 8 spans away.
    const Viewpoint viewpoint({2 * width, 2 * tile_px, focal_px, focal_px, float(width), float(tile_px)},
                              look_at(center + 8 * span_m * sides[side], center, y));
    const Image<Fragment> fragments = rasterize(mesh, viewpoint);
    for (int row = 0; row < rows * tile_px; ++row) {
      for (int column = 0; column < width; ++column) {
        Vec3 sum = Vec3::Zero();
        for (int i = 0; i < 4; ++i) {
          sum += shade(mesh, normals, fragments(2 * column + i % 2, 2 * (row % tile_px) + i / 2), viewpoint,
                       row >= tile_px);
        }
        picture(int(side) * width + column, row) = to_rgb(sum / 4);
      }
    }
  });
  return picture;
}

}  // namespace vrecon
