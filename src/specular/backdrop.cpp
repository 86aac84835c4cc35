#include "specular/backdrop.hpp"

namespace vrecon::specular {
namespace {

Image<Vec4> halved(const Image<Vec4>& image) {
  Image<Vec4> half(image.width / 2, image.height / 2, Vec4::Zero());
  for (int y = 0; y < 2 * half.height; ++y) {
    for (int x = 0; x < 2 * half.width; ++x) half(x / 2, y / 2) += image(x, y) / 4;
  }
  return half;
}

/// Returns the mean of the values in each group. `group_of` is a member of Sighting.
std::vector<Vec4> group_means(std::span<const Sighting> sightings, std::span<const Vec4> values,
                              int Sighting::* group_of, int group_count) {
  std::vector<Vec4> means(group_count, Vec4::Zero());
  for (std::size_t i = 0; i < values.size(); ++i) means[sightings[i].*group_of] += values[i] + Vec4::UnitW();
  for (Vec4& mean : means) mean = channels_of(mean) / std::max(mean.w(), 1.0f);
  return means;
}

}  // namespace

Backdrop::Backdrop(const Photo& photo, const Viewpoint& pose, float hidden_radius) : white_(photo.image.white) {
  // The mask is grown by the reach of this blur, since it may be a little too small.
  constexpr float kMaskGrowthPx = 0.8f;
  constexpr int kMinSidePx = 8;
  const Photo::Background& background = photo.background;
  const Lens& lens = background.lens;
  Pose scene_from_camera(pose.rotation.transpose());
  scene_from_camera.translation() = pose.center_m;
  viewpoint_ = Viewpoint(lens, scene_from_camera);

  const Image<float> near_object = blurred(background.object_share, kMaskGrowthPx);
  Image<Vec4> finest(lens.width, lens.height, Vec4::Zero());
  for (int y = 0; y < lens.height; ++y) {
    for (int x = 0; x < lens.width; ++x) {
      if (near_object(x, y) > 0) continue;
      if (hidden_radius > 0) {
        const Vec3 ray = viewpoint_.ray(float(x), float(y)).normalized();
        if (ray.dot(center()) < 0 && ray.cross(center()).norm() < hidden_radius) continue;
      }
      finest(x, y) = padded(background.color(x, y), 1);
    }
  }
  levels_.push_back(std::move(finest));
  while (std::min(levels_.back().width, levels_.back().height) >= 2 * kMinSidePx) {
    levels_.push_back(halved(levels_.back()));
  }
}

int Backdrop::level_for(float width_rad) const {
  return round_int(clamp(std::log2(width_rad * viewpoint_.lens.fx), 0, float(levels_.size() - 1)));
}

std::optional<Vec3> Backdrop::along(const Vec3& ray, int level) const {
  constexpr float kMinClearShare = 0.6f;
  if (!may_show(ray)) return std::nullopt;
  // Any point of the ray will do. One as far away as the origin loses the least precision.
  const Vec3 projected = viewpoint_.project(center() + center().lpNorm<1>() * ray);
  if (projected.z() == 0) return std::nullopt;
  const float scale = 1 / float(1 << level);
  const Vec4 sum =
      bilinear(levels_[level], (projected.x() + 0.5f) * scale - 0.5f, (projected.y() + 0.5f) * scale - 0.5f);
  if (sum.w() < kMinClearShare) return std::nullopt;
  return sum.head<3>() / sum.w();
}

std::vector<Backdrop> make_backdrops(const Scene& scene) {
  std::vector<Backdrop> backdrops(scene.views.size() + scene.room_views.size());
  parallel_for(std::ssize(backdrops), [&](std::int64_t i) {
    const bool of_room = i >= std::ssize(scene.views);
    const View& view = of_room ? scene.room_views[i - scene.views.size()] : scene.views[i];
    backdrops[i] = Backdrop(*view.photo, view.viewpoint, of_room ? scene.radius : 0);
  });
  return backdrops;
}

std::vector<Sighting> sight_table(std::span<const Backdrop> backdrops, const Vec3& up, std::span<const Vec3> points,
                                  float width) {
  constexpr float kMinDescent = 0.12f;  // A ray must meet the table at 7 degrees or more.
  std::vector<Sighting> sightings;
  for (int b = 0; b < std::ssize(backdrops); ++b) {
    const Backdrop& backdrop = backdrops[b];
    const int level = backdrop.level_for(width / backdrop.center().norm());
    for (int site = 0; site < std::ssize(points); ++site) {
      const Vec3 ray = (points[site] - backdrop.center()).normalized();
      if (-ray.dot(up) < kMinDescent) continue;
      if (const auto value = backdrop.along(ray, level))
        sightings.push_back({.site = site, .backdrop = b, .value = *value});
    }
  }
  return sightings;
}

std::optional<Vec3> ray_to_sphere(const Backdrop& backdrop, const Vec3& direction, float inverse_radius,
                                  const std::optional<Table>& table) {
  constexpr float kTableGrowth = 1.2f;  // The table's outline is rough, and its edge has a thickness.
  const Vec3 to_sphere = direction - inverse_radius * backdrop.center();
  if (!backdrop.may_show(to_sphere)) return std::nullopt;
  const Vec3 ray = to_sphere.normalized();
  if (table && table->distance_along(backdrop.center(), ray, kTableGrowth)) return std::nullopt;
  return ray;
}

std::vector<Sighting> sight_sphere(std::span<const Backdrop> backdrops, std::span<const Vec3> directions,
                                   float inverse_radius, const std::optional<Table>& table, float width_rad) {
  std::vector<Sighting> sightings;
  for (int b = 0; b < std::ssize(backdrops); ++b) {
    const int level = backdrops[b].level_for(width_rad);
    for (int site = 0; site < std::ssize(directions); ++site) {
      const std::optional<Vec3> ray = ray_to_sphere(backdrops[b], directions[site], inverse_radius, table);
      const std::optional<Vec3> value = ray ? backdrops[b].along(*ray, level) : std::nullopt;
      if (value) sightings.push_back({.site = site, .backdrop = b, .value = *value});
    }
  }
  return sightings;
}

Disagreement measure_disagreement(std::span<const Sighting> sightings, int site_count, int backdrop_count) {
  constexpr int kRounds = 3;
  constexpr float kDarkShare = 0.05f;  // This share of a photo's mean is added to its values, against noise in shadows.
  constexpr float kMaxError = 0.5f;    // A larger error of a logarithm counts as this much.
  constexpr int kMinSightings = 100;   // Fewer could agree by chance.

  std::vector<int> counts(site_count);
  for (const Sighting& sighting : sightings) ++counts[sighting.site];
  std::vector<Sighting> shared;
  std::vector<Vec4> residuals;
  for (const Sighting& sighting : sightings) {
    if (counts[sighting.site] < 2) continue;
    shared.push_back(sighting);
    residuals.push_back(padded(sighting.value));
  }
  const std::vector<Vec4> brightness = group_means(shared, residuals, &Sighting::backdrop, backdrop_count);
  for (std::size_t i = 0; i < shared.size(); ++i) {
    const float floor = kDarkShare * brightness[shared[i].backdrop].head<3>().mean() + 1e-9f;
    residuals[i] = channels_of((residuals[i].array() + floor).log());
  }

  // Subtracting each photo's mean and each site's mean in turn fits an exposure to each photo and a colour to each
  // site.
  const auto subtract_means = [&](int Sighting::* group_of, int group_count) {
    const std::vector<Vec4> means = group_means(shared, residuals, group_of, group_count);
    for (std::size_t i = 0; i < shared.size(); ++i) residuals[i] -= means[shared[i].*group_of];
  };
  const auto error_of = [](const Vec4& residual) { return residual.cwiseAbs().cwiseMin(float{kMaxError}).sum() / 3; };
  float total = 1e-6f;
  for (int round = 0; round < kRounds; ++round) {
    subtract_means(&Sighting::backdrop, backdrop_count);
    if (round == 0) {
      for (const Vec4& residual : residuals) total += error_of(residual);
    }
    subtract_means(&Sighting::site, site_count);
  }

  Disagreement result{.by_site = std::vector<float>(site_count)};
  float unexplained = 1e-6f;
  for (std::size_t i = 0; i < shared.size(); ++i) {
    // A site's mean has taken up one degree of freedom.
    const auto count = float(counts[shared[i].site]);
    const float error = error_of(residuals[i] * std::sqrt(count / (count - 1)));
    result.by_site[shared[i].site] += error / count;
    unexplained += error;
  }
  for (int site = 0; site < site_count; ++site) {
    if (counts[site] < 2) result.by_site[site] = std::numeric_limits<float>::quiet_NaN();
  }
  if (shared.size() >= kMinSightings) result.mismatch = unexplained / total;
  return result;
}

}  // namespace vrecon::specular
