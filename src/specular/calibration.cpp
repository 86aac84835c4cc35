#include "specular/calibration.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <vrecon/core/parallel.hpp>

#include "core/statistics.hpp"
#include "specular/exposures.hpp"
#include "specular/panorama_learning.hpp"
#include "specular/placement_search.hpp"
#include "specular/stitching.hpp"
#include "specular/table_search.hpp"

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

/// The ratios of reflections to the light that they should show, as logarithms.
struct LogRatios {
  std::vector<Vec3> of_table, of_panorama;
};

/// Compares a view's reflections with the surroundings, where those are known.
LogRatios compare_with_surroundings(const SampleGroup& group, const Surroundings& surroundings) {
  constexpr float kBlurRad = kHullReflectionErrorRad / 4;
  LogRatios ratios;
  for (const LightSample& sample : group.samples) {
    const Surroundings::Landing landing = surroundings.land({.origin = sample.origin, .direction = sample.direction});
    if (landing.map->sample(landing.direction, square(kBlurRad)).variance > kUnknownVariance / 2) continue;
    (landing.on_table ? ratios.of_table : ratios.of_panorama)
        .emplace_back(sample.log_color - log_light_at(*landing.map, landing.direction, kBlurRad));
  }
  return ratios;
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

/// Returns axes for an estimated panorama, in which +Z is up: away from the table, or else the top of most photos.
Eigen::Matrix3f upright_axes(const Scene& scene) {
  Vec3 up = 1e-3f * Vec3::UnitZ();
  for (const View& view : scene.views) up -= view.viewpoint.rotation.row(1);
  if (const std::optional<Table>& table = scene.surroundings.table) up = table->up();
  return Eigen::Quaternionf::FromTwoVectors(up, Vec3::UnitZ()).toRotationMatrix();
}

/// Runs the steps of calibrate().
class Calibrator {
 public:
  Calibrator(Scene& scene, std::span<const Backdrop> backdrops, const Mirror& rough_mesh)
      : scene_(scene), surroundings_(scene.surroundings), backdrops_(backdrops), rough_mesh_(rough_mesh) {}

  void calibrate_with(const PanoramaTones& panorama) {
    surroundings_.panorama = Environment(panorama.tones);
    surroundings_.unit = panorama.unit;
    surroundings_.max_light = panorama.max_light;
    const std::vector<bool> matches = place_panorama();
    scene_.backgrounds_match = std::ranges::count(matches, true) > 0;

    const std::vector<Vec3> directions = sphere_sites();
    sight_panorama(directions);
    std::erase_if(sightings_, [&](const Sighting& sighting) { return !matches[sighting.backdrop]; });
    for (std::size_t site = 0; site < directions.size(); ++site) {
      const Vec3 direction = surroundings_.placement.panorama_from_world * directions[site];
      const Vec3 light = light_of(surroundings_.panorama.sample(direction, square(kSiteWidthRad / 2)).tone).head<3>();
      const bool usable = light.minCoeff() > 0 && is_well_exposed(light.maxCoeff(), surroundings_.max_light.minCoeff());
      if (usable) lights_[site] = light;
    }
    scene_.tone_curve = fit_tone_curve(backdrops_, sightings_, lights_);
    fit_and_stitch_table();
    if (!scene_.backgrounds_match && surroundings_.table) match_table_to_panorama();
    estimate_gains();
  }

  void calibrate_without_panorama() {
    constexpr float kMaxMismatch = 0.7f;
    const SphereEstimate sphere = estimate_sphere(backdrops_, surroundings_.table, max_inverse_radius(scene_));
    scene_.backgrounds_match = sphere.mismatch < kMaxMismatch;
    surroundings_.placement = {.panorama_from_world = upright_axes(scene_), .inverse_radius = sphere.inverse_radius};
    sight_panorama(sphere_sites());
    fit_and_stitch_table();
    const Stitcher stitcher{backdrops_, exposures_, scene_};
    surroundings_.stitched = stitcher.stitch_panorama(kFinestSide);
    surroundings_.coarse_stitched = stitcher.stitch_panorama(kCoarseStitchedSide);
    surroundings_.panorama = Environment(fill_unknown(surroundings_.coarse_stitched));
    estimate_gains();
  }

 private:
  /// The backgrounds are compared in patches of this width, which forgives small errors of the geometry.
  static constexpr float kSiteWidthRad = 0.02f;

  /// Sets the placement, and returns for each backdrop whether it shows the panorama.
  std::vector<bool> place_panorama() {
    std::vector<SampleGroup> backgrounds(backdrops_.size());
    parallel_for(std::ssize(backgrounds),
                 [&](std::int64_t i) { backgrounds[i] = sample_background(scene_, backdrops_[i]); });
    std::vector<SampleGroup> reflections = sample_reflections(scene_, rough_mesh_);
    for (SampleGroup& group : reflections) {
      std::erase_if(group.samples, [&](const LightSample& sample) {
        return surroundings_.table && surroundings_.table->distance_along(sample.origin, sample.direction);
      });
    }
    PlacementEstimate estimate =
        search_placement(surroundings_.panorama, backgrounds, reflections, max_inverse_radius(scene_));
    surroundings_.placement = estimate.placement;
    return std::move(estimate.background_matches);
  }

  void sight_panorama(std::span<const Vec3> directions) {
    sightings_ = sight_sphere(backdrops_, directions, surroundings_.placement.inverse_radius, surroundings_.table,
                              kSiteWidthRad);
    lights_.resize(directions.size());
  }

  /// Adds the sightings of the table to those of the panorama.
  void sight_table_top(const Table& table) {
    constexpr int kSites = 1500;
    constexpr float kRadii = 3, kWidthRadii = 0.08f;  // These are multiples of Scene::radius.
    std::vector<Vec3> points = points_on(table, kRadii * scene_.radius, kSites);
    std::erase_if(points, [&](const Vec3& point) { return !table.distance_along(point, -table.up()); });
    for (Sighting sighting : sight_table(backdrops_, table.up(), points, kWidthRadii * scene_.radius)) {
      sighting.site += int(lights_.size());
      sightings_.push_back(sighting);
    }
    lights_.resize(lights_.size() + points.size());
  }

  /// Finds the exposures from the sightings of the panorama and of the table, and makes the table's picture.
  void fit_and_stitch_table() {
    if (surroundings_.table) sight_table_top(*surroundings_.table);
    const std::vector<std::optional<Vec3>> found = fit_exposures(backdrops_, sightings_, lights_, scene_.tone_curve);
    std::vector<Vec3> known;
    for (const std::optional<Vec3>& exposure : found) {
      if (exposure) known.push_back(*exposure);
    }
    const Vec3 typical = known.empty() ? Vec3::Ones() : median_by_channel(known);
    for (const std::optional<Vec3>& exposure : found) exposures_.push_back(exposure.value_or(typical));
    for (std::size_t i = 0; i < scene_.views.size(); ++i) scene_.views[i].exposure = found[i];

    // Where no known light has set the exposures' scale, it is chosen to suit the tones.
    if (std::ranges::none_of(sightings_,
                             [&](const Sighting& sighting) { return lights_[sighting.site].has_value(); })) {
      std::vector<float> brightness;
      brightness.reserve(sightings_.size());
      for (const auto& [site, backdrop, value] : sightings_) {
        brightness.push_back(value.cwiseQuotient(exposures_[backdrop]).mean());
      }
      if (const float unit = choose_unit(std::move(brightness)); unit > 0) scale_exposures(Vec3::Constant(unit));
    }
    stitch_table();
  }

  void scale_exposures(const Vec3& factor) {
    for (Vec3& exposure : exposures_) exposure.array() *= factor.array();
    for (View& view : scene_.views) {
      if (view.exposure) view.exposure->array() *= factor.array();
    }
  }

  void stitch_table() {
    if (!surroundings_.table) return;
    surroundings_.table_top = Environment(Stitcher{backdrops_, exposures_, scene_}.stitch_table(*surroundings_.table));
  }

  /// Scales the exposures such that the object reflects the same share of the table's light as of the panorama's. This
  /// is needed if the photos show nothing but the table.
  void match_table_to_panorama() {
    std::vector<Vec3> log_factors;
    for (const SampleGroup& group : sample_reflections(scene_, rough_mesh_)) {
      const LogRatios ratios = compare_with_surroundings(group, surroundings_);
      if (ratios.of_table.empty() || ratios.of_panorama.empty()) continue;
      log_factors.emplace_back(median_by_channel(ratios.of_panorama) - median_by_channel(ratios.of_table));
    }
    if (log_factors.empty()) return;
    scale_exposures(median_by_channel(log_factors).array().exp());
    stitch_table();
  }

  void estimate_gains() {
    const std::vector<SampleGroup> reflections = sample_reflections(scene_, rough_mesh_);
    for (std::size_t i = 0; i < reflections.size(); ++i) {
      auto [ratios, of_panorama] = compare_with_surroundings(reflections[i], surroundings_);
      ratios.insert(ratios.end(), of_panorama.begin(), of_panorama.end());
      // A photo without usable reflections is assumed to show a white mirror.
      scene_.views[i].gain = ratios.empty() ? exposures_[i] : Vec3(median_by_channel(ratios).array().exp());
    }
    // An exposure and the tint of all views give a better gain than one view's reflections in a rough mesh do.
    scene_.material.tint = estimate_tint(scene_);
    for (View& view : scene_.views) {
      if (view.exposure) view.gain = view.exposure->cwiseProduct(scene_.material.tint);
    }
  }

  Scene& scene_;
  Surroundings& surroundings_;
  std::span<const Backdrop> backdrops_;
  const Mirror& rough_mesh_;
  std::vector<Sighting> sightings_;
  SiteLights lights_;
  std::vector<Vec3> exposures_;  ///< Each backdrop's exposure, or a typical one if its own is unknown.
};

}  // namespace

