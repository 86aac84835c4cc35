#include "calibration/posed_view.hpp"

#include <algorithm>

#include "core/disjoint_sets.hpp"
#include "core/statistics.hpp"

namespace vrecon {
namespace {

// Two views' surfaces that are further apart than this are taken for different parts of the subject.
constexpr float kMaxGapM = 0.1f;

/// Returns the mean depth of the 3 x 3 pixels around (x, y), or 0 at an edge or a hole.
float smoothed_depth_m(const DepthMap& map, int x, int y) {
  // A neighbour lies across an edge if its depth differs by more than the noise plus this many pixel widths.
  constexpr float kNoiseM = 0.01f;
  constexpr float kEdgeStepPx = 4;

  if (!map.depth_m.contains(x - 1, y - 1) || !map.depth_m.contains(x + 1, y + 1)) return 0;
  float sum_m = 0;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      const float z = map.depth_m(x + dx, y + dy);
      if (z == 0 || std::abs(z - map.depth_m(x, y)) > kNoiseM + kEdgeStepPx * map.pixel_m) return 0;
      sum_m += z;
    }
  }
  return sum_m / 9;
}

/// Returns the point and normal of a pixel that has a depth.
PosedView::Sample sample_at(const DepthMap& map, int x, int y) {
  // The normal comes from neighbours this far away, whose smoothing shares no pixel with this one's.
  constexpr int kNormalStepPx = 3;

  const Lens& lens = map.crop.viewpoint.lens;
  const auto smoothed_point = [&](int u, int v) -> Vec3 {
    return smoothed_depth_m(map, u, v) * lens.ray(float(u), float(v));
  };
  const Vec3 here = smoothed_point(x, y);
  const Vec3 right = smoothed_point(x + kNormalStepPx, y);
  const Vec3 below = smoothed_point(x, y + kNormalStepPx);
  if (here.z() > 0 && right.z() > 0 && below.z() > 0) {
    return {.point_m = here, .normal = (below - here).cross(right - here).normalized()};
  }
  return {.point_m = map.depth_m(x, y) * lens.ray(float(x), float(y)), .normal = Vec3::Zero()};
}

/// How one view's samples lie relative to the space that another camera saw as empty. Samples outside that camera's
/// image are in neither share.
struct FreeSpaceTest {
  float consistent = 0;  ///< The share that lies on or behind what the camera measured.
  float violating = 0;   ///< The share that lies in the empty space.

  bool passes() const {
    // The limits are loose, since the test is to catch gross mistakes and to let inexact poses through.
    constexpr float kMinOverlap = 0.05f;
    constexpr float kViolatingPerConsistent = 0.6f;
    constexpr float kViolatingSlack = 0.02f;
    return consistent > kMinOverlap && violating <= kViolatingPerConsistent * consistent + kViolatingSlack;
  }
};

FreeSpaceTest test_free_space(const PosedView& view, const PosedView& observer) {
  // A sample must be this far into the empty space to violate it.
  constexpr float kToleranceM = 0.05f;

  FreeSpaceTest test;
  const float share_per_sample = 1 / float(view.samples.size());
  for (const PosedView::Sample& sample : view.samples) {
    const Vec3 projected = observer.crop.locate(view.world_point_m(sample));
    if (projected.z() == 0) continue;
    const float free_m =
        observer.depth_scale * observer.map->free_m(round_int(projected.x()), round_int(projected.y()));
    if (projected.z() < free_m - kToleranceM) {
      test.violating += share_per_sample;
    } else {
      test.consistent += share_per_sample;
    }
  }
  return test;
}

bool are_consistent(const PosedView& a, const PosedView& b) {
  return test_free_space(a, b).passes() && test_free_space(b, a).passes();
}

}  // namespace

PosedView::PosedView(const DepthMap& source, const Pose& world_from_camera) : map(&source), crop(source.crop) {
  // A view keeps up to about this many samples. They are few because each possible mistake is tried on each view.
  constexpr float kSamples = 1200;

  set_pose(world_from_camera);
  const auto measured = float(std::ranges::count_if(source.depth_m.pixels, [](float z) { return z > 0; }));
  image_share = measured / (crop.last_px - crop.first_px).prod();
  const int step = 1 + int(std::sqrt(measured / kSamples));
  for (int y = 0; y < source.depth_m.height; y += step) {
    for (int x = 0; x < source.depth_m.width; x += step) {
      if (source.depth_m(x, y) != 0) samples.push_back(sample_at(source, x, y));
    }
  }
}

void PosedView::set_pose(const Pose& world_from_camera) {
  crop.viewpoint.rotation = world_from_camera.linear().transpose();
  crop.viewpoint.center_m = world_from_camera.translation();
}

std::optional<int> find_inconsistent_view(const std::vector<PosedView>& views) {
  const int count = int(views.size());
  DisjointSets groups(count);
  for (int a = 0; a < count; ++a) {
    for (int b = 0; b < a; ++b) {
      if (groups.find(a) != groups.find(b) && are_consistent(views[a], views[b])) groups.join(a, b);
    }
  }
  std::vector<int> sizes(count);
  for (int v = 0; v < count; ++v) ++sizes[groups.find(v)];
  const auto largest = std::ranges::max_element(sizes) - sizes.begin();
  for (int v = 0; v < count; ++v) {
    if (groups.find(v) != largest) return v;
  }
  return std::nullopt;
}

std::optional<float> disagreement_m(const PosedView& view, const std::vector<PosedView>& all) {
  // A sample is compared only with cameras that it faces by at least this cosine (73 degrees).
  constexpr float kMinFacingCosine = 0.3f;
  // Fewer comparisons give no median.
  constexpr std::size_t kMinComparisons = 20;

  std::vector<float> gaps_m;
  for (const PosedView& other : all) {
    if (&other == &view) continue;
    const Viewpoint& viewpoint = other.crop.viewpoint;
    for (const PosedView::Sample& sample : view.samples) {
      const Vec3 point_m = view.world_point_m(sample);
      const Vec3 normal = view.rotate_to_world(sample.normal);
      const Vec3 projected = other.crop.locate(point_m);
      if (projected.z() == 0 || normal.dot((viewpoint.center_m - point_m).normalized()) < kMinFacingCosine) continue;
      const int x = round_int(projected.x()), y = round_int(projected.y());
      const float z = other.depth_scale * smoothed_depth_m(*other.map, x, y);
      if (z == 0 || std::abs(z - projected.z()) > kMaxGapM) continue;
      gaps_m.push_back(std::abs(normal.dot(viewpoint.unproject(float(x), float(y), z) - point_m)));
    }
  }
  if (gaps_m.size() < kMinComparisons) return std::nullopt;
  return quantile(gaps_m, 0.5f);
}

float share_in_empty_space(const std::vector<PosedView>& views) {
  float sum = 0;
  for (const PosedView& view : views) {
    for (const PosedView& observer : views) sum += &observer != &view ? test_free_space(view, observer).violating : 0;
  }
  return sum / float(views.size() * (views.size() - 1));
}

float mean_disagreement_m(const std::vector<PosedView>& views) {
  float sum_m = 0;
  for (const PosedView& view : views) sum_m += disagreement_m(view, views).value_or(kMaxGapM);
  return sum_m / float(views.size());
}

}  // namespace vrecon
