#include "specular/calibration.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "core/random.hpp"
#include "core/statistics.hpp"

namespace vrecon::specular {
namespace {

constexpr float kHullBlurRad = 0.2f;  // A hull's normals are about 6 degrees off, and its reflections twice that.

/// A ray into the surroundings, and the logarithm of the colour that a photo shows for it.
struct Sighting {
  Vec3 origin, direction, log_color;
};

/// Sightings that share one unknown gain.
struct Group {
  std::vector<Sighting> sightings;
  float least_blur_rad = 0;
};

void add_sighting(Group& group, const Vec3& origin, const Vec3& direction, const Vec3& color, float white) {
  const float darkest = std::isfinite(white) ? 0.002f * white : 0;
  if (color.minCoeff() > darkest && color.maxCoeff() < 0.95f * white)
    group.sightings.push_back({origin, direction, color.array().log()});
}

/// In random order, so that the first few stand for all.
Group shuffled(Group group) {
  std::ranges::shuffle(group.sightings, Random(1).engine());
  return group;
}

Group background_of(const View& view) {
  Group group;
  for (const auto& [ray, color] : view.photo->background) {
    add_sighting(group, view.viewpoint.center_m, view.viewpoint.rotation.transpose() * ray, color,
                 view.photo->image.white);
  }
  return shuffled(group);
}

Group reflections_of(const View& view, const Mirror& mirror) {
  Group group{{}, kHullBlurRad};
  const LinearImage& image = view.photo->image;
  const int step = std::max(1, std::max(image.color.width, image.color.height) / 60);
  for (int y = 0; y < image.color.height; y += step) {
    for (int x = 0; x < image.color.width; x += step) {
      if (view.inside_px(x, y) < 3) continue;
      LightPath path{view.viewpoint.center_m, view.viewpoint.ray(float(x), float(y)).normalized()};
      if (mirror.follow(path, 1) && path.bounces == 1)
        add_sighting(group, path.origin, path.direction, image.color(x, y), image.white);
    }
  }
  return shuffled(group);
}

Vec3 log_light(const Environment& environment, const Placement& placement, const Sighting& sighting, float blur_rad) {
  const Vec3 direction = placement.panorama_from_world * placement.aim(sighting.origin, sighting.direction);
  return (light_of(environment.spread(direction, blur_rad).head<3>()).array() + 1e-4f).log();
}

/// The middle of each channel.
Vec3 median_of(const std::vector<Vec3>& values) {
  Vec3 median;
  std::vector<float> channel(values.size());
  for (int c = 0; c < 3; ++c) {
    std::ranges::transform(values, channel.begin(), [c](const Vec3& value) { return value[c]; });
    median[c] = quantile(channel, 0.5f);
  }
  return median;
}

Vec3 gain_of(const Group& group, const Environment& environment, const Placement& placement, float blur_rad) {
  std::vector<Vec3> ratios(group.sightings.size());
  std::ranges::transform(group.sightings, ratios.begin(), [&](const Sighting& sighting) -> Vec3 {
    return sighting.log_color - log_light(environment, placement, sighting, blur_rad);
  });
  return median_of(ratios).array().exp();
}

/// How badly a placement explains some groups: near 0 if it is right, and 1 or more if it explains nothing.
struct Mismatch {
  static constexpr std::size_t kMostSightings = 400;

  const Environment& environment;
  std::span<const Group> groups;
  float blur_rad;
  std::size_t sightings = kMostSightings;  // Of each group.