void calibrate(Scene& scene, std::span<const Backdrop> backdrops, const std::optional<PanoramaTones>& panorama,
               const Mirror& rough_mesh) {
  Calibrator calibrator(scene, backdrops, rough_mesh);
  if (panorama) {
    calibrator.calibrate_with(*panorama);
  } else {
    calibrator.calibrate_without_panorama();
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
  scene.material.tint = estimate_tint(scene);
}

void refine_placement(Scene& scene, const ReflectionComparison& comparison) {
  if (scene.surroundings.is_estimated()) return;
  const Eigen::Vector4f step = gauss_newton_step(comparison.placement_equations);
  Placement& placement = scene.surroundings.placement;
  placement = perturbed(placement, step.head<3>(), step.w() / scene.radius, max_inverse_radius(scene));
}

void refine_material(Scene& scene, const ReflectionComparison& comparison) {
  constexpr float kMaxRoughnessRad = 0.1f;
  const Vec2 step = gauss_newton_step(comparison.material_equations);
  Material& material = scene.material;
  material.fresnel = clamp(material.fresnel + step[0], 0, 1);
  material.roughness_rad = std::sqrt(clamp(square(material.roughness_rad) + step[1], 0, square(kMaxRoughnessRad)));
}

}  // namespace vrecon::specular
