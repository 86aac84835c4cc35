#include "specular/environment/backgrounds.hpp"

#include <vrecon/core/parallel.hpp>

namespace vrecon::specular {
namespace {

Image<Vec4> halved(const Image<Vec4>& image) {
  Image<Vec4> half(image.width / 2, image.height / 2, Vec4::Zero());
  for (int y = 0; y < 2 * half.height; ++y) {
    for (int x = 0; x < 2 * half.width; ++x) half(x / 2, y / 2) += image(x, y) / 4;
  }
  return half;
}

/// Returns the mean of the values in each group. `group_of` is a member of BackgroundSample.
std::vector<Vec4> group_means(std::span<const BackgroundSample> samples, std::span<const Vec4> values,
                              int BackgroundSample::* group_of, int group_count) {
  std::vector<Vec4> means(group_count, Vec4::Zero());
  for (std::size_t i = 0; i < values.size(); ++i) means[samples[i].*group_of] += values[i] + Vec4::UnitW();
  for (Vec4& mean : means) mean = channels_of(mean) / std::max(mean.w(), 1.0f);
  return means;
}

}  // namespace

Background::Background(const Photo& photo, const Viewpoint& pose, float hidden_radius) : white_(photo.image.white) {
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

int Background::level_for(float width_rad) const {
  return round_int(clamp(std::log2(width_rad * viewpoint_.lens.fx), 0, float(levels_.size() - 1)));
}

std::optional<Vec3> Background::along(const Vec3& ray, int level) const {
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

std::vector<Background> make_backgrounds(const Views& views) {
  std::vector<Background> backgrounds(views.of_object.size() + views.of_room.size());
  parallel_for(std::ssize(backgrounds), [&](std::int64_t i) {
    const bool of_room = i >= std::ssize(views.of_object);
    const MaskedView& view = of_room ? views.of_room[i - views.of_object.size()] : views.of_object[i];
    backgrounds[i] = Background(*view.photo, view.viewpoint, of_room ? views.radius : 0);
  });
  return backgrounds;
}

std::vector<BackgroundSample> sample_table(std::span<const Background> backgrounds, const Vec3& up,
                                           std::span<const Vec3> points, float width) {
  constexpr float kMinDescent = 0.12f;  // A ray must meet the table at 7 degrees or more.
  std::vector<BackgroundSample> samples;
  for (int b = 0; b < std::ssize(backgrounds); ++b) {
    const Background& background = backgrounds[b];
    const int level = background.level_for(width / background.center().norm());
    for (int point_index = 0; point_index < std::ssize(points); ++point_index) {
      const Vec3 ray = (points[point_index] - background.center()).normalized();
      if (-ray.dot(up) < kMinDescent) continue;
      if (const auto value = background.along(ray, level))
        samples.push_back({.point_index = point_index, .photo_index = b, .value = *value});
    }
  }
  return samples;
}

std::optional<Vec3> ray_to_sphere(const Background& background, const Vec3& direction, float inverse_radius,
                                  const std::optional<Table>& table) {
  constexpr float kTableGrowth = 1.2f;  // The table's outline is rough, and its edge has a thickness.
  const Vec3 to_sphere = direction - inverse_radius * background.center();
  if (!background.may_show(to_sphere)) return std::nullopt;
  const Vec3 ray = to_sphere.normalized();
  if (table && table->distance_along(background.center(), ray, kTableGrowth)) return std::nullopt;
  return ray;
}

std::vector<BackgroundSample> sample_sphere(std::span<const Background> backgrounds, std::span<const Vec3> directions,
                                            float inverse_radius, const std::optional<Table>& table, float width_rad) {
  std::vector<BackgroundSample> samples;
  for (int b = 0; b < std::ssize(backgrounds); ++b) {
    const int level = backgrounds[b].level_for(width_rad);
    for (int point_index = 0; point_index < std::ssize(directions); ++point_index) {
      const std::optional<Vec3> ray = ray_to_sphere(backgrounds[b], directions[point_index], inverse_radius, table);
      const std::optional<Vec3> value = ray ? backgrounds[b].along(*ray, level) : std::nullopt;
      if (value) samples.push_back({.point_index = point_index, .photo_index = b, .value = *value});
    }
  }
  return samples;
}

Disagreement measure_disagreement(std::span<const BackgroundSample> samples, int point_count, int photo_count) {
  constexpr int kRounds = 3;
  constexpr float kDarkShare = 0.05f;  // This share of a photo's mean is added to its values, against noise in shadows.
  constexpr float kMaxError = 0.5f;    // A larger error of a logarithm counts as this much.
  constexpr int kMinSamples = 100;     // Fewer could agree by chance.

  std::vector<int> counts(point_count);
  for (const BackgroundSample& sample : samples) ++counts[sample.point_index];
  std::vector<BackgroundSample> shared;
  std::vector<Vec4> residuals;
  for (const BackgroundSample& sample : samples) {
    if (counts[sample.point_index] < 2) continue;
    shared.push_back(sample);
    residuals.push_back(padded(sample.value));
  }
  const std::vector<Vec4> brightness = group_means(shared, residuals, &BackgroundSample::photo_index, photo_count);
  for (std::size_t i = 0; i < shared.size(); ++i) {
    const float floor = kDarkShare * brightness[shared[i].photo_index].head<3>().mean() + 1e-9f;
    residuals[i] = channels_of((residuals[i].array() + floor).log());
  }

  // Subtracting each photo's mean and each point's mean in turn fits an exposure to each photo and a colour to each
  // point.
  const auto subtract_means = [&](int BackgroundSample::* group_of, int group_count) {
    const std::vector<Vec4> means = group_means(shared, residuals, group_of, group_count);
    for (std::size_t i = 0; i < shared.size(); ++i) residuals[i] -= means[shared[i].*group_of];
  };
  const auto error_of = [](const Vec4& residual) { return residual.cwiseAbs().cwiseMin(float{kMaxError}).sum() / 3; };
  float total = 1e-6f;
  for (int round = 0; round < kRounds; ++round) {
    subtract_means(&BackgroundSample::photo_index, photo_count);
    if (round == 0) {
      for (const Vec4& residual : residuals) total += error_of(residual);
    }
    subtract_means(&BackgroundSample::point_index, point_count);
  }

  Disagreement result{.by_point = std::vector<float>(point_count)};
  float unexplained = 1e-6f;
  for (std::size_t i = 0; i < shared.size(); ++i) {
    // A point's mean has taken up one degree of freedom.
    const auto count = float(counts[shared[i].point_index]);
    const float error = error_of(residuals[i] * std::sqrt(count / (count - 1)));
    result.by_point[shared[i].point_index] += error / count;
    unexplained += error;
  }
  for (int point_index = 0; point_index < point_count; ++point_index) {
    if (counts[point_index] < 2) result.by_point[point_index] = std::numeric_limits<float>::quiet_NaN();
  }
  if (shared.size() >= kMinSamples) result.mismatch = unexplained / total;
  return result;
}

}  // namespace vrecon::specular
