// Tells the captures that the method cannot handle from those that it can, and names what is wrong with them.
#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/specular/refinement.hpp>

#include "specular/environment/light_samples.hpp"

namespace vrecon::specular {
namespace {

/// What the colours on an object depend on. Each figure is the share of their variation, after each photo's exposure is
/// removed, that the other photos predict from one property of a pixel alone. It needs no panorama, and only a rough
/// mesh.
struct Appearance {
  float by_position = 0;   ///< The place on the object, as for paint.
  float by_normal = 0;     ///< The surface's normal, as for the shading of a matte object.
  float by_direction = 0;  ///< The reflected ray's direction in the world, as for a mirror in a room that stays still.
  float by_bearing = 0;    ///< That direction relative to the camera, as for a mirror on a turntable.

  /// The share that the place predicts of what the direction leaves. It is high for a mirror whose colour varies.
  float by_albedo = 0;
};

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

/// `reflections` has the samples of each of the views.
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

[[noreturn]] void refuse(std::string_view cause) {
  throw Error("{}. The method \"hull\" gives the shape that the masks alone show", cause).about("method");
}

}  // namespace

void check_appearance(const Model& model, const Mesh& hull, const DiagnosisOptions& options) {
  validate(model);
  validate(model.views, hull);
  check_settings(options);
  const Appearance appearance = measure_appearance(
      model.views, sample_reflections(model.views, model.radiometry.response.tone_curve, Mirror(hull)));
  const float by_surface = std::max(appearance.by_position, appearance.by_normal);
  if (by_surface > std::max(appearance.by_direction + options.matte_lead, options.min_matte_share)) {
    refuse("the object is matte: each of its points looks the same in all photos, and expected was a polished one");
  }
  // A flash also moves with the camera, so the backgrounds must speak for a turntable too.
  if (appearance.by_bearing > appearance.by_direction + options.turntable_lead &&
      !model.environment.backgrounds_match) {
    refuse(
        "the object stood on a turntable: its reflections turn with the camera. It and its surroundings must stay "
        "still while the camera moves");
  }
  if (appearance.by_albedo > options.max_share_painted) {
    refuse("the object's colour varies from place to place, as paint or tarnish does; expected metal of one colour");
  }
}

std::optional<std::string> check_agreement(const Refinement& refinement, const DiagnosisOptions& options) {
  constexpr float kPaperStrictness = 0.7f;  // That method has no photometric finish, so its mesh matches less closely.
  check_settings(options);
  if (refinement.method != Method::kDefault && refinement.method != Method::kPaper) return std::nullopt;
  const Environment& environment = refinement.model.environment;
  const bool is_confirmed = environment.backgrounds_match || environment.is_estimated();
  const float expected = (refinement.method == Method::kPaper ? kPaperStrictness : 1) *
                         (is_confirmed ? options.min_agreement : options.min_unconfirmed_agreement);
  if (!(refinement.agreement < expected)) return std::nullopt;

  const std::string figures =
      fmt::format("(agreement {:.2f}; expected at least {:.2f})", refinement.agreement, expected);
  if (environment.is_estimated()) {
    return fmt::format(
        "the object shows no clear reflection of its surroundings {}: it is too rough or too finely embossed to be a "
        "mirror, or its poses or masks are far off",
        figures);
  }
  refuse(fmt::format("the object's reflections do not match the panorama {}, {}", figures,
                     environment.backgrounds_match
                         ? "although the photos' backgrounds do: the object is rough, its masks are far off, or it "
                           "mirrors things close by that the panorama lacks"
                         : "nor do the photos' backgrounds: the panorama is of another place or time. Without one, the "
                           "surroundings are estimated from the photos"));
}

}  // namespace vrecon::specular
