#include "geometry/render.hpp"

namespace vrecon {
namespace {

/// A pixel this far outside a face, in barycentric weight, is still drawn, so that rounding leaves no cracks.
constexpr float kEdgeTolerance = 1e-5f;

int ceil_int(float x) { return -floor_int(-x); }

}  // namespace

Image<Fragment> rasterize(const Mesh& mesh, const Viewpoint& viewpoint) {
  Image<Fragment> image(viewpoint.lens.width, viewpoint.lens.height);
  std::vector<Vec3> projected;
  projected.reserve(mesh.vertices.size());
  for (const Vec3& vertex : mesh.vertices) projected.push_back(viewpoint.project_unclipped(vertex));
  const auto cross = [](const Vec2& a, const Vec2& b) { return a.x() * b.y() - a.y() * b.x(); };

  for (int f = 0; f < std::ssize(mesh.faces); ++f) {
    const Vec3 &a = projected[mesh.faces[f][0]], &b = projected[mesh.faces[f][1]], &c = projected[mesh.faces[f][2]];
    const Vec3 low = a.cwiseMin(b).cwiseMin(c), high = a.cwiseMax(b).cwiseMax(c);
    const Vec2 ab = (b - a).head<2>(), ac = (c - a).head<2>();
    const float area = cross(ab, ac);
    if (low.z() <= 0 || area == 0) continue;

    const int left = ceil_int(clamp(low.x(), 0, float(image.width)));
    const int top = ceil_int(clamp(low.y(), 0, float(image.height)));
    const int right = floor_int(clamp(high.x(), -1, float(image.width - 1)));
    const int bottom = floor_int(clamp(high.y(), -1, float(image.height - 1)));
    for (int y = top; y <= bottom; ++y) {
      for (int x = left; x <= right; ++x) {
        const Vec2 offset = Vec2(float(x), float(y)) - a.head<2>();
        const float u = cross(offset, ac) / area, v = cross(ab, offset) / area;
        if (u < -kEdgeTolerance || v < -kEdgeTolerance || u + v > 1 + kEdgeTolerance) continue;

        // Inverse depth is linear across the image, which makes the depth and the weights perspective-correct.
        const float depth_m = 1 / ((1 - u - v) / a.z() + u / b.z() + v / c.z());
        Fragment& pixel = image(x, y);
        if (pixel.face < 0 || depth_m < pixel.depth_m) {
          pixel = {.depth_m = depth_m, .face = f, .weights = depth_m * Vec2(u / b.z(), v / c.z())};
        }
      }
    }
  }
  return image;
}

}  // namespace vrecon
