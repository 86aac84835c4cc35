// Multi-camera ICP. The energy that it minimises is at the top of registration.hpp.
#include "calibration/registration.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <vrecon/core/parallel.hpp>

#include "calibration/pose_system.hpp"
#include "core/pixels.hpp"
#include "core/statistics.hpp"

namespace vrecon {
namespace {

// Two points match if their normals' cosine is at least this (37 degrees), ...
constexpr float kMinNormalCosine = 0.8f;
// ... and they are no further apart than twice the step's reach plus this slack, which is about one pixel.
constexpr float kMatchSlackM = 0.005f;

// The reach shrinks by this factor with each step, from RegistrationOptions::first_reach_m down to the final reach.
constexpr float kReachDecay = 0.75f;

// A camera's depth errors are alike over many pixels and all frames, so all of a camera's matches together count as
// this many independent measurements. Raising it weakens the prior.
constexpr float kIndependentMatches = 600;

/// The samples of `source` are matched to the pixels of `target`.
struct ScanPair {
  const Scan* source;
  const Scan* target;
};

bool contains(std::span<const int> cameras, int camera) { return std::ranges::count(cameras, camera) > 0; }

/// Lists the ordered pairs of simultaneous scans of which both take part and at least one moves.
std::vector<ScanPair> pairs_of(std::span<const Moment> moments, const RegistrationOptions& options) {
  const auto moves = [&](const Scan& scan) { return contains(options.moving, scan.camera); };
  const auto is_included = [&](const Scan& scan) { return moves(scan) || contains(options.fixed, scan.camera); };
  std::vector<ScanPair> pairs;
  for (const Moment& moment : moments) {
    for (const Scan& source : moment) {
      for (const Scan& target : moment) {
        if (&source == &target || !is_included(source) || !is_included(target)) continue;
        if (moves(source) || moves(target)) pairs.push_back({.source = &source, .target = &target});
      }
    }
  }
  return pairs;
}

/// Projects the source's samples into the target, and calls `visit(point_m, normal, residual_m)`, in the target's
/// frame, for each one that finds a match there. If `in_free_space` is not null, it counts the samples that lie in
/// space that the target saw as empty.
template <class Visit>
void for_each_match(const ScanPair& pair, std::span<const Pose> poses, float reach_m, int stride, int* in_free_space,
                    const Visit& visit) {
  // A target's normals turn at most 73 degrees from its camera, so a sample that turns over 113 degrees matches none.
  constexpr float kTurnedAwayCosine = 0.4f;
  const Scan& source = *pair.source;
  const Scan& target = *pair.target;
  const Pose target_from_source = poses[target.camera].inverse() * poses[source.camera];
  // Eigen multiplies a point by a matrix several times faster than by a transform.
  const Eigen::Matrix3f rotation = target_from_source.linear();
  const Vec3 translation_m = target_from_source.translation();
  const auto& [points_m, normals, free_m] = *target.pixels;
  const Vec3 target_center_m = target_from_source.inverse().translation();
  for (std::size_t s = 0; s < source.samples.size(); s += stride) {
    const Scan::Sample& sample = source.samples[s];
    const Vec3 view_ray_m = sample.point_m - target_center_m;
    const float away_m = sample.normal.dot(view_ray_m);
    const bool can_match = away_m * std::abs(away_m) < square(kTurnedAwayCosine) * view_ray_m.squaredNorm();
    if (!can_match && in_free_space == nullptr) continue;

    const Vec3 point_m = rotation * sample.point_m + translation_m;
    const Vec3 projected = target.crop.locate(point_m);
    if (projected.z() == 0) continue;
    const int x = nearest_px(projected.x()), y = nearest_px(projected.y());
    if (in_free_space != nullptr) *in_free_space += int(projected.z() < free_m(x, y) - kFreeMarginM);
    if (!can_match || normals(x, y).z() == 0) continue;

    const Vec3 source_normal = rotation * sample.normal;
    if (source_normal.dot(normals(x, y)) < kMinNormalCosine) continue;
    const Vec3 offset_m = point_m - points_m(x, y);
    if (offset_m.norm() > 2 * reach_m + kMatchSlackM) continue;
    const Vec3 normal = (source_normal + normals(x, y)).normalized();
    visit(point_m, normal, normal.dot(offset_m));
  }
}

/// Returns a sparse subset of these cameras' samples, in the world. It is enough to tell where the subject is.
std::vector<Vec3> sparse_world_points(std::span<const Moment> moments, std::span<const Pose> poses,
                                      std::span<const int> cameras) {
  constexpr int kStride = 20;
  std::vector<Vec3> points_m;
  for (const Scan& scan : std::views::join(moments)) {
    if (!contains(cameras, scan.camera)) continue;
    for (std::size_t s = 0; s < scan.samples.size(); s += kStride) {
      points_m.push_back(poses[scan.camera] * scan.samples[s].point_m);
    }
  }
  return points_m;
}

/// Matches all pairs under `poses`, and adds the linearised data term of the energy to `system`.
void add_matches(PoseSystem& system, std::span<const ScanPair> pairs, std::span<const Pose> poses, float reach_m,
                 const RegistrationOptions& options) {
  const float cauchy_scale_m = reach_m / 3;
  std::vector<PoseSystem::PairSums> sums(pairs.size());
  std::vector<int> match_counts(pairs.size());
  parallel_for(std::ssize(pairs), [&](std::int64_t p) {
    const Pose& world_from_target = poses[pairs[p].target->camera];
    const auto add_match = [&](const Vec3& point_m, const Vec3& normal, float residual_m) {
      const float weight = cauchy_precision(square(cauchy_scale_m), square(residual_m));
      system.add_residual(sums[p], world_from_target * point_m, world_from_target.linear() * normal, residual_m,
                          weight);
      ++match_counts[p];
    };
    for_each_match(pairs[p], poses, reach_m, options.stride, nullptr, add_match);
  });

  const int matches = std::reduce(match_counts.begin(), match_counts.end());
  const double data_weight = std::min(1.0, kIndependentMatches * double(options.moving.size()) / (1.0 + matches));
  for (std::size_t p = 0; p < pairs.size(); ++p) {
    system.add_pair(pairs[p].source->camera, pairs[p].target->camera, sums[p], data_weight);
  }
}

/// Where two cameras see the same floor or wall, adds the distances between their two planes at a few points.
void add_shared_planes(PoseSystem& system, std::span<const std::vector<RoomPlane>> planes, std::span<const Pose> poses,
                       float reach_m) {
  constexpr float kSameNormalCosine = 0.999f, kSameOffsetM = 0.08f;  // That cosine is of 2.5 degrees.
  constexpr float kSpreadM = 0.7f;
  // Each point counts as this many matches on the subject. Real cameras bend planes, which the loss then discounts.
  constexpr double kPointWeight = 20;
  const auto add_pair_of_planes = [&](int a, const RoomPlane& first, int b, const RoomPlane& second) {
    const Vec3 first_normal = poses[a].linear() * first.plane.normal(), first_center_m = poses[a] * first.center_m;
    const Vec3 second_normal = poses[b].linear() * second.plane.normal(), second_center_m = poses[b] * second.center_m;
    if (first_normal.dot(second_normal) < kSameNormalCosine ||
        std::abs(first_normal.dot(first_center_m - second_center_m)) > kSameOffsetM)
      return;
    const Vec3 across_m = kSpreadM * first_normal.unitOrthogonal(), along_m = first_normal.cross(across_m);
    PoseSystem::PairSums sums;
    for (const Vec3& offset_m : std::array<Vec3, 4>{across_m, -across_m, along_m, -along_m}) {
      const Vec3 point_m = (first_center_m + second_center_m) / 2 + offset_m;
      const float residual_m =
          second_normal.dot(point_m - second_center_m) - first_normal.dot(point_m - first_center_m);
      system.add_residual(sums, point_m, first_normal, residual_m,
                          cauchy_precision(square(reach_m / 3), square(residual_m)));
    }
    system.add_pair(a, b, sums, kPointWeight);
  };
  for (int a = 0; a < std::ssize(planes); ++a) {
    for (int b = 0; b < a; ++b) {
      for (const RoomPlane& first : planes[a]) {
        for (const RoomPlane& second : planes[b]) add_pair_of_planes(a, first, b, second);
      }
    }
  }
}

/// Decides whether corrected poses are better than the given ones. Real cameras' depth has errors of its own, which a
/// wrong pose can partly make up for. So a correction must close most of the gap, or else leave little but noise.
bool is_convincing(const Agreement& before, const Agreement& after, std::span<const Moment> moments) {
  constexpr float kMostlyClosedShare = 0.4f;       // A correction that leaves this share of the gap is enough alone.
  constexpr float kPartlyClosedShare = 0.75f;      // One that leaves this share must also come near the noise, ...
  constexpr float kNoiseMultiple = 2.5f;           // ... which means within this multiple of the noisiest scan's.
  constexpr float kMaxViolationIncrease = 0.005f;  // No more than this share of the samples may move into empty space.
  constexpr float kGapWithoutOverlapM = 1;

  if (after.violating > before.violating + kMaxViolationIncrease) return false;
  float noise_m = 0;
  for (const Scan& scan : std::views::join(moments)) noise_m = std::max(noise_m, scan.noise_m);
  const float gap_left_m = after.gap_m.value_or(kGapWithoutOverlapM);
  const float share_left = gap_left_m / before.gap_m.value_or(kGapWithoutOverlapM);
  return share_left < kMostlyClosedShare || (share_left < kPartlyClosedShare && gap_left_m < kNoiseMultiple * noise_m);
}

}  // namespace

float mean_shift_m(std::span<const Moment> moments, std::span<const Pose> poses, int camera, const Pose& corrected) {
  const std::vector<Vec3> points_m = sparse_world_points(moments, poses, std::array{camera});
  const Pose change = corrected * poses[camera].inverse();
  float mean_m = 0;
  for (const Vec3& point_m : points_m) mean_m += (change * point_m - point_m).norm() / float(points_m.size());
  return mean_m;
}

bool can_be_compared(const Moment& moment, std::size_t cameras) {
  constexpr std::size_t kLeastSamples = 1000;  // These cover about a face.
  const auto count =
      std::ranges::count_if(moment, [](const Scan& scan) { return scan.samples.size() >= kLeastSamples; });
  return std::cmp_greater_equal(count, std::min<std::size_t>(2, cameras));
}

Agreement measure_agreement(std::span<const Moment> moments, std::span<const Pose> poses,
                            const RegistrationOptions& options) {
  constexpr float kReachM = 0.03f;
  constexpr float kHalfMatchM = 0.004f;    // A residual of this size counts as half a match.
  constexpr std::size_t kMinMatches = 50;  // Fewer matches give no median.

  std::vector<float> gaps_m;
  float samples = 1e-6f;  // Above zero, so that it can be divided by.
  float matched = 0;
  int violating = 0;
  const auto count_match = [&](const Vec3&, const Vec3&, float residual_m) {
    gaps_m.push_back(std::abs(residual_m));
    matched += cauchy_weight(residual_m / kHalfMatchM);
  };
  for (const ScanPair& pair : pairs_of(moments, options)) {
    samples += float(pair.source->samples.size()) / float(options.stride);
    for_each_match(pair, poses, kReachM, options.stride, &violating, count_match);
  }
  Agreement agreement{.matched = matched / samples, .violating = float(violating) / samples};
  if (gaps_m.size() >= kMinMatches) agreement.gap_m = quantile(gaps_m, 0.5f);
  return agreement;
}

std::vector<Agreement> measure_each(std::span<const Moment> moments, std::span<const Pose> poses) {
  std::vector<int> all(poses.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Agreement> agreements(poses.size());
  for (const int c : all) agreements[c] = measure_agreement(moments, poses, {.fixed = all, .moving = {c}});
  return agreements;
}

std::vector<Pose> poses_of(const Rig& rig) {
  std::vector<Pose> poses(rig.cameras.size());
  std::ranges::transform(rig.cameras, poses.begin(), &Camera::world_from_depth);
  return poses;
}

void register_scans(std::span<const Moment> moments, std::span<Pose> poses, const RegistrationOptions& options) {
  Box subject_m;
  for (const Vec3& point_m : sparse_world_points(moments, poses, options.moving)) subject_m.extend(point_m);
  if (subject_m.isEmpty()) return;

  const std::vector<ScanPair> pairs = pairs_of(moments, options);
  const std::vector<Pose> given(poses.begin(), poses.end());
  const PoseSystem::Twist fixed_sigmas = PoseSystem::Twist::Constant(PoseSystem::kFixedSigma);
  PoseSystem::Twist moving_sigmas;
  moving_sigmas << options.turn_rad.cast<double>(), options.shift_m.cast<double>();

  for (int step = 0; step < options.steps; ++step) {
    const float reach_m = std::max(options.final_reach_m, options.first_reach_m * std::pow(kReachDecay, float(step)));
    PoseSystem system(poses.size(), subject_m.center());
    add_matches(system, pairs, poses, reach_m, options);
    add_shared_planes(system, options.planes, poses, reach_m);
    for (int c = 0; c < std::ssize(poses); ++c) {
      system.add_prior(c, poses[c], given[c], contains(options.moving, c) ? moving_sigmas : fixed_sigmas);
    }
    system.solve_and_update(poses);
    // The update rounds even the poses that the prior holds still.
    for (const int c : options.fixed) poses[c] = given[c];
  }
}

std::vector<float> refine_poses(Rig& rig, std::span<const Moment> moments,
                                std::span<const std::vector<RoomPlane>> planes) {
  constexpr float kMinShiftM = 0.002f;  // A camera that needs a smaller correction keeps its pose.
  constexpr float kMaxShiftM = 0.1f;    // If any camera needs a larger one, the registration is not trusted.

  const std::vector<Pose> given = poses_of(rig);
  // More frames bring more poses of the subject. More samples of the same would only take longer.
  constexpr int kFramesAtFullDensity = 2;
  RegistrationOptions options{.stride = std::max(1, int(moments.size()) / kFramesAtFullDensity), .planes = planes};
  for (int c = 1; c < std::ssize(given); ++c) options.moving.push_back(c);
  std::vector<Pose> poses = given;
  register_scans(moments, poses, options);

  std::vector<float> shifts_m(poses.size());
  for (const int c : options.moving) {
    shifts_m[c] = mean_shift_m(moments, given, c, poses[c]);
    if (shifts_m[c] < kMinShiftM) {
      shifts_m[c] = 0;
      poses[c] = given[c];
    }
  }
  const float largest_shift_m = std::ranges::max(shifts_m);
  if (largest_shift_m == 0) return shifts_m;

  const Agreement before = measure_agreement(moments, given, options);
  const Agreement after = measure_agreement(moments, poses, options);
  if (largest_shift_m > kMaxShiftM || !is_convincing(before, after, moments)) return std::vector<float>(poses.size());
  for (const int c : options.moving) rig.cameras[c].world_from_depth = poses[c];
  return shifts_m;
}

}  // namespace vrecon
