#include "specular/silhouettes/outline.hpp"

#include <vrecon/core/light.hpp>

namespace vrecon::specular {
namespace {

/// Calls `visit(point, x, y)` for each point at which the image crosses `level` between pixel (x, y) and the pixel to
/// its right or below it.
template <class Visit>
void for_each_crossing(const Image<float>& image, float level, const Visit& visit) {
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      for (const auto& [dx, dy] : {std::pair{1, 0}, std::pair{0, 1}}) {
        if (!image.contains(x + dx, y + dy)) continue;
        const float here = image(x, y) - level;
        const float there = image(x + dx, y + dy) - level;
        if ((here > 0) == (there > 0)) continue;
        visit(Vec2(float(x), float(y)) + here / (here - there) * Vec2(float(dx), float(dy)), x, y);
      }
    }
  }
}

/// Stores `candidate` as the outline point nearest to pixel (x, y), if it is nearer than the one stored.
void keep_nearer(Image<Vec2>& nearest, int x, int y, const Vec2& candidate) {
  const Vec2 pixel{float(x), float(y)};
  if ((candidate - pixel).squaredNorm() < (nearest(x, y) - pixel).squaredNorm()) nearest(x, y) = candidate;
}

/// Runs one of the two raster sweeps of a vector distance transform, in which each pixel tries its neighbours' nearest
/// outline points. `row_step` is 1 to sweep down the image, and -1 to sweep up.
void sweep(Image<Vec2>& nearest, int row_step) {
  const auto try_neighbour = [&](int x, int y, int dx, int dy) {
    if (nearest.contains(x + dx, y + dy)) keep_nearer(nearest, x, y, nearest(x + dx, y + dy));
  };
  for (int row = 0; row < nearest.height; ++row) {
    const int y = row_step > 0 ? row : nearest.height - 1 - row;
    for (int x = 0; x < nearest.width; ++x) {
      for (int dx = -1; dx <= 1; ++dx) try_neighbour(x, y, dx, -row_step);
      try_neighbour(x, y, -1, 0);
    }
    for (int x = nearest.width - 1; x >= 0; --x) try_neighbour(x, y, 1, 0);
  }
}

Image<Vec2> nearest_outline_points(const Image<float>& coverage) {
  constexpr float kFarAwayPx = -1e4f;
  Image<Vec2> nearest(coverage.width, coverage.height, Vec2::Constant(kFarAwayPx));
  for_each_crossing(coverage, 0.5f, [&](const Vec2& point, int x, int y) {
    for (int corner = 0; corner < 4; ++corner) {
      const int corner_x = std::min(x + corner % 2, coverage.width - 1);
      const int corner_y = std::min(y + corner / 2, coverage.height - 1);
      keep_nearer(nearest, corner_x, corner_y, point);
    }
  });
  sweep(nearest, 1);
  sweep(nearest, -1);
  return nearest;
}

}  // namespace

Image<float> signed_distance_field(const Image<float>& coverage) {
  constexpr float kSmoothingPx = 0.8f;

  // Close to the outline, its points are too far apart to measure to. The distance is then read from the blurred edge
  // itself, whose profile from -1 to 1 is about tanh(distance / kEdgeWidthPx), unless that has nearly levelled off.
  constexpr float kClosePx = 1.2f;
  constexpr float kEdgeWidthPx = 1.2f * kSmoothingPx;
  constexpr float kMaxProfile = 0.85f;

  const Image<float> smoothed = blurred(coverage, kSmoothingPx);
  const Image<Vec2> nearest = nearest_outline_points(smoothed);
  Image<float> inside_px(smoothed.width, smoothed.height);
  for (int y = 0; y < smoothed.height; ++y) {
    for (int x = 0; x < smoothed.width; ++x) {
      const float profile = 2 * smoothed(x, y) - 1;
      const float distance = (nearest(x, y) - Vec2(float(x), float(y))).norm();
      const bool on_edge = distance < kClosePx && std::abs(profile) < kMaxProfile;
      inside_px(x, y) = on_edge ? kEdgeWidthPx * std::atanh(profile) : std::copysign(distance, profile);
    }
  }
  return inside_px;
}

std::vector<Vec2> trace_outline(const Image<float>& inside_px) {
  std::vector<Vec2> points;
  for_each_crossing(inside_px, 0, [&](const Vec2& point, int /*x*/, int /*y*/) { points.push_back(point); });
  return points;
}

}  // namespace vrecon::specular
