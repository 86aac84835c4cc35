#include "segmentation/surface_graph.hpp"

#include <algorithm>
#include <vrecon/depth/depth_map.hpp>

#include "core/disjoint_sets.hpp"

namespace vrecon {
namespace {

constexpr float kCellM = 0.05f;
constexpr float kFarthestPatchM = 9;

/// PersonNet is overconfident on things that are unlike its training, so no answer counts for more than this.
constexpr float kMaxLogOdds = 6;

/// A cell's three coordinates are packed into one number, with this many bits for each.
constexpr int kCellBits = 20;

std::int64_t cell_key(const Vec3i& cell) {
  return (((std::int64_t{cell.z()} << kCellBits) + cell.y()) << kCellBits) + cell.x();
}

/// Returns whether two neighbouring pixels can show one surface. It may slope away by about 70 degrees.
bool is_continuous(float depth_m, float other_m) {
  constexpr float kSteepestSlope = 2.5f;
  return std::abs(depth_m - other_m) < kSteepestSlope * depth_m / kLevelFocalPx + 0.5f * depth_tolerance_m(depth_m);
}

}  // namespace

SurfaceGraph::SurfaceGraph(const Rig& rig, std::span<const BackgroundModel> backgrounds,
                           std::span<const MarkedView> views, const CaptureVolume& volume,
                           const std::optional<Plane>& floor) {
  for (std::size_t c = 0; c < views.size(); ++c) add_view(rig.cameras[c], backgrounds[c], views[c], volume, floor);
  sort_into_cells();
  share_evidence();
}

void SurfaceGraph::add_view(const Camera& camera, const BackgroundModel& background, const MarkedView& view,
                            const CaptureVolume& volume, const std::optional<Plane>& floor) {
  Image<int>& numbers = patch_images_.emplace_back(view.depth_m.width, view.depth_m.height, int{kNoPatch});
  for (int pixel = 0; pixel < std::ssize(numbers.pixels); ++pixel) {
    const float z = view.depth_m.pixels[pixel];
    const int source = background.leveller().sources().pixels[pixel];
    if (z == 0 || z > kFarthestPatchM || background.is_room(source, z)) continue;
    const Vec3 point_m = camera.world_from_depth * (z * background.rays().pixels[source].homogeneous());
    if (!point_m.allFinite() || !volume.is_within_bounds(point_m)) continue;

    // What has stood still all through the capture is also judged by its mean over the capture, so that it does not
    // flicker.
    const float own = view.log_odds.pixels[pixel];
    const std::optional<float> steady = background.steady_log_odds(pixel, z);
    const float log_odds = (own + steady.value_or(own)) / 2;
    const int number = numbers.pixels[pixel] = int(patches_.size());
    patches_.push_back({.point_m = point_m,
                        .depth_m = z,
                        .height_m = floor ? floor->signedDistance(point_m) : kFar,
                        .log_odds = clamp(log_odds, -kMaxLogOdds, kMaxLogOdds),
                        .camera = std::uint8_t(patch_images_.size() - 1),
                        .has_moved = background.was_empty(pixel, z),
                        .is_steady = steady.has_value()});
    const int left = pixel % numbers.width > 0 ? numbers.pixels[pixel - 1] : kNoPatch;
    const int above = pixel >= numbers.width ? numbers.pixels[pixel - numbers.width] : kNoPatch;
    for (const int other : {left, above}) {
      if (other != kNoPatch && is_continuous(z, patches_[other].depth_m)) edges_.emplace_back(number, other);
    }
  }
}

void SurfaceGraph::sort_into_cells() {
  std::vector<std::pair<std::int64_t, int>> order(patches_.size());
  for (int p = 0; p < std::ssize(patches_); ++p) order[p] = {cell_key(floor_int(patches_[p].point_m / kCellM)), p};
  std::ranges::sort(order);
  std::vector<std::int64_t> keys;
  for (const auto& [key, patch] : order) {
    if (keys.empty() || keys.back() != key) keys.push_back(key);
    patches_[patch].cell = int(keys.size()) - 1;
  }
  cell_count_ = int(keys.size());

  // The neighbours that come after a cell lie in five rows along x. One pass along the sorted keys finds each row's.
  for (const Vec3i& row : {Vec3i(0, 0, 0), Vec3i(0, 1, 0), Vec3i(0, -1, 1), Vec3i(0, 0, 1), Vec3i(0, 1, 1)}) {
    int first = 0;
    for (int cell = 0; cell < cell_count_; ++cell) {
      const std::int64_t middle = keys[cell] + cell_key(row);
      while (first < cell_count_ && keys[first] < middle - 1) ++first;
      for (int other = first; other < cell_count_ && keys[other] <= middle + 1; ++other) {
        if (other > cell) adjacent_cells_.emplace_back(cell, other);
      }
    }
  }
}

void SurfaceGraph::share_evidence() {
  // Each patch's evidence becomes the mean of its own and of what each other camera says about its cell.
  const std::size_t cameras = patch_images_.size();
  std::vector<Vec2> sums(cameras * cell_count_, Vec2::Zero());  // Each holds the sum of the log-odds, and their count.
  for (const SurfacePatch& patch : patches_) sums[patch.cell * cameras + patch.camera] += Vec2(patch.log_odds, 1);
  for (SurfacePatch& patch : patches_) {
    float votes = 1;
    for (std::size_t other = 0; other < cameras; ++other) {
      const Vec2& sum = sums[patch.cell * cameras + other];
      if (other == patch.camera || sum.y() == 0) continue;
      patch.log_odds += sum.x() / sum.y();
      ++votes;
    }
    patch.log_odds /= votes;
  }
}

std::vector<Component> SurfaceGraph::components(const std::vector<bool>& included) const {
  DisjointSets sets(patches_.size());
  std::vector<int> member_of_cell(cell_count_, kNoPatch);
  for (int p = 0; p < std::ssize(patches_); ++p) {
    if (!included[p]) continue;
    int& member = member_of_cell[patches_[p].cell];
    if (member == kNoPatch) member = p;
    sets.join(p, member);
  }
  for (const auto& [a, b] : edges_) {
    if (included[a] && included[b]) sets.join(a, b);
  }
  for (const auto& [a, b] : adjacent_cells_) {
    if (member_of_cell[a] != kNoPatch && member_of_cell[b] != kNoPatch) sets.join(member_of_cell[a], member_of_cell[b]);
  }

  std::vector<Component> found;
  std::vector<int> component_of_root(patches_.size());
  for (int p = 0; p < std::ssize(patches_); ++p) {
    if (!included[p]) continue;
    if (sets.find(p) == p) {
      component_of_root[p] = int(found.size());
      found.emplace_back();
    }
    const SurfacePatch& patch = patches_[p];
    Component& component = found[component_of_root[sets.find(p)]];
    component.patches.push_back(p);
    component.box_m.extend(patch.point_m);
    component.area_m2 += patch.area_m2();
    component.mean_log_odds += (patch.log_odds - component.mean_log_odds) * patch.area_m2() / component.area_m2;
    component.moved_area_m2 += patch.has_moved ? patch.area_m2() : 0;
    component.steady_area_m2 += patch.is_steady ? patch.area_m2() : 0;
    component.lowest_m = std::min(component.lowest_m, patch.height_m);
  }
  return found;
}

}  // namespace vrecon
