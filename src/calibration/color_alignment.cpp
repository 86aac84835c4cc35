#include "calibration/color_alignment.hpp"

#include <algorithm>
#include <numeric>

namespace vrecon {
namespace {

constexpr int kReach = OutlineProfiles::kReach;
constexpr float kStepRad = OutlineProfiles::kStepRad;

/// The rotation and then the growth, in steps of a profile.
using Unknowns = Eigen::Vector4f;

/// Returns the direction out of the mask at a pixel on its outline, if the outline is straight enough there.
std::optional<Vec2> outward_at(const DepthMap& map, int x, int y) {
  constexpr int kRadius = 3;
  constexpr float kLeastMoment = 30;  // A straight outline gives 42.
  Vec2 moment = Vec2::Zero();
  for (int v = -kRadius; v <= kRadius; ++v) {
    for (int u = -kRadius; u <= kRadius; ++u) {
      if (!map.hidden.empty() && map.hidden(x + u, y + v) != 0) return std::nullopt;
      if (map.mask(x + u, y + v) == 0) moment += Vec2(float(u), float(v));
    }
  }
  return moment.norm() > kLeastMoment ? std::optional(moment.normalized()) : std::nullopt;
}

/// Returns the first depth inward from a pixel on the outline, where cameras lose some; or 0.
float depth_within_m(const DepthMap& map, const Vec2& pixel, const Vec2& outward) {
  constexpr int kFirstPx = 2, kLastPx = 5;
  for (int distance = kFirstPx; distance <= kLastPx; ++distance) {
    const Vec2 inside = pixel - float(distance) * outward;
    if (const float z = map.depth_m(round_int(inside.x()), round_int(inside.y())); z > 0) return z;
  }
  return 0;
}

/// The two points are in the colour camera's frame: one on the outline, and one just outside it.
std::optional<OutlineProfiles::Point> measure_profile(const Vec3& point_m, const Vec3& outside_m,
                                                      const Image<Rgb>& photo, const Viewpoint& viewpoint) {
  constexpr float kClearContrast = 30;  // A step of this many levels is half an edge; none counts as more than one.
  const Vec3 ray = point_m.normalized();
  const Vec3 outward = (outside_m.normalized() - ray).normalized();
  std::array<Vec3, 2 * kReach + 3> colors;
  for (int i = 0; i < std::ssize(colors); ++i) {
    const Vec3 seen = viewpoint.project(ray + kStepRad * float(i - kReach - 1) * outward);
    if (seen.z() == 0) return std::nullopt;
    colors[i] = bilinear(photo, seen.x(), seen.y());
  }
  OutlineProfiles::Point point{.jacobian = ray.cross(outward), .contrast = {}};
  for (std::size_t i = 0; i < point.contrast.size(); ++i) {
    const float step = (colors[i + 2] - colors[i]).norm();
    point.contrast[i] = step / (step + kClearContrast);
  }
  const float mean = std::reduce(point.contrast.begin(), point.contrast.end()) / float(point.contrast.size());
  for (float& contrast : point.contrast) contrast -= mean;
  return point;
}

float mean_contrast(const OutlineProfiles& profiles, const Unknowns& unknowns) {
  float sum = 0;
  for (const OutlineProfiles::Point& point : profiles.points) {
    const float position =
        clamp(kReach + point.jacobian.dot(unknowns.head<3>()) + unknowns.w(), 0, 2 * kReach - 0.001f);
    const int before = int(position);
    sum += point.contrast[before] + (position - float(before)) * (point.contrast[before + 1] - point.contrast[before]);
  }
  return sum / float(profiles.points.size());
}

/// Maximises the contrast from a first guess, along one unknown at a time, in ever smaller steps. Those before `first`
/// stay as they are.
Unknowns coordinate_ascent(const OutlineProfiles& profiles, Unknowns best, int first) {
  constexpr float kLargestSteps = 20;
  float best_contrast = mean_contrast(profiles, best);
  for (const float step : {2.0f, 1.0f, 0.5f, 0.25f}) {
    for (bool has_risen = true; std::exchange(has_risen, false);) {
      for (int move = 2 * first; move < 2 * best.size(); ++move) {
        const Unknowns trial = best + (move % 2 == 0 ? step : -step) * Unknowns::Unit(move / 2);
        const float contrast = mean_contrast(profiles, trial);
        if (contrast <= best_contrast || trial.cwiseAbs().maxCoeff() > kLargestSteps) continue;
        best = trial;
        best_contrast = contrast;
        has_risen = true;
      }
    }
  }
  return best;
}

/// Returns the best of a grid of tilts and pans, up to `reach` steps, and of growths.
Unknowns search_grid(const OutlineProfiles& profiles, int reach) {
  constexpr int kSpacing = 2, kLargestGrowth = 4;
  Unknowns best = Unknowns::Zero();
  float best_contrast = -1;
  for (int tilt = -reach; tilt <= reach; tilt += kSpacing) {
    for (int pan = -reach; pan <= reach; pan += kSpacing) {
      for (int growth = -kLargestGrowth; growth <= kLargestGrowth; growth += kSpacing) {
        const Unknowns trial(float(tilt), float(pan), 0, float(growth));
        const float contrast = mean_contrast(profiles, trial);
        if (contrast <= best_contrast) continue;
        best = trial;
        best_contrast = contrast;
      }
    }
  }
  return best;
}

}  // namespace

void OutlineProfiles::add(const DepthMap& map, const Image<Rgb>& photo, const Camera& camera) {
  constexpr int kMarginPx = 6, kOneIn = 8;
  if (photo.empty()) return;
  const Viewpoint viewpoint(camera.color_lens(), Pose::Identity());
  const auto in_color_frame = [&](const Vec2& pixel, float z) -> Vec3 {
    return camera.color_from_depth * (z * map.crop.viewpoint.lens.ray(pixel.x(), pixel.y()));
  };
  int count = 0;
  for (int y = kMarginPx; y < map.mask.height - kMarginPx; ++y) {
    const std::uint8_t* row = &map.mask(0, y);
    for (int x = kMarginPx; x < map.mask.width - kMarginPx; ++x) {
      if (row[x] == 0 || (row[x - 1] & row[x + 1] & row[x - map.mask.width] & row[x + map.mask.width]) != 0) continue;
      if (++count % kOneIn != 0) continue;
      const Vec2 pixel = Eigen::Vector2i(x, y).cast<float>();
      const std::optional<Vec2> outward = outward_at(map, x, y);
      const float z = outward ? depth_within_m(map, pixel, *outward) : 0;
      if (!outward || z == 0) continue;
      const std::optional<Point> point =
          measure_profile(in_color_frame(pixel, z), in_color_frame(pixel + *outward, z), photo, viewpoint);
      if (point) points.push_back(*point);
    }
  }
}

float align_color_camera(Camera& camera, const OutlineProfiles& profiles) {
  constexpr std::size_t kLeastPoints = 100;
  constexpr int kLargestTurnSteps = 14, kGrowthAlone = 3;
  constexpr float kLeastTurnSteps = 1, kClearlyBetter = 1.15f;
  // A search in a random pattern finds less contrast than this over the square root of the number of points.
  constexpr float kChanceContrast = 2;
  if (profiles.points.size() < kLeastPoints) return 0;
  const float as_given = mean_contrast(profiles, coordinate_ascent(profiles, search_grid(profiles, 0), kGrowthAlone));
  const Unknowns best = coordinate_ascent(profiles, search_grid(profiles, kLargestTurnSteps), 0);
  const float least = std::max(kClearlyBetter * as_given, kChanceContrast / std::sqrt(float(profiles.points.size())));
  const Vec3 turn = best.head<3>();
  if (turn.norm() < kLeastTurnSteps || mean_contrast(profiles, best) < least) return 0;
  camera.color = camera.color_lens();
  camera.color_from_depth = Eigen::AngleAxisf(kStepRad * turn.norm(), turn.normalized()) * camera.color_from_depth;
  return kStepRad * turn.norm();
}

}  // namespace vrecon
