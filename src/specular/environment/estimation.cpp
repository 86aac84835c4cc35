#include <vrecon/specular/environment.hpp>

#include "specular/environment/panorama_learning.hpp"
#include "specular/environment/placement_search.hpp"
#include "specular/environment/stitching.hpp"
#include "specular/radiometry/exposures.hpp"

namespace vrecon::specular {
namespace {

/// Returns axes for an estimated panorama, in which +Z is up: away from the table, or else the top of most photos.
Eigen::Matrix3f upright_axes(const Views& views, const std::optional<Table>& table) {
  Vec3 up = 1e-3f * Vec3::UnitZ();
  for (const MaskedView& view : views.of_object) up -= view.viewpoint.rotation.row(1);
  if (table) up = table->up();
  return Eigen::Quaternionf::FromTwoVectors(up, Vec3::UnitZ()).toRotationMatrix();
}

class EnvironmentEstimator {
 public:
  EnvironmentEstimator(const Views& views, const Mesh& hull, const std::optional<Table>& table,
                       const EnvironmentOptions& options)
      : views_(views),
        options_(options),
        backgrounds_(make_backgrounds(views)),
        hull_(hull),
        environment_{.table = table} {}

  EnvironmentEstimate with_panorama(const PanoramaTones& panorama) && {
    environment_.panorama = EnvironmentMap(panorama.tones);
    environment_.unit = panorama.unit;
    environment_.max_light = panorama.max_light;
    const PlacementEstimate placed = place_panorama();
    environment_.placement = placed.placement;
    environment_.backgrounds_match = std::ranges::count(placed.background_matches, true) > 0;

    const std::vector<Vec3> directions = sphere_directions();
    sample_panorama(directions);
    std::erase_if(samples_, [&](const BackgroundSample& one) { return !placed.background_matches[one.photo_index]; });
    for (std::size_t i = 0; i < directions.size(); ++i) {
      const Vec3 direction = environment_.placement.panorama_from_world * directions[i];
      const Vec3 light =
          light_of(environment_.panorama.sample(direction, square(options_.patch_rad / 2)).tone).head<3>();
      if (light.minCoeff() > 0 && is_well_exposed(light.maxCoeff(), environment_.max_light.minCoeff()))
        lights_[i] = light;
    }
    if (options_.fit_tone_curve) response_.tone_curve = fit_tone_curve(backgrounds_, samples_, lights_);
    fit_exposures_and_stitch_table();
    if (!environment_.backgrounds_match && environment_.table) match_table_to_panorama();
    return {std::move(environment_), std::move(response_)};
  }

  EnvironmentEstimate without_panorama() && {
    const SphereEstimate sphere = estimate_sphere(backgrounds_, environment_.table, max_inverse_radius(views_));
    environment_.backgrounds_match = sphere.mismatch < options_.max_mismatch;
    environment_.placement = {.panorama_from_world = upright_axes(views_, environment_.table),
                              .inverse_radius = sphere.inverse_radius};
    sample_panorama(sphere_directions());
    fit_exposures_and_stitch_table();

    environment_.stitched = stitcher().stitch_panorama(kFinestSide);
    environment_.coarse_stitched = stitcher().stitch_panorama(kCoarseStitchedSide);
    environment_.panorama = EnvironmentMap(fill_unknown(environment_.coarse_stitched));
    return {std::move(environment_), std::move(response_)};
  }

 private:
  Stitcher stitcher() const { return {backgrounds_, exposures_, response_.tone_curve, environment_}; }

  PlacementEstimate place_panorama() const {
    const std::optional<Table>& table = environment_.table;
    std::vector<SampleGroup> direct(backgrounds_.size());
    parallel_for(std::ssize(direct), [&](std::int64_t i) { direct[i] = sample_background(backgrounds_[i], table); });
    std::vector<SampleGroup> reflected = sample_reflections(views_, {}, hull_);
    for (SampleGroup& group : reflected) {
      std::erase_if(group.samples, [&](const LightSample& sample) {
        return table && table->distance_along(sample.origin, sample.direction);
      });
    }
    return search_placement(environment_.panorama, direct, reflected, max_inverse_radius(views_));
  }

