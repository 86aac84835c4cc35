#include "depth/occlusion.hpp"

#include <algorithm>
#include <vrecon/core/parallel.hpp>

namespace vrecon {
namespace {

/// Something hides a point if it is at least this much nearer to the camera.
constexpr float kLeastClearanceM = 0.06f;

/// A subject may go on this far beyond the points that other cameras measured.
constexpr float kUnseenM = 0.04f;

/// A mask may be this much too tight. What lies that near to it is the subject's own rim, and not furniture.
constexpr float kMaskSlackM = 0.03f;

/// Fewer hidden points than this are noise. At the density below, this many cover about a hand.
constexpr int kLeastHiddenPoints = 40;

constexpr int kLargestReachPx = 40;

/// The subject is sampled this densely, which is about every centimetre and a half.
constexpr float kPointsAcrossRadian = 150;

struct HiddenPoint {
  int x = 0, y = 0;
  float limit_m = 0;     ///< Whatever is nearer than this is in front of it.
  float occluder_m = 0;  ///< The depth measured at its pixel, or 0.
};

/// Returns whether the surface at a pixel goes on into the mask within a short way.
bool is_rim_of_subject(const View& view, const Camera& camera, int x, int y) {
  const float z = camera.depth_unit_m * float(view.depth(x, y));
  const int reach_px = std::min(1 + int(camera.depth.fx * kMaskSlackM / z), kLargestReachPx);
  for (const int distance : {1 + reach_px / 3, reach_px}) {
    for (int v = y - distance; v <= y + distance; v += distance) {
      for (int u = x - distance; u <= x + distance; u += distance) {
        if (!view.mask.contains(u, v) || view.mask(u, v) == 0) continue;
        if (view.depth(u, v) == 0 || camera.depth_unit_m * float(view.depth(u, v)) < z + kLeastClearanceM) return true;
      }
    }
  }
  return false;
}

std::vector<HiddenPoint> find_hidden_points(const View& view, const Camera& camera, std::span<const Vec3> points_m) {
  const Viewpoint viewpoint = camera.depth_viewpoint();
  std::vector<HiddenPoint> hidden;
  for (const Vec3& point_m : points_m) {
    const Vec3 seen = viewpoint.project(point_m);
    const int x = round_int(seen.x()), y = round_int(seen.y());
    if (seen.z() == 0 || view.mask(x, y) != 0) continue;
    const HiddenPoint point{x, y, seen.z() - kLeastClearanceM, camera.depth_unit_m * float(view.depth(x, y))};
    if (point.occluder_m == 0 || (point.occluder_m < point.limit_m && !is_rim_of_subject(view, camera, x, y)))
      hidden.push_back(point);
  }
  return hidden;
}

void fill_holes_around(View& view, int x, int y, int reach_px) {
  for (int v = y - reach_px; v <= y + reach_px; ++v) {
    for (int u = x - reach_px; u <= x + reach_px; ++u) {
      if (view.mask.contains(u, v) && view.depth(u, v) == 0) view.mask(u, v) = 255;
    }
  }
}

/// `elsewhere_m` are the points that the other cameras measured.
std::optional<View> mark_view(const View& view, const Camera& camera, std::span<const Vec3> elsewhere_m) {
  const std::vector<HiddenPoint> points = find_hidden_points(view, camera, elsewhere_m);
  // Furniture has holes in its depth too, but holes alone are no sign of any.
  if (std::ranges::count_if(points, [](const HiddenPoint& point) { return point.occluder_m > 0; }) < kLeastHiddenPoints)
    return std::nullopt;
  View marked{.depth = view.depth, .mask = view.mask, .hidden = view.hidden};
  if (marked.hidden.empty()) marked.hidden = {view.mask.width, view.mask.height};
  for (const HiddenPoint& point : points) {
    if (point.occluder_m == 0) {
      fill_holes_around(marked, point.x, point.y, 1 + int(camera.depth.fx / kPointsAcrossRadian));
      continue;
    }
    // The colour camera, standing to one side, loses a little more of the subject.
    constexpr float kParallaxMargin = 1.5f;
    const float parallax = camera.color_from_depth.translation().norm() * (1 / point.occluder_m - 1 / point.limit_m);
    const float reach_rad = std::max(kUnseenM / point.limit_m, kParallaxMargin * parallax);
    const int reach_px = 1 + int(std::min(camera.depth.fx * reach_rad, float{kLargestReachPx}));
    const float limit = point.limit_m / camera.depth_unit_m;
    for (int y = std::max(point.y - reach_px, 0); y <= std::min(point.y + reach_px, view.mask.height - 1); ++y) {
      for (int x = std::max(point.x - reach_px, 0); x <= std::min(point.x + reach_px, view.mask.width - 1); ++x) {
        marked.hidden(x, y) = 255;
        if (view.mask(x, y) != 0 || float(view.depth(x, y)) > limit) continue;
        marked.mask(x, y) = 255;
        marked.depth(x, y) = 0;
      }
    }
  }
  return marked;
}

}  // namespace

std::vector<Vec3> solid_points(const View& view, const Camera& camera, int step) {
  constexpr float kLeastStepM = 0.01f, kSteepestSlope = 4;
  const Viewpoint viewpoint = camera.depth_viewpoint();
  std::vector<Vec3> points_m;
  for (int y = 1; y + 1 < view.mask.height; y += step) {
    for (int x = 1; x + 1 < view.mask.width; x += step) {
      if (view.mask(x, y) == 0 || view.depth(x, y) == 0) continue;
      const float z = camera.depth_unit_m * float(view.depth(x, y));
      const auto continues = [&](int u, int v) {
        const float step_m = std::abs(camera.depth_unit_m * float(view.depth(u, v)) - z);
        return view.mask(u, v) != 0 && step_m < kLeastStepM + kSteepestSlope * z / camera.depth.fx;
      };
      if (continues(x - 1, y) && continues(x + 1, y) && continues(x, y - 1) && continues(x, y + 1))
        points_m.push_back(viewpoint.unproject(float(x), float(y), z));
    }
  }
  return points_m;
}

std::optional<FrameSet> mark_occlusions(const FrameSet& frame, const Rig& rig) {
  const std::int64_t count = std::ssize(frame.views);
  std::vector<std::vector<Vec3>> points_m(count);
  parallel_for(count, [&](std::int64_t c) {
    points_m[c] =
        solid_points(frame.views[c], rig.cameras[c], std::max(1, int(rig.cameras[c].depth.fx / kPointsAcrossRadian)));
  });
  std::vector<std::optional<View>> marked(count);
  parallel_for(count, [&](std::int64_t c) {
    if (points_m[c].empty()) return;  // A view without the subject is left out of the frame anyway.
    std::vector<Vec3> elsewhere_m;
    for (std::int64_t other = 0; other < count; ++other) {
      if (other != c) elsewhere_m.insert(elsewhere_m.end(), points_m[other].begin(), points_m[other].end());
    }
    marked[c] = mark_view(frame.views[c], rig.cameras[c], elsewhere_m);
  });
  if (std::ranges::none_of(marked, &std::optional<View>::has_value)) return std::nullopt;
  FrameSet changed = without_photos(frame);
  for (std::int64_t c = 0; c < count; ++c) {
    if (std::optional<View>& view = marked[c]) changed.views[c] = *std::move(view);
  }
  return changed;
}

std::vector<DepthMap> prepare_with_occlusions(const FrameSet& frame, const Rig& rig) {
  const std::optional<FrameSet> marked = mark_occlusions(frame, rig);
  std::vector<DepthMap> maps;
  prepare_views(marked ? *marked : frame, rig, maps);
  return maps;
}

}  // namespace vrecon
