#include "specular/environment/placement_search.hpp"

#include <algorithm>
#include <vrecon/core/parallel.hpp>

#include "core/random.hpp"

namespace vrecon::specular {
namespace {

constexpr int kMaxSamplesPerGroup = 400;

/// Backgrounds count as showing the panorama if their mismatch is below this.
constexpr float kMaxBackgroundMismatch = 0.45f;

/// How closely the mismatch looks. More blur widens its minima, and fewer samples make it quicker.
struct Resolution {
  float blur_rad = 0;
  int samples_per_group = kMaxSamplesPerGroup;
};

/// The settings of one pattern search, which ends when its step has shrunk to `last_step_rad`.
struct Descent {
  Resolution resolution;
  float first_step_rad = 0;
  float last_step_rad = 0;
};

// The search runs from coarse to fine. Random trials about 15 degrees apart are scored cheaply, the most promising are
// improved, and the best of those is refined twice on the backgrounds, or else once on the reflections.
constexpr int kRandomTrials = 8000;
constexpr int kPromisingTrials = 24;
constexpr Resolution kTrialResolution{.blur_rad = 0.15f, .samples_per_group = 12};
constexpr Descent kTrialDescent{
    .resolution = {.blur_rad = 0.06f, .samples_per_group = 30}, .first_step_rad = 0.12f, .last_step_rad = 0.02f};
constexpr Descent kBackgroundDescent{
    .resolution = {.blur_rad = 0.02f, .samples_per_group = 100}, .first_step_rad = 0.03f, .last_step_rad = 0.004f};
constexpr Descent kSharpBackgroundDescent{
    .resolution = {.blur_rad = kSharpBackgroundBlurRad}, .first_step_rad = 0.004f, .last_step_rad = 2e-4f};
constexpr Descent kReflectionDescent{.first_step_rad = 0.03f, .last_step_rad = 0.004f};

struct Trial {
  Placement placement;
  float mismatch = 0;
};

/// Holds one colour in each column, on the stack.
using Colors = Eigen::Matrix<float, 3, Eigen::Dynamic, Eigen::ColMajor, 3, kMaxSamplesPerGroup>;

/// Returns the sum of rho(value - mean) over all the colours' channels.
float truncated_deviation(const Colors& colors) {
  const Vec3 mean = colors.rowwise().mean();
  return (colors.colwise() - mean).cwiseAbs().cwiseMin(1).sum();
}

/// Searches for the placement that best explains some groups of samples.
struct PlacementSearch {
  const EnvironmentMap& environment;
  std::span<const SampleGroup> groups;
  float max_inverse_radius = 0;

  float mismatch(const Placement& placement, const Resolution& resolution) const {
    // The sums start just above 0, so that the mismatch is 1 if there are no samples.
    Eigen::Array2f unexplained = Eigen::Array2f::Constant(1e-6f);
    Eigen::Array2f total = unexplained;
    for (const SampleGroup& group : groups) {
      const int count = std::min(resolution.samples_per_group, int(group.samples.size()));
      if (count < 2) continue;
      const float blur_rad = std::max(resolution.blur_rad, group.min_blur_rad);
      Colors log_colors(3, count);
      Colors log_stored(3, count);
      Colors log_lights(3, count);
      for (int i = 0; i < count; ++i) {
        const LightSample& sample = group.samples[i];
        const Vec3 direction = placement.panorama_from_world * placement.hit_direction(sample.origin, sample.direction);
        log_colors.col(i) = sample.log_color;
        log_stored.col(i) = sample.log_stored;
        log_lights.col(i) = log_light_at(environment, direction, blur_rad);
      }
      unexplained[0] += truncated_deviation(log_colors - log_lights);
      unexplained[1] += truncated_deviation(log_stored - log_lights);
      total += Eigen::Array2f(truncated_deviation(log_colors), truncated_deviation(log_stored));
    }
    return (unexplained / total).minCoeff();
  }