  void sample_panorama(std::span<const Vec3> directions) {
    samples_ = sample_sphere(backgrounds_, directions, environment_.placement.inverse_radius, environment_.table,
                             options_.patch_rad);
    lights_.resize(directions.size());
  }

  void sample_table_top(const Table& table) {
    constexpr float kWidthRadii = 0.08f;
    std::vector<Vec3> points = points_on(table, options_.table_radii * views_.radius, options_.table_points);
    std::erase_if(points, [&](const Vec3& point) { return !table.distance_along(point, -table.up()); });
    for (BackgroundSample sample : sample_table(backgrounds_, table.up(), points, kWidthRadii * views_.radius)) {
      sample.point_index += int(lights_.size());
      samples_.push_back(sample);
    }
    lights_.resize(lights_.size() + points.size());
  }

  void fit_exposures_and_stitch_table() {
    if (environment_.table) sample_table_top(*environment_.table);
    response_.exposures = fit_exposures(backgrounds_, samples_, lights_, response_.tone_curve);
    std::vector<Vec3> known;
    for (const std::optional<Vec3>& exposure : response_.exposures) {
      if (exposure) known.push_back(*exposure);
    }
    if (!known.empty()) response_.typical_exposure = median_by_channel(known);
    for (const std::optional<Vec3>& exposure : response_.exposures)
      exposures_.push_back(exposure.value_or(response_.typical_exposure));
    response_.exposures.resize(views_.of_object.size());

    // Where no known light has set the exposures' scale, it is chosen to suit the tones.
    if (std::ranges::none_of(samples_,
                             [&](const BackgroundSample& one) { return lights_[one.point_index].has_value(); })) {
      std::vector<float> brightness;
      brightness.reserve(samples_.size());
      for (const BackgroundSample& sample : samples_)
        brightness.push_back(sample.value.cwiseQuotient(exposures_[sample.photo_index]).mean());
      if (const float unit = choose_unit(std::move(brightness)); unit > 0) scale_exposures(Vec3::Constant(unit));
    }
    stitch_table();
  }

  void scale_exposures(const Vec3& factor) {
    response_.typical_exposure.array() *= factor.array();
    for (Vec3& exposure : exposures_) exposure.array() *= factor.array();
    for (std::optional<Vec3>& exposure : response_.exposures) {
      if (exposure) exposure->array() *= factor.array();
    }
  }

  void stitch_table() {
    if (environment_.table)
      environment_.table_top = EnvironmentMap(stitcher().stitch_table(*environment_.table, views_.radius));
  }

  /// Scales the exposures such that the object reflects the same share of the table's light as of the panorama's. This
  /// is needed if the photos show nothing but the table.
  void match_table_to_panorama() {
    std::vector<Vec3> log_factors;
    for (const SampleGroup& group : sample_reflections(views_, response_.tone_curve, hull_)) {
      const LogRatios ratios = compare_with_environment(group, environment_);
      if (ratios.of_table.empty() || ratios.of_panorama.empty()) continue;
      log_factors.emplace_back(median_by_channel(ratios.of_panorama) - median_by_channel(ratios.of_table));
    }
    if (log_factors.empty()) return;
    scale_exposures(median_by_channel(log_factors).array().exp());
    stitch_table();
  }

  const Views& views_;
  const EnvironmentOptions& options_;
  std::vector<Background> backgrounds_;
  Mirror hull_;
  Environment environment_;
  CameraResponse response_;
  std::vector<BackgroundSample> samples_;
  KnownLights lights_;
  std::vector<Vec3> exposures_;  ///< Each background's, or the typical one if its own is unknown.
};

}  // namespace

EnvironmentEstimate estimate_environment(const Views& views, const Mesh& hull, const std::optional<Table>& table,
                                         const Image<Vec3>& panorama, const EnvironmentOptions& options) {
  validate(views, hull);
  check_settings(options);
  EnvironmentEstimator estimator(views, hull, table, options);
  if (panorama.empty()) return std::move(estimator).without_panorama();
  return std::move(estimator).with_panorama(convert_panorama(panorama));
}

}  // namespace vrecon::specular
