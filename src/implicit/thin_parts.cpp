#include <optional>
#include <ranges>
#include <vrecon/geometry/field_sampling.hpp>

#include "core/disjoint_sets.hpp"
#include "core/launch.hpp"
#include "core/statistics.hpp"
#include "depth/host_maps.hpp"
#include "implicit/thin_part_kernels.hpp"

namespace vrecon {
namespace {

/// A cut across a thin part of a mask, through a pixel of its medial axis.
struct CrossSection {
  Eigen::Vector2i first_px, step_px;
  int length = 0;  ///< In pixels.

  Vec2 center_px() const { return first_px.cast<float>() + 0.5f * float(length - 1) * step_px.cast<float>(); }
  float width_px() const { return float(length) * step_px.cast<float>().norm(); }
};

/// Returns the shortest cut through a pixel, if the pixel is the centre of a disc in the mask that touches the outline
/// on opposite sides. `reach` is the widest radius, and the pixel must lie further than that from the image's border.
std::optional<CrossSection> cut_across(ImageView<const std::uint8_t> mask, const Eigen::Vector2i& pixel, int reach) {
  const auto run_length = [&](const Eigen::Vector2i& step) {
    int length = 0;
    while (length <= reach && mask(pixel.x() + (length + 1) * step.x(), pixel.y() + (length + 1) * step.y()) != 0)
      ++length;
    return length;
  };
  std::optional<CrossSection> shortest;
  for (const Eigen::Vector2i& step : {Eigen::Vector2i(1, 0), {0, 1}, {1, 1}, {1, -1}}) {
    const int ahead = run_length(step);
    if (ahead > reach) continue;
    const int behind = run_length(-step);
    const CrossSection cut{.first_px = pixel - behind * step, .step_px = step, .length = behind + 1 + ahead};
    if ((behind == ahead || behind + 1 == ahead) && (!shortest || cut.width_px() < shortest->width_px()))
      shortest = cut;
  }
  if (!shortest) return {};
  // A short chord at a thick part's outline has no room on one side.
  const Eigen::Vector2i along(-shortest->step_px.y(), shortest->step_px.x());
  if (std::min(run_length(along), run_length(-along)) < std::max(1, shortest->length / 2)) return {};
  return shortest;
}

std::vector<CrossSection> find_cross_sections(const DepthMap& map, const ThinPartOptions& options) {
  const ImageView<const std::uint8_t> mask = map.mask.view();
  const int reach = int(0.5f * options.max_width_m / map.pixel_m);
  std::vector<CrossSection> sections;
  for (int y = reach + 1; y + reach + 1 < mask.height; ++y) {
    for (int x = reach + 1; x + reach + 1 < mask.width; ++x) {
      if (mask(x, y) == 0) continue;
      const std::optional<CrossSection> cut = cut_across(mask, {x, y}, reach);
      if (cut && cut->width_px() * map.pixel_m < options.max_width_m) sections.push_back(*cut);
    }
  }
  return sections;
}

/// Returns the median depth on the cuts within `radius_px` of a place, unless few of their pixels have one.
std::optional<float> median_depth_around(const Vec2& place_px, float radius_px, std::span<const CrossSection> sections,
                                         ImageView<const float> depth_m, const ThinPartOptions& options) {
  std::vector<float> measured_m;
  int pixels = 0;
  for (const CrossSection& section : sections) {
    if ((section.center_px() - place_px).norm() > radius_px) continue;
    for (int i = 0; i < section.length; ++i, ++pixels) {
      const Eigen::Vector2i at = section.first_px + i * section.step_px;
      if (depth_m(at.x(), at.y()) > 0) measured_m.push_back(depth_m(at.x(), at.y()));
    }
  }
  if (float(measured_m.size()) < options.least_measured_share * float(pixels)) return {};
  return quantile(measured_m, 0.5f);
}

/// Returns a ball for each cut across a thin part, if depth was measured around it.
std::vector<Ball> inflate_thin_parts(const DepthMap& map, const ThinPartOptions& options) {
  constexpr std::size_t kMaxSections = 2000;  // That is 9 m of thin parts. A mask with more is speckled.
  const std::vector<CrossSection> sections = find_cross_sections(map, options);
  if (sections.empty() || sections.size() > kMaxSections) return {};
  const ImageView<const float> depth_m = map.depth_m.view();
  const float along_px = options.along_part_m / map.pixel_m;
  std::vector<Ball> balls;
  for (const CrossSection& section : sections) {
    const Vec2 center_px = section.center_px();
    std::optional<float> front_m = median_depth_around(center_px, along_px, sections, depth_m, options);
    // A fingertip often has no depth at all, and takes it from further down.
    if (!front_m) front_m = median_depth_around(center_px, 3 * along_px, sections, depth_m, options);
    if (!front_m) continue;
    const float radius_m = 0.5f * section.width_px() * map.pixel_m * *front_m / map.median_m;
    balls.push_back({map.crop.viewpoint.unproject(center_px.x(), center_px.y(), *front_m + 0.5f * radius_m), radius_m});
  }
  return balls;
}

/// A ball of one view, with what the field says of it.
struct ThinCandidate {
  Ball ball;
  Vec3 sight;  ///< The direction in which the camera looks at it.
  bool touches_solid = false;
  bool lost = false;  ///< The line of sight meets no solid within the depth error of the ball.
};

/// Returns each view's candidates. The field is asked about all of them at once.
std::vector<std::vector<ThinCandidate>> find_candidates(std::span<const DepthMap> maps, const Field& field,
                                                        const ThinPartOptions& options) {
  constexpr int kProbesEachWay = 4, kProbes = 2 * kProbesEachWay + 1;
  std::vector<std::vector<ThinCandidate>> views(maps.size());
  parallel_for(std::ssize(maps), [&](std::int64_t v) {
    for (const Ball& ball : inflate_thin_parts(maps[v], options))
      views[v].push_back({.ball = ball, .sight = (ball.center_m - maps[v].crop.viewpoint.center_m).normalized()});
  });
  std::vector<Vec3> probes_m;
  for (const ThinCandidate& candidate : std::views::join(views)) {
    for (int k = -kProbesEachWay; k <= kProbesEachWay; ++k)
      probes_m.emplace_back(candidate.ball.center_m +
                            options.depth_error_m * float(k) / kProbesEachWay * candidate.sight);
  }

  const std::vector<float> distances_m = evaluate(field, Buffer<Vec3>(field.device(), probes_m)).download();
  for (std::size_t c = 0; ThinCandidate& candidate : std::views::join(views)) {
    const std::span<const float> along_sight = std::span(distances_m).subspan(c++ * kProbes, kProbes);
    candidate.touches_solid = along_sight[kProbesEachWay] < candidate.ball.radius_m;
    candidate.lost = std::ranges::min(along_sight) > 0;
  }
  return views;
}

/// Returns whether a candidate is another view of one of the balls.
bool is_explained(const ThinCandidate& candidate, std::span<const Ball> balls, const ThinPartOptions& options) {
  return std::ranges::any_of(balls, [&](const Ball& ball) {
    const Vec3 offset_m = ball.center_m - candidate.ball.center_m;
    const float along_m = offset_m.dot(candidate.sight);
    return std::abs(along_m) < options.depth_error_m &&
           (offset_m - along_m * candidate.sight).norm() < ball.radius_m + candidate.ball.radius_m;
  });
}

/// Returns the balls that are lost or lie beside a lost one, in the chains of balls that hang on the solid.
std::vector<Ball> choose_lost_chains(std::span<const ThinCandidate> candidates, const ThinPartOptions& options) {
  const int count = int(candidates.size());
  DisjointSets chains(count);
  std::vector<bool> wanted(count);
  for (int a = 0; a < count; ++a) {
    if (!candidates[a].lost) continue;
    for (int b = 0; b < count; ++b) {
      const Ball &first = candidates[a].ball, &second = candidates[b].ball;
      if (first.distance_m(second.center_m) < second.radius_m) chains.join(a, b);
      if ((first.center_m - second.center_m).norm() < options.along_part_m) wanted[b] = true;
    }
  }
  std::vector<int> lost(count), touching(count);
  for (int c = 0; c < count; ++c) {
    lost[chains.find(c)] += int(candidates[c].lost);
    touching[chains.find(c)] += int(candidates[c].touches_solid);
  }
  std::vector<Ball> balls;
  for (int c = 0; c < count; ++c) {
    if (wanted[c] && lost[chains.find(c)] >= options.least_lost_balls && touching[chains.find(c)] > 0)
      balls.push_back(candidates[c].ball);
  }
  return balls;
}

void drop_seen_through(std::vector<Ball>& balls, const DepthMap& map, const ThinPartOptions& options) {
  std::erase_if(balls, [&](const Ball& ball) {
    const Vec3 seen = map.crop.locate(ball.center_m);
    const float empty_m = map.free_m(round_int(seen.x()), round_int(seen.y()));
    return seen.z() > 0 && empty_m < kFar && seen.z() < empty_m - options.depth_error_m;
  });
}

}  // namespace

std::vector<Ball> find_lost_thin_parts(std::span<const DepthMap> given, const Field& field,
                                       const ThinPartOptions& options) {
  check_settings(options);
  HostMaps host_maps(given);
  const std::span<const DepthMap> maps = host_maps.get();
  std::vector<std::vector<ThinCandidate>> views = find_candidates(maps, field, options);
  // The view that shows the most goes first, so that a part comes whole from one view.
  std::ranges::stable_sort(views, std::greater(), [](const std::vector<ThinCandidate>& candidates) {
    return std::ranges::count_if(candidates, &ThinCandidate::lost);
  });
  std::vector<Ball> balls;
  for (std::vector<ThinCandidate>& candidates : views) {
    for (ThinCandidate& candidate : candidates)
      candidate.lost = candidate.lost && !is_explained(candidate, balls, options);
    std::ranges::copy(choose_lost_chains(candidates, options), std::back_inserter(balls));
  }
  for (const DepthMap& map : maps) drop_seen_through(balls, map, options);
  return balls;
}

VoxelGrid add_balls(VoxelGrid grid, std::span<const Ball> balls) {
  if (balls.empty()) return grid;
  std::vector<Box> boxes_m;
  for (const Ball& ball : balls) {
    const float reach_m = ball.radius_m + 2 * grid.voxel_m();
    boxes_m.emplace_back(ball.center_m.array() - reach_m, ball.center_m.array() + reach_m);
  }
  grid.add(boxes_m);
  const Buffer<Ball> on_device(grid.device(), balls);
  launch(grid.device(), grid.size() - 1,
         AddBalls{.grid = grid.view(), .balls = on_device.data(), .ball_count = int(balls.size())});
  return grid;
}

}  // namespace vrecon
