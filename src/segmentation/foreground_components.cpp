#include "segmentation/foreground_components.hpp"

#include <algorithm>
#include <ranges>
#include <vrecon/core/parallel.hpp>

#include "core/disjoint_sets.hpp"

namespace vrecon {
namespace {

constexpr int kLeastCells = 4;

/// How far to the side of the cameras' axes a place lies, on average.
float off_axes_m(const Rig& rig, const Vec3& place_m) {
  float sum_m = 0;
  for (const Camera& camera : rig.cameras) {
    const Vec3 side = camera.world_from_depth.linear().col(2).cross(Vec3::UnitY()).normalized();
    sum_m += std::abs(side.dot(place_m - camera.world_from_depth.translation()));
  }
  return sum_m / float(rig.cameras.size());
}

/// Whether nearly all frames give this pixel the same depth.
bool is_still(std::span<const FrameSet> frames, std::size_t camera, int pixel, std::uint16_t depth, float unit_m) {
  const float slack = (0.008f + 0.002f * square(unit_m * float(depth))) / unit_m;
  int same = 0, other = 0;
  for (const FrameSet& frame : frames) {
    const Image<std::uint16_t>& image = frame.views[camera].depth;
    if (image.empty()) continue;
    const float change = float(image.pixels[pixel]) - float(depth);
    // Something nearer may only be passing in front.
    if (std::abs(change) < slack) {
      ++same;
    } else if (change > -10 * slack || image.pixels[pixel] == 0) {
      ++other;
    }
  }
  return 4 * other < same;
}

}  // namespace

ForegroundComponents::ForegroundComponents(const SubjectSegmenter& stage, const FrameSet& frame)
    : points(frame.views.size()),
      stage_(stage),
      side_(2 * int(stage.radius_m_ / kCellM) + 6),
      labels_(std::size_t(side_) * side_ * side_) {
  parallel_for(std::ssize(points), [&](std::int64_t c) { points[c] = points_of(int(c), frame.views[c].depth); });
  label();
}

std::vector<ForegroundComponents::Point> ForegroundComponents::points_of(int camera,
                                                                         const Image<std::uint16_t>& depth) const {
  const BackgroundModel& backdrop = stage_.backdrops_[camera];
  const Camera& optics = stage_.rig_.cameras[camera];
  const Pose world_from_stage = stage_.stage_from_world_.inverse();
  const float unit_m = optics.depth_unit_m, slope = 4 / optics.depth.fx;
  std::vector<Point> found;
  for (int y = 0; y < depth.height; ++y) {
    for (int x = 0; x < depth.width; ++x) {
      const float z = unit_m * float(depth(x, y));
      if (z == 0 || z > backdrop.planes_m(x, y) || std::abs(z - backdrop.things_m(x, y)) < 0.015f + 0.005f * z * z)
        continue;
      const Vec3 place_m = optics.world_from_depth * (z * backdrop.rays(x, y).homogeneous());
      if (std::abs(place_m.y()) > stage_.radius_m_ ||
          square(place_m.x()) + square(place_m.z()) > square(stage_.radius_m_))
        continue;
      if (stage_.bounds_m_ && !stage_.bounds_m_->contains(world_from_stage * place_m)) continue;
      const auto joins = [&](int i, int j) {
        return depth.contains(i, j) && std::abs(unit_m * float(depth(i, j)) - z) < 0.01f + slope * z;
      };
      found.push_back(
          {y * depth.width + x, place_m, joins(x - 1, y) && joins(x + 1, y) && joins(x, y - 1) && joins(x, y + 1)});
    }
  }
  return found;
}

void ForegroundComponents::label() {
  constexpr float kSoleM = 0.035f;  // Lower points join a part but do not extend it, or an uneven floor would.
  std::vector<Vec3> cells_m;
  for (const std::vector<Point>& seen : points) {
    for (const Point& point : seen) {
      int& number = labels_[cell_of(point.place_m)];
      if (number != 0 || !point.solid || point.place_m.y() < stage_.floor_y_m_ + kSoleM) continue;
      if (!stage_.furnished_.empty() && stage_.furnished_[cell_of(point.place_m)]) continue;
      cells_m.push_back(point.place_m);
      number = int(cells_m.size());
    }
  }
  const auto for_each_neighbour = [&](const Vec3& place_m, const auto& visit) {
    const int middle = cell_of(place_m);
    for (int i = 0; i < 27; ++i) visit(labels_[middle + ((i / 9 - 1) * side_ + i / 3 % 3 - 1) * side_ + i % 3 - 1]);
  };
  DisjointSets sets(cells_m.size());
  for (int i = 0; i < std::ssize(cells_m); ++i) {
    for_each_neighbour(cells_m[i], [&](int other) { sets.join(i, other > 0 ? other - 1 : i); });
  }

  std::vector<Viewpoint> viewpoints(stage_.rig_.cameras.size());
  std::ranges::transform(stage_.rig_.cameras, viewpoints.begin(), &Camera::depth_viewpoint);
  std::vector<int> part_of(cells_m.size());
  for (int i = 0; i < std::ssize(cells_m); ++i) {
    if (sets.find(i) == i) parts.emplace_back();
    part_of[i] = sets.find(i) == i ? int(parts.size()) - 1 : part_of[sets.find(i)];
    Part& part = parts[part_of[i]];
    const auto cameras =
        std::ranges::count_if(viewpoints, [&](const Viewpoint& view) { return view.project(cells_m[i]).z() > 0; });
    part.box_m.extend(cells_m[i]);
    ++part.cells;
    part.shared_cells += int(stage_.bounds_m_ || cameras >= stage_.least_cameras_);
    part.kept = part.cells >= kLeastCells && 5 * part.shared_cells >= part.cells;
    labels_[cell_of(cells_m[i])] = part_of[i] + 1;
  }
  for (const bool kept : {true, false}) {
    for (int i = 0; i < std::ssize(cells_m); ++i) {
      if (parts[part_of[i]].kept == kept)
        for_each_neighbour(cells_m[i], [&](int& other) { other = other == 0 ? part_of[i] + 1 : other; });
    }
  }
}

void ForegroundComponents::sort_out_furniture(std::span<const FrameSet> frames, std::size_t own) {
  constexpr float kTallestM = 1.05f, kGroundedM = 0.25f, kApartM = 1.3f;
  std::vector<int> still(parts.size()), all(parts.size());
  for (std::size_t c = 0; c < points.size(); ++c) {
    for (const Point& point : points[c]) {
      const int part = part_at(point.place_m);
      if (part < 0 || !point.solid) continue;
      still[part] += int(is_still(frames, c, point.pixel, frames[own].views[c].depth.pixels[point.pixel],
                                  stage_.rig_.cameras[c].depth_unit_m));
      ++all[part];
    }
  }
  // The main subject is the largest in the images of those near the middle; something low and still must be right in
  // it. Other things that stand still are furniture if they are low, far from it, or far from the middle.
  const auto is_central = [&](std::size_t p) {
    return parts[p].kept && off_axes_m(stage_.rig_, parts[p].box_m.center()) < 0.35f * stage_.radius_m_;
  };
  const auto is_low = [&](std::size_t p) {
    return (stage_.floor_ ? parts[p].box_m.max().y() - stage_.floor_y_m_ : parts[p].box_m.sizes().y()) < kTallestM;
  };
  const auto share_still = [&](std::size_t p) { return float(still[p]) / float(std::max(all[p], 1)); };
  const auto prominence = [&](std::size_t p) {
    if (!is_central(p) || share_still(p) <= 0.9f || !is_low(p)) return is_central(p) ? float(all[p]) : 0;
    return off_axes_m(stage_.rig_, parts[p].box_m.center()) < 0.15f * stage_.radius_m_ ? 0.1f * float(all[p]) : 0;
  };
  if (parts.empty()) return;
  const std::size_t main = std::ranges::max(std::views::iota(std::size_t{0}, parts.size()), {}, prominence);
  for (std::size_t p = 0; p < parts.size(); ++p) {
    Part& part = parts[p];
    const bool airborne = part.kept && stage_.floor_ && part.box_m.min().y() > stage_.floor_y_m_ + kGroundedM;
    if (part.cells < kLeastCells || (airborne && frames.size() == 1) || (p == main && prominence(p) > 0)) continue;
    const bool apart = !is_central(p) || part.box_m.exteriorDistance(parts[main].box_m) > kApartM;
    part.furniture = apart ? share_still(p) > 0.7f : share_still(p) > 0.9f && is_low(p);
    part.doubtful = part.furniture && part.kept && part.cells > 20;
  }
}

}  // namespace vrecon
