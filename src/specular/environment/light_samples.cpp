#include "specular/environment/light_samples.hpp"

#include <algorithm>

#include "core/random.hpp"
#include "core/srgb.hpp"
#include "core/statistics.hpp"
#include "specular/radiometry/exposures.hpp"

namespace vrecon::specular {
namespace {

/// Adds a sample to a group, unless it is too dark or too bright. `white` is LinearImage::white.
void add_sample(const ToneCurve& curve, SampleGroup& group, const Vec3& origin, const Vec3& direction,
                const Vec3& value, float white) {
  if (!is_well_exposed(value.minCoeff(), white) || !is_well_exposed(value.maxCoeff(), white)) return;
  const Vec3 color = curve.light_at(value, white);
  const Vec3 stored = std::isfinite(white) ? Vec3((value / white).unaryExpr(&encode_srgb)) : value;
  group.samples.push_back(
      {.origin = origin, .direction = direction, .log_color = color.array().log(), .log_stored = stored.array().log()});
}

void shuffle_samples(SampleGroup& group) {
  Random random(1);
  std::ranges::shuffle(group.samples, random.engine());
}

SampleGroup sample_view(const ToneCurve& curve, const MaskedView& view, const Mirror& rough_mesh) {
  constexpr int kSamplesPerSide = 60;  // The photo is sampled on a grid with about this many points a side.
  constexpr float kRimPx = 3;          // Pixels nearer to the outline may show the background.
  SampleGroup group{.min_blur_rad = kHullReflectionErrorRad};
  const LinearImage& image = view.photo->image;
  const int stride = std::max(1, std::max(image.color.width, image.color.height) / kSamplesPerSide);
  for (int y = 0; y < image.color.height; y += stride) {
    for (int x = 0; x < image.color.width; x += stride) {
      if (view.inside_px(x, y) < kRimPx) continue;
      LightPath path{.origin = view.viewpoint.center_m,
                     .direction = view.viewpoint.ray(float(x), float(y)).normalized()};
      if (rough_mesh.trace(path, /*max_bounces=*/1) && path.bounces == 1) {
        add_sample(curve, group, path.origin, path.direction, image.color(x, y), image.white);
      }
    }
  }
  shuffle_samples(group);
  return group;
}

}  // namespace

SampleGroup sample_background(const Background& background, const std::optional<Table>& table) {
  constexpr int kSamplesPerSide = 40;
  constexpr float kPatchRad = 0.006f;  // A sample is about as wide as a pixel of a panorama.
  const Lens& lens = background.viewpoint().lens;
  const int stride = std::max(1, std::max(lens.width, lens.height) / kSamplesPerSide);
  const int level = background.level_for(kPatchRad);
  SampleGroup group;
  for (int y = stride / 2; y < lens.height; y += stride) {
    for (int x = stride / 2; x < lens.width; x += stride) {
      const Vec3 ray = background.viewpoint().ray(float(x), float(y)).normalized();
      if (!ray_to_sphere(background, ray, /*inverse_radius=*/0, table)) continue;
      if (const std::optional<Vec3> value = background.along(ray, level)) {
        add_sample(ToneCurve(), group, background.center(), ray, *value, background.white());
      }
    }
  }
  shuffle_samples(group);
  return group;
}

std::vector<SampleGroup> sample_reflections(const Views& views, const ToneCurve& curve, const Mirror& rough_mesh) {
  std::vector<SampleGroup> groups(views.of_object.size());
  parallel_for(std::ssize(groups),
               [&](std::int64_t i) { groups[i] = sample_view(curve, views.of_object[i], rough_mesh); });
  return groups;
}

LogRatios compare_with_environment(const SampleGroup& reflections, const Environment& environment) {
  constexpr float kBlurRad = kHullReflectionErrorRad / 4;
  LogRatios ratios;
  for (const LightSample& sample : reflections.samples) {
    const EnvironmentHit hit = find_hit(environment, {.origin = sample.origin, .direction = sample.direction});
    if (hit.map->sample(hit.direction, square(kBlurRad)).variance > kUnknownVariance / 2) continue;
    (hit.on_table ? ratios.of_table : ratios.of_panorama)
        .emplace_back(sample.log_color - log_light_at(*hit.map, hit.direction, kBlurRad));
  }
  return ratios;
}

Vec3 median_by_channel(const std::vector<Vec3>& values) {
  Vec3 median;
  std::vector<float> channel(values.size());
  for (int c = 0; c < 3; ++c) {
    std::ranges::transform(values, channel.begin(), [c](const Vec3& value) { return value[c]; });
    median[c] = quantile(channel, 0.5f);
  }
  return median;
}

Vec3 log_light_at(const EnvironmentMap& map, const Vec3& direction, float blur_rad) {
  constexpr float kMinLight = 1e-4f;  // This keeps the logarithm finite where the map is black.
  const Vec4 logs = (light_of(channels_of(map.mean_and_variance(direction, blur_rad))).array() + kMinLight).log();
  return logs.head<3>();
}

}  // namespace vrecon::specular
