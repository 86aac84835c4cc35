#include "specular/light_samples.hpp"

#include <algorithm>

#include "core/random.hpp"

namespace vrecon::specular {
namespace {

/// Adds a sample to a group, unless it is so dark that its logarithm is mostly noise, or so bright that it may be
/// clipped. `white` is LinearImage::white.
void add_sample(SampleGroup& group, const Vec3& origin, const Vec3& direction, const Vec3& color, float white) {
  constexpr float kMinShareOfWhite = 0.002f;
  constexpr float kMaxShareOfWhite = 0.95f;
  const float darkest = std::isfinite(white) ? kMinShareOfWhite * white : 0;
  if (color.minCoeff() > darkest && color.maxCoeff() < kMaxShareOfWhite * white) {
    group.samples.push_back({.origin = origin, .direction = direction, .log_color = color.array().log()});
  }
}

void shuffle_samples(SampleGroup& group) {
  Random random(1);
  std::ranges::shuffle(group.samples, random.engine());
}

}  // namespace

SampleGroup sample_background(const View& view) {
  SampleGroup group;
  for (const auto& [ray, color] : view.photo->background) {
    add_sample(group, view.viewpoint.center_m, view.viewpoint.rotation.transpose() * ray, color,
               view.photo->image.white);
  }
  shuffle_samples(group);
  return group;
}

SampleGroup sample_reflections(const View& view, const Mirror& rough_mesh) {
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
        add_sample(group, path.origin, path.direction, image.color(x, y), image.white);
      }
    }
  }
  shuffle_samples(group);
  return group;
}

Vec3 log_ratio(const LightSample& sample, const Environment& environment, const Placement& placement, float blur_rad) {
  constexpr float kMinLight = 1e-4f;  // This keeps the logarithm finite where the panorama is black.
  const Vec3 direction = placement.panorama_from_world * placement.hit_direction(sample.origin, sample.direction);
  const Vec3 light = light_of(environment.mean_and_variance(direction, blur_rad).head<3>());
  const Vec3 log_light = (light.array() + kMinLight).log();
  return sample.log_color - log_light;
}

}  // namespace vrecon::specular
