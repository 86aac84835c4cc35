#include "take/motion_tracker.hpp"

#include <vrecon/core/parallel.hpp>

namespace vrecon {
namespace {

/// Every sample has two matches: one for its shape, and one that keeps it from sliding.
constexpr int kMatchesPerSample = 2;

/// Returns how much a match on surface of this confidence counts.
float trust_in(float confidence) {
  constexpr float kInferredTrust = 0.3f;
  return std::lerp(kInferredTrust, 1.0f, confidence);
}

/// Returns how far a vertex's colour can be believed, from 0 to 1.
float color_trust(const TrackingTarget& target, int v) {
  constexpr float kWellSeenWeight = 0.3f;
  return clamp(target.painter().seen_weight(v) / kWellSeenWeight, 0, 1);
}

/// Returns a match that draws a point straight toward a distant one, or only onto the plane of a near one.
PlaneMatch match_point(const Vec3& offset_m, const Vec3& plane_normal, float near_m, float robust_scale_m) {
  const Vec3 normal = offset_m.norm() > near_m ? offset_m.normalized() : plane_normal;
  const float residual_m = normal.dot(offset_m);
  return {.normal = normal, .residual_m = residual_m, .weight = cauchy_weight(residual_m / robust_scale_m)};
}

}  // namespace

MotionTracker::MotionTracker(const TrackingTarget& keyframe, const TakeTrackingOptions& options,
                             const MotionTracker* before)
    : options_(options),
      coarse_(keyframe.mesh(), keyframe.painter().adjacency(), options.coarse_reach_m),
      fine_(keyframe.mesh(), keyframe.painter().adjacency(), options.fine_reach_m) {
  std::vector<MeshGraph::Binding> bindings;
  std::vector<Vec3> rest_m;
  for (const int v : keyframe.probes()) {
    const Vec3& point_m = keyframe.mesh().vertices[v];
    samples_.push_back({.rest_m = point_m,
                        .normal = keyframe.normal(v),
                        .on_coarse = coarse_.bind(v, point_m),
                        .on_fine = fine_.bind(v, point_m),
                        .confidence = keyframe.confidence(v),
                        .colors = {Vec3::Zero(), Vec3::Zero(), Vec3::Zero()},
                        .match = v});
    bindings.insert(bindings.end(), kMatchesPerSample, samples_.back().on_fine);
    rest_m.insert(rest_m.end(), kMatchesPerSample, point_m);
  }
  fine_.set_samples(std::move(bindings), rest_m);
  learn_colors(keyframe);

  for (int n = 0; n < fine_.node_count(); ++n)
    fine_on_coarse_.push_back(coarse_.bind(fine_.node_vertex(n), fine_.rest_m(n)));
  for (int n = 0; n < coarse_.node_count(); ++n) {
    coarse_on_fine_.push_back(fine_.bind(coarse_.node_vertex(n), coarse_.rest_m(n)));
    coarse_rest_m_.push_back(coarse_.rest_m(n));
  }

  velocities_m_.assign(coarse_.node_count(), Vec3::Zero());
  if (before == nullptr) return;
  std::vector<Vec3> points_m, normals;
  for (const Sample& sample : before->samples_) {
    const Warp warp = before->fine_.warp(sample.on_fine);
    points_m.push_back(warp_point(warp, sample.rest_m));
    normals.emplace_back(warp.leftCols<3>() * sample.normal);
  }
  const OrientedPoints earlier(points_m, normals);
  for (int n = 0; n < coarse_.node_count(); ++n) {
    const Sample& sample =
        before->samples_[earlier.nearest(coarse_.rest_m(n), keyframe.normal(coarse_.node_vertex(n)))];
    for (int k = 0; k < kNodesPerSurfel; ++k)
      velocities_m_[n] += sample.on_coarse.weights[k] * before->velocities_m_[sample.on_coarse.nodes[k]];
  }
}

void MotionTracker::follow(const TrackingTarget& target) {
  const auto coarse_node_m = [&](int n) { return warp_point(fine_.warp(coarse_on_fine_[n]), coarse_rest_m_[n]); };
  for (int n = 0; n < coarse_.node_count(); ++n) {
    coarse_.set_rest(n, coarse_node_m(n));
    coarse_.set_motion(n, coarse_.rotation(n), coarse_.rest_m(n) + options_.kept_velocity * velocities_m_[n]);
  }
  follow_coarsely(target);
  for (int n = 0; n < fine_.node_count(); ++n) {
    const Warp step = coarse_.warp(fine_on_coarse_[n]);
    fine_.set_motion(n, step.leftCols<3>() * fine_.rotation(n), warp_point(step, fine_.position_m(n)));
  }
  follow_finely(target);
  learn_colors(target);
  for (int n = 0; n < coarse_.node_count(); ++n) velocities_m_[n] = coarse_node_m(n) - coarse_.rest_m(n);
}

void MotionTracker::follow_coarsely(const TrackingTarget& target) {
  constexpr int kStride = 3;  // One in this many samples and probes is used.
  constexpr std::array<float, 10> kRobustScalesM = {0.06f, 0.06f,  0.04f, 0.04f,  0.03f,
                                                    0.02f, 0.015f, 0.01f, 0.008f, 0.006f};
  constexpr int kStepsByShape = 6;  // The later steps use the colours in place of the matches back from the target.
  constexpr float kNearM = 1.5f * TrackingTarget::kProbeSpacingM;
  constexpr LinearSolverOptions kSolver{.iterations = 15};

  // The graph rests on the surface as it was in the frame before.
  const int count = (int(samples_.size()) + kStride - 1) / kStride;
  std::vector<Vec3> start_m(count), start_normals(count), rest_m;
  std::vector<MeshGraph::Binding> bindings;
  for (int i = 0; i < count; ++i) {
    const Sample& sample = samples_[kStride * i];
    const Warp warp = fine_.warp(sample.on_fine);
    start_m[i] = warp_point(warp, sample.rest_m);
    start_normals[i] = warp.leftCols<3>() * sample.normal;
    bindings.insert(bindings.end(), kMatchesPerSample, sample.on_coarse);
    rest_m.insert(rest_m.end(), kMatchesPerSample, start_m[i]);
  }
  coarse_.set_samples(std::move(bindings), rest_m);

  std::vector<Vec3> points_m(count), normals(count);
  std::vector<PlaneMatch> matches(rest_m.size());
  for (int step = 0; step < std::ssize(kRobustScalesM); ++step) {
    const float scale_m = kRobustScalesM[step];
    parallel_for(count, [&](std::int64_t i) {
      Sample& sample = samples_[kStride * i];
      const Warp warp = coarse_.warp(sample.on_coarse);
      points_m[i] = warp_point(warp, start_m[i]);
      normals[i] = warp.leftCols<3>() * start_normals[i];
      const int v = target.find(points_m[i], normals[i]);
      PlaneMatch& match = matches[kMatchesPerSample * i];
      match = match_point(points_m[i] - target.mesh().vertices[v], target.normal(v), kNearM, scale_m);
      match.weight *= trust_in(std::min(sample.confidence, target.confidence(v)));
      sample.match = target.walk(v, points_m[i]);
      matches[kMatchesPerSample * i + 1] =
          step < kStepsByShape ? PlaneMatch() : match_color(sample, points_m[i], target, kBlurs - 1);
    });

    // A limb that has moved far is found by the parts of the target that have no surface near them.
    if (step < kStepsByShape) {
      const OrientedPoints surface(points_m, normals);
      for (std::size_t p = 0; p < target.probes().size(); p += kStride) {
        const int v = target.probes()[p], i = surface.nearest(target.mesh().vertices[v], target.normal(v));
        PlaneMatch match = match_point(points_m[i] - target.mesh().vertices[v], target.normal(v), 2 * kNearM, scale_m);
        match.weight *= trust_in(target.confidence(v));
        PlaneMatch& strongest = matches[kMatchesPerSample * i + 1];
        if (match.weight * std::abs(match.residual_m) > strongest.weight * std::abs(strongest.residual_m))
          strongest = match;
      }
    }
    coarse_.improve(matches, options_.coarse_rigidity, options_.coarse_tear_m, kSolver);
  }
}

void MotionTracker::follow_finely(const TrackingTarget& target) {
  struct Step {
    int blur;
    float robust_scale_m;
  };
  constexpr std::array<Step, 6> kSteps = {
      {{2, 0.01f}, {2, 0.008f}, {1, 0.006f}, {1, 0.004f}, {0, 0.003f}, {0, 0.003f}}};
  constexpr float kNearM = TrackingTarget::kProbeSpacingM;
  constexpr LinearSolverOptions kSolver{.iterations = 12};
  std::vector<PlaneMatch> matches(kMatchesPerSample * samples_.size());
  for (std::size_t step = 0; step < kSteps.size(); ++step) {
    parallel_for(std::ssize(samples_), [&](std::int64_t s) {
      Sample& sample = samples_[s];
      const Warp warp = fine_.warp(sample.on_fine);
      const Vec3 point_m = warp_point(warp, sample.rest_m), normal = warp.leftCols<3>() * sample.normal;
      // Walking is much quicker than searching, but cannot leave the part that it is on.
      if (step % 2 == 0) sample.match = target.find(point_m, normal);
      const int v = sample.match = target.walk(sample.match, point_m);
      PlaneMatch& match = matches[kMatchesPerSample * s];
      match = match_point(point_m - target.mesh().vertices[v], target.normal(v), kNearM, kSteps[step].robust_scale_m);
      match.weight *=
          trust_in(std::min(sample.confidence, target.confidence(v))) * clamp(normal.dot(target.normal(v)), 0, 1);
      matches[kMatchesPerSample * s + 1] = match_color(sample, point_m, target, kSteps[step].blur);
    });
    fine_.improve(matches, options_.fine_rigidity, options_.fine_tear_m, kSolver);
  }
}

PlaneMatch MotionTracker::match_color(const Sample& sample, const Vec3& point_m, const TrackingTarget& target,
                                      int blur) {
  constexpr float kLevelsPerM = 4000;  // A difference of 4 levels counts as much as one of a millimetre in shape.
  constexpr float kRobustLevels = 15;
  constexpr float kMaxGapM = 0.01f;
  const int v = sample.match;
  const Vec3 offset_m = point_m - target.mesh().vertices[v];
  const float trust = color_trust(target, v) * clamp(sample.color_mean.weight, 0, 1);
  if (trust == 0 || offset_m.norm() > kMaxGapM) return {};

  // An edge in the colours constrains only the direction across it, which is that of the steepest channel.
  const Eigen::Matrix3f gradient = target.color_gradient(blur, v);
  int steepest = 0;
  gradient.rowwise().squaredNorm().maxCoeff(&steepest);
  const Vec3 across = gradient.row(steepest).normalized(), derivative = gradient * across;
  const Vec3 difference = target.color(blur, v) + gradient * offset_m - sample.colors[blur];
  if (derivative.isZero()) return {};

  // A wider blur has gentler slopes, but less noise too.
  const float sharpness = derivative.squaredNorm() * TrackingTarget::kColorBlursM[blur] /
                          (square(kLevelsPerM) * TrackingTarget::kColorBlursM[0]);
  return {.normal = across,
          .residual_m = derivative.dot(difference) / derivative.squaredNorm(),
          .weight = trust * sharpness / (1 + sharpness) * cauchy_weight(difference.norm() / kRobustLevels)};
}

void MotionTracker::learn_colors(const TrackingTarget& target) {
  constexpr float kLeastWeight = 1e-3f;
  parallel_for(std::ssize(samples_), [&](std::int64_t s) {
    Sample& sample = samples_[s];
    const Vec3 point_m = warp_point(fine_.warp(sample.on_fine), sample.rest_m);
    const int v = sample.match = target.walk(sample.match, point_m);
    const float gain =
        sample.color_mean.gain(kLeastWeight + square(color_trust(target, v)), /*forgetting=*/0, /*surprise=*/0);
    for (int blur = 0; blur < kBlurs; ++blur) {
      const Vec3 color = target.color(blur, v) + target.color_gradient(blur, v) * (point_m - target.mesh().vertices[v]);
      sample.colors[blur] += gain * (color - sample.colors[blur]);
    }
  });
}

}  // namespace vrecon
