// Tells the captures that the method cannot handle from those that it can, and names what is wrong with them.
#include <vrecon/core/error.hpp>
#include <vrecon/specular/refinement.hpp>

#include "specular/radiometry/appearance.hpp"

namespace vrecon::specular {
namespace {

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
