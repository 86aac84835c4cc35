#include <vrecon/core/error.hpp>

#include "specular/environment/light_samples.hpp"
#include "specular/radiometry/solver_state.hpp"

namespace vrecon::specular {
namespace {

void check_maps(const Environment& environment) {
  if (environment.panorama.empty() || (environment.table && environment.table_top.empty()))
    throw Error("the environment lacks a map; expected one that estimate_environment made");
}

}  // namespace

Vec3 estimate_tint(const Radiometry& radiometry) {
  std::vector<Vec3> tints;
  std::vector<Vec3> hues;
  for (std::size_t i = 0; i < radiometry.gains.size(); ++i) {
    const Vec3& gain = radiometry.gains[i];
    if (const std::optional<Vec3>& exposure = radiometry.response.exposures[i])
      tints.emplace_back(gain.cwiseQuotient(*exposure));
    hues.emplace_back(gain / gain.maxCoeff());
  }
  return median_by_channel(tints.empty() ? hues : tints).cwiseMin(1);
}

Radiometry fit_radiometry(const Views& views, const Mesh& hull, const Environment& environment,
                          CameraResponse response) {
  validate(views, hull);
  check_maps(environment);
  if (response.exposures.size() != views.of_object.size())
    throw Error("there are {} exposures for {} views", response.exposures.size(), views.of_object.size());
  const std::vector<SampleGroup> reflections = sample_reflections(views, response.tone_curve, Mirror(hull));
  Radiometry radiometry{.response = std::move(response)};
  const std::vector<std::optional<Vec3>>& exposures = radiometry.response.exposures;
  for (std::size_t i = 0; i < reflections.size(); ++i) {
    auto [ratios, of_panorama] = compare_with_environment(reflections[i], environment);
    ratios.insert(ratios.end(), of_panorama.begin(), of_panorama.end());
    // A photo without usable reflections is assumed to show a white mirror.
    radiometry.gains.push_back(ratios.empty() ? exposures[i].value_or(radiometry.response.typical_exposure)
                                              : Vec3(median_by_channel(ratios).array().exp()));
  }

  // An exposure and the tint of all views give a better gain than one view's reflections in a rough mesh do.
  radiometry.material.tint = estimate_tint(radiometry);
  for (std::size_t i = 0; i < exposures.size(); ++i) {
    if (const std::optional<Vec3>& exposure = exposures[i])
      radiometry.gains[i] = exposure->cwiseProduct(radiometry.material.tint);
  }
  return radiometry;
}

void validate(const Model& model) {
  const std::size_t count = model.views.of_object.size();
  if (model.radiometry.gains.size() != count || model.radiometry.response.exposures.size() != count)
    throw Error("the radiometry is of {} views; expected {}", model.radiometry.gains.size(), count);
  check_maps(model.environment);
}

void SolverState::update_tones(float blur_px) {
  constexpr float kMaxGainDrift = 0.04f;
  const ToneCurve& curve = radiometry.response.tone_curve;
  parallel_for(std::ssize(tones), [&](std::int64_t i) {
    const Vec3 inverse_gain = radiometry.gains[i].cwiseInverse();
    const float drift = (tones[i].gain.cwiseProduct(inverse_gain).array() - 1).abs().maxCoeff();
    if (blur_px == tones[i].blur_px && drift < kMaxGainDrift) return;

    const LinearImage& image = views.of_object[i].photo->image;
    const Vec3 clipped = curve.light_at(Vec3::Constant(kClippedShare * image.white), image.white);
    const Vec3 max_light = clipped.cwiseProduct(inverse_gain).cwiseMin(environment.max_light);
    Image<Vec3> light = image.color;
    for (Vec3& pixel : light.pixels)
      pixel = curve.light_at(pixel, image.white).cwiseProduct(inverse_gain).cwiseMin(max_light);
    light = blurred(light, blur_px);

    tones[i] = {.image = Image<Vec4>(light.width, light.height),
                .gain = radiometry.gains[i],
                .blur_px = blur_px,
                .ceiling = tone_of(padded(max_light))};
    std::ranges::transform(light.pixels, tones[i].image.pixels.begin(),
                           [](const Vec3& pixel) { return tone_of(padded(pixel)); });
  });
}

}  // namespace vrecon::specular