  float operator()(const Placement& placement) const {
    float miss = 1e-6f, spread = 1e-6f;
    for (const Group& group : groups) {
      const int count = int(std::min(sightings, group.sightings.size()));
      if (count < 2) continue;
      Eigen::Matrix<float, 3, Eigen::Dynamic, 0, 3, kMostSightings> seen(3, count), ratios(3, count);
      for (int i = 0; i < count; ++i) {
        const Sighting& sighting = group.sightings[i];
        seen.col(i) = sighting.log_color;
        ratios.col(i) =
            sighting.log_color - log_light(environment, placement, sighting, std::max(blur_rad, group.least_blur_rad));
      }
      miss += (ratios.colwise() - Vec3(ratios.rowwise().mean())).cwiseAbs().cwiseMin(1).sum();
      spread += (seen.colwise() - Vec3(seen.rowwise().mean())).cwiseAbs().cwiseMin(1).sum();
    }
    return miss / spread;
  }
};

Placement changed(const Placement& placement, const Vec3& turn, float nearer, float most_nearness) {
  return {placement.panorama_from_world * Eigen::AngleAxisf(turn.norm(), turn.normalized()),
          clamp(placement.nearness + nearer, 0, most_nearness)};
}

/// The surroundings must lie beyond the cameras.
float most_nearness(const Scene& scene) {
  float farthest = 0;
  for (const View& view : scene.views) farthest = std::max(farthest, view.viewpoint.center_m.norm());
  return 0.9f / farthest;
}

using Trial = std::pair<float, Placement>;

/// Steps along one unknown at a time, and halves the step when none helps.
Trial descend(const Mismatch& mismatch, const Placement& start, float step_rad, float least_step_rad,
              float most_nearness) {
  Trial best{mismatch(start), start};
  for (int round = 0; round < 60 && step_rad > least_step_rad; ++round) {
    const float before = best.first;
    for (int i = 0; i < 8; ++i) {
      const Eigen::Vector4f step = Eigen::Vector4f::Unit(i / 2) * (i % 2 == 0 ? step_rad : -step_rad);
      const Placement tried = changed(best.second, step.head<3>(), 3 * step.w() * most_nearness, most_nearness);
      if (const float cost = mismatch(tried); cost < best.first) best = {cost, tried};
    }
    if (best.first == before) step_rad /= 2;
  }
  return best;
}

void keep_best(std::vector<Trial>& trials, int count) {
  std::ranges::partial_sort(trials, trials.begin() + count, {}, &Trial::first);
  trials.resize(count);
}

/// Tries rotations about 15 degrees apart, and follows up the most promising.
Trial search(const Environment& environment, std::span<const Group> groups, float most_nearness) {
  Random random(1);
  std::vector<Trial> trials(8000);
  for (std::size_t i = 2; i < trials.size(); ++i) {
    Eigen::Vector4f coefficients;
    for (float& value : coefficients) value = random.normal();
    trials[i].second.panorama_from_world =
        Eigen::Quaternionf(coefficients.normalized()).toRotationMatrix() * (i % 2 == 0 ? 1 : -1);
  }
  parallel_for(std::ssize(trials),
               [&](std::int64_t i) { trials[i].first = Mismatch{environment, groups, 0.15f, 12}(trials[i].second); });
  keep_best(trials, 24);
  parallel_for(std::ssize(trials), [&](std::int64_t i) {
    trials[i] = descend({environment, groups, 0.06f, 30}, trials[i].second, 0.12f, 0.02f, most_nearness);
  });
  keep_best(trials, 1);
  return trials[0];
}

/// `groups` holds each view's background, and then each view's reflections.
void place_panorama(Scene& scene, const Environment& environment, std::span<const Group> groups) {
  constexpr float kFineRad = 0.006f, kMatch = 0.45f;
  const std::size_t count = scene.views.size();
  const std::span<const Group> backgrounds = groups.first(count), reflections = groups.last(count);
  const float nearest = most_nearness(scene);
  Trial best = search(environment, groups, nearest);
  best = descend({environment, backgrounds, 0.02f, 100}, best.second, 0.03f, 0.004f, nearest);
  best = descend({environment, backgrounds, kFineRad}, best.second, 0.004f, 2e-4f, nearest);

  if (best.first > kMatch) {
    scene.placement =
        descend({environment, reflections, 0}, search(environment, reflections, 0).second, 0.03f, 0.004f, 0).second;
    return;
  }
  scene.placement = best.second;
  for (std::size_t i = 0; i < count; ++i) {
    if (Mismatch{environment, backgrounds.subspan(i, 1), kFineRad}(best.second) < kMatch) {
      scene.views[i].exposure = gain_of(backgrounds[i], environment, best.second, kFineRad);
    }
  }
}

/// Gain over exposure. Without any exposures only the hue is known, and the brightest channel is taken to be 1.
Vec3 find_tint(const Scene& scene) {
  std::vector<Vec3> tints, hues;
  for (const View& view : scene.views) {
    if (view.exposure) tints.emplace_back(view.gain.cwiseQuotient(*view.exposure));
    hues.emplace_back(view.gain / view.gain.maxCoeff());
  }
  return median_of(tints.empty() ? hues : tints).cwiseMin(1);
}

/// The step is lengthened, since robust weights make it fall short.
template <int Count>
Eigen::Vector<float, Count> solve(Equations<Count> equations) {
  equations.hessian.diagonal().array() += 1;
  return 1.5f * equations.hessian.ldlt().solve(equations.pull);
}

}  // namespace

void calibrate(Scene& scene, const Environment& environment, const Mirror& rough) {
  const auto count = std::ssize(scene.views);
  std::vector<Group> groups(2 * count);
  parallel_for(count, [&](std::int64_t i) {
    groups[i] = background_of(scene.views[i]);
    groups[count + i] = reflections_of(scene.views[i], rough);
  });
  place_panorama(scene, environment, groups);
  for (int i = 0; i < count; ++i) {
    const Group& group = groups[count + i];
    scene.views[i].gain = group.sightings.empty() ? Vec3::Constant(environment.unit())
                                                  : gain_of(group, environment, scene.placement, kHullBlurRad / 4);
  }
  scene.tint = find_tint(scene);
  for (View& view : scene.views) {
    if (view.exposure) view.gain = view.exposure->cwiseProduct(scene.tint);
  }
}

void refine_gains(Scene& scene, const Photometry& photometry, bool tied) {
  Equations<3> together;
  for (const Equations<3>& equations : photometry.gains) together += equations;
  for (std::size_t i = 0; i < scene.views.size(); ++i) {
    View& view = scene.views[i];
    view.gain.array() *=
        solve(tied && view.exposure ? together : photometry.gains[i]).array().min(0.3f).max(-0.3f).exp();
  }
  scene.tint = find_tint(scene);
}

void refine_placement(Scene& scene, const Photometry& photometry) {
  const Eigen::Vector4f step = solve(photometry.placement);
  scene.placement = changed(scene.placement, step.head<3>(), step.w() / scene.radius, most_nearness(scene));
}

bool backgrounds_match(const Scene& scene) {
  return std::ranges::any_of(scene.views, [](const View& view) { return view.exposure.has_value(); });
}

void check_agreement(const Scene& scene, const Photometry& photometry, float fit) {
  // Any two places with sky above and ground below agree to about 0.35, so without backgrounds more is asked.
  const float least = fit * (backgrounds_match(scene) ? 0.25f : 0.5f);
  if (photometry.agreement >= least) return;
  throw Error(
      "the object's reflections do not match the panorama (agreement {:.2f}; expected at least {:.2f}), {}. --method "
      "hull gives the shape that the masks alone show",
      photometry.agreement, least,
      backgrounds_match(scene)
          ? "although the photos' backgrounds do: the object is matte or rough, its masks are far off, or it mirrors "
            "things close by that the panorama lacks"
          : "nor do the photos' backgrounds: the panorama is of another place or time, or the "
            "object stood on a turntable; it and its surroundings must stay still");
}

}  // namespace vrecon::specular
