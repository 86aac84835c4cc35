#include "specular/calibration.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <vrecon/core/parallel.hpp>

#include "core/statistics.hpp"
#include "specular/placement_search.hpp"

namespace vrecon::specular {
namespace {

Vec3 median_by_channel(const std::vector<Vec3>& values) {
  Vec3 median;
  std::vector<float> channel(values.size());
  for (int c = 0; c < 3; ++c) {
    std::ranges::transform(values, channel.begin(), [c](const Vec3& value) { return value[c]; });
    median[c] = quantile(channel, 0.5f);
  }
  return median;
}

/// Returns the median ratio of a group's colours to the panorama's light. The group must not be empty.
Vec3 estimate_gain(const SampleGroup& group, const Environment& environment, const Placement& placement,
                   float blur_rad) {
  std::vector<Vec3> log_ratios(group.samples.size());
  std::ranges::transform(group.samples, log_ratios.begin(), [&](const LightSample& sample) {
    return log_ratio(sample, environment, placement, blur_rad);
  });
  return median_by_channel(log_ratios).array().exp();
}

/// Returns the median of gain over exposure. If no exposure is known then only the hue can be found, and its brightest
/// channel is taken to be 1.
Vec3 estimate_tint(const Scene& scene) {
  std::vector<Vec3> tints;
  std::vector<Vec3> hues;
  for (const View& view : scene.views) {
    if (view.exposure) tints.emplace_back(view.gain.cwiseQuotient(*view.exposure));
    hues.emplace_back(view.gain / view.gain.maxCoeff());
  }
  return median_by_channel(tints.empty() ? hues : tints).cwiseMin(1);
}

/// Returns the bound on Placement::inverse_radius that keeps the surroundings beyond all the cameras.
float max_inverse_radius(const Scene& scene) {
  constexpr float kMaxCameraDistancePerRadius = 0.9f;
  float farthest = 0;
  for (const View& view : scene.views) farthest = std::max(farthest, view.viewpoint.center_m.norm());
  return kMaxCameraDistancePerRadius / farthest;
}

template <int Size>
Eigen::Vector<float, Size> gauss_newton_step(NormalEquations<Size> equations) {
  constexpr float kDamping = 1;            // This keeps the step at 0 for an unknown that no pixel constrains.
  constexpr float kOverRelaxation = 1.5f;  // Robust weights make a plain step fall short.
  equations.hessian.diagonal().array() += kDamping;
  return kOverRelaxation * equations.hessian.ldlt().solve(equations.rhs);
}

}  // namespace

void calibrate(Scene& scene, const Environment& environment, const Mirror& rough_mesh) {
  constexpr float kGainBlurRad = kHullReflectionErrorRad / 4;
  const std::size_t view_count = scene.views.size();
  std::vector<SampleGroup> groups(2 * view_count);
  const std::span<SampleGroup> backgrounds = std::span(groups).first(view_count);
  const std::span<SampleGroup> reflections = std::span(groups).last(view_count);
  parallel_for(std::ssize(scene.views), [&](std::int64_t i) {
    backgrounds[i] = sample_background(scene.views[i]);
    reflections[i] = sample_reflections(scene.views[i], rough_mesh);
  });

  const PlacementEstimate estimate = search_placement(environment, groups, max_inverse_radius(scene));
  scene.placement = estimate.placement;
  for (std::size_t i = 0; i < view_count; ++i) {
    View& view = scene.views[i];
    if (estimate.background_matches[i]) {
      view.exposure = estimate_gain(backgrounds[i], environment, scene.placement, kSharpBackgroundBlurRad);
    }
    // A photo without usable reflections is assumed to be exposed as the panorama is.
    view.gain = reflections[i].samples.empty()
                    ? Vec3::Constant(environment.unit())
                    : estimate_gain(reflections[i], environment, scene.placement, kGainBlurRad);
  }

  // An exposure and the tint of all views give a better gain than one view's reflections in a rough mesh do.
  scene.tint = estimate_tint(scene);
  for (View& view : scene.views) {
    if (view.exposure) view.gain = view.exposure->cwiseProduct(scene.tint);
  }
}

void refine_gains(Scene& scene, const ReflectionComparison& comparison, GainUpdate update) {
  constexpr float kMaxLogStep = 0.3f;  // One step changes a gain by a factor of at most 1.35.
  NormalEquations<3> shared_equations;
  for (const NormalEquations<3>& equations : comparison.gain_equations) shared_equations += equations;
  for (std::size_t i = 0; i < scene.views.size(); ++i) {
    View& view = scene.views[i];
    const bool shared = update == GainUpdate::kShared && view.exposure.has_value();
    const Vec3 log_step = gauss_newton_step(shared ? shared_equations : comparison.gain_equations[i]);
    view.gain.array() *= log_step.array().min(kMaxLogStep).max(-kMaxLogStep).exp();
  }
  scene.tint = estimate_tint(scene);
}

void refine_placement(Scene& scene, const ReflectionComparison& comparison) {
  const Eigen::Vector4f step = gauss_newton_step(comparison.placement_equations);
  scene.placement = perturbed(scene.placement, step.head<3>(), step.w() / scene.radius, max_inverse_radius(scene));
}

}  // namespace vrecon::specular
