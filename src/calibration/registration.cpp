#include "calibration/registration.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <vrecon/core/parallel.hpp>

#include "calibration/pose_system.hpp"
#include "depth/depth_filter.hpp"
#include "core/statistics.hpp"

namespace vrecon {
namespace {

Scan scan_of(const DepthMap& map) {
  constexpr int kSamples = 6000;
  const int width = map.depth_m.width, height = map.depth_m.height;
  const Planes planes = guess_planes(map.depth_m, map.pixel_m);
  Scan scan{map.camera, map.crop, {width, height, Vec3::Zero()}, {width, height, Vec3::Zero()}, map.free_m.download()};
  scan.crop.viewpoint.rotation.setIdentity();
  scan.crop.viewpoint.center_m.setZero();
  for (int i = 0; i < width * height; ++i) {
    const Eigen::Vector2i pixel(i % width, i / width);
    if (map.depth_m.pixels[i] > 0)
      scan.points_m.pixels[i] =
          planes.depth_m.pixels[i] * scan.crop.viewpoint.lens.ray(float(pixel.x()), float(pixel.y()));
  }
  const std::vector<Vec3>& points_m = scan.points_m.pixels;
  std::vector<int> sound;
  for (int i = 2 * width; i < width * (height - 2); ++i) {
    const auto joins = [&](int step) { return std::abs(points_m[i + step].z() - points_m[i].z()) < 8 * map.pixel_m; };
    if (points_m[i].z() == 0 || !std::ranges::all_of(std::array{-2, 2, -2 * width, 2 * width}, joins)) continue;
    const Vec3 normal =
        (points_m[i + width] - points_m[i - width]).cross(points_m[i + 1] - points_m[i - 1]).normalized();
    if (normal.dot(points_m[i].normalized()) > -0.3f) continue;
    scan.normals.pixels[i] = normal;
    sound.push_back(i);
  }
  for (std::size_t i = 0; i < sound.size(); i += 1 + sound.size() / kSamples) scan.samples.push_back(sound[i]);
  // Only the normals stay smoothed: smoothing shrinks a limb, and differently from each side.
  std::vector<float> noises_m = {0};
  for (const int i : sound) {
    const Vec3 change_m = points_m[i] * (map.depth_m.pixels[i] / points_m[i].z() - 1);
    noises_m.push_back(std::abs(change_m.dot(scan.normals.pixels[i])));
    scan.points_m.pixels[i] += change_m;
  }
  scan.noise_m = quantile(noises_m, 0.5f);
  return scan;
}

struct ScanPair {
  const Scan *from, *onto;
};

std::vector<ScanPair> pairs_of(std::span<const Moment> moments, const RegistrationOptions& options) {
  const auto moves = [&](const Scan& scan) { return std::ranges::count(options.moving, scan.camera) > 0; };
  const auto counts = [&](const Scan& scan) {
    return moves(scan) || std::ranges::count(options.fixed, scan.camera) > 0;
  };
  std::vector<ScanPair> pairs;
  for (const Moment& moment : moments) {
    for (const Scan& from : moment) {
      for (const Scan& onto : moment) {
        if (&from != &onto && counts(from) && counts(onto) && (moves(from) || moves(onto)))
          pairs.push_back({&from, &onto});
      }
    }
  }
  return pairs;
}

/// Calls `visit(point, normal, gap)`, in the frame of `onto`, for each sample that has a like surface within reach
/// along that camera's ray. Returns how many samples lie in space that it saw to be empty.
template <class Visit>
int match(const ScanPair& pair, std::span<const Pose> poses, float reach_m, int stride, const Visit& visit) {
  const auto& [from, onto] = pair;
  const Pose onto_from = poses[onto->camera].inverse() * poses[from->camera];
  int denied = 0;
  for (std::size_t s = 0; s < from->samples.size(); s += stride) {
    const Vec3 point_m = onto_from * from->points_m.pixels[from->samples[s]], seen = onto->crop.locate(point_m);
    if (seen.z() == 0) continue;
    const int x = round_int(seen.x()), y = round_int(seen.y());
    denied += int(seen.z() < onto->free_m(x, y) - kFreeMarginM);
    const Vec3 own = onto_from.linear() * from->normals.pixels[from->samples[s]],
               apart_m = point_m - onto->points_m(x, y);
    if (own.dot(onto->normals(x, y)) < 0.8f || apart_m.norm() > 2 * reach_m + 0.005f) continue;
    const Vec3 normal = (own + onto->normals(x, y)).normalized();
    visit(point_m, normal, normal.dot(apart_m));
  }
  return denied;
}

/// A few of these cameras' samples.
std::vector<Vec3> points_in_world(std::span<const Moment> moments, std::span<const Pose> poses,
                                  std::span<const int> cameras) {
  std::vector<Vec3> points_m;
  for (const Moment& moment : moments) {
    for (const Scan& scan : moment) {
      if (std::ranges::count(cameras, scan.camera) == 0) continue;
      for (std::size_t s = 0; s < scan.samples.size(); s += 20)
        points_m.push_back(poses[scan.camera] * scan.points_m.pixels[scan.samples[s]]);
    }
  }
  return points_m;
}

}  // namespace

Moment scan_maps(std::span<const DepthMap> maps) {
  Moment moment(maps.size());
  parallel_for(std::ssize(maps), [&](std::int64_t m) { moment[m] = scan_of(maps[m]); });
  return moment;
}

Moment scan_frame(const FrameSet& frame, const Rig& rig) {
  std::vector<DepthMap> maps;
  prepare_views(frame, rig, maps);
  return scan_maps(maps);
}

Agreement measure_agreement(std::span<const Moment> moments, std::span<const Pose> poses,
                            const RegistrationOptions& options) {
  std::vector<float> gaps_m;
  float samples = 1e-6f, denied = 0, matched = 0;
  for (const ScanPair& pair : pairs_of(moments, options)) {
    samples += float(pair.from->samples.size()) / float(options.stride);
    denied += float(match(pair, poses, 0.03f, options.stride, [&](const Vec3&, const Vec3&, float gap_m) {
      gaps_m.push_back(std::abs(gap_m));
      matched += 1 / (1 + square(gap_m / 0.004f));
    }));
  }
  return {gaps_m.size() < 50 ? std::nullopt : std::optional(quantile(gaps_m, 0.5f)), matched / samples,
          denied / samples};
}

std::vector<Agreement> measure_each(std::span<const Moment> moments, std::span<const Pose> poses) {
  std::vector<int> all(poses.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Agreement> agreements(poses.size());
  for (const int c : all) agreements[c] = measure_agreement(moments, poses, {all, {c}});
  return agreements;
}

std::vector<Pose> poses_of(const Rig& rig) {
  std::vector<Pose> poses(rig.cameras.size());
  std::ranges::transform(rig.cameras, poses.begin(), &Camera::world_from_depth);
  return poses;
}

void register_scans(std::span<const Moment> moments, std::span<Pose> poses, const RegistrationOptions& options) {
  // A camera's errors are alike over many pixels and all frames, so all matches together count as this many.
  constexpr float kIndependent = 600, kLastReachM = 0.006f;
  const std::vector<ScanPair> pairs = pairs_of(moments, options);
  Box box_m;
  for (const Vec3& point_m : points_in_world(moments, poses, options.moving)) box_m.extend(point_m);
  if (box_m.isEmpty()) return;
  const std::vector<Pose> given(poses.begin(), poses.end());
  PoseSystem::Twist sigmas;
  sigmas << options.turn_rad.cast<double>(), options.shift_m.cast<double>();

  for (int step = 0; step < options.steps; ++step) {
    const float reach_m = std::max(kLastReachM, options.first_reach_m * std::pow(0.75f, float(step)));
    PoseSystem system(poses.size(), box_m.center());
    std::vector<PoseSystem::Pair> sums(pairs.size());
    std::vector<int> counts(pairs.size());
    parallel_for(std::ssize(pairs), [&](std::int64_t p) {
      const Pose& pose = poses[pairs[p].onto->camera];
      match(pairs[p], poses, reach_m, options.stride, [&](const Vec3& point_m, const Vec3& normal, float gap_m) {
        system.add(sums[p], pose * point_m, pose.linear() * normal, gap_m, 1 / (square(reach_m / 3) + square(gap_m)));
        ++counts[p];
      });
    });
    const double weight =
        std::min(1.0, kIndependent * double(options.moving.size()) / (1.0 + std::reduce(counts.begin(), counts.end())));
    for (std::size_t p = 0; p < pairs.size(); ++p)
      system.add(pairs[p].from->camera, pairs[p].onto->camera, sums[p], weight);
    for (int c = 0; c < std::ssize(poses); ++c) {
      system.tether(c, poses[c], given[c],
                    std::ranges::count(options.moving, c) > 0 ? sigmas : PoseSystem::Twist::Constant(1e-9));
    }
    system.solve(poses);
    for (const int c : options.fixed) poses[c] = given[c];
  }
}

std::vector<float> refine_poses(Rig& rig, std::span<const Moment> moments) {
  constexpr float kLeastShiftM = 0.002f, kLargestShiftM = 0.1f;
  const std::vector<Pose> given = poses_of(rig);
  RegistrationOptions options;
  for (int c = 1; c < std::ssize(given); ++c) options.moving.push_back(c);
  std::vector<Pose> poses = given;
  register_scans(moments, poses, options);

  std::vector<float> shifts_m(poses.size());
  for (const int c : options.moving) {
    const std::vector<Vec3> points_m = points_in_world(moments, given, std::array{c});
    const Pose change = poses[c] * given[c].inverse();
    for (const Vec3& point_m : points_m) shifts_m[c] += (change * point_m - point_m).norm() / float(points_m.size());
    if (shifts_m[c] < kLeastShiftM) shifts_m[c] = 0, poses[c] = given[c];
  }
  const float largest_m = std::ranges::max(shifts_m);
  if (largest_m == 0) return shifts_m;
  const Agreement before = measure_agreement(moments, given, options),
                  after = measure_agreement(moments, poses, options);
  // Real cameras' depth has errors of its own, which a wrong pose can partly make up for. So a correction must leave
  // little but noise, or else close most of the gap.
  float noise_m = 0;
  for (const Scan& scan : std::views::join(moments)) noise_m = std::max(noise_m, scan.noise_m);
  const float left_m = after.gap_m.value_or(1), share = left_m / before.gap_m.value_or(1);
  const bool explained = share < 0.4f || (share < 0.75f && left_m < 2.5f * noise_m);
  if (!explained || largest_m > kLargestShiftM || after.denied > before.denied + 0.005f) {
    return std::vector<float>(poses.size());
  }
  for (const int c : options.moving) rig.cameras[c].world_from_depth = poses[c];
  return shifts_m;
}

}  // namespace vrecon
