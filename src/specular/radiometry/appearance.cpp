#include "specular/radiometry/appearance.hpp"

#include <algorithm>

namespace vrecon::specular {
namespace {

/// For each view, the logarithms of its samples' colours, less whatever has been explained.
using ColorResiduals = std::vector<std::vector<Vec4>>;

float total_deviation(const ColorResiduals& residuals) {
  float total = 1e-6f;
  for (const std::vector<Vec4>& of_view : residuals) {
    for (const Vec4& residual : of_view) total += residual.cwiseAbs().cwiseMin(1).sum();
  }
  return total;
}

/// Subtracts from one view's residuals their mean, which is what its exposure explains, and returns that mean.
Vec4 remove_mean(std::vector<Vec4>& residuals) {
  Vec4 mean = Vec4::Zero();
  for (const Vec4& residual : residuals) mean += residual / float(residuals.size());
  for (Vec4& residual : residuals) residual -= mean;
  return mean;
}

/// Subtracts from each residual the mean of those of the other views that have the same `bin_of(view, sample)`, and
/// fits the views' exposures along with those means.
template <class BinOf>
ColorResiduals explained_by(std::span<const SampleGroup> groups, ColorResiduals given, int bin_count,
                            const BinOf& bin_of) {
  constexpr float kPriorCount = 2;  // The mean of a bin with few samples is drawn toward 0.
  constexpr int kRounds = 8;
  std::vector<std::vector<int>> bins(groups.size());
  for (std::size_t view = 0; view < groups.size(); ++view) {
    for (const LightSample& sample : groups[view].samples) bins[view].push_back(bin_of(view, sample));
  }
  std::vector<Vec4> sums(bin_count, Vec4::Zero());
  const auto add_view = [&](std::size_t view, float sign) {
    for (std::size_t i = 0; i < given[view].size(); ++i) sums[bins[view][i]] += sign * (given[view][i] + Vec4::UnitW());
  };
  for (std::size_t view = 0; view < groups.size(); ++view) add_view(view, 1);

  ColorResiduals residuals = given;
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t view = 0; view < groups.size(); ++view) {
      add_view(view, -1);
      for (std::size_t i = 0; i < given[view].size(); ++i) {
        const Vec4& sum = sums[bins[view][i]];
        residuals[view][i] = given[view][i] - channels_of(sum) / (sum.w() + kPriorCount);
      }
      const Vec4 log_exposure = remove_mean(residuals[view]);
      for (Vec4& color : given[view]) color -= log_exposure;
      add_view(view, 1);
    }
  }
  return residuals;
}

}  // namespace

Appearance measure_appearance(const Views& views, std::span<const SampleGroup> reflections) {
  constexpr int kPlacesPerSide = 24;
  constexpr int kDirectionsPerSide = 20;
  ColorResiduals colors;
  for (const SampleGroup& group : reflections) {
    std::vector<Vec4>& of_view = colors.emplace_back();
    for (const LightSample& sample : group.samples) of_view.push_back(padded(sample.log_color));
    remove_mean(of_view);
  }

  const auto by_position = [&](const ColorResiduals& residuals) {
    return explained_by(reflections, residuals, kPlacesPerSide * kPlacesPerSide * kPlacesPerSide,
                        [&](std::size_t /*view*/, const LightSample& sample) {
                          const Vec3 place = (sample.origin / views.radius + Vec3::Ones()) * (kPlacesPerSide / 2.0f);
                          const Vec3i cell = floor_int(place).cwiseMax(0).cwiseMin(kPlacesPerSide - 1);
                          return cell.x() + kPlacesPerSide * (cell.y() + kPlacesPerSide * cell.z());
                        });
  };
  // `vector_of` takes the view's viewpoint and the sample.
  const auto by_vector = [&](const auto& vector_of) {
    return explained_by(reflections, colors, kDirectionsPerSide * kDirectionsPerSide,
                        [&](std::size_t view, const LightSample& sample) {
                          const Vec3 vector = vector_of(views.of_object[view].viewpoint, sample);
                          return octahedral_cell(to_octahedral(vector), kDirectionsPerSide);
                        });
  };
  const auto normal_of = [](const Viewpoint& viewpoint, const LightSample& sample) -> Vec3 {
    return sample.direction + (viewpoint.center_m - sample.origin).normalized();
  };
  const auto direction_of = [](const Viewpoint& /*viewpoint*/, const LightSample& sample) { return sample.direction; };
  const auto bearing_of = [](const Viewpoint& viewpoint, const LightSample& sample) -> Vec3 {
    return viewpoint.rotation * sample.direction;
  };
  const float total = total_deviation(colors);
  const ColorResiduals after_direction = by_vector(direction_of);
  return {.by_position = 1 - total_deviation(by_position(colors)) / total,
          .by_normal = 1 - total_deviation(by_vector(normal_of)) / total,
          .by_direction = 1 - total_deviation(after_direction) / total,
          .by_bearing = 1 - total_deviation(by_vector(bearing_of)) / total,
          .by_albedo = 1 - total_deviation(by_position(after_direction)) / total_deviation(after_direction)};
}

}  // namespace vrecon::specular
