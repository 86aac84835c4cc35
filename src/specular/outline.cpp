#include "specular/outline.hpp"

#include <vrecon/core/light.hpp>

namespace vrecon::specular {
namespace {

/// Calls `visit(place, x, y)` wherever the image passes through `level` between a pixel and one beside it.
template <class Visit>
void for_each_crossing(const Image<float>& image, float level, const Visit& visit) {
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      for (const auto& [dx, dy] : {std::pair{1, 0}, std::pair{0, 1}}) {
        if (!image.contains(x + dx, y + dy)) continue;
        const float here = image(x, y) - level, there = image(x + dx, y + dy) - level;
        if ((here > 0) == (there > 0)) continue;
        visit(Vec2(float(x), float(y)) + here / (here - there) * Vec2(float(dx), float(dy)), x, y);
      }
    }
  }
}

/// One of the two raster sweeps that pass each pixel's nearest place on to its neighbours.
void sweep(Image<Vec2>& nearest, int step) {
  const auto offer = [&](int x, int y, int dx, int dy) {
    if (!nearest.contains(x + dx, y + dy)) return;
    const Vec2 here{float(x), float(y)}, other = nearest(x + dx, y + dy);
    if ((other - here).squaredNorm() < (nearest(x, y) - here).squaredNorm()) nearest(x, y) = other;
  };
  for (int row = 0; row < nearest.height; ++row) {
    const int y = step > 0 ? row : nearest.height - 1 - row;
    for (int x = 0; x < nearest.width; ++x) {
      for (int dx = -1; dx <= 1; ++dx) offer(x, y, dx, -step);
      offer(x, y, -1, 0);
    }
    for (int x = nearest.width - 1; x >= 0; --x) offer(x, y, 1, 0);
  }
}

}  // namespace

Image<float> distance_inside(const Image<float>& coverage) {
  constexpr float kSmoothingPx = 0.8f;
  const Image<float> soft = blurred(coverage, kSmoothingPx);
  Image<Vec2> nearest(soft.width, soft.height, Vec2::Constant(-1e4f));
  for_each_crossing(soft, 0.5f, [&](const Vec2& place, int x, int y) {
    for (int corner = 0; corner < 4; ++corner) {
      const int i = std::min(x + corner % 2, soft.width - 1), j = std::min(y + corner / 2, soft.height - 1);
      const Vec2 here{float(i), float(j)};
      if ((place - here).squaredNorm() < (nearest(i, j) - here).squaredNorm()) nearest(i, j) = place;
    }
  });
  sweep(nearest, 1);
  sweep(nearest, -1);

  Image<float> inside_px(soft.width, soft.height);
  for (int y = 0; y < soft.height; ++y) {
    for (int x = 0; x < soft.width; ++x) {
      // Close to the outline its places are too far apart to measure to, and the blurred step itself is the ruler.
      const float step = 2 * soft(x, y) - 1;
      const float distance = (nearest(x, y) - Vec2(float(x), float(y))).norm();
      inside_px(x, y) = distance < 1.2f && std::abs(step) < 0.85f ? 1.2f * kSmoothingPx * std::atanh(step)
                                                                  : std::copysign(distance, step);
    }
  }
  return inside_px;
}

std::vector<Vec2> trace_outline(const Image<float>& inside_px) {
  std::vector<Vec2> places;
  for_each_crossing(inside_px, 0, [&](const Vec2& place, int /*x*/, int /*y*/) { places.push_back(place); });
  return places;
}

}  // namespace vrecon::specular
