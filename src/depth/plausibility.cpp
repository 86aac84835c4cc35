#include "depth/plausibility.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/statistics.hpp"

namespace vrecon {
namespace {

/// Returns the subject's points that lie along the border of the camera's whole image.
std::vector<Vec3> points_on_border(const DepthMap& map) {
  std::vector<Vec3> points_m;
  const auto add = [&](int x, int y) {
    if (!map.depth_m.contains(x, y) || map.depth_m(x, y) == 0) return;
    points_m.push_back(map.crop.viewpoint.unproject(float(x), float(y), map.depth_m(x, y)));
  };
  // The centres of the second row and column are used, since some cameras leave their outermost pixels empty.
  constexpr float kInsetPx = 1.5f;
  for (const Vec2& corner : {Vec2(map.crop.first_px.array() + kInsetPx), Vec2(map.crop.last_px.array() - kInsetPx)}) {
    for (int x = 0; x < map.depth_m.width; ++x) add(x, round_int(corner.y()));
    for (int y = 0; y < map.depth_m.height; ++y) add(round_int(corner.x()), y);
  }
  return points_m;
}

}  // namespace

std::optional<std::string> implausible_depth(const View& view, const Camera& camera) {
  constexpr std::size_t kSampleStride = 23;        // Prime, so that the samples rarely line up in columns.
  constexpr std::size_t kMinSamples = 20;          // With fewer, nothing is reported.
  constexpr int kVoteMargin = 10, kVoteRatio = 3;  // The swapped order must win by this much.

  // Each sampled pair of neighbours votes for the byte order in which their depths differ less.
  std::vector<float> depths_m;
  int votes_for_swapped = 0, votes_for_stored = 0;
  const std::vector<std::uint16_t>& depth = view.depth.pixels;
  for (std::size_t i = 1; i < depth.size(); i += kSampleStride) {
    if ((!view.mask.empty() && view.mask.pixels[i] == 0) || depth[i] == 0 || depth[i - 1] == 0) continue;
    depths_m.push_back(float(depth[i]) * camera.depth_unit_m);
    const int stored_step = std::abs(depth[i] - depth[i - 1]);
    const int swapped_step = std::abs(std::rotl(depth[i], 8) - std::rotl(depth[i - 1], 8));
    votes_for_swapped += int(swapped_step < stored_step);
    votes_for_stored += int(stored_step < swapped_step);
  }
  if (depths_m.size() < kMinSamples) return std::nullopt;
  if (votes_for_swapped > kVoteMargin + kVoteRatio * votes_for_stored) {
    return fmt::format(
        "{}: the depth image jumps from pixel to pixel, and would be smooth with its two bytes swapped; expected the "
        "sensor's own 16-bit values (PNG stores the high byte first)",
        camera.name);
  }
  const float median_m = quantile(depths_m, 0.5f);
  if (median_m >= kNearestSubjectM && median_m <= kFarthestSubjectM) return std::nullopt;
  return fmt::format("{}: with depth_unit_m {:g} the subject is {:.3g} m away; expected {:g} to {:g} m", camera.name,
                     camera.depth_unit_m, median_m, kNearestSubjectM, kFarthestSubjectM);
}

const DepthMap* find_cut_off(std::span<const DepthMap> maps) {
  constexpr float kWellInsideM = 0.15f;  // A camera sees well beyond a point that is this far inside its image.
  constexpr int kMinLostPoints = 3;      // Fewer points may be noise.

  std::vector<std::vector<Vec3>> borders;
  borders.reserve(maps.size());
  for (const DepthMap& map : maps) borders.push_back(points_on_border(map));

  // A point on a border is not lost if some camera has it in view, and either has the whole subject in view or sees
  // well beyond the point.
  const auto is_lost = [&](const Vec3& point_m) {
    for (std::size_t m = 0; m < maps.size(); ++m) {
      const Crop& crop = maps[m].crop;
      const Vec3 seen = crop.viewpoint.project_unclipped(point_m);
      const float inside_px = (seen.head<2>() - crop.first_px).cwiseMin(crop.last_px - seen.head<2>()).minCoeff();
      if (seen.z() > 0 && inside_px * maps[m].pixel_m > (borders[m].empty() ? 0 : kWellInsideM)) return false;
    }
    return true;
  };
  for (std::size_t m = 0; m < maps.size(); ++m) {
    if (std::ranges::count_if(borders[m], is_lost) >= kMinLostPoints) return &maps[m];
  }
  return nullptr;
}

}  // namespace vrecon
