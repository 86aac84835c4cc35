#include "depth/plausibility.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/statistics.hpp"

namespace vrecon {
namespace {

std::vector<Vec3> points_on_border(const DepthMap& map) {
  std::vector<Vec3> points_m;
  const auto add = [&](int x, int y) {
    if (!map.depth_m.contains(x, y) || map.depth_m(x, y) == 0) return;
    points_m.push_back(map.crop.viewpoint.unproject(float(x), float(y), map.depth_m(x, y)));
  };
  // One pixel in, since some cameras leave their outermost pixels empty.
  for (const Vec2& corner : {Vec2(map.crop.first_px.array() + 1.5f), Vec2(map.crop.last_px.array() - 1.5f)}) {
    for (int x = 0; x < map.depth_m.width; ++x) add(x, round_int(corner.y()));
    for (int y = 0; y < map.depth_m.height; ++y) add(round_int(corner.x()), y);
  }
  return points_m;
}

}  // namespace

std::optional<std::string> implausible_depth(const View& view, const Camera& camera) {
  std::vector<float> depths_m;
  int rough = 0, smooth = 0;  // Pairs of neighbours that differ more, or less, as they are than with bytes swapped.
  const std::vector<std::uint16_t>& depth = view.depth.pixels;
  for (std::size_t i = 1; i < depth.size(); i += 23) {
    if ((!view.mask.empty() && view.mask.pixels[i] == 0) || depth[i] == 0 || depth[i - 1] == 0) continue;
    depths_m.push_back(float(depth[i]) * camera.depth_unit_m);
    const int step = std::abs(depth[i] - depth[i - 1]),
              swapped = std::abs(std::rotl(depth[i], 8) - std::rotl(depth[i - 1], 8));
    rough += int(step > swapped);
    smooth += int(step < swapped);
  }
  if (depths_m.size() < 20) return std::nullopt;
  if (rough > 10 + 3 * smooth) {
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
  std::vector<std::vector<Vec3>> borders;
  borders.reserve(maps.size());
  for (const DepthMap& map : maps) borders.push_back(points_on_border(map));
  // Another camera makes up for it if it has the whole subject in view, or sees well beyond that place.
  const auto is_lost = [&](const Vec3& point_m) {
    for (std::size_t m = 0; m < maps.size(); ++m) {
      const Crop& crop = maps[m].crop;
      const Vec3 seen = crop.viewpoint.project_unclipped(point_m);
      const float inside_px = (seen.head<2>() - crop.first_px).cwiseMin(crop.last_px - seen.head<2>()).minCoeff();
      if (seen.z() > 0 && inside_px * maps[m].pixel_m > (borders[m].empty() ? 0 : 0.15f)) return false;
    }
    return true;
  };
  for (std::size_t m = 0; m < maps.size(); ++m) {
    if (std::ranges::count_if(borders[m], is_lost) >= 3) return &maps[m];
  }
  return nullptr;
}

}  // namespace vrecon