  /// Runs a pattern search: it steps both ways along each of the four unknowns, and halves the step when none helps.
  Trial descend(const Placement& start, const Descent& descent) const {
    constexpr int kMaxRounds = 60;
    constexpr float kRadiusRangePerRad = 3;  // A step of 0.1 changes the inverse radius by 30% of its range.
    Trial best{.placement = start, .mismatch = mismatch(start, descent.resolution)};
    float step_rad = descent.first_step_rad;
    for (int round = 0; round < kMaxRounds && step_rad > descent.last_step_rad; ++round) {
      const float mismatch_before = best.mismatch;
      for (int unknown = 0; unknown < 4; ++unknown) {
        for (const float signed_step : {step_rad, -step_rad}) {
          const Eigen::Vector4f step = Eigen::Vector4f::Unit(unknown) * signed_step;
          const Placement tried = perturbed(best.placement, step.head<3>(),
                                            kRadiusRangePerRad * step.w() * max_inverse_radius, max_inverse_radius);
          const float tried_mismatch = mismatch(tried, descent.resolution);
          if (tried_mismatch < best.mismatch) best = {.placement = tried, .mismatch = tried_mismatch};
        }
      }
      if (best.mismatch == mismatch_before) step_rad /= 2;
    }
    return best;
  }

  /// Returns a rough placement without needing a first guess.
  Placement search_globally() const {
    std::vector<Trial> trials = random_trials();
    quick_for(std::ssize(trials),
              [&](std::int64_t i) { trials[i].mismatch = mismatch(trials[i].placement, kTrialResolution); });
    keep_best(trials, kPromisingTrials);
    parallel_for(std::ssize(trials), [&](std::int64_t i) { trials[i] = descend(trials[i].placement, kTrialDescent); });
    keep_best(trials, 1);
    return trials[0].placement;
  }

  /// Returns uniformly random rotations, of which every second one is mirrored. The first two stay the identity, which
  /// is right for a panorama that is already aligned with the world.
  static std::vector<Trial> random_trials() {
    Random random(1);
    std::vector<Trial> trials(kRandomTrials);
    for (std::size_t i = 2; i < trials.size(); ++i) {
      Eigen::Vector4f coefficients;
      for (float& value : coefficients) value = random.normal();
      const float handedness = i % 2 == 0 ? 1 : -1;
      trials[i].placement.panorama_from_world =
          Eigen::Quaternionf(coefficients.normalized()).toRotationMatrix() * handedness;
    }
    return trials;
  }

  static void keep_best(std::vector<Trial>& trials, int count) {
    std::ranges::partial_sort(trials, trials.begin() + count, {}, &Trial::mismatch);
    trials.resize(count);
  }
};

}  // namespace

Placement perturbed(const Placement& placement, const Vec3& rotation_rad, float inverse_radius_change,
                    float max_inverse_radius) {
  const Eigen::AngleAxisf rotation(rotation_rad.norm(), rotation_rad.normalized());
  return {.panorama_from_world = placement.panorama_from_world * rotation,
          .inverse_radius = clamp(placement.inverse_radius + inverse_radius_change, 0, max_inverse_radius)};
}

PlacementEstimate search_placement(const EnvironmentMap& environment, std::span<const SampleGroup> backgrounds,
                                   std::span<const SampleGroup> reflections, float max_inverse_radius) {
  std::vector<SampleGroup> groups(backgrounds.begin(), backgrounds.end());
  groups.insert(groups.end(), reflections.begin(), reflections.end());
  const PlacementSearch by_all{environment, groups, max_inverse_radius};
  const PlacementSearch by_backgrounds{environment, backgrounds, max_inverse_radius};
  Trial best = by_backgrounds.descend(by_all.search_globally(), kBackgroundDescent);
  best = by_backgrounds.descend(best.placement, kSharpBackgroundDescent);

  PlacementEstimate estimate{.placement = best.placement,
                             .background_matches = std::vector<bool>(backgrounds.size(), false)};
  if (best.mismatch > kMaxBackgroundMismatch) {
    const PlacementSearch by_reflections{environment, reflections};
    estimate.placement = by_reflections.descend(by_reflections.search_globally(), kReflectionDescent).placement;
    return estimate;
  }
  for (std::size_t i = 0; i < backgrounds.size(); ++i) {
    const PlacementSearch by_one_background{environment, backgrounds.subspan(i, 1)};
    estimate.background_matches[i] =
        by_one_background.mismatch(best.placement, kSharpBackgroundDescent.resolution) < kMaxBackgroundMismatch;
  }
  return estimate;
}

}  // namespace vrecon::specular
